package push

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/copystate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// absentVersion is one that no object has, so an apply with it either creates or conflicts.
const absentVersion = "1"

// apply takes the steps that bring the copy to the manifest. It writes only if they differ.
func (o object) apply(ctx context.Context, attempt *copystate.Attempt) error {
	m, held := attempt.Target().Manifest, o.cached()
	for {
		wasRepair := attempt.IsRepair()
		step, wait := attempt.NextApply(held, o.Hub, o.Runtime.Now())
		if attempt.IsRepair() && !wasRepair {
			klog.FromContext(ctx).Info("Repairing a copy that was changed in the member", "object", o.ref)
		}
		switch step {
		case copystate.Done:
			return nil
		case copystate.Postpone:
			o.Queue.Wake(queue.News, wait, o.ref)
			return copystate.ErrPostponed
		case copystate.Compare:
			intact, err := o.intact(ctx, held, m)
			if err != nil {
				return err
			}
			attempt.Compared(held, intact)
		case copystate.PatchCount:
			written := o.patchCount(ctx, held, *m.Count)
			attempt.CountPatched(written)
			if written != nil {
				held = written
			}
		default:
			written, err := o.write(ctx, step, held, m)
			if err == nil {
				attempt.Applied(written)
			}
			return err
		}
	}
}

// patchCount patches the object itself, so that all admission sees the change. It returns nil if that fails, or finds
// that the object has lost our label.
func (o object) patchCount(ctx context.Context, held *delivery.Copy, count int32) *delivery.Copy {
	// Of all types of patch, this costs the member's API server the least.
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"replicas":%d}}`, held.UID, count)
	written, err := o.kind.patch(ctx, o.ref, types.StrategicMergePatchType, patch,
		metav1.PatchOptions{FieldManager: model.FieldManager, FieldValidation: metav1.FieldValidationIgnore})
	if err != nil || !isLabelled(written) {
		return nil
	}
	return o.kind.copies.Observe(written)
}

// write carries out Create, Update or ReadAndApply. If the cache misled one of the first two, the last follows.
func (o object) write(ctx context.Context, step copystate.ApplyStep, held *delivery.Copy, m *render.Manifest) (*delivery.Copy, error) {
	if step == copystate.ReadAndApply {
		return o.readAndApply(ctx, m)
	}
	desired, err := decode(m)
	if err != nil {
		return nil, err
	}
	if step == copystate.Create {
		desired.SetResourceVersion(absentVersion)
	} else {
		desired.SetUID(held.UID)
	}
	written, err := o.send(ctx, desired)
	if apierrors.IsConflict(err) {
		return o.readAndApply(ctx, m)
	}
	return written, err
}

// applyBeforeList spares a change the wait for the first list of the member's copies. It creates nothing, since that list
// may yet be refused. If it fails, the pass after the list tries again and reports.
func (o object) applyBeforeList(ctx context.Context, attempt *copystate.Attempt) {
	live, err := o.live(ctx)
	if err != nil || live == nil {
		return
	}
	m, held := attempt.Target().Manifest, delivery.CopyOf(live, o.kind.ReplicasPath)
	if held.Hub != o.Hub || held.Has(m) {
		return
	}
	if written, err := o.applyOver(ctx, live, m); err == nil {
		attempt.Applied(written)
	}
}

func (o object) readAndApply(ctx context.Context, m *render.Manifest) (*delivery.Copy, error) {
	live, err := o.live(ctx)
	if err != nil {
		return nil, err
	}
	if live != nil {
		return o.applyOver(ctx, live, m)
	}
	desired, err := decode(m)
	if err != nil {
		return nil, err
	}
	desired.SetResourceVersion(absentVersion)
	return o.send(ctx, desired)
}

// applyOver writes on condition that the object has not changed since it was read.
func (o object) applyOver(ctx context.Context, live *unstructured.Unstructured, m *render.Manifest) (*delivery.Copy, error) {
	desired, err := merge(m, live)
	if err != nil {
		return nil, err
	}
	switch held := delivery.CopyOf(live, o.kind.ReplicasPath); {
	case held.Terminating:
		return nil, copystate.ErrTerminating
	case held.Hub != o.Hub && !m.Overwrite:
		return nil, copystate.ErrForeign
	case held.Hub != o.Hub:
		live, err = o.adopt(ctx, live)
		if err != nil {
			return nil, fmt.Errorf("adopting the member's object: %w", err)
		}
	case copystate.ForgetsLowered(m, held):
		return nil, copystate.ErrNotRaised
	}
	desired.SetUID(live.GetUID())
	desired.SetResourceVersion(live.GetResourceVersion())
	return o.send(ctx, desired)
}

// adopt prepares somebody else's object for our first apply, and returns it as it then is.
func (o object) adopt(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	klog.FromContext(ctx).Info("Adopting an object", "object", o.ref)
	if o.kind.GVK == namespaceKind.GVK {
		return o.keepNamespace(ctx, o.ref.Name)
	}
	entries, err := copystate.AdoptedFields(live)
	if err != nil || entries == nil {
		return live, err
	}
	return patchMetadata(ctx, o.client, o.ref.Name, map[string]any{"resourceVersion": live.GetResourceVersion(), "managedFields": entries})
}

func (o object) send(ctx context.Context, desired *unstructured.Unstructured) (*delivery.Copy, error) {
	body, err := json.Marshal(desired.Object)
	if err != nil {
		return nil, err
	}
	written, err := o.kind.patch(ctx, o.ref, types.ApplyPatchType, body, metav1.PatchOptions{
		// The hub has checked the fields, and checking for repeated ones would have the member parse them twice.
		FieldManager: model.FieldManager, Force: new(true), FieldValidation: metav1.FieldValidationIgnore,
	})
	if err != nil {
		return nil, err
	}
	return o.kind.copies.Observe(written), nil
}

// intact says whether a copy that was once applied from this manifest still has its values. It leaves out a count that
// is retained, or compared by value. Only a kind that is not built in, or a manifest that merges, costs a read.
func (o object) intact(ctx context.Context, held *delivery.Copy, m *render.Manifest) (bool, error) {
	var liveFields map[string]any
	if m.Merges() || !scheme.Scheme.Recognizes(o.kind.GVK) {
		live, err := o.live(ctx)
		if live == nil || err != nil {
			return false, err
		}
		if m.Merges() {
			merged, err := merge(m, live)
			return err == nil && copystate.Within(merged.Object, live.Object), err
		}
		liveFields = live.Object
	}
	desired, err := decode(m)
	if err != nil {
		return false, err
	}
	ignored := m.Retained
	if m.CountApart {
		ignored = o.kind.ReplicasPath
	}
	return copystate.Owns(held.Owned.String(), desired, ignored, liveFields), nil
}

func decode(m *render.Manifest) (*unstructured.Unstructured, error) {
	desired := &unstructured.Unstructured{}
	return desired, json.Unmarshal(m.JSON, &desired.Object)
}

// merge returns the manifest with what it retains of the member's object.
func merge(m *render.Manifest, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	desired, err := decode(m)
	if err == nil && m.Merges() {
		desired, err = m.Merge(desired, live)
	}
	if err != nil {
		return nil, err
	}
	if m.Retained == nil {
		return desired, nil
	}
	// Leaving a retained count out would reset it.
	if count, found, _ := unstructured.NestedInt64(live.Object, m.Retained...); found {
		err = unstructured.SetNestedField(desired.Object, count, m.Retained...)
	}
	return desired, err
}
