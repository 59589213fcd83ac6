package binding

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// decider is placement with every check that follows it.
type decider func(placement.Input) placement.Decision

// health judges a copy by a fresh report on the plan in force.
func (p *pass) health(cluster string) workv1alpha2.ResourceHealth {
	report := p.reports[cluster]
	if !report.Fresh || report.State != delivery.Applied {
		return workv1alpha2.ResourceUnknown
	}
	health, _ := p.rules.Health(p.template, report.Member(cluster, p.previous.Targets[cluster])) // the status says why it failed
	return health
}

// replacement is how some clusters are doing with their shares.
func (p *pass) replacement(b *bindings.Binding, clusters []workv1alpha2.TargetCluster) (r failover.Replacement) {
	current := p.previous != nil && p.binding != nil && p.previous.Origin.Failure == nil && p.previous.Origin.Placed &&
		p.previous.Origin.Generation == p.template.GetGeneration() && p.previous.Origin.BindingGeneration == p.binding.Generation
	r.Healthy = current && len(clusters) > 0 && len(p.raising()) == 0
	for _, target := range clusters {
		healthy := p.health(target.Name) == workv1alpha2.ResourceHealthy
		r.Healthy = r.Healthy && healthy
		r.Running = r.Running || healthy || p.kind.CountsReady && p.readiness(b, target.Name).Ready > 0
	}
	return r
}

// purge is the order for a copy that is failed over from directly. One that holds data is kept, and nothing waits for it.
func (p *pass) purge() delivery.Target {
	return delivery.Depart(departure.Case{Kind: p.ref.GroupKind, Cause: departure.PlacementDropped})
}

// endEvictions removes the tasks that are done, after which their clusters depart like any other.
func (p *pass) endEvictions(b *bindings.Binding) {
	if len(b.Spec.GracefulEvictionTasks) == 0 {
		return
	}
	p.follow()
	replacement := p.replacement(b, without(b.Spec.Clusters, bindings.Evicting(b)))
	stopped, until := p.brake.Stopped(p.now)
	b.Spec.GracefulEvictionTasks = slices.DeleteFunc(b.Spec.GracefulEvictionTasks, func(task failover.Task) bool {
		if task.PurgeMode == policyv1alpha1.PurgeDirectly {
			return p.reports[task.FromCluster].State == delivery.Removed || !p.purge().Deletes()
		}
		ends, wait, again := failover.Ends(task, replacement, p.now)
		if ends && stopped != "" {
			ends, wait, again = false, stopped, until
		}
		if p.wakeAt(again); !ends {
			p.remarks = append(p.remarks, task.FromCluster+": "+wait)
		}
		return ends
	})
	for i := range b.Spec.GracefulEvictionTasks { // one that a user added
		task := &b.Spec.GracefulEvictionTasks[i]
		task.CreationTimestamp = cmp.Or(task.CreationTimestamp, new(metav1.NewTime(p.now).Rfc3339Copy()))
	}
}

// dueEvictions returns a task for each cluster that the workload should leave now.
func (p *pass) dueEvictions(b *bindings.Binding) (due []failover.Task) {
	application := ptr.Deref(b.Spec.Failover, policyv1alpha1.FailoverBehavior{}).Application
	if application == nil {
		clear(p.record.Unhealthy)
	} else {
		p.follow()
	}
	for _, target := range without(b.Spec.Clusters, bindings.Evicting(b)) {
		deadline, taint := failover.TaintDeadline(p.fleet[target.Name], b.Spec.Placement.ClusterTolerations, p.now)
		if taint == nil || deadline.After(p.now) {
			p.wakeAt(deadline)
			if taint = nil; application == nil || !p.unhealthyFor(target.Name, failover.Toleration(application)) {
				continue
			}
		}
		if p.partFinished(target.Name) {
			continue
		}
		if task, err := failover.Evict(b, target, taint, p.now); err != nil {
			p.cannotEvict(b, target.Name, err.Error())
		} else {
			due = append(due, task)
		}
	}
	return due
}

