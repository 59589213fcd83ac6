package binding

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/bindings"
	"github.com/tideway-io/tideway/pkg/internal/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/policy"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

// outlivedTemplate is true if the binding belongs to an earlier template of the same name. A binding without an
// owner, as from a backup, is taken over instead.
func (p *pass) outlivedTemplate() bool {
	return p.binding.Spec.Resource.UID != p.template.GetUID() && len(p.binding.OwnerReferences) > 0
}

// live reads past the cache, which is no reason to delete while the hub can be asked. It returns nil for an object that is not there.
func (p *pass) live(ctx context.Context, ref templates.Ref) (*unstructured.Unstructured, error) {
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

// retire handles a binding that is being deleted, or whose template seems to be gone.
func (p *pass) retire(ctx context.Context) (err error) {
	b := p.binding.DeepCopy()
	p.record = bindings.ReadRecord(b)
	// A CRD goes right after its objects, and then nobody can be asked about them.
	if gone, _ := p.gone.Load(p.ref); !p.served && b.DeletionTimestamp == nil && gone != b.Spec.Resource.UID {
		return p.hold(ctx, b, "the hub no longer serves the template's kind")
	}
	if p.served && p.kind.Namespaced == (p.ref.Namespace != "") {
		if p.template, err = p.live(ctx, p.ref); err != nil {
			return err
		}
	}
	switch t := p.template; {
	case t == nil || p.outlivedTemplate() || b.DeletionTimestamp != nil && t.GetDeletionTimestamp() != nil:
		return p.withdraw(ctx, b)
	case b.DeletionTimestamp == nil:
		return nil // the cache is behind, and its event will follow
	}

	// Only the binding was deleted, which is no reason to touch a copy.
	if p.ref.Namespace != "" {
		namespace, err := p.live(ctx, templates.Ref{GroupKind: policy.NamespaceKind, Name: p.ref.Namespace})
		if err != nil {
			return err
		}
		if namespace != nil && namespace.GetDeletionTimestamp() != nil {
			// No new binding can be made here, so this one must see the template out.
			return p.hold(ctx, b, "the namespace is being deleted")
		}
	}
	if err := p.hold(ctx, b, "the binding is being deleted"); err != nil {
		return err
	}
	return p.unblock(ctx, b)
}

// hold freezes the copies of a binding that cannot be brought up to date.
func (p *pass) hold(ctx context.Context, b *bindings.Binding, why string) error {
	held := holders(b)
	p.dropClusters(b, func(cluster string) bool { return !p.fleet.isMember(cluster) })
	p.frozen = why
	var plan *dispatch.Plan
	if p.template == nil {
		p.noteDepartures(b, held)
		plan = p.departures(b, false)
		for cluster := range present(b, p.record) {
			plan.Targets[cluster] = dispatch.Target{Action: dispatch.Freeze, Why: why}
		}
	} else {
		_, err := p.interpret(ctx)
		if p.noteDepartures(b, held); err == nil {
			plan, err = p.plan(ctx, b)
		}
		if err != nil {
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
	action := dispatch.Delete
	if ptr.Deref(b.Spec.PreserveResourcesOnDeletion, false) || len(b.OwnerReferences) == 0 {
		action = dispatch.Release
	}
	plan := p.departures(b, false)
	for cluster := range present(b, p.record) {
		plan.Targets[cluster] = dispatch.Target{Action: action}
	}
	var waiting []string
	for cluster := range plan.Targets {
		if !p.fleet.mayRemoveFrom(cluster) {
			delete(plan.Targets, cluster)
		} else if p.awaits(cluster) {
			waiting = append(waiting, cluster)
		}
	}
	plan.Fresh = true
	p.dispatch(plan, b)

	// A successor does not wait for a dead member. Its binding takes that member over from the plan.
	hasSuccessor := p.template != nil && p.template.GetUID() != b.Spec.Resource.UID
	if len(waiting) == 0 || hasSuccessor && !slices.ContainsFunc(waiting, func(cluster string) bool { return p.fleet[cluster].Ready() }) {
		return p.unblock(ctx, b)
	}
	// A cluster that is leaving the fleet waits until no binding names it.
	p.dropClusters(b, p.doneWith)
	annotate(b, bindings.DepartingAnnotation, strings.Join(slices.DeleteFunc(bindings.Departing(b), p.doneWith), ","))
	_, err := p.save(ctx, b)
	return client.IgnoreNotFound(err)
}

func (p *pass) doneWith(cluster string) bool { return !p.fleet.isMember(cluster) && !p.awaits(cluster) }

func (p *pass) unblock(ctx context.Context, b *bindings.Binding) error {
	if distributed := controllerutil.RemoveFinalizer(b, workv1alpha2.DependenciesFinalizer); !controllerutil.RemoveFinalizer(b, finalizerOf(b)) && !distributed {
		return nil
	}
	return client.IgnoreNotFound(p.client.Update(ctx, bindings.Object(b)))
}
