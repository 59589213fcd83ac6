package binding

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
)

// replace makes a binding again that was deleted while its template exists, and changes nothing in any member. Two objects
// cannot have one name, so the record goes to a temporary binding first, and from there back to the usual name. One
// of them is stored at every instant.
func (p *pass) replace(ctx context.Context, b *bindings.Binding) error {
	name := bindings.TemporaryName(p.ref)
	if bindings.IsTemporary(b) {
		name = p.freeName
	}
	next := successor(b, name)
	err := p.client.Create(ctx, bindings.Object(next))
	if err == nil {
		// The status has the state that a failover carries over from a cluster that no longer answers.
		next.Status = b.Status
		err = bindingclient.UpdateStatus(ctx, p.statuses, next)
	}
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		// No new binding can be made here, so this one must see the template out.
		return p.hold(ctx, b, "the namespace is being deleted")
	case client.IgnoreAlreadyExists(err) != nil:
		return fmt.Errorf("making binding %s in place of %s: %w", name, b.Name, err)
	}
	if err := p.discard(ctx, b); err != nil || len(b.Finalizers) == 0 {
		return err
	}
	return p.hold(ctx, b, "the binding is being deleted, and waits for "+strings.Join(b.Finalizers, ", "))
}

// successor is a binding's spec and record under a name.
func successor(b *bindings.Binding, name string) *bindings.Binding {
	from := b.DeepCopy()
	next := &bindings.Binding{Spec: from.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: from.Namespace, Name: name, Labels: from.Labels, Annotations: from.Annotations, OwnerReferences: from.OwnerReferences,
		Finalizers: []string{finalizerOf(from)},
	}}
	// Only the status says that such a request has been overtaken, and a new binding starts without one.
	if asked := from.Spec.RescheduleTriggeredAt; asked != nil && !rescheduleDue(from) {
		annotate(next, bindings.RescheduledAnnotation, stamp(asked))
	}
	return next
}

// discard deletes a binding whose record another one has.
func (p *pass) discard(ctx context.Context, b *bindings.Binding) error {
	if err := p.unblock(ctx, b); err != nil || b.DeletionTimestamp != nil {
		return err
	}
	return client.IgnoreNotFound(p.client.Delete(ctx, bindings.Object(b), client.Preconditions{UID: &b.UID}))
}

// discardTemporary ends a replacement that was interrupted just before its last step.
func (p *pass) discardTemporary(ctx context.Context) error {
	if p.binding == nil || p.binding.DeletionTimestamp != nil || bindings.IsTemporary(p.binding) {
		return nil
	}
	temporary, err := bindingclient.FindTemporary(ctx, p.client, p.ref)
	if temporary == nil {
		return err
	}
	return p.discard(ctx, temporary)
}
