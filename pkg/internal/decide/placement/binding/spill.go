package binding

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func replicaScheduling(p *policyv1alpha1.Placement) policyv1alpha1.ReplicaSchedulingStrategy {
	return ptr.Deref(p.ReplicaScheduling, policyv1alpha1.ReplicaSchedulingStrategy{})
}

// dueSpills returns what each cluster whose pods have been unschedulable for too long should lose, and the copies whose pods
// it needs counted. Pods are not watched, since few workloads ever have any that are stuck.
func dueSpills(s *Snapshot, w *workload, d *draft, now time.Time, fx *effects) (map[string]bindings.Displacement, map[string]PodQuery) {
	after := replicaScheduling(d.Spec.Placement).SpillAfterSeconds
	if after == nil || !s.Kind.Scalable || w.retains || w.claims.Any() {
		return nil, nil
	}
	fx.follow(s.Ref)
	patience := time.Duration(*after) * time.Second
	every := min(max(patience/4, time.Second), 30*time.Second)
	due, queries := map[string]bindings.Displacement{}, map[string]PodQuery{}
	for _, target := range d.Spec.Clusters {
		report := s.Delivery.Reports[target.Name]
		ready := readiness(s, w, d.isEvicting(target.Name), target.Name).Ready
		hasShare := report.State == delivery.Applied && report.Fresh && ptr.Deref(report.Copy.Count, target.Replicas) == target.Replicas
		if !hasShare || ready >= target.Replicas || d.isTesting(target.Name) {
			continue
		}
		last := s.StuckPods[target.Name]
		current := !last.At.IsZero() && last.Generation == report.Copy.Generation
		query := PodQuery{Generation: report.Copy.Generation, Since: now.Add(-patience)}
		switch {
		case last.Counting:
		case !current || now.Sub(last.At) >= every:
			query.Due = true
		default:
			fx.wakeAt(last.At.Add(every))
		}
		queries[target.Name] = query
		if kept := max(ready, target.Replicas-last.Count); current && kept < target.Replicas {
			due[target.Name] = bindings.Displacement{Cap: kept, Replicas: target.Replicas - kept}
		}
	}
	if len(due) > 0 && waitsForFreeze(s, optionalMove{what: "unschedulable replicas from moving", addsPods: true}, now, fx) {
		return nil, queries
	}
	return due, queries
}

// spill caps the clusters that are due. It returns nil if there are none, or if the others have no room for what that displaces.
func spill(s *Snapshot, d *draft, in placement.Input, due map[string]bindings.Displacement, place placer, fx *effects) *placement.Decision {
	if len(due) == 0 {
		return nil
	}
	in.Caps, in.Strict = maps.Collect(maps.All(in.Caps)), true
	var parts []string
	for _, cluster := range slices.Sorted(maps.Keys(due)) {
		in.Caps[cluster] = due[cluster].Cap
		parts = append(parts, fmt.Sprintf("%s cannot schedule %d", cluster, due[cluster].Replicas))
	}
	what := strings.Join(parts, ", ")
	decision := place(in)
	if decision.Failure != nil {
		wait := model.Waitf(ReasonCannotSpill, "%s, and no other cluster has room", what)
		fx.remark(wait)
		if !slices.Contains(s.Delivery.origin().Remark, wait) {
			fx.emit(model.Warning("DescheduleBindingFailed", what+": "+decision.Failure.Message, s.about(), bindings.About(d.Binding)))
		}
		return nil
	}
	for cluster, lost := range due {
		d.record.Displace(cluster, lost)
	}
	fx.emit(model.Normal("DescheduleBindingSucceed", what+", which move to clusters with room", s.about(), bindings.About(d.Binding)))
	return &decision
}

// endDisplacements forgets the spills and failovers whose clusters have been well for long enough, and places afresh if the
// policy asks for a return. It returns nil if none ends.
func endDisplacements(s *Snapshot, w *workload, d *draft, in placement.Input, place placer, now time.Time, fx *effects) *placement.Decision {
	returnAfter := replicaScheduling(d.Spec.Placement).ReturnAfterSeconds
	if w.claims.Any() {
		returnAfter = nil // it would return to older data
	}
	var recovered []string
	for _, name := range slices.Sorted(maps.Keys(d.record.Displaced)) {
		cluster, lost := s.Fleet.Cluster(name), d.record.Displaced[name]
		well := isSchedulable(cluster, d.Spec.Placement, now) && !slices.Contains(in.Evicting, name)
		if well && !lost.Tainted && in.Free(cluster) < lost.Replicas {
			well = false
			fx.wakeAt(now.Add(RetryEvery))
		}
		done, again := failover.Recover(lost, well, returnAfter, now)
		// The end of a failover moves nothing unless the policy asks for a return.
		moves := returnAfter != nil || !lost.Tainted
		switch {
		case done && moves && waitsForFreeze(s, optionalMove{cluster: name, what: "its replicas from returning"}, now, fx):
		case done:
			recovered = append(recovered, name)
		case well && lost.Repeats > 0 && !lost.Tainted:
			fx.remark(model.Waitf(ReasonBackingOff, "it has lost these replicas %d times in a row, and is next tried at %s",
				lost.Repeats+1, again.UTC().Format(time.RFC3339)).In(name).Ending(again))
		default:
			fx.wakeAt(again)
		}
	}
	if len(recovered) == 0 {
		return nil
	}
	in.Caps = withoutCaps(in.Caps, recovered)
	if returnAfter != nil {
		in.Fresh, in.Returning = true, recovered
	}
	decision := place(in)
	if decision.Failure != nil {
		fx.wakeAt(now.Add(RetryEvery))
		return nil
	}
	for _, name := range recovered {
		if lost := d.record.Displaced[name]; !lost.Tainted {
			d.record.Returns[name] = failover.ReturnAfter(lost, patienceOf(d.Binding), now)
			fx.wakeAt(d.record.Returns[name].Until)
		}
		delete(d.record.Displaced, name)
	}
	if returnAfter != nil {
		message := "placed afresh, since " + strings.Join(recovered, ", ") + " has been well for returnAfterSeconds"
		fx.emit(model.Normal("ReplicasReturned", message, s.about(), bindings.About(d.Binding)))
	}
	return &decision
}

// patienceOf is the longest that a binding lets replicas fail in a cluster before it moves them.
func patienceOf(b *bindings.Binding) time.Duration {
	patience := time.Duration(ptr.Deref(replicaScheduling(b.Spec.Placement).SpillAfterSeconds, 0)) * time.Second
	if behavior := applicationFailover(b); behavior != nil {
		return max(patience, failover.Toleration(behavior))
	}
	return patience
}

// forgetReturns drops those that have lasted.
func (d *draft) forgetReturns(now time.Time, fx *effects) {
	for cluster, returned := range d.record.Returns {
		if now.Before(returned.Until) {
			fx.wakeAt(returned.Until)
		} else {
			delete(d.record.Returns, cluster)
		}
	}
}
