// Package packed keeps an informer's objects as compressed JSON while nobody uses them. That takes a fraction of the memory, and
// the garbage collector need not look inside, where it would otherwise follow a hundred pointers for each workload.
//
// Readers get the objects themselves. One that has not been used since the last collection is decoded again, so code that
// runs often must read such a kind by name or through an index, and not list all of it.
package packed

import (
	"errors"
	"sync"
	"weak"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

// object is what the informer stores.
type object struct {
	// ObjectMeta has only the namespace, the name and the resource version, which the informer reads itself.
	metav1.ObjectMeta
	empty runtime.Object
	text  Text

	mu sync.Mutex
	// decoded is shared by all readers until the next collection.
	decoded weak.Pointer[runtime.Object]
}

// pack takes an object, and an empty one of the same type. It returns an *object, or the object as it is if that would lose a part.
func pack(packer *Packer, whole, empty runtime.Object) (metav1.Object, error) {
	named := whole.(metav1.Object)
	text, err := packer.packTyped(whole)
	if errors.Is(err, errOddYear) {
		return named, nil
	}
	if err != nil {
		return nil, err
	}
	return &object{
		ObjectMeta: metav1.ObjectMeta{Namespace: named.GetNamespace(), Name: named.GetName(), ResourceVersion: named.GetResourceVersion()},
		empty:      empty,
		text:       text,
		decoded:    weak.Make(&whole),
	}, nil
}

func (o *object) whole() runtime.Object {
	o.mu.Lock()
	defer o.mu.Unlock()
	if recent := o.decoded.Value(); recent != nil {
		return *recent
	}
	whole := o.empty.DeepCopyObject()
	o.text.Into(whole)
	o.decoded = weak.Make(&whole)
	return whole
}

// unpack takes whatever an informer hands out.
func unpack(item any) any {
	switch item := item.(type) {
	case *object:
		return item.whole()
	case cache.DeletedFinalStateUnknown:
		return cache.DeletedFinalStateUnknown{Key: item.Key, Obj: unpack(item.Obj)}
	}
	return item
}

func unpackAll(items []any) []any {
	for i := range items {
		items[i] = unpack(items[i])
	}
	return items
}
