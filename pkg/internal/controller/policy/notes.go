package policy

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
)

// notes are what the watch of policies has shown, so that a change to one object costs no look at all the others.
type notes struct {
	mu sync.Mutex
	// referring has the policies by the name of each override policy, PriorityClass and rollout strategy that they need.
	referring map[types.NamespacedName]sets.Set[types.NamespacedName]
	// holdsOthers are the policies that may hold templates which their selectors do not name.
	holdsOthers sets.Set[types.NamespacedName]
}

func newNotes() *notes {
	return &notes{referring: map[types.NamespacedName]sets.Set[types.NamespacedName]{}, holdsOthers: sets.New[types.NamespacedName]()}
}

// take must see every change to a policy. Either side may be nil.
func (n *notes) take(name types.NamespacedName, old, now *policy.Policy) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, reference := range referencesOf(old) {
		if n.referring[reference].Delete(name).Len() == 0 {
			delete(n.referring, reference)
		}
	}
	for _, reference := range referencesOf(now) {
		if n.referring[reference] == nil {
			n.referring[reference] = sets.New[types.NamespacedName]()
		}
		n.referring[reference].Insert(name)
	}
	switch {
	case now == nil:
		n.holdsOthers.Insert(name) // its next pass may find another of its name
	case old == nil:
	case !equality.Semantic.DeepEqual(old.Spec.ResourceSelectors, now.Spec.ResourceSelectors), policy.Unusable(old) != nil:
		n.holdsOthers.Insert(name) // one that is unusable keeps what it held before
	}
}

func referencesOf(p *policy.Policy) (references []types.NamespacedName) {
	if p == nil {
		return nil
	}
	for _, name := range p.Spec.DependentOverrides {
		references = append(references, types.NamespacedName{Namespace: p.Namespace, Name: name})
	}
	if name := policy.StrategyOf(p); name != "" {
		references = append(references, types.NamespacedName{Namespace: p.Namespace, Name: name})
	}
	if p.Spec.SchedulePriority != nil {
		references = append(references, types.NamespacedName{Name: p.Spec.SchedulePriority.PriorityClassName})
	}
	return references
}

// referringTo returns the policies that need an object of some name, in order.
func (n *notes) referringTo(reference types.NamespacedName) []types.NamespacedName {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.SortedFunc(maps.Keys(n.referring[reference]), func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) })
}

// takeHoldsOthers is true once for each time that it was set.
func (n *notes) takeHoldsOthers(name types.NamespacedName) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	holds := n.holdsOthers.Has(name)
	n.holdsOthers.Delete(name)
	return holds
}

func (n *notes) setHoldsOthers(name types.NamespacedName) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.holdsOthers.Insert(name)
}
