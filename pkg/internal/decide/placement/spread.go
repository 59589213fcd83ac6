package placement

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

func byCluster(c policyv1alpha1.SpreadConstraint) bool {
	return c.SpreadByLabel == "" && cmp.Or(c.SpreadByField, policyv1alpha1.SpreadByCluster) == policyv1alpha1.SpreadByCluster
}

func nameOf(c policyv1alpha1.SpreadConstraint) string {
	if c.SpreadByLabel != "" {
		return "label " + c.SpreadByLabel
	}
	return string(cmp.Or(c.SpreadByField, policyv1alpha1.SpreadByCluster))
}

func groupsOf(cluster *clusterv1alpha1.Cluster, c policyv1alpha1.SpreadConstraint) []string {
	if value, labelled := cluster.Labels[c.SpreadByLabel]; labelled && c.SpreadByLabel != "" {
		return []string{value}
	}
	return fieldValues(cluster, string(c.SpreadByField))
}

func boundsOf(c policyv1alpha1.SpreadConstraint) (least, most int) {
	return max(c.MinGroups, 1), cmp.Or(c.MaxGroups, math.MaxInt)
}

// ahead is the result of a comparison in which one side goes first.
func ahead(first bool) int {
	if first {
		return -1
	}
	return 1
}

func byRank(a, b *candidate) int {
	switch {
	case a.tier != b.tier:
		return a.tier - b.tier
	case a.returning != b.returning:
		return ahead(a.returning)
	case a.incumbent != b.incumbent:
		return ahead(a.incumbent)
	case a.room() != b.room():
		return cmp.Compare(b.room(), a.room())
	}
	return cmp.Compare(a.Name, b.Name)
}

func roomOf(clusters []*candidate) (room int64) {
	for _, c := range clusters {
		room += c.room()
	}
	return room
}

// spreading is the choice of clusters under spread constraints.
type spreading struct {
	*Input
	// least and most bound the clusters, and need is the room that they must have together.
	least, most int
	need        int64
	// sticky keeps the workload in the groups that it is in.
	sticky bool
	// anchors are clusters that must be taken, one for each group that counts.
	anchors map[*candidate]bool
}

// spread selects among candidates, and keeps their order. Static weights say by themselves where replicas go.
func (in *Input) spread(candidates []*candidate, sticky bool) ([]*candidate, *Failure) {
	constraints := in.Placement.SpreadConstraints
	if len(constraints) == 0 || len(candidates) == 0 || Static(&in.Placement) {
		return candidates, nil
	}
	s := spreading{Input: in, least: 1, most: math.MaxInt, sticky: sticky, anchors: map[*candidate]bool{}}
	if i := slices.IndexFunc(constraints, byCluster); i >= 0 {
		s.least, s.most = boundsOf(constraints[i])
	}
	if in.divided() {
		s.need = int64(*in.Replicas)
	}
	unmet := func(format string, args ...any) ([]*candidate, *Failure) {
		return nil, &Failure{workv1alpha2.ReasonSchedulerError, "spec.placement.spreadConstraints: " + fmt.Sprintf(format, args...) + "; change the policy or the clusters"}
	}
	ranked := slices.SortedFunc(slices.Values(candidates), byRank)
	for _, constraint := range constraints {
		if byCluster(constraint) {
			continue
		}
		groups := s.groups(ranked, constraint)
		if least, _ := boundsOf(constraint); len(groups) < least {
			return unmet("%d groups by %s are wanted, and the candidates make %d", least, nameOf(constraint), len(groups))
		}
		if ranked = s.narrow(groups, constraint); ranked == nil {
			return unmet("the constraint on %s cannot be met together with the others", nameOf(constraint))
		}
	}
	if len(ranked) < s.least {
		return unmet("%d clusters are wanted, and %d fit", s.least, len(ranked))
	} else if len(s.anchors) > s.most {
		return unmet("the groups need %d clusters, and at most %d are allowed", len(s.anchors), s.most)
	}
	selected := s.pick(ranked)
	slices.SortFunc(selected, func(a, b *candidate) int { return cmp.Compare(a.Name, b.Name) })
	return selected, nil
}

