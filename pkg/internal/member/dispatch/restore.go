package dispatch

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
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
	written, err := o.kind.patch(ctx, o.ref, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: model.FieldManager})
	if err == nil {
		o.kind.copies.Observe(written)
	}
	return client.IgnoreNotFound(err)
}

// undoWindows restores a frozen copy. One that is held waits until the writer of replicas has ended the hold.
func (o object) undoWindows(ctx context.Context) error {
	due := func(held *delivery.Copy) bool {
		return held != nil && held.Hub == o.hub && held.Lowered && held.HeldBy == ""
	}
	if !due(o.kind.copies.Get(o.ref.ObjectName())) {
		return nil
	}
	live, err := o.live(ctx)
	if err != nil || live == nil || !due(delivery.CopyOf(live, nil)) {
		return err
	}
	return o.restore(ctx, live)
}
