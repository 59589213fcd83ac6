package binding

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// outlivedTemplate is true if the binding belongs to an earlier template of the same name. A binding without an
// owner, as from a backup, is taken over instead.
func (p *pass) outlivedTemplate() bool {
	return p.binding.Spec.Resource.UID != p.template.GetUID() && len(p.binding.OwnerReferences) > 0
}

// live reads past the cache, which is no reason to delete while the hub can be asked. It returns nil for an object that is not there.
func (p *pass) live(ctx context.Context, ref model.Ref) (*unstructured.Unstructured, error) {
	objects, err := p.Store.Client(ctx, ref)
	if err != nil {
		return nil, err
	}
	object, err := objects.Get(ctx, ref.Name, metav1.GetOptions{})
	// A 404 for the whole path, as from a server that is still starting, says nothing about the object.
	if apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return object, nil
}

// retire handles a binding that is being deleted or is temporary, or whose template seems to be gone.
func (p *pass) retire(ctx context.Context) error {
	b := p.binding.DeepCopy()
	p.record = bindings.ReadRecord(b)
	deleted, err := p.templateDeleted(ctx)
	switch {
	case err != nil:
		return err
	case deleted:
		return p.withdraw(ctx, b)
	case p.rehearsal:
		return p.hold(ctx, b, "the binding is being replaced, or its kind is not served")
	case b.DeletionTimestamp != nil || bindings.IsTemporary(b):
		return p.replace(ctx, b)
	case !p.served:
		return p.hold(ctx, b, "the hub no longer serves the template's kind")
	}
	return nil // the cache is behind, and its event will follow
}

// templateDeleted says whether it is certain that the binding's template was deleted. It reads the template anew.
func (p *pass) templateDeleted(ctx context.Context) (deleted bool, err error) {
	terminating := p.binding.DeletionTimestamp != nil
	if !p.served {
		// A CRD goes right after its objects, and then nobody can be asked about them. One that only serves no version keeps them.
		gone, _ := p.gone.Load(p.ref)
		return gone == p.binding.Spec.Resource.UID || terminating && !p.rehearsal && !p.Options.Store.Defines(p.ref.GroupKind), nil
	}
	if p.kind.Namespaced == (p.ref.Namespace != "") {
		p.template, err = p.live(ctx, p.ref)
	}
	if err != nil {
		return false, err
	}
	return p.template == nil || p.outlivedTemplate() || terminating && p.template.GetDeletionTimestamp() != nil, nil
}

// hold freezes the copies of a binding that cannot be brought up to date.
func (p *pass) hold(ctx context.Context, b *bindings.Binding, why string) error {
	p.dropClusters(b, func(cluster string) bool { return !p.fleet.isMember(cluster) })
	p.frozen = why
	var plan *delivery.Plan
	if p.template == nil {
		p.noteDepartures(b, p.binding)
		plan = p.departures(b, false)
		for cluster := range bindings.Present(b, p.record) {
			plan.Targets[cluster] = delivery.Target{Action: delivery.Freeze, Why: because(why)}
		}
	} else {
		_, err := p.interpret(ctx)
		if err != nil {
			return err
		}
		p.noteDepartures(b, p.binding)
		if plan, err = p.plan(ctx, b); err != nil {
			return err
		}
	}
	if _, err := p.save(ctx, b); err != nil {
		return client.IgnoreNotFound(err)
	}
	p.dispatch(plan, b)
	return nil
}

// withdraw removes the copies of a template that was deleted, and then the binding.
func (p *pass) withdraw(ctx context.Context, b *bindings.Binding) error {
	if b.DeletionTimestamp == nil {
		// The garbage collector would do the same, but may take half a minute to learn of a new kind.
		err := p.client.Delete(ctx, bindings.Object(b), client.Preconditions{UID: &b.UID, ResourceVersion: &b.ResourceVersion})
		return client.IgnoreNotFound(err)
	}
	preserved := ptr.Deref(b.Spec.PreserveResourcesOnDeletion, false) || len(b.OwnerReferences) == 0
	plan := p.departures(b, false)
	var waiting []string
	for cluster := range bindings.Holders(b) {
		cause, stays := departure.TemplateDeleted, preserved || slices.Contains(p.record.Released, cluster)
		if earlier := plan.Targets[cluster]; preserved && earlier.Deletes() {
			cause, stays = earlier.Cause, false // it was to go anyway, and its claims were to stay
		}
		target, pending := p.depart(cluster, cause, stays)
		plan.Targets[cluster] = target
		if pending {
			waiting = append(waiting, cluster)
		}
	}
	// A cluster that is leaving the fleet waits until no binding names it.
	doneWith := func(cluster string) bool { return !p.fleet.isMember(cluster) && !slices.Contains(waiting, cluster) }
	maps.DeleteFunc(plan.Targets, func(cluster string, _ delivery.Target) bool { return doneWith(cluster) })

	// A successor does not wait for a dead member. Its binding takes that member over from the plan.
	hasSuccessor := p.template != nil && p.template.GetUID() != b.Spec.Resource.UID
	plan.Fresh = true
	p.dispatch(plan, b)
	if len(waiting) == 0 || hasSuccessor && !slices.ContainsFunc(waiting, func(cluster string) bool { return p.fleet[cluster].Ready() }) {
		if err := p.saveLastPlacement(ctx, b); err != nil {
			return err
		}
		return p.unblock(ctx, b)
	}
	p.dropClusters(b, doneWith)
	annotate(b, bindings.DepartingAnnotation, strings.Join(slices.DeleteFunc(bindings.Departing(b), doneWith), ","))
	_, err := p.save(ctx, b)
	return client.IgnoreNotFound(err)
}

func (p *pass) unblock(ctx context.Context, b *bindings.Binding) error {
	if distributed := controllerutil.RemoveFinalizer(b, workv1alpha2.DependenciesFinalizer); !controllerutil.RemoveFinalizer(b, finalizerOf(b)) && !distributed {
		return nil
	}
	return client.IgnoreNotFound(p.client.Update(ctx, bindings.Object(b)))
}
