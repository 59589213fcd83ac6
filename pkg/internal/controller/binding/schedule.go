package binding

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

// schedule gives a binding its clusters. It returns nil if they are someone else's to choose.
func (p *pass) schedule(ctx context.Context, b *bindings.Binding) (*placement.Decision, error) {
	if b.Spec.SchedulerName != policyv1alpha1.DefaultScheduler || b.Spec.Suspension != nil && ptr.Deref(b.Spec.Suspension.Scheduling, false) {
		p.record.Move, p.scheduling = nil, departure.ScheduledByOthers
		p.endGiving(b)
		p.noteReassignment(b)
		return nil, nil
	}
	if aggregate.Finished(p.template) {
		return &placement.Decision{Clusters: b.Spec.Clusters, AffinityName: b.Annotations[bindings.AffinityAnnotation]}, nil
	}
	p.takeCountsForShares(b)
	p.endStarts(b)
	p.endGiving(b)
	p.endEvictions(b)
	if err := p.returnToVolumes(ctx, b); err != nil {
		return nil, err
	}
	in, err := p.input(ctx, b)
	if err != nil {
		return nil, err
	}
	judge, err := p.quotaJudge(ctx, b)
	if err != nil {
		return nil, err
	}
	due, spills := p.dueEvictions(b), p.dueSpills(b)

	// The room that a decision takes is reserved before the next is made.
	p.room.mu.Lock()
	defer p.room.mu.Unlock()
	request := capacity.RequestOf(&b.Spec)
	in.Free = func(cluster *clusterv1alpha1.Cluster) int32 { return p.room.ledger.Free(cluster, request, p.now) }
	decide := func(in placement.Input) placement.Decision { return judge(in, p.fitJob(in, placement.Place(in))) }
	decision, decided := p.evict(ctx, b, in, due, decide)
	if !decided {
		decision, decided = p.spill(b, in, spills, decide)
	}
	if !decided {
		decision, decided = p.bringBack(b, in, decide)
	}
	if !decided {
		decision, decided = p.inherit(b, in)
	}
	if !decided {
		decision = decide(in)
	}
	if err := p.reserve(b, in, decision, request); err != nil {
		return nil, err
	}
	p.accept(b, in, decision)
	return &decision, nil
}

func (p *pass) input(ctx context.Context, b *bindings.Binding) (in placement.Input, err error) {
	in = placement.Input{
		UID: p.template.GetUID(), GVK: p.kind.GVK, Replicas: p.size.Replicas, Whole: len(p.size.Components) > 0, Placement: *b.Spec.Placement,
		Clusters: slices.Collect(maps.Values(p.fleet)), Applied: appliedPlacement(b), AffinityName: b.Annotations[bindings.AffinityAnnotation],
		Evicting: bindings.Evicting(b), Caps: p.record.Caps(), FullShares: p.record.FullShares,
	}
	in.Current = without(b.Spec.Clusters, in.Evicting)
	in.Fresh = rescheduleDue(b)
	if in.Fresh {
		in.Caps = nil
	}
	if p.claims.Any() {
		in.Volumes = new(p.record.Volumes)
	}
	if in.Retained, err = p.retained(ctx, b); err != nil {
		return in, err
	}
	if b.Spec.WorkloadAffinityGroups = p.groups(b); b.Spec.WorkloadAffinityGroups != nil {
		if in.With, err = p.peers(ctx, "with ", b.Spec.WorkloadAffinityGroups.AffinityGroup); err == nil {
			in.Without, err = p.peers(ctx, "without ", b.Spec.WorkloadAffinityGroups.AntiAffinityGroup)
		}
	}
	return in, err
}

// noteLeft remembers the clusters that are leaving the fleet, until a placement has made up for them.
func (p *pass) noteLeft(b *bindings.Binding) {
	left := maps.Collect(maps.All(p.record.Left))
	for _, target := range b.Spec.Clusters {
		delete(left, target.Name)
		if !p.fleet.isMember(target.Name) && (p.claims.Any() || render.Retains(p.template)) {
			left[target.Name] = target.Replicas
		}
	}
	p.record.Left = left
}

// rescheduleDue says whether somebody has asked for a placement from scratch, and has not had it.
func rescheduleDue(b *bindings.Binding) bool {
	asked, handled := b.Spec.RescheduleTriggeredAt, b.Annotations[bindings.RescheduledAnnotation]
	return asked != nil && (handled == bindings.RescheduleWanted || handled != stamp(asked) && !asked.Before(b.Status.LastScheduledTime))
}

func stamp(t *metav1.Time) string { return t.UTC().Format(time.RFC3339) }

func without(targets []workv1alpha2.TargetCluster, names []string) []workv1alpha2.TargetCluster {
	return slices.DeleteFunc(slices.Clone(targets), func(target workv1alpha2.TargetCluster) bool { return slices.Contains(names, target.Name) })
}

func namesOf(targets []workv1alpha2.TargetCluster) (names []string) {
	for _, target := range targets {
		names = append(names, target.Name)
	}
	return names
}

