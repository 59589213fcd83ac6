// Package overview is the one model of a fleet behind tidectl status, doctor and dashboard: what is scaled where and why,
// what is stuck, and what changes next. The reasons are those of package why, and the future is that of package forecast.
package overview

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Model is a fleet at one moment. Its JSON form is what scripts read, so fields may be added and not changed.
type Model struct {
	At       time.Time `json:"at"`
	Hub      Hub       `json:"hub"`
	Totals   Totals    `json:"totals"`
	Clusters []Cluster `json:"clusters"`
	// Workloads and Problems have the worst first.
	Workloads []Workload `json:"workloads"`
	Problems  []Problem  `json:"problems"`
	// Notes say what is left out, and why.
	Notes []string `json:"notes,omitempty"`

	snapshot *snapshot
	timeline func() Timeline
}

// Hub is the API server and the controllers behind it.
type Hub struct {
	Server     string `json:"server"`
	Standalone bool   `json:"standalone,omitempty"`
	// Namespace is set if only that one was asked for.
	Namespace  string     `json:"namespace,omitempty"`
	Leadership Leadership `json:"leadership"`
	Leader     string     `json:"leader,omitempty"`
	// Error is why the server cannot be read. All else is then as it was when the server was last Heard, if ever.
	Error string    `json:"error,omitempty"`
	Heard time.Time `json:"heard,omitzero"`
}

// Leadership is what the controllers' Lease says.
type Leadership string

// There is no Lease under --leader-elect=false, and it is unknown to a caller who may not read it.
const (
	LeaderActive     Leadership = "active"
	LeaderGone       Leadership = "gone"
	LeaderNotElected Leadership = "notElected"
	LeaderUnknown    Leadership = "unknown"
)

// Totals sum the fleet up.
type Totals struct {
	Clusters      int `json:"clusters"`
	ReadyClusters int `json:"readyClusters"`
	Workloads     int `json:"workloads"`
	// States counts the workloads.
	States map[State]int `json:"states"`
	// Desired and Ready count replicas, of the workloads for which both can be told.
	Desired int64 `json:"desired"`
	Ready   int64 `json:"ready"`
	// Stuck and Waiting count the problems.
	Stuck   int `json:"stuck"`
	Waiting int `json:"waiting"`
}

// Cluster is one member. While it is not Ready, its nodes, its capacity and its ready replicas are unknown, and absent.
type Cluster struct {
	Name    string    `json:"name"`
	Ready   bool      `json:"ready"`
	Message string    `json:"message"`
	Since   time.Time `json:"since,omitzero"`
	Mode    string    `json:"mode"`
	Version string    `json:"version,omitempty"`
	Region  string    `json:"region,omitempty"`
	// Taints leave out those that only repeat that it is not Ready.
	Taints []string `json:"taints,omitempty"`
	// CPU is in millicores, and Memory in bytes. Nodes has the Ready ones as used.
	Nodes         *Usage `json:"nodes,omitempty"`
	CPU           *Usage `json:"cpu,omitempty"`
	Memory        *Usage `json:"memory,omitempty"`
	Pods          *Usage `json:"pods,omitempty"`
	Workloads     int    `json:"workloads"`
	Desired       int64  `json:"desiredReplicas"`
	ReadyReplicas *int64 `json:"readyReplicas,omitempty"`
}

// Usage is what pods have asked for, of what there is.
type Usage struct {
	Used  int64 `json:"used"`
	Total int64 `json:"total"`
}

// Name identifies an object.
type Name struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func nameOf(ref model.Ref) Name {
	return Name{ref.GroupKind.Group, ref.GroupKind.Kind, ref.Namespace, ref.Name}
}

func (n Name) ref() model.Ref {
	return model.Ref{GroupKind: schema.GroupKind{Group: n.Group, Kind: n.Kind}, Namespace: n.Namespace, Name: n.Name}
}

// Title reads like "Deployment shop/web".
func (n Name) Title() string { return n.ref().String() }

func (n Name) compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Namespace, other.Namespace), cmp.Compare(n.Name, other.Name), cmp.Compare(n.Kind, other.Kind), cmp.Compare(n.Group, other.Group))
}

