// Package forecast works out the counts that cron rules, plans, pins and freezes will give. It calls the deciders that
// the controllers call, and takes every level to follow at once. Run is pure.
package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/clusterplan"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const (
	// mostSteps keeps a rule that fires every second from filling the memory.
	mostSteps = 200_000
	// mostWork is the windows.Budget of one workload.
	mostWork = 200_000_000
)

// Objects are what a forecast is made from.
type Objects struct {
	// Workloads may be of any kind. Those that a rule or a plan names and that are not here are taken to have 1 replica.
	Workloads   []Workload
	Crons       []*autoscalingv1alpha1.CronFederatedHPA
	Autoscalers []Autoscaler
	Plans       []windows.Plan
	Calendars   []scalingv1alpha1.Calendar
	Clusters    []*clusterv1alpha1.Cluster
	Pins        []scalingv1alpha1.ScalingPin
	Freezes     []Freeze
	// ClusterPlans are needed only where Plans lacks those that are kept for them. Namespaces has the labels that they select by.
	ClusterPlans []clusterplan.ClusterPlan
	Namespaces   map[string]map[string]string
	// hasKeptPlans is true once Plans has been brought in line with ClusterPlans.
	hasKeptPlans bool
	// defaultNamespace is that of the objects in files that have none. Of a live cluster, it is the one that was read.
	defaultNamespace string
	// Standalone is true if there is only one cluster.
	Standalone bool
	// complete is true if they are all that a cluster has, so that nothing is to be assumed.
	complete bool
	// unread are the kinds that could not be listed, and notes say what could not be taken into account.
	unread sets.Set[schema.GroupKind]
	notes  []string
	// only is nil if the forecast is of every workload.
	only *selection
	// invalid names the plans that are followed as the hub follows an invalid one.
	invalid sets.Set[string]
	// placed has the clusters of the workloads whose bindings were read.
	placed map[model.Ref]sets.Set[string]
}

func (o *Objects) notef(format string, args ...any) {
	o.notes = append(o.notes, fmt.Sprintf(format, args...))
}

// Workload is one that has a count, or a CronJob.
type Workload struct {
	Ref    model.Ref
	Labels map[string]string
	// Base is its count without any window.
	Base int32
	// pin and kept are from its record: the pin that it keeps to, and the base at which a freeze keeps it.
	pin  *replicas.Pin
	kept *replicas.Frozen
	// idle is true if its Base is an autoscaler's own zero, which does not switch that off.
	idle bool
	// hasScaledObject is true if the hub has marked it for one, which takes bounds to the members.
	hasScaledObject bool
	// assumed is true while Base is a guess, because the workload is not in the files.
	assumed bool
	// Frozen is why it has no forecast, such as a record that cannot be read, or nil.
	Frozen error
}

// Autoscaler is a FederatedHPA or a HorizontalPodAutoscaler.
type Autoscaler struct {
	Ref, Target model.Ref
	// Bounds are those that it would have without a window.
	Bounds replicas.Values
	// Frozen is why its record cannot be read, if it cannot. Its target then has no forecast.
	Frozen error
}

// Forecast is the answer. Its JSON form is what scripts read, so fields may be added and not changed.
type Forecast struct {
	From      time.Time `json:"from"`
	Until     time.Time `json:"until"`
	Workloads []Series  `json:"workloads"`
	// Warnings are about one-off windows that will be overridden.
	Warnings []string `json:"warnings,omitempty"`
	// Notes say what was assumed, and what was left out.
	Notes []string `json:"notes,omitempty"`
}

// Series is one workload's counts. A CronJob has 1, or 0 while it is suspended.
type Series struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Changes begin with the count at From.
	Changes []Change `json:"changes"`
	// ClusterChanges are those of perCluster windows, which the rest leaves out.
	ClusterChanges []ClusterChange `json:"clusterChanges,omitempty"`
	// All hours are at the upper end of an autoscaler's range.
	Peak         int32   `json:"peak"`
	ReplicaHours float64 `json:"replicaHours"`
	// SavedReplicaHours are saved against running Peak throughout.
	SavedReplicaHours float64 `json:"savedReplicaHours"`
	// BaseReplicaHours are those of the base, which follows the rules and no window. ReplicaHours are these, less SavedAgainstBase
	// and plus AddedToBase.
	BaseReplicaHours float64 `json:"baseReplicaHours"`
	SavedAgainstBase float64 `json:"savedAgainstBase"`
	AddedToBase      float64 `json:"addedToBase"`
	// autoscaled is true if the count or the base is ever a range.
	autoscaled bool
}

