package overview

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

// State is how a workload is doing.
type State string

// The states, from the worst. Only the first needs a person.
const (
	Stuck State = "stuck"
	// Unknown means that one of its clusters cannot be heard or has no Ready node, or that the caller may not read enough.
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
	Desired *int32 `json:"desired,omitempty"`
	Ready   *int32 `json:"ready,omitempty"`
	// PerCluster is the count of a workload that each of several clusters runs whole.
	PerCluster *int32 `json:"perCluster,omitempty"`
	Clusters   []Copy `json:"clusters,omitempty"`
	// Why is the step that had the last word on the count, in short. Scaled is false if that was an edit.
	Why    string `json:"why"`
	Scaled bool   `json:"scaled,omitempty"`
	// Sources are the policies, plans, rule objects, autoscalers, pins, freezes and Watchdogs that act on it, each as a kind and a name.
	Sources []string `json:"sources,omitempty"`
	// Pin is the one that has its count, and Freeze the one that counts in its namespace.
	Pin    *Pin    `json:"pin,omitempty"`
	Freeze *Freeze `json:"freeze,omitempty"`
	// Rollout is absent unless a staged one is under way, or has failed.
	Rollout *Rollout `json:"rollout,omitempty"`
	// Problem is the message of its worst.
	Problem string `json:"problem,omitempty"`

	// unheard is how many of the desired replicas nothing is known about.
	unheard int32
}

// The order of a list of workloads.
const (
	rankStuck = iota
	rankUnheard
	rankWaiting
	// rankNothingAtStake is for a workload that is to run no pods in its silent clusters.
	rankNothingAtStake
	rankPinned
	rankScaled
	rankSteady
	rankUnplaced
)

func (w Workload) rank() int {
	switch {
	case w.State == Stuck:
		return rankStuck
	case w.State == Unknown && w.unheard > 0:
		return rankUnheard
	case w.State == Unknown:
		return rankNothingAtStake
	case w.State == Waiting:
		return rankWaiting
	case w.State == Unplaced:
		return rankUnplaced
	case w.Pin != nil:
		return rankPinned
	case w.Scaled:
		return rankScaled
	}
	return rankSteady
}

// compare puts the worst first, and among equals those with the most replicas in silent clusters.
func (w Workload) compare(other Workload) int {
	if order := cmp.Or(cmp.Compare(w.rank(), other.rank()), cmp.Compare(other.unheard, w.unheard)); order != 0 {
		return order
	}
	return w.Name.compare(other.Name)
}

// workload takes the problems of the workload and its sources, worst first, and returns any that only its pods show.
func (s *snapshot) workload(o *object, problems []Problem, now time.Time) (w Workload, own []Problem) {
	f := s.facts(o)
	report := why.Explain(f, now)
	w = Workload{Name: nameOf(o.ref), State: Ready, Desired: report.Replicas, Sources: sourcesOf(f, report), Rollout: s.rolloutOf(o.ref)}
	w.Why, w.Scaled = decidingStep(f, report)
	w.Pin, w.Freeze = pinOf(report, now), s.freezeOf(o.ref.Namespace, now)

	var short []shortfall
	claimed := policy.ClaimOn(o) != policy.Claim{}
	switch {
	case len(report.Clusters) > 0:
		short = s.sumCopies(&w, o, f, report)
	case f.Hub && claimed && len(f.Unread) > 0:
		w.markUnheard("you may not read its binding")
	case f.Hub && (f.Binding == nil || len(f.Binding.Spec.RequiredBy) == 0):
		w.markUnplaced(f)
	default:
		short = w.readOwnStatus(o)
	}

	// Another problem, such as a change on its way, already explains missing pods that have no cause of their own.
	explained := slices.ContainsFunc(problems, func(p Problem) bool { return p.Object == w.Name })
	if p, found := s.podProblem(o, short, w.State == Unknown, now); found && (!explained || s.hasOwnCause(o, short)) {
		own = []Problem{p}
		problems = slices.SortedFunc(slices.Values(slices.Concat(problems, own)), Problem.compare)
	}
	w.takeWorst(problems)
	return w, own
}

