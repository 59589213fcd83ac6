package binding

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// replace makes a binding again that was deleted while its template exists, and changes nothing in any member. Two objects
// cannot have one name, so the record goes to a temporary binding first, and from there back to the usual name. One of them
// is stored at every instant.
func replace(s *Snapshot, stored bindings.Record, now time.Time, fx *effects) Outcome {
	d := newDraft(s.Binding)
	if s.Answers.NamespaceTerminating {
		// No new binding can be made here, so this one must see the template out.
		return hold(s, stored, d, model.Waitf(ReasonBindingTerminating, "the namespace is being deleted"), now, fx)
	}
	recreate := []Write{{Recreate, renamed(s.Binding, otherName(s))}}
	d.removeFinalizers()
	if d.DeletionTimestamp == nil || len(d.Finalizers) == 0 {
		return Outcome{Writes: append(recreate, discard(s.Binding)...)}
	}
	o := hold(s, stored, d, model.Waitf(ReasonBindingTerminating, "the binding is being deleted, and waits for %s", strings.Join(d.Finalizers, ", ")), now, fx)
	o.Writes = append(recreate, o.Writes...)
	return o
}

// otherName is the usual name for a temporary binding, and the temporary name for any other.
func otherName(s *Snapshot) string {
	if bindings.IsTemporary(s.Binding) {
		return s.FreeName
	}
	return bindings.TemporaryName(s.Ref)
}

// renamed is a new binding with the spec and record of another. It also has its status, which holds the state that a failover
// carries over from a cluster that no longer answers.
func renamed(b *bindings.Binding, name string) *bindings.Binding {
	from := b.DeepCopy()
	next := &bindings.Binding{Spec: from.Spec, Status: from.Status, ObjectMeta: metav1.ObjectMeta{
		Namespace: from.Namespace, Name: name, Labels: from.Labels, Annotations: from.Annotations, OwnerReferences: from.OwnerReferences,
		Finalizers: []string{bindings.Finalizer(from)},
	}}
	// Only the status says that such a request has been overtaken, and that is a second write.
	if asked := from.Spec.RescheduleTriggeredAt; asked != nil && !rescheduleDue(from) {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, bindings.RescheduledAnnotation, stamp(asked))
	}
	return next
}

// discard deletes a binding whose record another one has.
func discard(b *bindings.Binding) (writes []Write) {
	d := &draft{Binding: b.DeepCopy()}
	if d.removeFinalizers() {
		writes = append(writes, Write{Update, d.Binding})
	}
	if d.DeletionTimestamp == nil {
		writes = append(writes, Write{Delete, d.Binding})
	}
	return writes
}

// discardTemporary ends a replacement that was interrupted just before its last step.
func discardTemporary(s *Snapshot) []Write {
	if s.Temporary == nil || s.Binding.DeletionTimestamp != nil {
		return nil
	}
	return discard(s.Temporary)
}
