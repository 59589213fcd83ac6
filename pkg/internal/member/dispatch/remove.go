package dispatch

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
)

// keepAnnotation, on a member's Namespace, says that it is not the hub's to delete.
const keepAnnotation = "tideway.io/keep-namespace"

// depart carries out a departure. It believes only the member itself, never the cache, and touches only what carries
// this hub's marks.
func (o object) depart(ctx context.Context, target delivery.Target, v *visit) error {
	v.removed = false
	live, err := o.live(ctx)
	if err != nil {
		return err
	}
	if live == nil || !delivery.CopyOf(live, nil).BelongsTo(o.hub) {
		v.removed = true
		return nil
	}
	held := delivery.CopyOf(live, o.kind.ReplicasPath)
	if target.Deletes() && target.Cause != departure.TemplateDeleted && !held.Terminating {
		if err := o.retainClaims(ctx, live); err != nil {
			return err
		}
	}
	switch {
	case target.Action == delivery.Restore:
		err = o.restore(ctx, live)
		v.removed = err == nil
		return err
	case held.Terminating:
		return errTerminating
	case target.Action == delivery.Keep, target.Guarded && ptr.Deref(held.Count, 0) > 0:
		return nil // its next change brings another visit
	case target.Action == delivery.Release:
		err = o.release(ctx, live)
	default:
		err = o.delete(ctx, target.Cause, live, v)
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	// Finalizers may keep it for a while, so look again.
	o.queue.Push(queue.News, o.ref)
	return nil
}

// delete deletes a copy, unless something would go with it whose deletion has no cause.
func (o object) delete(ctx context.Context, cause departure.Cause, live *unstructured.Unstructured, v *visit) error {
	spare, err := o.mustSpare(ctx, live, v)
	if err != nil {
		return err
	}
	if spare != "" {
		klog.FromContext(ctx).Info("Not deleting a copy", "object", o.ref, "reason", spare)
		return o.release(ctx, live)
	}
	if cause != departure.TemplateDeleted {
		if err := o.detachClaims(ctx, live); err != nil {
			return err
		}
	}
	klog.FromContext(ctx).Info("Deleting a copy", "object", o.ref, "cause", cause)
	return o.client.Delete(ctx, o.ref.Name, metav1.DeleteOptions{
		Preconditions: metav1.NewUIDPreconditions(string(live.GetUID())), PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
}

// release makes a copy its member's own.
func (o object) release(ctx context.Context, live *unstructured.Unstructured) error {
	if err := o.restore(ctx, live); err != nil {
		return err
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
