package watchdog

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// Workload is an object that a Watchdog names or has yet to release, and its copies.
type Workload struct {
	Ref  model.Ref
	Kind model.Kind
	// Err is why the kind or the object could not be read. model.ErrNotServed and model.ErrNotWatchable are final.
	Err error
	// Object is nil if there is none, or if Err is set. It need not be read unless CanBeHeld is true of its kind.
	Object *unstructured.Unstructured
	// Delivery is nil unless it is placed.
	Delivery *delivery.Plan
	Reports  map[string]delivery.Report
	// HasBinding need be set only if Delivery is nil.
	HasBinding bool
}

// CanBeHeld is true for a kind whose count can be saved and set in one write.
func CanBeHeld(kind model.Kind) bool {
	return kind.Scalable && kind.Namespaced && kind.ReplicasPath != nil
}

func unusable(format string, args ...any) model.Wait {
	return model.Waitf(scalingv1alpha1.ReasonInvalidDependent, format, args...)
}

// kindProblem says why no workload of its kind can be named, or is the zero Wait.
func (w Workload) kindProblem() model.Wait {
	switch {
	case errors.Is(w.Err, model.ErrNotServed):
		return unusable("the API server serves no kind %q; check apiVersion and kind", w.Ref.GroupKind)
	case errors.Is(w.Err, model.ErrNotWatchable) || w.Err == nil && (!w.Kind.Scalable || !w.Kind.Namespaced):
		return unusable("it has no scale subresource in this namespace; name a workload, such as a Deployment")
	case w.Err == nil && w.Kind.ReplicasPath == nil:
		return unusable("only its API server knows where its count is, so that cannot be saved and set in one write")
	}
	return model.Wait{}
}

// unread is true if nothing can be told of it now. After a start, a plan is a moment behind its template, also if that has
// lost its policy and keeps its binding.
func (w Workload) unread() bool {
	if w.Err != nil {
		return w.kindProblem().IsZero()
	}
	return w.Object != nil && w.Delivery == nil && (w.HasBinding || policy.ClaimOn(w.Object) != (policy.Claim{}))
}

// problemWith says why a dependent cannot be held, or is the zero Wait.
func problemWith(s Snapshot, dependent Workload) model.Wait {
	if s.Standalone && dependent.Object != nil && dependent.Object.GetAnnotations()[render.HubAnnotation] != "" {
		return unusable("a hub manages it; put the Watchdog on that hub")
	}
	return dependent.kindProblem()
}

func hasStatusFor(w *scalingv1alpha1.Watchdog, cluster string) bool {
	return slices.ContainsFunc(w.Status.Clusters, func(c scalingv1alpha1.ClusterStatus) bool { return c.Name == cluster })
}

// hasDependentsIn is true too for a cluster that had some, for as long as that cannot be told.
func hasDependentsIn(s Snapshot, cluster string) bool {
	for _, dependent := range s.Dependents {
		if _, placed := dependent.Reports[cluster]; placed || dependent.unread() && hasStatusFor(s.Watchdog, cluster) {
			return true
		}
	}
	return false
}

// sightingsIn are of the copies in one cluster, or with the empty name, in all.
func sightingsIn(s Snapshot, cluster string) map[model.Ref]Sighting {
	sightings := make(map[model.Ref]Sighting, len(s.Dependents))
	for ref, dependent := range s.Dependents {
		sightings[ref] = sightingOf(s, dependent, cluster)
	}
	return sightings
}

// reportsIn are those of one cluster, or with the empty name, of all.
func (w Workload) reportsIn(cluster string) map[string]delivery.Report {
	if cluster == "" {
		return w.Reports
	}
	if report, placed := w.Reports[cluster]; placed {
		return map[string]delivery.Report{cluster: report}
	}
	return nil
}

func sightingOf(s Snapshot, dependent Workload, cluster string) Sighting {
	if !problemWith(s, dependent).IsZero() {
		return Sighting{Unusable: true}
	}
	seen := Sighting{Silent: dependent.unread()}
	seen.Missing = dependent.Object == nil && !seen.Silent
	for name, report := range dependent.reportsIn(cluster) {
		switch {
		case dependent.Delivery.Targets[name].Leaving():
		case report.Copy != nil:
			ready, current := report.Copy.Ready(dependent.Kind)
			seen.Add(s.Watchdog.Name, report.Copy.Instance, ready, current)
		case report.Known:
		case cluster == "" && report.State == delivery.Disconnected && !isReady(s.Clusters, name):
			// Holds that apply everywhere do not wait for a member that is known to be down.
		default:
			seen.Silent = true
		}
	}
	// A standalone cluster's marks are found only through their Watchdog, which must not let go of them unseen.
	seen.Marked = seen.Marked || seen.Silent && s.Standalone
	return seen
}

func isReady(clusters []clusterv1alpha1.Cluster, name string) bool {
	for i := range clusters {
		if clusters[i].Name == name {
			return clusters[i].Ready()
		}
	}
	return false
}

// invalidDependents says what a user must mend in the list.
func invalidDependents(s Snapshot) model.Waits {
	var problems model.Waits
	for i, listed := range s.Watchdog.Spec.Dependents {
		ref := targets.Named(s.Watchdog, listed.Ref)
		if problem := checkDependent(s, s.Dependents[ref], listed.Optional); !problem.IsZero() {
			problems = append(problems, unusable("spec.dependentResourceInfos[%d]: %s: %s", i, ref, problem))
		}
	}
	return problems
}

func checkDependent(s Snapshot, dependent Workload, optional bool) model.Wait {
	if problem := problemWith(s, dependent); !problem.IsZero() {
		return problem
	}
	switch {
	case dependent.unread() || dependent.Object == nil && optional:
	case dependent.Object == nil:
		return unusable("it does not exist; create it, correct the name, or mark it optional")
	case dependent.Delivery == nil && !optional:
		return unusable("it is not propagated, and only copies in members are held; select it with a PropagationPolicy")
	case replicas.InstanceOf(dependent.Object, dependent.Kind.ReplicasPath).Count == nil:
		return unusable("it has no count to save; set one")
	}
	return model.Wait{}
}
