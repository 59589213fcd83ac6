package templates

import (
	"sync"
	"unique"
	"weak"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/defaulted"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
	kubepacked "github.com/tideway-io/tideway/pkg/internal/kube/packed"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// packed is an object at rest. As compressed JSON it takes a fraction of the memory, and the garbage collector need not look inside.
// Its decoded form is shared by those who use it, and lasts until a collection finds it unused.
type packed struct {
	text kubepacked.Text
	// note is kept apart, because most objects of a kind have the same one.
	note unique.Handle[defaulted.Note]
	// basis spares the next version the work of its note.
	basis defaulted.Basis

	mu      sync.Mutex
	decoded weak.Pointer[unstructured.Unstructured]
}

// packerFor gives Secrets no dictionary, which would keep some of them in memory after their deletion.
func packerFor(kind model.Kind) *kubepacked.Packer {
	if kind.GVK.GroupKind() == (schema.GroupKind{Kind: "Secret"}) {
		return nil
	}
	return &kubepacked.Packer{}
}

// pack trims an object as Trim does. earlier is its last version, or nil.
func pack(packer *kubepacked.Packer, kind model.Kind, object *unstructured.Unstructured, earlier *packed) *packed {
	var note defaulted.Note
	var basis defaulted.Basis
	if earlier != nil {
		note, basis = earlier.note.Value(), earlier.basis
	}
	history.NoteWriter(object, kind.ReplicasPath)
	note, basis = defaulted.Take(object, kind, note, basis)
	text := packer.Pack(object.Object)
	note.PutOn(object)
	return &packed{text: text, note: unique.Make(note), basis: basis, decoded: weak.Make(object)}
}

// object returns nil for nil.
func (p *packed) object() *unstructured.Unstructured {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	object := p.decoded.Value()
	if object == nil {
		object = &unstructured.Unstructured{}
		p.text.Into(&object.Object)
		p.note.Value().PutOn(object)
		p.decoded = weak.Make(object)
	}
	return object
}
