// Package bindings lets one implementation serve ResourceBindings and ClusterResourceBindings.
package bindings

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/events"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

// AffinityAnnotation on a binding is the term of clusterAffinities in use.
const AffinityAnnotation = "tideway.io/affinity"

// DepartingAnnotation on a binding lists the clusters that were dropped and may still hold a copy.
const DepartingAnnotation = "tideway.io/departing"

// ContentAnnotation on a binding is the hash of the template's content, so that an edit gives it a new generation.
const ContentAnnotation = "tideway.io/template-hash"

// InheritedAnnotation is on a binding whose clusters Karmada chose. It is InheritedNew until the hub has taken them up,
// and then the fingerprint of what they stand for.
const (
	InheritedAnnotation = "tideway.io/inherited"
	InheritedNew        = "new"
)

// Departing reads DepartingAnnotation.
func Departing(b *Binding) []string {
	return strings.FieldsFunc(b.Annotations[DepartingAnnotation], func(r rune) bool { return r == ',' })
}

// Binding is a binding of either scope: without a namespace it is a ClusterResourceBinding.
type Binding = workv1alpha2.ResourceBinding

// Object returns the same memory as the type that a client needs.
func Object(b *Binding) client.Object {
	if b.Namespace == "" {
		return (*workv1alpha2.ClusterResourceBinding)(b)
	}
	return b
}

// Updater is the part of a client that Update needs.
type Updater interface {
	Update(context.Context, client.Object, ...client.UpdateOption) error
}

// Update stores all but the status, and leaves the server's answer in b. It asks the server to keep no managedFields for
// the binding, which has one writer: they are a third of its size and of the cost of each write.
func Update(ctx context.Context, c Updater, b *Binding) error {
	sent := &Binding{ObjectMeta: b.ObjectMeta, Spec: b.Spec}
	sent.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	return keepAnswer(b, sent, c.Update(ctx, Object(sent), unchecked))
}

// UpdateStatus is Update for the status.
func UpdateStatus(ctx context.Context, c client.StatusClient, b *Binding) error {
	sent := &Binding{ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: b.Name, UID: b.UID, ResourceVersion: b.ResourceVersion}, Status: b.Status}
	return keepAnswer(b, sent, c.Status().Update(ctx, Object(sent), unchecked))
}

// unchecked spares the server a search for unknown and repeated fields, which our own types cannot produce.
const unchecked = client.FieldValidation(metav1.FieldValidationIgnore)

func keepAnswer(b, answer *Binding, err error) error {
	if err == nil {
		*b = *answer
	}
	return err
}

// From is the reverse of Object.
func From(object client.Object) *Binding {
	if clusterWide, ok := object.(*workv1alpha2.ClusterResourceBinding); ok {
		return (*Binding)(clusterWide)
	}
	return object.(*Binding)
}

// Ref names a binding's template. It is in the binding's own namespace, whatever spec.resource says.
func Ref(b *Binding) templates.Ref {
	return templates.NewRef(b.Spec.Resource.APIVersion, b.Spec.Resource.Kind, b.Namespace, b.Spec.Resource.Name)
}

// About refers to a binding in an Event.
func About(b *Binding) corev1.ObjectReference {
	if b.Namespace == "" {
		return events.About(workv1alpha2.GroupVersion.WithKind("ClusterResourceBinding"), b)
	}
	return events.About(workv1alpha2.GroupVersion.WithKind("ResourceBinding"), b)
}

// Get returns nil if there is no such binding.
func Get(ctx context.Context, c client.Reader, namespace, name string) (*Binding, error) {
	b := &Binding{}
	b.Namespace = namespace
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, Object(b)); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading binding %s: %w", name, err)
	}
	return b, nil
}

// Find returns a template's binding. If there is none, or only a temporary one, it returns the name that a new one should have.
func Find(ctx context.Context, c client.Reader, ref templates.Ref) (b *Binding, free string, err error) {
	for _, name := range Names(ref) {
		switch b, err = Get(ctx, c, ref.Namespace, name); {
		case err != nil || b != nil && Ref(b) == ref:
			return b, "", err
		case b == nil && free == "":
			free = name
		}
	}
	if free == "" {
		return nil, "", fmt.Errorf("the bindings %v are for other objects; delete the last", Names(ref))
	}
	b, err = FindTemporary(ctx, c, ref)
	return b, free, err
}

const temporarySuffix = "-tmp"

// TemporaryName is that of the binding which holds a template's record while its usual binding is deleted and made again.
func TemporaryName(ref templates.Ref) string {
	names := Names(ref)
	return names[len(names)-1] + temporarySuffix
}

// IsTemporary says whether a binding has its template's TemporaryName.
func IsTemporary(b *Binding) bool {
	return strings.HasSuffix(b.Name, temporarySuffix) && b.Name == TemporaryName(Ref(b))
}

// FindTemporary returns a template's temporary binding, or nil.
func FindTemporary(ctx context.Context, c client.Reader, ref templates.Ref) (*Binding, error) {
	b, err := Get(ctx, c, ref.Namespace, TemporaryName(ref))
	if b == nil || Ref(b) != ref {
		return nil, err
	}
	return b, nil
}

// Names are Karmada's name for a binding, if it is a valid one, and then one that no other template shares.
func Names(ref templates.Ref) []string {
	plain := strings.ToLower(strings.ReplaceAll(ref.Name+"-"+ref.GroupKind.Kind, ":", "."))
	readable := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, plain)
	sum := sha256.Sum256([]byte(ref.GroupKind.String() + "/" + ref.Name))
	unique := strings.TrimLeft(fmt.Sprintf("%.200s-%x", readable, sum[:6]), "-")
	if len(validation.IsDNS1123Subdomain(plain)) > 0 {
		return []string{unique}
	}
	return []string{plain, unique}
}

// List returns the cache's own bindings, which must not be modified: those in a namespace, or with none, all.
func List(ctx context.Context, cache client.Reader, namespace string, options ...client.ListOption) ([]*Binding, error) {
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
	var all []*Binding
	for i := range namespaced.Items {
		all = append(all, &namespaced.Items[i])
	}
	for i := range clusterWide.Items {
		all = append(all, From(&clusterWide.Items[i]))
	}
	return all, nil
}
