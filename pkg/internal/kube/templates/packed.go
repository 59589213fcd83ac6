package templates

import (
	"sync"
	"weak"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// packed is an object at rest. As JSON it takes a fifth of the memory, and the garbage collector need not look inside.
// Its decoded form is shared by those who use it, and lasts until a collection finds it unused.
type packed struct {
	text []byte

	mu      sync.Mutex
	decoded weak.Pointer[unstructured.Unstructured]
}

func pack(object *unstructured.Unstructured) *packed {
	text, _ := json.Marshal(Trim(object).Object) // it was decoded from JSON
	return &packed{text: text, decoded: weak.Make(object)}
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
		_ = json.Unmarshal(p.text, &object.Object) // pack encoded it
		p.decoded = weak.Make(object)
	}
	return object
}
