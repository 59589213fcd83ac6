package binding

import (
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
)

// ownWrites knows the events of the writes that are binding.Outcome's Final, which need no pass. An event that it does not
// know only costs one.
type ownWrites struct {
	mu sync.Mutex
	// sent has the metadata of each write whose event has yet to come, by the binding's UID.
	sent map[types.UID]*metav1.ObjectMeta
}

func newOwnWrites() *ownWrites { return &ownWrites{sent: map[types.UID]*metav1.ObjectMeta{}} }

// expect comes before the write, since its event may come before its answer.
func (o *ownWrites) expect(b *bindings.Binding) {
	sent := b.ObjectMeta.DeepCopy()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sent[b.UID] = sent
}

// forget is for a write that has failed.
func (o *ownWrites) forget(b client.Object) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.sent, b.GetUID())
}

// take must see every change to a binding. It is true for one that is such a write, and nothing more: a watch that was
// interrupted shows several changes as one.
func (o *ownWrites) take(old, now client.Object) bool {
	if old == nil {
		return false
	}
	if now == nil || now.GetUID() != old.GetUID() {
		o.forget(old)
		return false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	sent := o.sent[old.GetUID()]
	if sent == nil || now.GetGeneration() <= sent.Generation {
		return false
	}
	delete(o.sent, old.GetUID())
	return old.GetResourceVersion() == sent.ResourceVersion && now.GetGeneration() == sent.Generation+1 && now.GetDeletionTimestamp() == nil &&
		reflect.DeepEqual(
			[]any{now.GetLabels(), now.GetAnnotations(), now.GetFinalizers(), now.GetOwnerReferences()},
			[]any{sent.Labels, sent.Annotations, sent.Finalizers, sent.OwnerReferences})
}
