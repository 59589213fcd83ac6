package push

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/copystate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

// restored returns a copy of a member's object without the hub's hold, and with what windows have lowered put back.
func restored(live *unstructured.Unstructured, replicasPath []string) (*unstructured.Unstructured, error) {
	object := live.DeepCopy()
	if held := replicas.InstanceOf(object, replicasPath); held.HeldBy != "" && replicasPath != nil {
		if err := unstructured.SetNestedField(object.Object, int64(held.Own(1)), replicasPath...); err != nil {
			return nil, err
		}
		unstructured.RemoveNestedField(object.Object, "metadata", "labels", replicas.HeldLabel)
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", replicas.HeldByAnnotation)
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", replicas.ProtectionAnnotation)
	}
	return object, render.Raise(object, replicasPath)
}

// restorePatch is a merge patch that fails if the object has changed since it was read.
func restorePatch(live *unstructured.Unstructured, replicasPath []string) ([]byte, error) {
	object, err := restored(live, replicasPath)
	if err != nil {
		return nil, err
	}
	return client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}).Data(object)
}

// restore puts back, in one write, all that the hub has lowered in a copy.
func (o object) restore(ctx context.Context, live *unstructured.Unstructured) error {
	if !delivery.CopyOf(live, nil).IsLowered() {
		return nil
	}
	patch, err := restorePatch(live, o.kind.ReplicasPath)
	if err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Restoring what was lowered in a copy", "object", o.ref)
	return client.IgnoreNotFound(o.mergePatch(ctx, patch))
}

// undoWindows restores a frozen copy.
func (o object) undoWindows(ctx context.Context) error {
	if !copystate.WindowsToUndo(o.cached(), o.Hub) {
		return nil
	}
	live, err := o.live(ctx)
	if err != nil || live == nil || !copystate.WindowsToUndo(delivery.CopyOf(live, nil), o.Hub) {
		return err
	}
	return o.restore(ctx, live)
}
