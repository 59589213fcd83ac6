package machine

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// readTimeout is how long a read would wait for its cache: as long as the hub lets a pass take.
const readTimeout = time.Minute

// cachedClient writes to the server, and reads from the cache. As in controller-runtime, unstructured objects are not cached.
type cachedClient struct {
	client.Client
	reader cacheReader
}

func (c cachedClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if _, isUntyped := object.(runtime.Unstructured); isUntyped {
		return c.Client.Get(ctx, key, object, options...)
	}
	return c.reader.Get(ctx, key, object, options...)
}

func (c cachedClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if _, isUntyped := list.(runtime.Unstructured); isUntyped {
		return c.Client.List(ctx, list, options...)
	}
	return c.reader.List(ctx, list, options...)
}

// cacheReader reads a Manager's informers. Its lists are sorted.
type cacheReader struct {
	manager      *Manager
	awaitsWrites bool
}

// await returns once the cache is filled, and has come to the version of a write if the reader waits for those.
func (r cacheReader) await(ctx context.Context, i *informer, written int64) error {
	if !r.awaitsWrites {
		written = 0
	}
	if err := i.Await(ctx, readTimeout, func() bool { return i.seen > 0 && i.seen >= written }); err != nil {
		return fmt.Errorf("waiting for the %s: %w", i.watch.label, err)
	}
	return nil
}

func (r cacheReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
	i, err := r.manager.informerFor(object)
	if err != nil {
		return err
	}
	name := cache.ObjectName(key)
	if i.mapping.Scope == meta.RESTScopeRoot {
		name.Namespace = ""
	}
	if err := r.await(ctx, i, i.written[name]); err != nil {
		return err
	}
	e := find(i.entries, name)
	if e == nil {
		return apierrors.NewNotFound(i.mapping.Resource.GroupResource(), name.Name)
	}
	options := (&client.GetOptions{}).ApplyOptions(opts)
	i.fill(reflect.ValueOf(object).Elem(), e, options.UnsafeDisableDeepCopy)
	return nil
}

// fill sets a struct to a cached object.
func (i *informer) fill(target reflect.Value, e *entry, shared *bool) {
	if ptr.Deref(shared, false) {
		target.Set(reflect.ValueOf(e.share()).Elem())
		return
	}
	duplicate := e.object.DeepCopyObject()
	duplicate.GetObjectKind().SetGroupVersionKind(i.mapping.GroupVersionKind)
	target.Set(reflect.ValueOf(duplicate).Elem())
}

func (r cacheReader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	i, err := r.manager.informerFor(list)
	if err != nil {
		return err
	}
	if err := r.await(ctx, i, i.lastWritten); err != nil {
		return err
	}
	options := (&client.ListOptions{}).ApplyOptions(opts)
	selected, err := i.selectEntries(options)
	if err != nil {
		return err
	}
	pointer, err := meta.GetItemsPtr(list)
	if err != nil {
		return err
	}
	items := reflect.ValueOf(pointer).Elem()
	items.Set(reflect.MakeSlice(items.Type(), len(selected), len(selected)))
	for at, e := range selected {
		i.fill(items.Index(at), e, options.UnsafeDisableDeepCopy)
	}
	return nil
}

func (i *informer) selectEntries(options *client.ListOptions) ([]*entry, error) {
	var terms fields.Requirements
	if options.FieldSelector != nil {
		terms = options.FieldSelector.Requirements()
	}
	for _, term := range terms {
		if i.indexes[term.Field] == nil || term.Operator == selection.NotEquals {
			return nil, fmt.Errorf("the %s has no index for the selector %s", i.watch.label, options.FieldSelector)
		}
	}
	var selected []*entry
	for _, e := range i.entries {
		switch {
		case options.Namespace != "" && options.Namespace != e.stored.Namespace:
		case options.LabelSelector != nil && !options.LabelSelector.Matches(labels.Set(e.object.GetLabels())):
		case options.Limit > 0 && int64(len(selected)) == options.Limit:
		case i.isIndexedUnder(e, terms):
			selected = append(selected, e)
		}
	}
	return selected, nil
}

func (i *informer) isIndexedUnder(e *entry, terms fields.Requirements) bool {
	for _, term := range terms {
		values, known := e.indexed[term.Field]
		if !known {
			if e.indexed == nil {
				e.indexed = map[string][]string{}
			}
			values = i.indexes[term.Field](e.object)
			e.indexed[term.Field] = values
		}
		if !slices.Contains(values, term.Value) {
			return false
		}
	}
	return true
}
