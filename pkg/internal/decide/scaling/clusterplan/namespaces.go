package clusterplan

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
)

// Write is one to a ScalingPlan: a creation if Stored is nil, a deletion if Wanted is, and otherwise an update.
type Write struct {
	Namespace      string
	Stored, Wanted *windows.Plan
}

// namespace is one that has a plan of the parent's, or is to have one.
type namespace struct {
	name string
	// selected is true if it is to have one.
	selected bool
	// plan is nil if it has none. It is one that is being deleted only if there is no other.
	plan *windows.Plan
	// write is the next that it needs, or nil.
	write *Write
}

// namespacesOf returns them in order. As an invalid plan keeps its targets, an invalid parent keeps its namespaces, and takes no others.
func namespacesOf(s Snapshot, valid bool) []namespace {
	plans := map[string][]*windows.Plan{}
	selected := map[string]bool{}
	active := s.Parent != nil && s.Parent.DeletionTimestamp == nil
	for i := range s.Plans {
		plan := &s.Plans[i]
		plans[plan.Namespace] = append(plans[plan.Namespace], plan)
		if plan.ClusterPlanName() == s.Name {
			selected[plan.Namespace] = active && !valid
		}
	}
	var template *windows.Plan
	if active {
		template = Template(s.Parent)
	}
	if active && valid {
		for _, name := range Matching(s.Parent, s.Namespaces) {
			selected[name] = true
		}
	}

	namespaces := make([]namespace, 0, len(selected))
	for _, name := range slices.Sorted(maps.Keys(selected)) {
		n := namespace{name: name, selected: selected[name]}
		n.decide(s.Name, template, plans[name])
		namespaces = append(namespaces, n)
	}
	return namespaces
}

// Matching names the namespaces that a parent selects. It leaves out those that are being deleted, in which nothing can be created.
func Matching(parent *ClusterPlan, namespaces []corev1.Namespace) (names []string) {
	selector, _ := SelectorOf(parent) // an invalid one matches nothing
	for i := range namespaces {
		if n := &namespaces[i]; n.DeletionTimestamp == nil && selector.Matches(n.Name, n.Labels) {
			names = append(names, n.Name)
		}
	}
	return names
}

// decide takes all the plans of the namespace, and sets its plan and its write.
func (n *namespace) decide(parent string, template *windows.Plan, plans []*windows.Plan) {
	var kept []*windows.Plan
	slices.SortFunc(plans, func(a, b *windows.Plan) int { return cmp.Compare(a.Name, b.Name) })
	for _, plan := range plans {
		if plan.ClusterPlanName() != parent {
			continue
		}
		n.plan = cmp.Or(n.plan, plan)
		if plan.DeletionTimestamp == nil {
			kept = append(kept, plan)
		}
	}
	if len(kept) > 0 {
		n.plan = kept[0]
	}

	switch {
	case len(kept) > 1, len(kept) == 1 && !n.selected:
		n.write = &Write{Namespace: n.name, Stored: kept[len(kept)-1]}
	case len(kept) == 1 && !Follows(n.plan, template):
		n.write = &Write{Namespace: n.name, Stored: n.plan, Wanted: Updated(n.plan, template)}
	case n.plan == nil:
		// One that is being deleted goes first, so that its successor gets the same name.
		n.write = &Write{Namespace: n.name, Wanted: NewPlan(template, n.name, plans)}
	}
}