// groups are nil for a template that is in none.
func (p *pass) groups(b *bindings.Binding) *workv1alpha2.WorkloadAffinityGroups {
	affinity := b.Spec.Placement.WorkloadAffinity
	if affinity == nil || b.Namespace == "" {
		return nil
	}
	name := func(group *policyv1alpha1.WorkloadGroup) string {
		key := ptr.Deref(group, policyv1alpha1.WorkloadGroup{}).GroupByLabelKey
		if value, labelled := p.template.GetLabels()[key]; labelled {
			return key + "=" + value
		}
		return ""
	}
	groups := workv1alpha2.WorkloadAffinityGroups{AffinityGroup: name(affinity.Affinity), AntiAffinityGroup: name(affinity.AntiAffinity)}
	if groups == (workv1alpha2.WorkloadAffinityGroups{}) {
		return nil
	}
	return &groups
}

// peers returns the clusters of each other workload of a group that is placed.
func (p *pass) peers(ctx context.Context, relation, group string) (map[string][]string, error) {
	if group == "" {
		return nil, nil
	}
	others, err := p.related(ctx, p.client, relation+group)
	clusters := map[string][]string{}
	for _, other := range others {
		for _, target := range other.Spec.Clusters {
			clusters[other.Name] = append(clusters[other.Name], target.Name)
		}
	}
	return clusters, err
}

// accept puts a decision into the binding and its record.
func (p *pass) accept(b *bindings.Binding, in placement.Input, d placement.Decision) {
	before := without(b.Spec.Clusters, bindings.Evicting(b))
	// had also has the clusters that this decision fails over from, and those that have left the fleet.
	had := slices.Clone(b.Spec.Clusters)
	for _, cluster := range slices.Sorted(maps.Keys(p.record.Left)) {
		had = append(had, workv1alpha2.TargetCluster{Name: cluster, Replicas: p.record.Left[cluster]})
		if p.record.Left[cluster] == 0 {
			p.returning = append(p.returning, cluster)
		}
	}
	in.Current, in.Evicting = before, bindings.Evicting(b)
	b.Spec.Clusters = d.Clusters
	p.noteAssigned(b)
	for i := range d.Clusters {
		d.Clusters[i].Components = nil
		for _, component := range b.Spec.Components {
			d.Clusters[i].Components = append(d.Clusters[i].Components, workv1alpha2.TargetComponent{Name: component.Name, Replicas: component.Replicas})
		}
	}
	if d.Remark != "" {
		p.remarks = append(p.remarks, d.Remark)
	}
	placed := func(cluster string) bool { return len(without(d.Clusters, []string{cluster})) < len(d.Clusters) }
	maps.DeleteFunc(p.record.Labels, func(cluster string, _ map[string]string) bool { return !placed(cluster) })
	maps.DeleteFunc(p.record.Unhealthy, func(cluster string, _ time.Time) bool { return !placed(cluster) })
	if p.size.Replicas != nil && (p.kind.ReplicasPath != nil || p.rules.Has(interpreter.GetReplicas)) {
		var following bool
		p.record.Move = placement.Continue(p.record.Move, before, d.Clusters, func(cluster string) placement.Readiness {
			if !following {
				p.follow()
			}
			following = true
			return p.readiness(b, cluster)
		})
	}
	if d.Failure != nil {
		return
	}
	p.scheduling, p.record.Left = departure.Scheduled, nil
	p.noteVolumes(b, in, had, d)
	p.noteFullShares(in, had, d)
	p.noteStarts(in, had, d)
	if in.Retained == nil {
		p.record.Counts = nil
	}
	noteAppliedPlacement(b)
	annotate(b, bindings.AffinityAnnotation, d.AffinityName)
	if in.Fresh {
		annotate(b, bindings.RescheduledAnnotation, stamp(b.Spec.RescheduleTriggeredAt))
		clear(p.record.Displaced)
	}
	if p.size.Completions == nil || !placement.Divided(b.Spec.Placement) {
		p.record.Completions = nil
	} else if !p.pinned(d) {
		p.record.Completions = placement.Apportion(*p.size.Completions, d.Clusters, in.UID)
	}
}

func (p *pass) readiness(b *bindings.Binding, cluster string) placement.Readiness {
	report := p.reports[cluster]
	switch {
	case !p.fleet.isMember(cluster) || !p.fleet[cluster].Ready() || slices.Contains(bindings.Evicting(b), cluster):
		return placement.Readiness{Gone: true}
	case !report.Known:
		return placement.Readiness{Unheard: true}
	case report.Copy == nil:
		return placement.Readiness{}
	case p.kind.ReplicasPath == nil && p.rules.Has(interpreter.GetReplicas):
		// Only a script knows the count, so a copy is ready whole or not at all.
		if p.health(cluster) == workv1alpha2.ResourceHealthy {
			return placement.Readiness{Ready: p.previous.Targets[cluster].Share}
		}
		return placement.Readiness{Unheard: !report.Fresh}
	}
	ready, _ := report.Copy.Ready(p.kind)
	return placement.Readiness{Ready: ready}
}
