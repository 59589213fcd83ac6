package dispatch

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var (
	errForeign = errors.New("the member already has an object of this name that this hub does not manage; delete it there, " +
		"or adopt it with the policy's conflictResolution: Overwrite or the annotation work.karmada.io/conflict-resolution: overwrite")
	errTerminating = errors.New("the member is still deleting an object of this name; if that lasts, look at its finalizers")
	// errPostponed is neither a success nor a failure: the last attempt's outcome stands.
	errPostponed = errors.New("the repair is postponed")
)

// object is one template's place in one member.
type object struct {
	*session
	kind   *kind
	ref    model.Ref
	client dynamic.ResourceInterface
}

func (s *session) object(k *kind, ref model.Ref) object {
	return object{session: s, kind: k, ref: ref, client: s.connection.Dynamic.Resource(k.Resource).Namespace(ref.Namespace)}
}

// live returns nil if there is no such object.
func (o object) live(ctx context.Context) (*unstructured.Unstructured, error) {
	live, err := o.client.Get(ctx, o.ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return live, err
}

// apply writes only if the copy differs from the manifest.
func (o object) apply(ctx context.Context, m *render.Manifest, v *visit) error {
	held := o.kind.copies.Get(o.ref.ObjectName())
	if held != nil && stampOf(held) == v.verified {
		return nil
	}
	ours := held != nil && held.Hub == o.hub && !held.Terminating
	if ours && o.resize(ctx, held, m, v) {
		return nil
	}
	desired := &unstructured.Unstructured{}
	if err := json.Unmarshal(m.JSON, &desired.Object); err != nil {
		return err
	}
	if ours && held.Has(m) && m.Merges() {
		merged, live, err := o.merged(ctx, desired, m)
		if err != nil {
			return err
		} else if live != nil && within(merged.Object, live.Object) {
			v.verified = stampOf(held)
			return nil
		}
	} else if ours && held.Has(m) {
		if intact, err := o.intact(ctx, held, desired, m.Retained); intact || err != nil {
			if intact {
				v.verified = stampOf(held)
			}
			return err
		}
	}
	if v.verified != 0 {
		if wait := v.repairs.admit(time.Now()); wait > 0 {
			o.queue.Wake(queue.News, wait, o.ref)
			return errPostponed
		}
		klog.FromContext(ctx).Info("Repairing a copy that was changed in the member", "object", o.ref)
	}

	var written *delivery.Copy
	var err error
	switch {
	case ours && m.Retained == nil && !m.Merges():
		desired.SetUID(held.UID)
		written, err = o.send(ctx, desired)
	case held == nil && v.failures == 0:
		// The cache sees only labelled objects, so a stranger's may be there. No object has this version: the apply
		// creates, or conflicts.
		desired.SetResourceVersion("1")
		written, err = o.send(ctx, desired)
	}
	if written == nil && (err == nil || apierrors.IsConflict(err)) {
		written, err = o.applyOverLive(ctx, desired, m)
	}
	if err == nil {
		v.verified = stampOf(written)
	}
	return err
}

// applyAhead spares a change the wait for the first list of the member's copies. It creates nothing, since that list may
// yet be refused. If it fails, the visit after the list tries again and reports.
func (o object) applyAhead(ctx context.Context, m *render.Manifest, v *visit) {
	desired := &unstructured.Unstructured{}
	live, err := o.live(ctx)
	if err != nil || live == nil {
		return
	}
	if held := delivery.CopyOf(live, o.kind.ReplicasPath); held.Hub != o.hub || held.Has(m) || json.Unmarshal(m.JSON, &desired.Object) != nil {
		return
	}
	if written, err := o.applyOverLive(ctx, desired, m); err == nil {
		v.verified = stampOf(written)
	}
}

// merged reads the copy, and returns the manifest with what is retained of that. Both are nil if there is no copy.
func (o object) merged(ctx context.Context, desired *unstructured.Unstructured, m *render.Manifest) (merged, live *unstructured.Unstructured, err error) {
	if live, err = o.live(ctx); live == nil || err != nil {
		return nil, nil, err
	}
	if merged = desired; m.Merges() {
		if merged, err = m.Merge(desired, live); err != nil {
			return nil, nil, err
		}
	}
	// Leaving a retained count out would reset it.
	if count, found, _ := unstructured.NestedInt64(live.Object, m.Retained...); found {
		err = unstructured.SetNestedField(merged.Object, count, m.Retained...)
	}
	return merged, live, err
}

// applyOverLive takes the careful way: it reads the object first, and writes on condition that it has not changed.
func (o object) applyOverLive(ctx context.Context, desired *unstructured.Unstructured, m *render.Manifest) (*delivery.Copy, error) {
	merged, live, err := o.merged(ctx, desired, m)
	if err != nil {
		return nil, err
	}
	if live == nil {
		desired.SetUID("")
		desired.SetResourceVersion("1")
		return o.send(ctx, desired)
	}
	switch held := delivery.CopyOf(live, nil); {
	case held.Terminating:
		return nil, errTerminating
	case held.Hub != o.hub && !m.Overwrite:
		return nil, errForeign
	case held.Hub != o.hub:
		if live, err = o.adopt(ctx, live); err != nil {
			return nil, fmt.Errorf("adopting the member's object: %w", err)
		}
	}
	merged.SetUID(live.GetUID())
	merged.SetResourceVersion(live.GetResourceVersion())
	return o.send(ctx, merged)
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

// intact says whether a copy that was once applied from this manifest still has its values.
func (o object) intact(ctx context.Context, held *delivery.Copy, desired *unstructured.Unstructured, ignored []string) (bool, error) {
	var live map[string]any
	if !scheme.Scheme.Recognizes(o.kind.GVK) {
		object, err := o.live(ctx)
		if object == nil || err != nil {
			return false, err
		}
		live = object.Object
	}
	if held.Scaled() {
		ignored = o.kind.ReplicasPath // has compares it
	}
	return owns(held.Owned.String(), desired, ignored, live), nil
}

// repairs slows down a fight with a controller in the member that keeps changing one of our fields.
type repairs struct {
	last  time.Time
	pause time.Duration
}

// admit returns how long to wait, or zero if a repair may go ahead, which it then counts.
func (r *repairs) admit(now time.Time) time.Duration {
	const least, most = 250 * time.Millisecond, 30 * time.Second
	since := now.Sub(r.last)
	if since < r.pause {
		return r.pause - since
	}
	if since > r.pause+most {
		r.pause = 0
	}
	r.last, r.pause = now, min(max(least, 2*r.pause), most)
	return 0
}