// unhealthyFor keeps the record's clock for a cluster. A start of this process does not reset it.
func (p *pass) unhealthyFor(cluster string, toleration time.Duration) bool {
	if !p.reports[cluster].Known && p.fleet[cluster].Ready() {
		return false
	}
	if p.health(cluster) != workv1alpha2.ResourceUnhealthy {
		delete(p.record.Unhealthy, cluster)
		return false
	}
	p.record.Unhealthy[cluster] = cmp.Or(p.record.Unhealthy[cluster], p.now.UTC())
	end := p.record.Unhealthy[cluster].Add(toleration)
	if end.After(p.now) {
		p.wakeAt(end)
	}
	return !end.After(p.now)
}

func (p *pass) cannotEvict(b *bindings.Binding, cluster, why string) {
	remark := cluster + ": it cannot be failed over from: " + why
	p.remarks = append(p.remarks, remark)
	p.wakeAt(p.now.Add(retryEvery))
	if p.previous == nil || !strings.Contains(p.previous.Origin.Remark.String(), cluster+": it cannot be") {
		p.afterwards(func() { p.Events.Warning("EvictWorkloadFromClusterFailed", remark, p.about(), bindings.About(b)) })
	}
}

// evict begins the tasks that are due, if the workload has somewhere to go and it is its turn.
func (p *pass) evict(ctx context.Context, b *bindings.Binding, in placement.Input, due []failover.Task, decide decider) (d placement.Decision, decided bool) {
	if len(due) == 0 {
		return d, false
	}
	if stopped, until := p.brake.Stopped(p.now); stopped != "" {
		p.remarks = append(p.remarks, stopped)
		p.wakeAt(until)
		return d, false
	}
	var leaving []string
	var directly bool
	for _, task := range due {
		leaving, directly = append(leaving, task.FromCluster), directly || task.PurgeMode == policyv1alpha1.PurgeDirectly
	}
	in.Current, in.Evicting, in.Strict = without(in.Current, leaving), slices.Concat(in.Evicting, leaving), true
	var refuges []string
	if d = decide(in); d.Failure != nil {
		if refuges = p.refuges(b, due); len(refuges) > 0 {
			isRefuge := func(name string) bool { return slices.Contains(refuges, name) }
			in.Evicting, in.Caps = slices.DeleteFunc(in.Evicting, isRefuge), maps.Clone(in.Caps)
			maps.DeleteFunc(in.Caps, func(name string, _ int32) bool { return isRefuge(name) })
			d = decide(in)
		}
	}
	if directly && d.Failure == nil && !p.replacement(b, in.Current).Running {
		if obstacle := p.obstacle(ctx, b, without(d.Clusters, namesOf(in.Current))); obstacle != "" {
			d.Failure = &placement.Failure{Message: "no other copy is running, and " + obstacle}
		}
	}
	if d.Failure != nil {
		p.cannotEvict(b, strings.Join(leaving, ", "), d.Failure.Message)
		return d, false
	}
	if turn := p.brake.Turn(p.ref, p.now); turn.After(p.now) {
		p.remarks = append(p.remarks, "it waits for its turn to fail over")
		p.wakeAt(turn)
		return d, false
	}
	for _, name := range namesOf(d.Clusters) {
		if slices.Contains(refuges, name) {
			delete(p.record.Displaced, name)
			b.Spec.GracefulEvictionTasks = slices.DeleteFunc(b.Spec.GracefulEvictionTasks, func(task failover.Task) bool { return task.FromCluster == name })
		}
	}
	b.Spec.GracefulEvictionTasks = append(b.Spec.GracefulEvictionTasks, due...)
	for _, task := range due {
		p.record.Displaced[task.FromCluster] = &bindings.Displacement{Replicas: ptr.Deref(task.Replicas, 0), Tainted: task.Reason == workv1alpha2.EvictionTaintUntolerated}
		if task.PreservedLabelState != nil && len(d.Clusters) == 1 {
			p.record.Labels = map[string]map[string]string{d.Clusters[0].Name: task.PreservedLabelState}
		}
		p.afterwards(func() {
			p.Events.Normal("EvictWorkloadFromClusterSucceed", "failing over from "+task.FromCluster+": "+task.Message, p.about(), bindings.About(b))
		})
	}
	return d, true
}

