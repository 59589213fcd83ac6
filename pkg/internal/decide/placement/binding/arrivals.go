package binding

import (
	"fmt"
	"slices"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// differing returns the versioned dependencies of one revision that another does not have as they are.
func (m *stagedMembers) differing(from, to string) []rollout.Dependency {
	had := m.summaryOf(from).Dependencies
	return slices.DeleteFunc(slices.Clone(m.summaryOf(to).Dependencies), func(d rollout.Dependency) bool {
		return d.Digest == "" || slices.Contains(had, d)
	})
}

// Dependencies returns the most serious of what the cluster lacks, or has yet to lose.
func (m *stagedMembers) Dependencies(cluster, from, to string) (worst rollout.Arrival) {
	take := func(arrival rollout.Arrival) {
		if !worst.Refused && (worst == rollout.Arrival{} || arrival.Shared || arrival.Refused) {
			worst = arrival
		}
	}
	for _, dependency := range m.differing(from, to) {
		take(m.arrivalOf(dependency, cluster))
	}
	for _, dependency := range m.differing(to, from) {
		if m.summaryOf(to).Lacks(dependency.Ref(m.s.Ref.Namespace)) {
			take(m.removalOf(dependency, cluster))
		}
	}
	return worst
}

func (m *stagedMembers) deliveryOf(ref model.Ref) Delivery {
	sent, read := m.deliveries[ref]
	if !read {
		m.fx.follow(ref)
		sent = m.s.Lookup.Delivery(ref)
		m.deliveries[ref] = sent
		if sent.Plan == nil {
			m.fx.wakeAt(m.now.Add(time.Second)) // it may be deleted before it ever has a plan
		}
	}
	return sent
}

func (m *stagedMembers) arrivalOf(dependency rollout.Dependency, cluster string) rollout.Arrival {
	ref := dependency.Ref(m.s.Ref.Namespace)
	if !m.isStillVersioned(ref) {
		return rollout.Arrival{}
	}
	sent := m.deliveryOf(ref)
	staged, report := sent.origin().Staging.In(cluster), sent.Reports[cluster]
	onItsWay := rollout.Arrival{Message: dependency.Title() + " is on its way"}
	switch {
	case staged.Revision != dependency.Digest && m.isAnother(staged.HeldBy):
		return heldBy(dependency, staged)
	case staged.Revision != dependency.Digest || sent.order(cluster).Manifest == nil && report.State != delivery.Failed:
		return onItsWay
	case report.State == delivery.Failed || report.State == delivery.Frozen:
		return rollout.Arrival{Refused: true, Message: fmt.Sprintf("%s cannot be updated: %s", dependency.Title(), report.Waits)}
	case report.State == delivery.Applied || report.State == delivery.Waiting:
		return rollout.Arrival{}
	}
	return onItsWay
}

// removalOf is for a dependency that was deleted on the hub, and that the template still names. Its copy goes before the pods
// restart, so that their health tests whether they can do without.
func (m *stagedMembers) removalOf(dependency rollout.Dependency, cluster string) rollout.Arrival {
	ref := dependency.Ref(m.s.Ref.Namespace)
	if len(m.s.Lookup.Objects(ref)) > 0 || !m.isStillVersioned(ref) {
		return rollout.Arrival{}
	}
	sent := m.deliveryOf(ref)
	staged, order := sent.origin().Staging.In(cluster), sent.order(cluster)
	report, isPlanned := sent.Reports[cluster]
	switch {
	case m.isAnother(staged.HeldBy):
		return heldBy(dependency, staged)
	case sent.Plan != nil && (!isPlanned || report.State == delivery.Removed || order.Action == delivery.Keep):
		return rollout.Arrival{}
	case order.Leaving() && report.State == delivery.Failed:
		return rollout.Arrival{Refused: true, Message: fmt.Sprintf("%s cannot be deleted: %s", dependency.Title(), report.Waits)}
	}
	return rollout.Arrival{Message: dependency.Title() + " is being deleted"}
}

func (m *stagedMembers) isAnother(workload model.Ref) bool {
	return workload != model.Ref{} && workload != m.s.Ref
}

func heldBy(dependency rollout.Dependency, staged delivery.Staged) rollout.Arrival {
	return rollout.Arrival{Shared: true, Message: fmt.Sprintf("%s is shared, and waits for %s %s", dependency.Title(), staged.HeldBy.GroupKind.Kind, staged.HeldBy.Name)}
}

// isStillVersioned is false for a dependency that has since got a policy of its own, or has gone for good.
func (m *stagedMembers) isStillVersioned(ref model.Ref) bool {
	if known, asked := m.versioned[ref]; asked {
		return known
	}
	objects, b := m.s.Lookup.Objects(ref), m.s.Lookup.BindingOf(ref)
	m.versioned[ref] = b != nil && !hasPlacement(b)
	if len(objects) > 0 {
		m.versioned[ref] = isVersioned(objects[0], b)
	}
	return m.versioned[ref]
}

// SharesDependencies counts only those that the candidate changes.
func (m *stagedMembers) SharesDependencies(candidate string) bool {
	isAnother := func(b *bindings.Binding) bool { return bindings.IsStaged(b) && m.isAnother(bindings.Ref(b)) }
	changed := slices.Concat(m.differing(m.stored.Stable, candidate), m.differing(candidate, m.stored.Stable))
	return slices.ContainsFunc(changed, func(dependency rollout.Dependency) bool {
		return slices.ContainsFunc(m.s.Lookup.Related(bindings.Needing(dependency.Ref(m.s.Ref.Namespace))), isAnother)
	})
}