// Change is a new count, or a new range for an autoscaler.
type Change struct {
	At  time.Time `json:"at"`
	Min int32     `json:"minReplicas"`
	Max int32     `json:"maxReplicas"`
	Why string    `json:"why"`
	// Closed is the window, pin or freeze whose end brings the change about, if no other takes over.
	Closed string `json:"-"`
}

// EachCluster stands for the name in a ClusterChange when the clusters are not known.
const EachCluster = "each cluster"

// ClusterChange is new bounds for one cluster's share.
type ClusterChange struct {
	At      time.Time `json:"at"`
	Cluster string    `json:"cluster"`
	Bounds  string    `json:"bounds"`
	Why     string    `json:"why"`
	// Limit is what Bounds describes.
	Limit replicas.Limit `json:"-"`
}

// Run forecasts a period. The rules that fire between now and its start count. It fails if a rule or a plan is invalid,
// unless Only has shown that to be for other workloads. Of a whole live namespace, it shows what it can and notes the rest.
func Run(o Objects, now, from, until time.Time) (Forecast, error) {
	f := Forecast{From: from.UTC().Truncate(time.Second), Until: until.UTC().Truncate(time.Second), Workloads: []Series{}}
	o, err := o.withKeptPlans().check(f.From)
	if err != nil {
		return f, err
	}
	f.Notes = distinct(o.notes)
	workloads := o.subjects(&f.Notes)
	if o.only != nil {
		workloads = o.only.workloads
	}
	f.Notes = append(f.Notes, o.orderNotes(workloads, f.From)...)
	f.Warnings = distinct(o.warnings(workloads, f.From))
	for _, workload := range workloads {
		s, err := o.simulation(workload, now, f.From, windows.NewBudget(mostWork))
		if err == nil {
			err = f.add(s)
		}
		if err != nil && !o.wholeNamespace() {
			return f, fmt.Errorf("%s: %w", workload.Ref, err)
		} else if err != nil {
			f.leaveOut(workload.Ref, err)
		}
	}
	return f, nil
}

// distinct leaves out what the plans of one ClusterScalingPlan repeat.
func distinct(texts []string) (kept []string) {
	seen := sets.New[string]()
	for _, text := range texts {
		if !seen.Has(text) {
			seen.Insert(text)
			kept = append(kept, text)
		}
	}
	return kept
}

// add passes over a workload to which no rule, plan or pin applies.
func (f *Forecast) add(s *simulation) error {
	switch {
	case !s.hasSource():
	case s.Frozen != nil:
		f.leaveOut(s.Ref, s.Frozen)
	default:
		series, err := s.run(f.From, f.Until, mostSteps)
		if err != nil {
			return err
		}
		f.Workloads = append(f.Workloads, series)
	}
	return nil
}

func (f *Forecast) leaveOut(ref model.Ref, why error) {
	f.Notes = append(f.Notes, fmt.Sprintf("%s is left out: %v", ref, why))
}

// Outlook is what One returns. Its Series ends at Until.
type Outlook struct {
	Series
	Until time.Time
	Notes []string
}

