package push

import (
	"context"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// patchFunc changes an object of one kind.
type patchFunc func(ctx context.Context, ref model.Ref, patchType types.PatchType, patch []byte, options metav1.PatchOptions) (metav1.Object, error)

// clientsFor chooses how a kind's copies are read. The kinds that change all day, or that every member has, are read as
// protobuf: as JSON, their answers and events would cost a member nearly as much as the writes. Only reading goes through our Go
// types, so a field that they lack still reaches the member.
func clientsFor(connection *member.Connection, found model.Kind, whole bool) (*watch.Typed[delivery.Copy], patchFunc) {
	apps := connection.Typed.AppsV1()
	switch {
	case whole:
	case found.GVK == namespaceKind.GVK:
		namespaces := func(string) corev1client.NamespaceInterface { return connection.Typed.CoreV1().Namespaces() }
		return typed(&corev1.Namespace{}, namespaces, func(n *corev1.Namespace) *delivery.Copy { return copyOfTyped(n, nil, nil, &n.Status) })
	case found.GVK == appsv1.SchemeGroupVersion.WithKind("Deployment"):
		return typed(&appsv1.Deployment{}, apps.Deployments, func(d *appsv1.Deployment) *delivery.Copy {
			return copyOfTyped(d, d.Spec.Replicas, nil, &d.Status)
		})
	case found.GVK == appsv1.SchemeGroupVersion.WithKind("StatefulSet"):
		return typed(&appsv1.StatefulSet{}, apps.StatefulSets, func(s *appsv1.StatefulSet) *delivery.Copy {
			return copyOfTyped(s, s.Spec.Replicas, s.Spec.Ordinals, &s.Status)
		})
	}
	return nil, func(ctx context.Context, ref model.Ref, patchType types.PatchType, patch []byte, options metav1.PatchOptions) (metav1.Object, error) {
		return connection.Dynamic.Resource(found.Resource).Namespace(ref.Namespace).Patch(ctx, ref.Name, patchType, patch, options)
	}
}

type typedObject interface {
	metav1.Object
	runtime.Object
}

type typedClient[O typedObject, L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (apiwatch.Interface, error)
	Patch(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (O, error)
}

func typed[O typedObject, L runtime.Object, C typedClient[O, L]](example O, in func(namespace string) C, convert func(O) *delivery.Copy) (*watch.Typed[delivery.Copy], patchFunc) {
	all := in(metav1.NamespaceAll)
	source := &watch.Typed[delivery.Copy]{
		Example: example, Watch: all.Watch, Convert: func(object metav1.Object) *delivery.Copy { return convert(object.(O)) },
		List: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return all.List(ctx, options)
		},
	}
	return source, func(ctx context.Context, ref model.Ref, patchType types.PatchType, patch []byte, options metav1.PatchOptions) (metav1.Object, error) {
		return in(ref.Namespace).Patch(ctx, ref.Name, patchType, patch, options)
	}
}

// copyOfTyped is delivery.CopyOf for an object that has a Go type.
func copyOfTyped[Status any](object metav1.Object, count *int32, ordinals *appsv1.StatefulSetOrdinals, status *Status) *delivery.Copy {
	c := delivery.NewCopy(object, replicas.InstanceOfMetadata(object))
	c.Count = count
	if ordinals != nil {
		c.FirstOrdinal = ordinals.Start
	}
	if text, _ := json.Marshal(status); string(text) != "{}" { // it was decoded a moment ago
		c.Status = text
	}
	for _, entry := range object.GetManagedFields() {
		isOurApply := entry.Manager == model.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
		if isOurApply && entry.FieldsV1 != nil {
			c.Owned = delivery.FieldSetOf(entry.FieldsV1.GetRawBytes())
		}
	}
	return c
}
