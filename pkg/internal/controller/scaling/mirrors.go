package scaling

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// followed is the object whose count a workload takes.
type followed struct {
	mirror.Upstream
	// target is nil if there is a Problem.
	target *target
}

// consultLead gives the decider the count that the workload mirrors, follows or is forced to.
func (p *pass) consultLead(ctx context.Context) error {
	if p.target == nil || !p.concerned {
		return nil
	}
	if p.operatorSign != "" {
		p.leadByOperator()
		return nil
	}
	p.settings = p.links.settingsOf(p.target.object)
	for _, text := range slices.Concat(p.settings.Faults, p.settings.Remarks) {
		p.waits = append(p.waits, model.Waitf(replicas.WaitInvalid, "%s", text))
	}
	if s := p.settings; p.agreement != nil && (s.Follows != nil || s.Drain != nil || s.Hook != nil) {
		p.waits = append(p.waits, model.Waitf(replicas.WaitInvalid,
			"the members keep their own counts, which are neither mirrored nor drained; remove the HorizontalPodAutoscaler or the label %s", workv1alpha2.RetainReplicasLabel))
	}
	if p.settings.Follows == nil {
		return nil
	}
	var err error
	if p.followed, err = p.readUpstream(ctx, *p.settings.Follows); err != nil {
		p.followed.Problem = fmt.Sprintf("%s cannot be read now", p.settings.Follows)
	}
	lead, waits := p.settings.Lead(p.followed.Upstream, p.in.Base())
	p.in.Lead, p.waits = lead, append(p.waits, waits...)
	return err
}

func (p *pass) readUpstream(ctx context.Context, ref model.Ref) (f followed, err error) {
	key := mirror.NameAnnotation
	if p.settings.Leader {
		key = mirror.LeaderAnnotation
	}
	invalid := func(format string, args ...any) (followed, error) {
		return followed{Upstream: mirror.Upstream{Problem: "annotation " + key + ": " + fmt.Sprintf(format, args...)}}, nil
	}
	t, problem, err := loadTarget(ctx, p.Store, ref)
	switch {
	case err != nil:
		return f, err
	case problem != nil:
		return invalid("%s", problem.Message)
	case targets.HasBounds(ref.GroupKind):
		return invalid(noScale, ref.GroupKind)
	case p.settings.Leader && t.object.GetLabels()[mirror.GroupLabel] != p.settings.Group:
		return invalid("%s is not in the group %s; name a leader that is", ref, p.settings.Group)
	}
	if cycle := mirror.Cycle(p.ref, func(next model.Ref) *model.Ref {
		if next.GroupKind != mirror.StatefulSet && next.GroupKind != mirror.Deployment {
			return nil
		}
		object, _ := p.Store.Get(ctx, next) // what cannot be read is reported by its own follower
		return p.links.settingsOf(object).Follows
	}); cycle != nil {
		return invalid("the counts go round in a cycle, %s; remove one link", strings.Join(cycle, " follows "))
	}
	values, err := t.values(ctx)
	count, counted := values[replicas.Count]
	if err != nil {
		return f, err
	} else if !counted || count < 0 {
		return invalid("%s has no count; set one", ref)
	}
	// A hold is for the workloads that its Watchdog names, and does not pass down to their followers. A sleep does.
	if instance := t.instance(); !strings.Contains(instance.HeldBy, replicas.SleepPrefix) {
		count = instance.Own(count)
	}
	f = followed{mirror.Upstream{Count: count}, t}
	if p.settings.Leader {
		f.Upstream = p.inForce(ctx, t, count)
	}
	return f, nil
}

// inForce describes a workload as its pods have it. On a hub that is in the members, unless it is not propagated.
func (r *reconciler) inForce(ctx context.Context, t *target, count int32) mirror.Upstream {
	u := mirror.Upstream{Count: count, InForce: count}
	if r.Dispatcher == nil || policy.ClaimOn(t.object) == (policy.Claim{}) {
		status, _ := t.object.Object["status"].(map[string]any)
		ready, current := t.kind.Ready(status, t.object.GetGeneration())
		u.Ready = current && ready == count
		return u
	}
	plan, reports := r.Dispatcher.Reports(t.ref)
	if plan == nil {
		u.Silent = "its binding"
		return u
	}
	u.InForce, u.Ready = plan.InForce(reports), plan.Origin.Placed && plan.Origin.Generation == t.object.GetGeneration()
	for _, cluster := range slices.Sorted(maps.Keys(reports)) {
		switch report := reports[cluster]; {
		case report.State == delivery.Removed:
		case !report.Known:
			// One that is known to be down counts with its share, and holds up no other.
			if u.Ready = false; u.Silent == "" && sources.ClusterReady(ctx, r.cache, cluster) {
				u.Silent = cluster
			}
		case plan.Targets[cluster].Leaving() || plan.Targets[cluster].Evicted:
		case report.State != delivery.Applied:
			u.Ready = false
		default:
			ready, current := report.Copy.Ready(t.kind)
			u.Ready = u.Ready && current && ready == ptr.Deref(report.Copy.Count, 0)
		}
	}
	return u
}

// writeBack puts the count in force into the status of the mirrored object. Only a custom kind gets it, and only in
// the field that its own /scale reads: any other status is some controller's.
func (p *pass) writeBack(ctx context.Context) error {
	reference := p.followed.target
	if !p.settings.WriteBack || reference == nil || !slices.Equal(reference.kind.StatusReplicasPath, []string{"status", "replicas"}) {
		return nil
	}
	if first, _ := p.links.spokesman(reference.ref); first != p.ref {
		return nil
	}
	count := p.in.Live[replicas.Count]
	if written, set := p.decision.Write[replicas.Count]; set && p.written {
		count = written
	}
	u := p.inForce(ctx, p.target, count)
	if reported, found, _ := unstructured.NestedInt64(reference.object.Object, "status", "replicas"); found && reported == int64(u.InForce) || u.Silent != "" {
		return nil
	}
	_, err := p.Store.Patch(ctx, reference.ref, fmt.Appendf(nil, `{"metadata":{"uid":%q},"status":{"replicas":%d}}`, reference.object.GetUID(), u.InForce), "status")
	if err = client.IgnoreNotFound(err); err != nil && !lostRace(err) {
		p.Events.Warning("WriteBackFailed", err.Error(), p.target.about())
	}
	return err
}
