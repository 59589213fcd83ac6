package scale

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// following is what a target's mirror, leader and force annotations come to.
type following struct {
	// lead is nil if the count is not taken from elsewhere.
	lead  *replicas.Lead
	waits model.Waits
	// writesBack is true if the target mirrors an object that has a count, and is to report to it.
	writesBack bool
}

func (s Snapshot) follow(t target, in replicas.Input) following {
	if !t.usable() {
		return following{}
	}
	if s.RolloutOperator != "" {
		// The count that it has overrules every source.
		own := s.Target.instance().Own(t.live[replicas.Count])
		return following{
			lead: &replicas.Lead{Source: replicas.Mirror, Name: "what it follows", Count: own, Why: "rollout-operator sizes the workload"},
			waits: model.Waits{model.Waitf(replicas.WaitOperator,
				"the count is left to rollout-operator, because %s; if that is gone, start tideway standalone with --take-over-from-rollout-operator", s.RolloutOperator)},
		}
	}

	var f following
	for _, text := range slices.Concat(t.settings.Faults, t.settings.Remarks) {
		f.waits = append(f.waits, model.Waitf(replicas.WaitInvalid, "%s", text))
	}
	if t.retained && (t.settings.Follows != nil || t.settings.Drain != nil || t.settings.Hook != nil) {
		f.waits = append(f.waits, model.Waitf(replicas.WaitInvalid,
			"the members keep their own counts, which are neither mirrored nor drained; remove the HorizontalPodAutoscaler or the label %s", workv1alpha2.RetainReplicasLabel))
	}
	if t.settings.Follows == nil {
		return f
	}
	upstream := s.upstream(t.settings)
	lead, waits := t.settings.Lead(upstream, in.Base())
	f.lead = lead
	f.waits = append(f.waits, waits...)
	f.writesBack = t.settings.WriteBack && upstream.Problem == ""
	return f
}

// upstream describes the object that the target follows.
func (s Snapshot) upstream(settings mirror.Settings) mirror.Upstream {
	key := mirror.NameAnnotation
	if settings.Leader {
		key = mirror.LeaderAnnotation
	}
	invalid := func(format string, args ...any) mirror.Upstream {
		return mirror.Upstream{Problem: "annotation " + key + ": " + fmt.Sprintf(format, args...)}
	}
	followed := s.Followed
	switch problem := followed.problem(); {
	case problem != nil:
		return invalid("%s", problem.Message)
	case followed.Failure != nil:
		return mirror.Upstream{Problem: fmt.Sprintf("%s cannot be read now", followed.Ref)}
	case targets.HasBounds(followed.Ref.GroupKind):
		return invalid(noScale, followed.Ref.GroupKind)
	case settings.Leader && followed.Object.GetLabels()[mirror.GroupLabel] != settings.Group:
		return invalid("%s is not in the group %s; name a leader that is", followed.Ref, settings.Group)
	case followed.Cycle != nil:
		return invalid("the counts go round in a cycle, %s; remove one link", strings.Join(followed.Cycle, " follows "))
	}
	count, counted := followed.sizes()[replicas.Count]
	if !counted || count < 0 {
		return invalid("%s has no count; set one", followed.Ref)
	}
	// A hold is for the workloads that its Watchdog names, and does not pass down to their followers. A sleep does.
	if instance := followed.instance(); !instance.Sleeps() {
		if instance.SavedIsSpoilt() {
			return invalid("%s is held, and its label %s is no count; correct that", followed.Ref, replicas.HeldLabel)
		}
		count = instance.Own(count)
	}
	if settings.Leader {
		return s.inForce(followed.Workload, count)
	}
	return mirror.Upstream{Count: count}
}

// inForce describes a workload as its pods have it. On a hub that is in the members, unless it is not propagated.
func (s Snapshot) inForce(w Workload, count int32) mirror.Upstream {
	u := mirror.Upstream{Count: count, InForce: count}
	if s.Standalone || policy.ClaimOn(w.Object) == (policy.Claim{}) {
		status, _ := w.Object.Object["status"].(map[string]any)
		ready, current := w.Kind.Ready(status, w.Object.GetGeneration())
		u.Ready = current && ready == count
		return u
	}
	plan, reports := w.Members.Plan, w.Members.Reports
	if plan == nil {
		u.Silent = "its binding"
		return u
	}
	u.InForce = plan.InForce(reports)
	u.Ready = plan.Origin.Placed && plan.Origin.Generation == w.Object.GetGeneration()
	for _, cluster := range slices.Sorted(maps.Keys(reports)) {
		switch report := reports[cluster]; {
		case report.State == delivery.Removed:
		case !report.Known:
			u.Ready = false
			// One that is known to be down counts with its share, and holds up no other.
			if u.Silent == "" && w.Members.Expected.Has(cluster) {
				u.Silent = cluster
			}
		case plan.Targets[cluster].Leaving() || plan.Targets[cluster].Evicted:
		case report.State != delivery.Applied:
			u.Ready = false
		default:
			ready, current := report.Copy.Ready(w.Kind)
			u.Ready = u.Ready && current && ready == ptr.Deref(report.Copy.Count, 0)
		}
	}
	return u
}

// writeBack puts the count in force into the status of the mirrored object. Only a custom kind gets it, and only in
// the field that its own /scale reads: any other status is some controller's.
func (s Snapshot) writeBack(r result, f following) *WriteBack {
	if !f.writesBack || s.Followed.PrimaryMirror != s.Target.Ref || !slices.Equal(s.Followed.Kind.StatusReplicasPath, []string{"status", "replicas"}) {
		return nil
	}
	count := r.in.Live[replicas.Count]
	if written, set := r.decision.Write[replicas.Count]; set && r.patch != nil {
		count = written
	}
	own := s.inForce(s.Target, count)
	reported, found, _ := unstructured.NestedInt64(s.Followed.Object.Object, "status", "replicas")
	if own.Silent != "" || found && reported == int64(own.InForce) {
		return nil
	}
	status := fmt.Appendf(nil, `{"replicas":%d}`, own.InForce)
	return &WriteBack{Ref: s.Followed.Ref, Count: own.InForce, Patch: s.Followed.Kind.StatusPatch(s.Followed.Object, status)}
}