// pick takes the anchors and then the best of the rest. If their room is short it trades them, from the last, for the
// roomiest of those that are left.
func (s *spreading) pick(ranked []*candidate) (selected []*candidate) {
	var rest []*candidate
	spare := s.most - len(s.anchors)
	for _, c := range ranked {
		switch {
		case s.anchors[c]:
			selected = append(selected, c)
		case spare > 0:
			selected, spare = append(selected, c), spare-1
		default:
			rest = append(rest, c)
		}
	}
	for i, room := len(selected)-1, roomOf(selected); i >= 0 && room < s.need; i-- {
		out, best := selected[i], -1
		for j, c := range rest {
			if (best < 0 || c.room() > rest[best].room()) && c.room() > out.room() && (!s.anchors[out] || s.alike(c, out)) {
				best = j
			}
		}
		if best >= 0 {
			selected[i], rest[best] = rest[best], out
			room, s.anchors[selected[i]] = room+selected[i].room()-out.room(), s.anchors[out]
		}
	}

	// The division must not undo the spread by leaving clusters empty.
	needed := 0
	for _, c := range selected {
		if c.needed = s.anchors[c] && len(s.anchors) > 1; c.needed {
			needed++
		}
	}
	for _, c := range selected {
		if !c.needed && s.least > 1 && needed < s.least {
			c.needed, needed = true, needed+1
		}
	}
	return selected
}

func (s *spreading) alike(a, b *candidate) bool {
	return !slices.ContainsFunc(s.Placement.SpreadConstraints, func(c policyv1alpha1.SpreadConstraint) bool {
		return !byCluster(c) && !slices.Equal(groupsOf(a.Cluster, c), groupsOf(b.Cluster, c))
	})
}

// group is the clusters of one region, zone, provider or label value, by rank.
type group struct {
	name     string
	clusters []*candidate
	score    int64
	// anchored has a cluster that an earlier constraint needs, and home one that holds the workload.
	anchored, home bool
}

// groups returns the best first. A cluster in several zones counts for the one that has the fewest so far.
func (s *spreading) groups(ranked []*candidate, constraint policyv1alpha1.SpreadConstraint) (groups []*group) {
	byName := map[string]*group{}
	size := func(name string) int { return len(cmp.Or(byName[name], &group{}).clusters) }
	for _, c := range ranked {
		name := slices.MinFunc(groupsOf(c.Cluster, constraint), func(a, b string) int { return size(a) - size(b) })
		g := byName[name]
		if g == nil {
			g = &group{name: name}
			groups, byName[name] = append(groups, g), g
		}
		g.clusters, g.anchored, g.home = append(g.clusters, c), g.anchored || s.anchors[c], g.home || c.returning || s.sticky && c.incumbent
	}
	least, _ := boundsOf(constraint)
	for _, g := range groups {
		g.score = s.score(g.clusters, least)
	}
	slices.SortFunc(groups, func(a, b *group) int {
		if a.anchored != b.anchored {
			return ahead(a.anchored)
		} else if a.home != b.home {
			return ahead(a.home)
		}
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(len(b.clusters), len(a.clusters)), cmp.Compare(a.name, b.name))
	})
	return groups
}

// score puts what a group can take before how much of the workload it has.
func (s *spreading) score(clusters []*candidate, leastGroups int) int64 {
	var counted, locality, room int64
	part := (s.need + int64(leastGroups) - 1) / int64(leastGroups)
	for _, c := range clusters {
		if s.divided() && room >= part && counted >= int64(max(leastGroups, s.least)) {
			break
		}
		if s.divided() || c.room() >= int64(ptr.Deref(s.Replicas, 0)) {
			if counted, room = counted+1, room+c.room(); c.incumbent {
				locality += 100
			}
		}
	}
	if s.divided() {
		return 1000*min(part, room) + locality/max(counted, 1)
	}
	return 1000*counted + locality/max(counted, 1)
}

// narrow takes the best groups until they suffice, anchors each, and returns their clusters by rank.
func (s *spreading) narrow(groups []*group, constraint policyv1alpha1.SpreadConstraint) (ranked []*candidate) {
	least, most := boundsOf(constraint)
	var count int
	var room int64
	var taken int
	for ; taken < min(len(groups), most); taken++ {
		g := groups[taken]
		if taken >= least && count >= s.least && room >= s.need && !g.anchored && !g.home {
			break
		}
		count, room = count+len(g.clusters), room+roomOf(g.clusters)
	}
	chosen, rest := groups[:taken], groups[taken:]
	if len(rest) > 0 && rest[0].anchored {
		return nil
	}
	for i := taken - 1; i >= 0 && len(rest) > 0 && (count < s.least || room < s.need) && !chosen[i].anchored; i-- {
		better := func(a, b *group) int { return cmp.Compare(roomOf(a.clusters), roomOf(b.clusters)) }
		if count < s.least {
			better = func(a, b *group) int { return len(a.clusters) - len(b.clusters) }
		}
		if out, best := chosen[i], slices.MaxFunc(rest, better); better(best, out) > 0 {
			chosen[i], rest[slices.Index(rest, best)] = best, out
			count, room = count+len(best.clusters)-len(out.clusters), room+roomOf(best.clusters)-roomOf(out.clusters)
		}
	}
	for i, g := range chosen {
		if ranked = append(ranked, g.clusters...); i < least && !g.anchored {
			s.anchors[g.clusters[0]] = true
		}
	}
	slices.SortFunc(ranked, byRank)
	return ranked
}
