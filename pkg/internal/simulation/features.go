package simulation

import "slices"

// Feature is something that a history's users or faults may do. Each history has only some, so that it goes deep in those.
type Feature string

// What the fleet is and what its users do. They always scale, and change images.
const (
	Standalone         Feature = "standalone"
	PullMembers        Feature = "pull members"
	Moves              Feature = "moves"
	AllowedClusters    Feature = "allowed clusters"
	LostPolicies       Feature = "lost policies"
	LazyPolicies       Feature = "lazy policies"
	Preservation       Feature = "preservation"
	Dependencies       Feature = "dependencies"
	Claims             Feature = "claims"
	Rules              Feature = "rules"
	Windows            Feature = "windows"
	FederatedHPAs      Feature = "FederatedHPAs"
	Queues             Feature = "queues"
	Pins               Feature = "pins"
	Freezes            Feature = "freezes"
	RetainedCounts     Feature = "retained counts"
	Holds              Feature = "holds"
	Drains             Feature = "drains"
	ClusterDrains      Feature = "cluster drains"
	Failover           Feature = "failover"
	Rollouts           Feature = "rollouts"
	Unjoins            Feature = "unjoins"
	DeletedBindings    Feature = "deleted bindings"
	DeletedTemplates   Feature = "deleted templates"
	UndoneEdits        Feature = "undone edits"
	TroubleInMembers   Feature = "trouble in members"
	LateWatches        Feature = "late watches"
	FailingRequests    Feature = "failing requests"
	OverlappingPasses  Feature = "overlapping passes"
	Deaths             Feature = "deaths"
	Outages            Feature = "outages"
	UnansweringMembers Feature = "unanswering members"
)

// odds are the chances that a history has each feature. ofFleets is true for those that need members.
var odds = []struct {
	feature  Feature
	chance   float64
	ofFleets bool
}{
	{Standalone, 0.05, false},
	{PullMembers, 0.4, true},
	{Moves, 0.55, true},
	{AllowedClusters, 0.2, true},
	{LostPolicies, 0.2, true},
	{LazyPolicies, 0.12, true},
	{Preservation, 0.2, true},
	{Dependencies, 0.3, true},
	{Claims, 0.35, true},
	{Rules, 0.25, false},
	{Windows, 0.35, false},
	{FederatedHPAs, 0.1, false},
	{Pins, 0.15, false},
	{Freezes, 0.15, false},
	{RetainedCounts, 0.2, true},
	{Holds, 0.12, false},
	{Drains, 0.2, false},
	{ClusterDrains, 0.25, true},
	{Failover, 0.25, true},
	{Rollouts, 0.25, true},
	{Unjoins, 0.2, true},
	{DeletedBindings, 0.25, true},
	{DeletedTemplates, 0.25, false},
	{UndoneEdits, 0.35, false},
	{TroubleInMembers, 0.15, true},
	{LateWatches, 0.6, false},
	{FailingRequests, 0.5, false},
	{OverlappingPasses, 0.6, false},
	{Deaths, 0.45, false},
	{Outages, 0.3, false},
	{UnansweringMembers, 0.25, true},
}

func (h *history) pickFeatures() {
	for _, o := range odds {
		if (!o.ofFleets || !h.has(Standalone)) && h.chance(o.chance) {
			h.Features = append(h.Features, o.feature)
		}
	}
	if h.has(FederatedHPAs) && h.chance(0.7) {
		h.Features = append(h.Features, Queues)
	}
	// Much of a rollout is about ConfigMaps.
	if h.has(Rollouts) && !h.has(Dependencies) && h.chance(0.4) {
		h.Features = append(h.Features, Dependencies)
	}
}

func (h *history) has(feature Feature) bool {
	return feature == "" || slices.Contains(h.Features, feature)
}

// action is one thing that a user or a fault can do. It returns false if that is not possible now.
type action struct {
	// feature is empty for what every history has.
	feature Feature
	weight  int
	do      func(*history) bool
}

// doOne picks among the actions that the history has, by their weights.
func (h *history) doOne(actions []action) {
	var total int
	for _, a := range actions {
		if h.has(a.feature) {
			total += a.weight
		}
	}
	for attempt := 0; attempt < 5 && total > 0; attempt++ {
		picked := h.random.IntN(total)
		i := slices.IndexFunc(actions, func(a action) bool {
			if h.has(a.feature) {
				picked -= a.weight
			}
			return picked < 0
		})
		if actions[i].do(h) {
			return
		}
	}
}
