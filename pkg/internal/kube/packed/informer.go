package packed

import (
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

// NewInformer is cache.NewSharedIndexInformer with packed objects. Only the items of its GetStore stay packed, as a
// metav1.Object with the namespace, the name and the resource version.
func NewInformer(source cache.ListerWatcher, example runtime.Object, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
	i := &informer{
		SharedIndexInformer: cache.NewSharedIndexInformer(source, example, resync, unpackingIndexers(indexers)),
		empty:               reflect.New(reflect.TypeOf(example).Elem()).Interface().(runtime.Object),
	}
	_ = i.SetTransform(nil) // it fails only after the start
	return i
}

type informer struct {
	cache.SharedIndexInformer
	empty  runtime.Object
	packer Packer
}

// SetTransform has objects packed after the transform, which may be nil.
func (i *informer) SetTransform(transform cache.TransformFunc) error {
	return i.SharedIndexInformer.SetTransform(func(item any) (_ any, err error) {
		if reflect.TypeOf(item) != reflect.TypeOf(i.empty) {
			return item, nil // it has been here before
		}
		if transform != nil {
			if item, err = transform(item); err != nil {
				return nil, err
			}
		}
		return pack(&i.packer, item.(runtime.Object), i.empty)
	})
}

func (i *informer) AddEventHandler(h cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	return i.SharedIndexInformer.AddEventHandler(handler{h})
}

func (i *informer) AddEventHandlerWithResyncPeriod(h cache.ResourceEventHandler, period time.Duration) (cache.ResourceEventHandlerRegistration, error) {
	return i.SharedIndexInformer.AddEventHandlerWithResyncPeriod(handler{h}, period)
}

func (i *informer) AddEventHandlerWithOptions(h cache.ResourceEventHandler, options cache.HandlerOptions) (cache.ResourceEventHandlerRegistration, error) {
	return i.SharedIndexInformer.AddEventHandlerWithOptions(handler{h}, options)
}

func (i *informer) AddIndexers(indexers cache.Indexers) error {
	return i.SharedIndexInformer.AddIndexers(unpackingIndexers(indexers))
}

func (i *informer) GetIndexer() cache.Indexer { return indexer{i.SharedIndexInformer.GetIndexer()} }

type handler struct{ inner cache.ResourceEventHandler }

func (h handler) OnAdd(item any, initial bool) { h.inner.OnAdd(unpack(item), initial) }

func (h handler) OnUpdate(old, item any) { h.inner.OnUpdate(unpack(old), unpack(item)) }

func (h handler) OnDelete(item any) { h.inner.OnDelete(unpack(item)) }

type indexer struct{ cache.Indexer }

func (i indexer) List() []any { return unpackAll(i.Indexer.List()) }

func (i indexer) Get(like any) (any, bool, error) {
	item, found, err := i.Indexer.Get(like)
	return unpack(item), found, err
}

func (i indexer) GetByKey(key string) (any, bool, error) {
	item, found, err := i.Indexer.GetByKey(key)
	return unpack(item), found, err
}

func (i indexer) Index(index string, like any) ([]any, error) {
	items, err := i.Indexer.Index(index, like)
	return unpackAll(items), err
}

func (i indexer) ByIndex(index, value string) ([]any, error) {
	items, err := i.Indexer.ByIndex(index, value)
	return unpackAll(items), err
}

func (i indexer) AddIndexers(indexers cache.Indexers) error {
	return i.Indexer.AddIndexers(unpackingIndexers(indexers))
}

func unpackingIndexers(indexers cache.Indexers) cache.Indexers {
	unpacking := cache.Indexers{}
	for name, valuesOf := range indexers {
		unpacking[name] = func(item any) ([]string, error) { return valuesOf(unpack(item)) }
	}
	return unpacking
}
