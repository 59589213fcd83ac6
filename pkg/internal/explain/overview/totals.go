package overview

import "k8s.io/utils/ptr"

// Totals sum the fleet up.
type Totals struct {
	Clusters      int `json:"clusters"`
	ReadyClusters int `json:"readyClusters"`
	// NodelessClusters are those of the Ready ones that have no Ready node.
	NodelessClusters int `json:"nodelessClusters,omitempty"`
	Workloads        int `json:"workloads"`
	// States and Pinned count the workloads.
	States map[State]int `json:"states"`
	Pinned int           `json:"pinned,omitempty"`
	// Desired and Ready count replicas, of the workloads for which both can be told. Pods beyond a desired count are left out.
	Desired int64 `json:"desired"`
	Ready   int64 `json:"ready"`
	// Unheard are those of the Desired about which nothing is known.
	Unheard int64 `json:"unheard,omitempty"`
	// Stuck and Waiting count the problems.
	Stuck   int `json:"stuck"`
	Waiting int `json:"waiting"`
}

// KnownReady is nil if nothing is known of any replica.
func (t Totals) KnownReady() *int64 {
	if t.Desired > 0 && t.Unheard == t.Desired {
		return nil
	}
	return &t.Ready
}

// countReplicas fills in the totals, and each cluster's.
func (m *Model) countReplicas() {
	m.Totals = Totals{Clusters: len(m.Clusters), Workloads: len(m.Workloads), States: map[State]int{}}
	clusters := map[string]*Cluster{}
	for i := range m.Clusters {
		c := &m.Clusters[i]
		clusters[c.Name] = c
		if c.Ready {
			m.Totals.ReadyClusters++
		}
		if c.Nodeless {
			m.Totals.NodelessClusters++
		}
	}
	for _, w := range m.Workloads {
		m.Totals.add(w)
		for _, held := range w.Clusters {
			if c := clusters[held.Name]; c != nil {
				c.add(held)
			}
		}
	}
}

func (t *Totals) add(w Workload) {
	t.States[w.State]++
	if w.Pin != nil {
		t.Pinned++
	}
	if w.State == Unplaced || w.Ready == nil && w.State != Unknown && w.State != Stuck {
		return
	}
	// A pod too many in one place must not hide one that is missing in another.
	desired, ready := ptr.Deref(w.Desired, 0), ptr.Deref(w.Ready, 0)
	for _, held := range w.Clusters {
		ready -= max(0, ptr.Deref(held.Ready, 0)-ptr.Deref(held.Desired, 0))
	}
	t.Desired += int64(desired)
	t.Ready += int64(min(max(0, ready), desired))
	t.Unheard += int64(min(w.unheard, desired))
}

func (c *Cluster) add(held Copy) {
	c.Workloads++
	if (held.Omitted || held.uncounted) && held.Ready == nil && !held.silent {
		return // or its pods would look as if none were ready
	}
	desired := ptr.Deref(held.Desired, 0)
	c.Desired += int64(desired)
	if desired > 0 {
		c.running++
	}
	if c.ReadyReplicas != nil {
		*c.ReadyReplicas += int64(min(ptr.Deref(held.Ready, 0), desired))
	}
}
