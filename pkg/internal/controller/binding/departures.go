package binding

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
)

// noteDepartures records every cluster that may still have a copy and is to have none, with the cause, in the write that
// drops it. before is the binding as the pass found it.
func (p *pass) noteDepartures(b, before *bindings.Binding) {
	held := bindings.Holders(before)
	if p.previous != nil {
		// It knows of clusters that someone else has taken out of the binding, or that were an earlier binding's.
		held = held.Union(sets.KeySet(p.previous.Targets))
	}
	wanted := bindings.Present(b, p.record)
	causes := map[string]departure.Cause{}
	for cluster := range held.Difference(wanted) {
		cause, recorded := p.record.Causes[cluster]
		if !recorded && p.fleet.isMember(cluster) {
			cause = departure.CauseOf(p.history(before, cluster))
		}
		if !recorded && p.order(cluster).Action == delivery.Release {
			p.record.Released = append(p.record.Released, cluster)
		}
		if _, pending := p.depart(cluster, cause, slices.Contains(p.record.Released, cluster)); pending {
			causes[cluster] = cause
		}
	}
	departing := sets.KeySet(causes)
	p.record.Causes = causes
	p.record.Released = sets.List(sets.New(p.record.Released...).Intersection(wanted.Union(departing)))
	annotate(b, bindings.DepartingAnnotation, strings.Join(sets.List(departing), ","))
	p.noteShares(b)
}

// order is a cluster's part of the plan in force, if there is one.
func (p *pass) order(cluster string) delivery.Target {
	if p.previous == nil {
		return delivery.Target{}
	}
	return p.previous.Targets[cluster]
}

func (p *pass) history(before *bindings.Binding, cluster string) departure.History {
	record := bindings.ReadRecord(before)
	return departure.History{
		Placed:     bindings.PlacedIn(before, record).Has(cluster),
		Required:   bindings.Present(before, record).Has(cluster),
		Departing:  p.order(cluster).Leaving(),
		Earlier:    p.order(cluster).Cause,
		Scheduling: p.scheduling,
	}
}

// depart returns the order for a copy that is no longer wanted. pending is false once the member has carried that out, and
// for a cluster that has left, or is leaving and cannot be reached.
func (p *pass) depart(cluster string, cause departure.Cause, preserved bool) (target delivery.Target, pending bool) {
	c := departure.Case{Kind: p.ref.GroupKind, Cause: cause, Preserved: preserved}
	switch member := p.fleet[cluster]; {
	case p.fleet.isMember(cluster):
	case member == nil || !member.Ready():
		return target, false
	case member.Annotations[clusterv1alpha1.RemoveWorkloadsAnnotation] == "true":
		c.Cause, c.ClusterLeaves = cmp.Or(cause, departure.UserAsked), true
	default:
		c = departure.Case{Kind: c.Kind, ClusterLeaves: true} // it takes its workloads with it
	}
	target = delivery.Depart(c)
	report := p.reports[cluster]
	if target.Action == delivery.Restore {
		return target, delivery.CanBeLowered(p.kind) && report.State != delivery.Removed && !report.NothingToRestore()
	}
	// A Restore that is done says nothing of whether the copy is there.
	return target, report.State != delivery.Removed || p.order(cluster).Action == delivery.Restore
}

// departures starts a binding's plan with the clusters that it has dropped. gated has their pods drained first.
func (p *pass) departures(b *bindings.Binding, gated bool) *delivery.Plan {
	plan := &delivery.Plan{
		Ref: p.ref, GVK: schema.FromAPIVersionAndKind(b.Spec.Resource.APIVersion, b.Spec.Resource.Kind), Targets: map[string]delivery.Target{},
		ReplicasPath: p.kind.ReplicasPath,
	}
	for _, cluster := range bindings.Departing(b) {
		target, _ := p.depart(cluster, p.record.Causes[cluster], slices.Contains(p.record.Released, cluster))
		target.Guarded = gated && target.Deletes()
		plan.Targets[cluster] = target
	}
	return plan
}