func build(s *snapshot, known *forecastCache, now time.Time) *Model {
	s.sort()
	m := &Model{At: now.UTC(), Hub: s.hub, Clusters: []Cluster{}, Workloads: []Workload{}, Problems: []Problem{}, Notes: append(s.rights(), s.notes...), snapshot: s}
	m.timeline = sync.OnceValue(func() Timeline { return known.timeline(s, now) })

	for _, o := range s.all {
		m.Problems = append(m.Problems, s.problemsOf(o, now)...)
	}
	slices.SortFunc(m.Problems, Problem.compare)
	concerning := map[Name][]Problem{}
	for _, p := range m.Problems {
		if p.Workload != nil {
			concerning[*p.Workload] = append(concerning[*p.Workload], p)
		}
	}
	for _, o := range s.all {
		if o.kind.Scalable {
			w, own := s.workload(o, concerning[nameOf(o.ref)], now)
			m.Workloads, m.Problems = append(m.Workloads, w), append(m.Problems, own...)
		}
	}
	slices.SortFunc(m.Workloads, Workload.compare)
	for _, cluster := range s.clusters {
		m.Clusters = append(m.Clusters, clusterOf(cluster))
	}
	m.countReplicas()
	m.Problems = append(m.Problems, m.fleetProblems()...)
	slices.SortFunc(m.Problems, Problem.compare)
	for _, p := range m.Problems {
		if p.Severity == Stuck {
			m.Totals.Stuck++
		} else {
			m.Totals.Waiting++
		}
	}
	return m
}

// Members are the Cluster objects, by name. They must not be modified.
func (m *Model) Members() []*clusterv1alpha1.Cluster { return m.snapshot.clusters }

// KeptCopies are those that the hub no longer sends to their members, and does not delete.
func (m *Model) KeptCopies() (kept []why.KeptCopy) {
	neighbours := map[string][]*bindings.Binding{}
	for _, b := range m.snapshot.bindings {
		neighbours[b.Namespace] = append(neighbours[b.Namespace], b)
	}
	for _, ref := range slices.SortedFunc(maps.Keys(m.snapshot.bindings), model.Ref.Compare) {
		kept = append(kept, why.KeptCopies(m.snapshot.bindings[ref], neighbours[ref.Namespace])...)
	}
	return kept
}

// MembersHidden is true if the caller cannot have them at all.
func (m *Model) MembersHidden() bool { return m.snapshot.hidden(clusterKind, "") }

// MembersViewed is true if they are from the fleet view, and so have no address and no Secret.
func (m *Model) MembersViewed() bool { return m.snapshot.viewed }

func (m *Model) countReplicas() {
	m.Totals = Totals{Clusters: len(m.Clusters), Workloads: len(m.Workloads), States: map[State]int{}}
	clusters := map[string]*Cluster{}
	for i := range m.Clusters {
		if clusters[m.Clusters[i].Name] = &m.Clusters[i]; m.Clusters[i].Ready {
			m.Totals.ReadyClusters++
		}
	}
	for _, w := range m.Workloads {
		if m.Totals.States[w.State]++; w.State != Unplaced && (w.Ready != nil || w.State == Unknown || w.State == Stuck) {
			m.Totals.Desired += int64(ptr.Deref(w.Desired, 0))
			m.Totals.Ready += int64(ptr.Deref(w.Ready, 0))
		}
		for _, share := range w.Clusters {
			if c := clusters[share.Name]; c != nil {
				c.Workloads++
				if share.Omitted && share.Ready == nil {
					continue // or its pods would look as if none were ready
				}
				if c.Desired += int64(ptr.Deref(share.Desired, 0)); c.Ready {
					*c.ReadyReplicas += int64(ptr.Deref(share.Ready, 0))
				}
			}
		}
	}
}

func clusterOf(cluster *clusterv1alpha1.Cluster) Cluster {
	c := Cluster{
		Name: cluster.Name, Ready: cluster.Ready(), Message: "the hub has not heard from it yet", Since: cluster.CreationTimestamp.UTC(),
		Mode: string(cluster.Spec.SyncMode), Version: cluster.Status.KubernetesVersion, Region: cluster.Spec.Region,
	}
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady); ready != nil {
		c.Message, c.Since = ready.Message, ready.LastTransitionTime.UTC()
	}
	for _, taint := range cluster.Spec.Taints {
		switch {
		case taint.Key == clusterv1alpha1.TaintUnschedulable:
			c.Taints = append(c.Taints, "cordoned")
		case taint.Effect != corev1.TaintEffectNoSchedule || taint.Key != clusterv1alpha1.TaintNotReady && taint.Key != clusterv1alpha1.TaintUnreachable:
			c.Taints = append(c.Taints, taint.ToString())
		}
	}
	if !c.Ready {
		return c
	}
	c.ReadyReplicas = new(int64)
	if nodes := cluster.Status.NodeSummary; nodes != nil {
		c.Nodes = &Usage{int64(nodes.ReadyNum), int64(nodes.TotalNum)}
	}
	if r := cluster.Status.ResourceSummary; r != nil {
		c.CPU = &Usage{r.Allocated.Cpu().MilliValue() + r.Allocating.Cpu().MilliValue(), r.Allocatable.Cpu().MilliValue()}
		c.Memory = &Usage{r.Allocated.Memory().Value() + r.Allocating.Memory().Value(), r.Allocatable.Memory().Value()}
		c.Pods = &Usage{r.Allocated.Pods().Value() + r.Allocating.Pods().Value(), r.Allocatable.Pods().Value()}
	}
	return c
}