// sumCopies fills in the clusters and the counts, and returns what the copies lack.
func (s *snapshot) sumCopies(w *Workload, o *object, f why.Facts, report why.Report) []shortfall {
	copies, short := s.copiesOf(o, f.Binding, report)
	w.Clusters, w.Desired = copies, nil
	var uncounted bool
	for _, c := range copies {
		add(&w.Desired, c.Desired)
		add(&w.Ready, c.Ready)
		if c.silent {
			w.State, w.Problem = Unknown, cmp.Or(w.Problem, c.Name+": "+c.Problem)
			w.unheard += ptr.Deref(c.Desired, 0)
		}
		uncounted = uncounted || c.uncounted
	}
	if w.Ready != nil || ptr.Deref(report.OmittedReady, 0) > 0 {
		add(&w.Ready, report.OmittedReady)
	}
	if uncounted && w.State != Unknown {
		short = append(short, w.readOwnStatus(o)...) // the hub sums the members' whole statuses up
	}
	if report.PerCluster && len(copies) > 1 {
		w.PerCluster = report.Replicas
	}
	if !report.PerCluster && meta.IsStatusConditionFalse(f.Binding.Status.Conditions, workv1alpha2.ConditionScheduled) {
		w.Desired = report.Replicas // the shares are those of an earlier count
	}
	if len(short) == 0 && w.State != Unknown {
		// The sum also has the clusters that have not reported, and those that the binding leaves out.
		short = pods{desired: ptr.Deref(w.Desired, 0), ready: ptr.Deref(w.Ready, 0)}.missing()
	}
	return short
}

func add(sum **int32, part *int32) {
	if part != nil {
		*sum = new(ptr.Deref(*sum, 0) + *part)
	}
}

func (w *Workload) markUnheard(reason string) {
	w.State, w.Problem = Unknown, reason
	w.Ready, w.unheard = nil, ptr.Deref(w.Desired, 0)
}

func (w *Workload) markUnplaced(f why.Facts) {
	w.State = Unplaced
	if f.Binding == nil || len(f.Binding.Status.AggregatedStatus) > 0 {
		return
	}
	// One that has a binding and no cluster is known to run nowhere.
	w.Ready = new(int32)
	if ptr.Deref(w.Desired, 1) == 0 {
		w.State = Idle
	}
}

// readOwnStatus takes the ready pods from the object itself, and returns what it lacks.
func (w *Workload) readOwnStatus(o *object) []shortfall {
	status := o.status()
	desired := ptr.Deref(w.Desired, 0)
	if o.kind.Custom && o.kind.StatusReplicasPath == nil && !hasCount(o.kind, status) && desired > 0 {
		w.markUnheard("its status has no replicas, and you may not read the CRD that says where its count is")
		return nil
	}
	ready, _ := o.kind.Ready(status, o.GetGeneration())
	w.Ready = &ready
	counts := podsIn(o.kind, status, desired, ready)
	if len(w.Clusters) > 0 {
		return counts.missing()
	}
	counts.unhealthy = !o.isHealthy(desired)
	return counts.shortfall()
}

// takeWorst takes the problems with the worst first.
func (w *Workload) takeWorst(problems []Problem) {
	if len(problems) == 0 {
		if w.State == Ready && ptr.Deref(w.Desired, 1) == 0 {
			w.State = Idle
		}
		return
	}
	worst := problems[0]
	if worst.Severity != Stuck && w.State == Unknown && w.unheard > 0 {
		return
	}
	w.State, w.Problem = worst.Severity, worst.Message
	if worst.Object != w.Name {
		w.Problem = worst.Object.Kind + " " + worst.Object.Name + ": " + worst.Message
	}
}