// refuges are the clusters that the workload left and may go back to early, if nothing else fits. It does not go back and
// forth between clusters in which it is unhealthy.
func (p *pass) refuges(b *bindings.Binding, due []failover.Task) (names []string) {
	for name, lost := range p.record.Displaced {
		forced := slices.ContainsFunc(due, func(task failover.Task) bool { return task.Reason == workv1alpha2.EvictionTaintUntolerated })
		leaving := slices.ContainsFunc(due, func(task failover.Task) bool { return task.FromCluster == name })
		bound := slices.ContainsFunc(b.Spec.GracefulEvictionTasks, func(task failover.Task) bool {
			return task.FromCluster == name && (!lost.Tainted || task.PurgeMode != policyv1alpha1.PurgeGracefully)
		})
		if (lost.Tainted || forced) && !leaving && !bound && p.welcomes(b, name) {
			names = append(names, name)
		}
	}
	return names
}

// welcomes says whether a cluster would take the workload, with no taint that drives it out later.
func (p *pass) welcomes(b *bindings.Binding, name string) bool {
	tolerations := b.Spec.Placement.ClusterTolerations
	_, taint := failover.TaintDeadline(p.fleet[name], tolerations, p.now)
	return taint == nil && placement.Admits(p.fleet[name], tolerations)
}

// obstacle returns why none of some new clusters would get a copy, or nothing if one would.
func (p *pass) obstacle(ctx context.Context, b *bindings.Binding, receivers []workv1alpha2.TargetCluster) string {
	r, err := p.newRenderer(ctx, p.source(b))
	if err != nil {
		return err.Error()
	}
	obstacle := "no new cluster fits"
	for _, target := range receivers {
		why := suspension(b, target.Name)
		if _, err := r.render(target.Name, target.Replicas); err != nil {
			why = conditions.Shorten(err.Error())
		}
		if why == "" {
			return ""
		}
		obstacle = target.Name + " would get none: " + why
	}
	return obstacle
}

// bringBack forgets the displacements whose clusters have been well for long enough. If the policy asks for a return, it
// places afresh.
func (p *pass) bringBack(b *bindings.Binding, in placement.Input, decide decider) (d placement.Decision, decided bool) {
	returnAfter := ptr.Deref(in.Placement.ReplicaScheduling, policyv1alpha1.ReplicaSchedulingStrategy{}).ReturnAfterSeconds
	if p.claims.Any() {
		returnAfter = nil // it would return to older data
	}
	for name, lost := range p.record.Displaced {
		well := p.welcomes(b, name) && !slices.Contains(in.Evicting, name)
		if well && !lost.Tainted && in.Free(p.fleet[name]) < lost.Replicas {
			well = false
			p.wakeAt(p.now.Add(retryEvery))
		}
		if recovered, again := failover.Recover(lost, well, returnAfter, p.now); recovered {
			in.Returning = append(in.Returning, name)
		} else {
			p.wakeAt(again)
		}
	}
	if len(in.Returning) == 0 {
		return d, false
	}
	in.Caps = maps.Clone(in.Caps)
	maps.DeleteFunc(in.Caps, func(name string, _ int32) bool { return slices.Contains(in.Returning, name) })
	recovered := slices.Sorted(slices.Values(in.Returning))
	if in.Fresh = in.Fresh || returnAfter != nil; returnAfter == nil {
		in.Returning = nil
	}
	if d = decide(in); d.Failure != nil {
		p.wakeAt(p.now.Add(retryEvery))
		return d, false
	}
	for _, name := range recovered {
		delete(p.record.Displaced, name)
	}
	if returnAfter != nil {
		p.afterwards(func() {
			p.Events.Normal("ReplicasReturned", "placed afresh, since "+strings.Join(recovered, ", ")+" has been well for returnAfterSeconds", p.about(), bindings.About(b))
		})
	}
	return d, true
}
