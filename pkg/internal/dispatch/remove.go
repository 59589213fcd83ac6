package dispatch

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/queue"
	"github.com/tideway-io/tideway/pkg/internal/render"
)

// keepAnnotation, on a member's Namespace, says that it is not the hub's to delete.
const keepAnnotation = "tideway.io/keep-namespace"

var crdKind = apiextensionsv1.Kind("CustomResourceDefinition")

// occupants are what a Namespace is never deleted with.
var occupants = []schema.GroupVersionResource{
	corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"), corev1.SchemeGroupVersion.WithResource("replicationcontrollers"),
	appsv1.SchemeGroupVersion.WithResource("deployments"), appsv1.SchemeGroupVersion.WithResource("statefulsets"),
	appsv1.SchemeGroupVersion.WithResource("daemonsets"), appsv1.SchemeGroupVersion.WithResource("replicasets"),
	batchv1.SchemeGroupVersion.WithResource("cronjobs"), batchv1.SchemeGroupVersion.WithResource("jobs"),
	corev1.SchemeGroupVersion.WithResource("pods"),
}

// remove believes only the member itself, never the cache, and touches only what carries this hub's marks.
func (o object) remove(ctx context.Context, target Target, v *visit) error {
	v.removed = false
	live, err := o.live(ctx)
	if err != nil {
		return err
	}
	if live != nil {
		if held := copyOf(live, o.kind.ReplicasPath); held.hub == o.hub && held.labelled {
			if held.terminating {
				return errTerminating
			}
			if target.Guarded && ptr.Deref(held.Count, 0) > 0 {
				return nil // its next change brings another visit
			}
			if target.Action == Release {
				if err := o.releaseHold(ctx, held); err != nil {
					return err
				}
			}
			if err := o.letGo(ctx, target.Action, live); client.IgnoreNotFound(err) != nil {
				return err
			}
			// Finalizers may keep it for a while, so look again.
			o.queue.Push(queue.News, o.ref)
			return nil
		}
	}
	v.removed = true
	return nil
}

func (o object) letGo(ctx context.Context, action Action, live *unstructured.Unstructured) error {
	if action == Delete && o.kind.GVK == namespaceKind.GVK {
		occupied, err := o.occupied(ctx)
		if err != nil {
			return fmt.Errorf("looking into the namespace before deleting it: %w", err)
		}
		if occupied || live.GetAnnotations()[keepAnnotation] != "" {
			action = Release
		}
	}
	if action == Delete && o.ref.GroupKind == crdKind {
		inUse, err := o.definesOthers(ctx, live)
		if err != nil {
			return fmt.Errorf("looking for objects of the kind before deleting its definition: %w", err)
		}
		if inUse {
			action = Release
		}
	}
	if action == Delete {
		klog.FromContext(ctx).Info("Deleting a copy", "object", o.ref)
		return o.client.Delete(ctx, o.ref.Name, metav1.DeleteOptions{
			Preconditions: metav1.NewUIDPreconditions(string(live.GetUID())), PropagationPolicy: new(metav1.DeletePropagationBackground),
		})
	}

	klog.FromContext(ctx).Info("Leaving a copy to its member", "object", o.ref)
	if o.ref.Namespace != "" {
		if err := o.keepNamespaceIfOurs(ctx, o.ref.Namespace); err != nil {
			return err
		}
	}
	_, err := patchMetadata(ctx, o.client, o.ref.Name, map[string]any{
		"uid": live.GetUID(), "labels": nulls(render.MarkLabels), "annotations": nulls(render.MarkAnnotations),
	})
	return err
}

func nulls(keys []string) map[string]any {
	m := map[string]any{}
	for _, key := range keys {
		m[key] = nil
	}
	return m
}

// occupied says whether the Namespace holds a workload or a volume claim that is not on its way out.
func (o object) occupied(ctx context.Context) (bool, error) {
	for _, resource := range occupants {
		found, err := anyLive(ctx, o.connection.Dynamic.Resource(resource).Namespace(o.ref.Name), func(item *unstructured.Unstructured) bool {
			return !ownedByWorkload(item)
		})
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// definesOthers says whether deleting a CRD would take objects along that are not this hub's.
func (o object) definesOthers(ctx context.Context, live *unstructured.Unstructured) (bool, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &crd); err != nil {
		return false, err
	}
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Served })
	if i < 0 {
		return true, nil // there is no telling
	}
	resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: crd.Spec.Versions[i].Name, Resource: crd.Spec.Names.Plural}
	found, err := anyLive(ctx, o.connection.Dynamic.Resource(resource), func(item *unstructured.Unstructured) bool {
		return item.GetAnnotations()[render.HubAnnotation] != o.hub
	})
	return found, client.IgnoreNotFound(err) // one that was never established has no objects
}

func anyLive(ctx context.Context, objects dynamic.ResourceInterface, matches func(*unstructured.Unstructured) bool) (bool, error) {
	for options := (metav1.ListOptions{Limit: 100}); ; {
		page, err := objects.List(ctx, options)
		if apierrors.IsForbidden(err) {
			return true, nil // an agent with few rights cannot tell
		} else if err != nil {
			return false, err
		}
		if slices.ContainsFunc(page.Items, func(item unstructured.Unstructured) bool { return item.GetDeletionTimestamp() == nil && matches(&item) }) {
			return true, nil
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return false, nil
		}
	}
}

// ownedByWorkload is true for an object whose owner is an occupant itself, or is gone and will take it along.
func ownedByWorkload(object *unstructured.Unstructured) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	return owner != nil && (owner.APIVersion == appsv1.SchemeGroupVersion.String() || owner.APIVersion == batchv1.SchemeGroupVersion.String())
}

func (s *session) keepNamespace(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	return patchMetadata(ctx, s.connection.Dynamic.Resource(namespaceKind.Resource), name,
		map[string]any{"annotations": map[string]string{keepAnnotation: "true"}})
}

// keepNamespaceIfOurs stops an object that was preserved from going with its namespace later.
func (s *session) keepNamespaceIfOurs(ctx context.Context, name string) error {
	namespace, err := s.connection.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	if err == nil && namespace.Annotations[render.HubAnnotation] == s.hub && namespace.Annotations[keepAnnotation] == "" {
		_, err = s.keepNamespace(ctx, name)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("marking namespace %s as kept: %w", name, err)
	}
	return nil
}
