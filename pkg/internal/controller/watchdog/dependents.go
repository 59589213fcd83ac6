package watchdog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// dependent is a workload that the Watchdog names, or has yet to release.
type dependent struct {
	ref  model.Ref
	kind model.Kind
	// object is nil if it is missing, cannot be scaled, which problem then explains, or cannot be read now.
	object  *unstructured.Unstructured
	problem string
	unread  bool
	// plan is nil unless it is propagated.
	plan    *delivery.Plan
	reports map[string]delivery.Report
}

func (p *pass) readDependents(ctx context.Context) {
	for _, ref := range targets.Dependents(p.object) {
		d := p.read(ctx, ref)
		if d.object != nil && p.Dispatcher == nil && d.object.GetAnnotations()[render.HubAnnotation] != "" {
			d.object, d.problem = nil, "a hub manages it; put the Watchdog on that hub"
		}
		p.dependents = append(p.dependents, d)
	}
}

func (r *reconciler) read(ctx context.Context, ref model.Ref) dependent {
	d := dependent{ref: ref}
	var err error
	switch d.kind, err = r.Store.Kind(ctx, ref.GroupKind); {
	case errors.Is(err, model.ErrNotServed):
		d.problem, err = fmt.Sprintf("the API server serves no kind %q; check apiVersion and kind", ref.GroupKind), nil
	case errors.Is(err, model.ErrNotWatchable) || err == nil && (!d.kind.Scalable || !d.kind.Namespaced):
		d.problem, err = "it has no scale subresource in this namespace; name a workload, such as a Deployment", nil
	case err == nil && d.kind.ReplicasPath == nil:
		d.problem = "only its API server knows where its count is, so that cannot be saved and set in one write"
	case err == nil:
		d.object, err = r.Store.Get(ctx, ref)
	}
	if d.unread = err != nil; d.unread {
		ctrl.LoggerFrom(ctx).V(1).Info("Cannot read a workload", "workload", ref, "err", err)
	}
	if d.object != nil && r.Dispatcher != nil {
		d.plan, d.reports = r.Dispatcher.Reports(ref)
		// After a start, a plan is a moment behind its template.
		d.unread = d.plan == nil && policy.ClaimOn(d.object) != (policy.Claim{})
	}
	return d
}

// hasDependentsIn is true too for a cluster that had some, for as long as that cannot be told.
func (p *pass) hasDependentsIn(cluster string) bool {
	had := slices.ContainsFunc(p.object.Status.Clusters, func(c scalingv1alpha1.ClusterStatus) bool { return c.Name == cluster })
	return slices.ContainsFunc(p.dependents, func(d dependent) bool {
		_, placed := d.reports[cluster]
		return placed || had && d.unread
	})
}

// sightings are of the instances in one cluster, or with the empty name, in all.
func (p *pass) sightings(ctx context.Context, cluster string) map[model.Ref]watchdog.Sighting {
	sightings := map[model.Ref]watchdog.Sighting{}
	for _, d := range p.dependents {
		s := watchdog.Sighting{Problem: d.problem, Silent: d.unread, Missing: d.object == nil && d.problem == "" && !d.unread}
		// A standalone cluster's marks are found only through their Watchdog, which must not let go of them unseen.
		s.Marked = d.unread && p.Dispatcher == nil
		if d.object != nil && p.Dispatcher == nil {
			status, _ := d.object.Object["status"].(map[string]any)
			ready, current := d.kind.Ready(status, d.object.GetGeneration())
			s.Add(p.key.Name, replicas.InstanceOf(d.object, d.kind.ReplicasPath), ready, current)
		}
		for name, report := range d.reports {
			switch {
			case cluster != "" && name != cluster || d.plan.Targets[name].Leaving():
			case report.Copy != nil:
				ready, current := report.Copy.Ready(d.kind)
				s.Add(p.key.Name, report.Copy.Instance, ready, current)
			case !report.Known && (cluster != "" || report.State != delivery.Disconnected || sources.ClusterReady(ctx, p.cache, name)):
				// Holds that apply everywhere do not wait for a member that is known to be down.
				s.Silent = true
			}
		}
		sightings[d.ref] = s
	}
	return sightings
}

// invalidDependents says what a user must mend in the list.
func (p *pass) invalidDependents() (problems []string) {
	for i, listed := range p.object.Spec.Dependents {
		ref := targets.Named(p.object, listed.Ref)
		d := p.dependents[slices.IndexFunc(p.dependents, func(d dependent) bool { return d.ref == ref })]
		problem := d.problem
		switch {
		case problem != "" || d.unread:
		case d.object == nil && !listed.Optional:
			problem = "it does not exist; create it, correct the name, or mark it optional"
		case d.object != nil && p.Dispatcher != nil && d.plan == nil && !listed.Optional:
			problem = "it is not propagated, and only copies in members are held; select it with a PropagationPolicy"
		case d.object != nil && replicas.InstanceOf(d.object, d.kind.ReplicasPath).Count == nil:
			problem = "it has no count to save; set one"
		}
		if problem != "" {
			problems = append(problems, fmt.Sprintf("spec.dependentResourceInfos[%d]: %s: %s", i, ref, problem))
		}
	}
	return problems
}
