package dispatch

import (
	"context"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

// resize sets the count of a copy that needs nothing else, and says whether it did. The scale subresource costs a member
// half of what an apply does, and no more for a large object. It is only ever an order's first attempt: whatever goes
// wrong, an apply follows, and that one's failure is reported.
func (o object) resize(ctx context.Context, held *delivery.Copy, m *render.Manifest, v *visit) bool {
	countAlone := m.Hash.Shape != "" && held.Hash.Shape == m.Hash.Shape && held.Hash.Marks == m.Hash.Marks && stampOf(held) == v.earlier &&
		!ptr.Equal(held.Count, m.Count)
	// A Scale omits a zero, so managedFields would not show that the write was ours.
	if !countAlone || ptr.Deref(m.Count, 0) == 0 || o.kind.scale == nil || v.verified != 0 || v.failures > 0 || !o.unwatched(o.kind.Resource.GroupResource()) {
		return false
	}
	scale, err := o.kind.scale(ctx, &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Namespace: o.ref.Namespace, Name: o.ref.Name, UID: held.UID}, Spec: autoscalingv1.ScaleSpec{Replicas: *m.Count},
	})
	if err != nil {
		return false
	}
	// Until the watch has caught up, the copy must not pass for ready at its old count.
	expected := *held
	expected.Count, expected.ResourceVersion = &scale.Spec.Replicas, scale.ResourceVersion
	expected.Generation++
	expected.NoteScaled()
	o.kind.copies.Expect(o.ref.ObjectName(), scale.ResourceVersion, &expected)
	if !expected.Has(m) {
		return false
	}
	v.verified = stampOf(&expected)
	return true
}
