// Package bindingclient reads and writes ResourceBindings and ClusterResourceBindings alike.
package bindingclient

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Updater is the part of a client that Update needs.
type Updater interface {
	Update(context.Context, client.Object, ...client.UpdateOption) error
}

// Update stores all but the status, and leaves the server's answer in b. It asks the server to keep no managedFields for
// the binding, which has one writer: they are a third of its size and of the cost of each write.
func Update(ctx context.Context, c Updater, b *bindings.Binding) error {
	sent := &bindings.Binding{ObjectMeta: b.ObjectMeta, Spec: b.Spec}
	sent.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	return keepAnswer(b, sent, c.Update(ctx, bindings.Object(sent), unchecked))
}

// UpdateStatus is Update for the status.
func UpdateStatus(ctx context.Context, c client.StatusClient, b *bindings.Binding) error {
	sent := &bindings.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: b.Name, UID: b.UID, ResourceVersion: b.ResourceVersion}, Status: b.Status}
	return keepAnswer(b, sent, c.Status().Update(ctx, bindings.Object(sent), unchecked))
}

// unchecked spares the server a search for unknown and repeated fields, which our own types cannot produce.
const unchecked = client.FieldValidation(metav1.FieldValidationIgnore)

func keepAnswer(b, answer *bindings.Binding, err error) error {
	if err == nil {
		*b = *answer
	}
	return err
}

// Get returns nil if there is no such binding.
func Get(ctx context.Context, c client.Reader, namespace, name string, options ...client.GetOption) (*bindings.Binding, error) {
	b := &bindings.Binding{}
	b.Namespace = namespace
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, bindings.Object(b), options...); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading binding %s: %w", name, err)
	}
	return b, nil
}

// Find returns a template's binding. If there is none, or only a temporary one, it returns the name that a new one should have.
func Find(ctx context.Context, c client.Reader, ref model.Ref, options ...client.GetOption) (b *bindings.Binding, free string, err error) {
	return bindings.Find(ref, func(name string) (*bindings.Binding, error) { return Get(ctx, c, ref.Namespace, name, options...) })
}

// MayExist is false only if a template is known to have no binding.
func MayExist(ctx context.Context, c client.Reader, ref model.Ref) bool {
	b, _, err := Find(ctx, c, ref, client.UnsafeDisableDeepCopy)
	return b != nil || err != nil
}

// FindTemporary returns a template's temporary binding, or nil.
func FindTemporary(ctx context.Context, c client.Reader, ref model.Ref) (*bindings.Binding, error) {
	b, err := Get(ctx, c, ref.Namespace, bindings.TemporaryName(ref))
	if b == nil || bindings.Ref(b) != ref {
		return nil, err
	}
	return b, nil
}

// List returns the cache's own bindings, which must not be modified: those in a namespace, or with none, all.
func List(ctx context.Context, cache client.Reader, namespace string, options ...client.ListOption) ([]*bindings.Binding, error) {
	var namespaced workv1alpha2.ResourceBindingList
	var clusterWide workv1alpha2.ClusterResourceBindingList
	options = append(options, client.UnsafeDisableDeepCopy, client.InNamespace(namespace))
	err := cache.List(ctx, &namespaced, options...)
	if err == nil && namespace == "" {
		err = cache.List(ctx, &clusterWide, options...)
	}
	if err != nil {
		return nil, fmt.Errorf("listing bindings: %w", err)
	}
	all := make([]*bindings.Binding, 0, len(namespaced.Items)+len(clusterWide.Items))
	for i := range namespaced.Items {
		all = append(all, &namespaced.Items[i])
	}
	for i := range clusterWide.Items {
		all = append(all, bindings.From(&clusterWide.Items[i]))
	}
	return all, nil
}