// One forecasts a single workload from now on. Where Run would fail, it does what the hub does with an invalid rule or plan.
// It ends early after so many steps, and fails if it exhausts the budget.
func One(o Objects, w Workload, now, until time.Time, steps int, budget *windows.Budget) (Outlook, error) {
	from, out := now.UTC().Truncate(time.Second), Outlook{Until: until.UTC().Truncate(time.Second)}
	o.invalid = sets.New[string]()
	for i := range o.Plans {
		plan := &o.Plans[i]
		problems := windows.NewEvaluator(plan, o.Calendars, budget).Check()
		if budget.Exhausted() {
			return out, errTooMuchWork
		}
		if len(problems) == 0 {
			continue
		}
		o.invalid.Insert(plan.Name)
		if IsListed(plan, w.Ref) {
			out.Notes = append(out.Notes, fmt.Sprintf("%s is invalid, so it brings no new sleep or ceiling, and its floors stay: %v", windows.Title(plan), problems[0]))
		} else {
			out.Notes = append(out.Notes, fmt.Sprintf("%s is left out: %v", windows.Title(plan), problems[0]))
		}
	}
	for {
		s, err := o.simulation(w, now, from, budget)
		if err != nil {
			return out, err
		}
		if s.Frozen != nil {
			return out, s.Frozen
		}
		out.Series, err = s.run(from, out.Until, steps)
		long, cut := errors.AsType[tooLong](err)
		if !cut {
			return out, err
		}
		out.Until = long.reached
	}
}

// subjects are the workloads, with a stand-in for each that is only named or selected.
func (o Objects) subjects(notes *[]string) []Workload {
	all := slices.Clone(o.Workloads)
	assume := func(ref model.Ref, labels map[string]string) {
		if targets.HasBounds(ref.GroupKind) {
			if i := slices.IndexFunc(o.Autoscalers, func(a Autoscaler) bool { return a.Ref == ref }); i >= 0 {
				ref = o.Autoscalers[i].Target
			} else {
				if !o.unread.Has(ref.GroupKind) {
					*notes = append(*notes, ref.String()+" was not found, so the rules on it are left out")
				}
				return
			}
		}
		switch {
		case slices.ContainsFunc(all, func(w Workload) bool { return w.Ref == ref }), o.unread.Has(ref.GroupKind):
		case o.complete:
			*notes = append(*notes, ref.String()+" was not found")
		default:
			all, *notes = append(all, Workload{Ref: ref, Labels: labels, Base: 1, assumed: true}), append(*notes, ref.String()+" was not found, and is taken to have 1 replica of its own")
		}
	}
	for _, object := range o.Crons {
		assume(targets.Of(object), nil)
	}
	for i := range o.Pins {
		// A cluster keeps a pin that has expired, perhaps for longer than its workload.
		if pin := &o.Pins[i]; o.whyUnpinnable(pin) == "" && (!o.complete || !isExpired(pin)) {
			assume(targets.Of(pin), nil)
		}
	}
	for _, plan := range o.Plans {
		for _, target := range plan.Spec.Targets {
			if o.complete && target.Selector != nil && plan.ClusterPlanName() != "" {
				continue // it selects kinds that only some of its namespaces have
			}
			ref, one := model.Ref{GroupKind: windows.KindOf(target), Namespace: plan.Namespace, Name: target.Name}, plan
			if one.Spec.Targets = []scalingv1alpha1.Target{target}; target.Name != "" {
				assume(ref, nil)
			} else if target.Selector != nil && !slices.ContainsFunc(all, func(w Workload) bool { return windows.Selects(&one, w.Ref, w.Labels) != nil }) {
				ref.Name = "(" + strings.Replace(metav1.FormatLabelSelector(target.Selector), "<none>", "any", 1) + ")"
				assume(ref, labelsFor(target.Selector))
			}
		}
	}
	slices.SortFunc(all, func(a, b Workload) int { return cmp.Compare(a.Ref.String(), b.Ref.String()) })
	return all
}

// labelsFor makes up labels that a valid selector matches.
func labelsFor(selector *metav1.LabelSelector) map[string]string {
	labels := map[string]string{}
	for _, term := range selector.MatchExpressions {
		switch term.Operator {
		case metav1.LabelSelectorOpIn:
			labels[term.Key] = cmp.Or(term.Values...)
		case metav1.LabelSelectorOpExists:
			labels[term.Key] = cmp.Or(labels[term.Key], "any")
		}
	}
	maps.Copy(labels, selector.MatchLabels)
	return labels
}
