package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

// State is how a workload is doing.
type State string

// The states, from the worst. Only the first needs a person.
const (
	Stuck State = "stuck"
	// Unknown means that one of its clusters cannot be heard, or that the caller may not read its binding.
	Unknown State = "unknown"
	Waiting State = "waiting"
	Ready   State = "ready"
	// Idle means that it is to run no pods.
	Idle State = "idle"
	// Unplaced means that it is only on the hub.
	Unplaced State = "unplaced"
)

var states = []State{Stuck, Unknown, Waiting, Ready, Idle, Unplaced}

// Workload is an object that has a count.
type Workload struct {
	Name
	State State `json:"state"`
	// Desired and Ready are sums over the clusters, and absent if unknown. A silent cluster adds nothing to Ready.
	Desired  *int32        `json:"desired,omitempty"`
	Ready    *int32        `json:"ready,omitempty"`
	Clusters []why.Cluster `json:"clusters,omitempty"`
	// Why is the step that had the last word on the count, in short. Scaled is false if that was an edit.
	Why    string `json:"why"`
	Scaled bool   `json:"scaled,omitempty"`
	// Problem is the message of its worst.
	Problem string `json:"problem,omitempty"`
}

// compare puts the worst first, and then those that something scales.
func (w Workload) compare(other Workload) int {
	rank := func(w Workload) int {
		if w.State != Ready && w.State != Idle {
			return slices.Index(states, w.State)
		} else if w.Scaled {
			return slices.Index(states, Ready)
		}
		return slices.Index(states, Idle)
	}
	if order := cmp.Compare(rank(w), rank(other)); order != 0 {
		return order
	}
	return w.Name.compare(other.Name)
}

// workload takes the problems of the workload and its sources, worst first, and returns any that only its counts show.
func (s *snapshot) workload(o *object, problems []Problem, now time.Time) (w Workload, own []Problem) {
	f := s.facts(o)
	report := why.Explain(f, now)
	w = Workload{Name: nameOf(o.ref), State: Ready, Desired: report.Replicas, Clusters: report.Clusters}
	w.Why, w.Scaled = decidingStep(report.Steps)

	var short []string
	add := func(sum **int32, part *int32) {
		if part != nil {
			*sum = new(ptr.Deref(*sum, 0) + *part)
		}
	}
	switch claimed := (policy.ClaimOn(o) != policy.Claim{}); {
	case len(report.Clusters) > 0:
		w.Desired = nil
		for _, c := range report.Clusters {
			add(&w.Desired, c.Desired)
			if add(&w.Ready, c.Ready); s.down(c.Name) {
				w.State = Unknown
			} else if c.Ready != nil && *c.Ready < ptr.Deref(c.Desired, 0) {
				short = append(short, fmt.Sprintf("%s: %d of %d pods are Ready", c.Name, *c.Ready, *c.Desired))
			}
		}
		if w.Ready != nil || ptr.Deref(report.OmittedReady, 0) > 0 {
			add(&w.Ready, report.OmittedReady)
		}
		if !report.PerCluster && meta.IsStatusConditionFalse(f.Binding.Status.Conditions, workv1alpha2.ConditionScheduled) {
			w.Desired = report.Replicas // the shares are those of an earlier count
		}
	case f.Hub && claimed && len(f.Unread) > 0:
		w.State = Unknown
	case f.Hub && (f.Binding == nil || len(f.Binding.Spec.RequiredBy) == 0):
		// One that has a binding and no cluster is known to run nowhere.
		if w.State = Unplaced; f.Binding != nil && len(f.Binding.Status.AggregatedStatus) == 0 {
			if w.Ready = new(int32); ptr.Deref(w.Desired, 1) == 0 {
				w.State = Idle
			}
		}
	default:
		status, _ := f.Object.Object["status"].(map[string]any)
		ready, _ := o.kind.Ready(status, o.GetGeneration())
		if w.Ready = &ready; ready < ptr.Deref(w.Desired, 0) {
			short = append(short, fmt.Sprintf("%d of %d pods are Ready", ready, *w.Desired))
		}
	}

	if len(short) > 0 && !slices.ContainsFunc(problems, func(p Problem) bool { return p.Object == w.Name }) {
		own = []Problem{shortOfPods(o, strings.Join(short, "; "), w.State == Unknown, now)}
		problems = slices.SortedFunc(slices.Values(slices.Concat(problems, own)), Problem.compare)
	}
	if len(problems) > 0 {
		if w.Problem = problems[0].Message; problems[0].Object != w.Name {
			w.Problem = problems[0].Object.Kind + " " + problems[0].Object.Name + ": " + w.Problem
		}
		if problems[0].Severity == Stuck || w.State != Unknown {
			w.State = problems[0].Severity
		}
	} else if w.State == Ready && ptr.Deref(w.Desired, 1) == 0 {
		w.State = Idle
	}
	return w, own
}

// down is false for a cluster that the caller may not see.
func (s *snapshot) down(name string) bool {
	i, found := slices.BinarySearchFunc(s.clusters, name, func(cluster *clusterv1alpha1.Cluster, name string) int { return cmp.Compare(cluster.Name, name) })
	return found && !s.clusters[i].Ready()
}

// decidingStep goes through the steps in the order in which they act.
func decidingStep(steps []why.Step) (text string, scaled bool) {
	var window bool
	for _, step := range steps {
		switch {
		case step.Step == "base" && step.Source == "edit":
			text = "set by a person or a pipeline"
		case step.Step == "base" && step.Rule != "":
			text, scaled = "rule "+step.Rule+" of "+step.Source, true
		case step.Step == "base" || step.Step == "owner" || step.Step == "autoscaler" && step.Sets != nil:
			text, scaled = step.Source, true
		case step.Step == "members" && !window:
			text, scaled = "each member keeps its own count", true
		case step.Step == "window" && !window:
			text, scaled, window = step.Message, true, true
		case step.Step == "hold" && step.Sets != nil:
			text, scaled = step.Message, true
		}
	}
	return cmp.Or(text, "it has no count"), scaled
}
