package machine

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/diff"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// informer is a Manager's cache of one kind. Its handlers run in the step that changes it.
type informer struct {
	manager  *Manager
	mapping  meta.RESTMapping
	watch    *Watch
	handlers []cache.ResourceEventHandler
	indexes  map[string]client.IndexerFunc

	// entries are sorted by namespace and name. A change replaces the slice.
	entries []*entry
	// seen is the version that the watch has come to. It is zero before the first list.
	seen int64
	// written are the versions of the Manager's own writes, and lastWritten the highest.
	written     map[cache.ObjectName]int64
	lastWritten int64
}

// entry is one cached object.
type entry struct {
	stored *apiserver.Object
	object client.Object
	// indexed are its values in the indexes that have been asked for.
	indexed map[string][]string
	// original is a copy from when a reader first got the object itself, or nil.
	original runtime.Object
}

// share returns the object to a reader that has promised not to modify it.
func (e *entry) share() client.Object {
	if e.original == nil {
		e.original = e.object.DeepCopyObject()
	}
	return e.object
}

// checkUnmodified panics if a reader has broken that promise, as client-go's mutation detector does.
func (e *entry) checkUnmodified() {
	if e.original != nil && !reflect.DeepEqual(e.original, e.object) {
		panic(fmt.Sprintf("a reader has modified the cached %T %s:\n%s", e.object, e.stored.ObjectName(), diff.Diff(e.original, e.object)))
	}
}

// newEntry leaves out the managedFields, as the hub's cache does.
func newEntry(stored *apiserver.Object) *entry {
	object := stored.Typed()
	if len(object.GetManagedFields()) > 0 {
		object = shallowCopy(object)
		object.SetManagedFields(nil)
	}
	return &entry{stored: stored, object: object}
}

func shallowCopy(object client.Object) client.Object {
	duplicate := reflect.New(reflect.TypeOf(object).Elem())
	duplicate.Elem().Set(reflect.ValueOf(object).Elem())
	return duplicate.Interface().(client.Object)
}

// informerFor starts the informer of an object's or a list's kind, if there is none yet.
func (m *Manager) informerFor(example runtime.Object) (*informer, error) {
	mapping, err := m.connection.Mapping(example)
	if err != nil {
		return nil, err
	}
	kind := mapping.GroupVersionKind.GroupKind()
	if m.informers[kind] == nil {
		i := &informer{manager: m, mapping: mapping, indexes: map[string]client.IndexerFunc{}, written: map[cache.ObjectName]int64{}}
		i.watch = m.addWatch(m.lifetime, "cache of "+kind.Kind, i)
		m.informers[kind] = i
		m.cacheWatches = append(m.cacheWatches, i.watch)
	}
	return m.informers[kind], nil
}

// noteWrite has later reads wait for a write. An informer that starts afterwards lists it anyway.
func (m *Manager) noteWrite(written *apiserver.Object) {
	if i := m.informers[written.GroupKind]; i != nil {
		name := written.ObjectName()
		i.written[name] = max(i.written[name], written.Version)
		i.lastWritten = max(i.lastWritten, written.Version)
	}
}

func search(entries []*entry, name cache.ObjectName) (int, bool) {
	return slices.BinarySearchFunc(entries, name, func(e *entry, name cache.ObjectName) int {
		return cmp.Or(cmp.Compare(e.stored.Namespace, name.Namespace), cmp.Compare(e.stored.Name, name.Name))
	})
}

// find returns nil if there is no such entry.
func find(entries []*entry, name cache.ObjectName) *entry {
	if at, found := search(entries, name); found {
		return entries[at]
	}
	return nil
}

func (i *informer) list(ctx context.Context) (string, error) {
	objects, version, err := i.manager.connection.ListStored(ctx, i.mapping.Resource)
	if err != nil {
		return "", err
	}
	previous, isFirst := i.entries, i.seen == 0
	listed := make([]*entry, len(objects))
	for at, o := range objects {
		listed[at] = newEntry(o)
	}
	i.entries, i.seen = listed, version
	for _, handler := range i.handlers {
		for _, e := range listed {
			if old := find(previous, e.stored.ObjectName()); old != nil {
				handler.OnUpdate(old.object, e.object)
			} else {
				handler.OnAdd(e.object, isFirst)
			}
		}
		for _, old := range previous {
			if name := old.stored.ObjectName(); find(listed, name) == nil {
				handler.OnDelete(cache.DeletedFinalStateUnknown{Key: name.String(), Obj: old.object})
			}
		}
	}
	return strconv.FormatInt(version, 10), nil
}

func (i *informer) open(ctx context.Context, version string) (*apiserver.Watcher, error) {
	return i.manager.connection.WatchStored(ctx, i.mapping.Resource, version)
}

func (i *informer) deliver(stream *apiserver.Watcher) (string, error) {
	eventType, stored := stream.NextStored()
	e := newEntry(stored)
	at, found := search(i.entries, stored.ObjectName())
	before, after := i.entries[:at], i.entries[at:]
	var old *entry
	if found {
		old, after = after[0], after[1:]
		old.checkUnmodified()
	}
	i.seen = stored.Version
	if eventType == watch.Deleted {
		i.entries = slices.Concat(before, after)
	} else {
		i.entries = slices.Concat(before, []*entry{e}, after)
	}
	for _, handler := range i.handlers {
		switch {
		case eventType == watch.Deleted:
			handler.OnDelete(e.object)
		case old == nil:
			handler.OnAdd(e.object, false)
		default:
			handler.OnUpdate(old.object, e.object)
		}
	}
	return e.object.GetResourceVersion(), nil
}

// Await implements barrier.Waiter. It runs only this informer's watch, so that the others stay as late as they are.
func (i *informer) Await(ctx context.Context, timeout time.Duration, holds func() bool) error {
	return i.manager.await(ctx, timeout, func() []*Watch { return []*Watch{i.watch} }, holds)
}

// Seen implements barrier.Cache.
func (i *informer) Seen() string {
	if i.seen == 0 {
		return ""
	}
	return strconv.FormatInt(i.seen, 10)
}

// Versions implements barrier.Cache.
func (i *informer) Versions(scope cache.ObjectName) barrier.Versions {
	versions := barrier.Versions{}
	for _, e := range i.entries {
		inNamespace := scope.Namespace == "" || scope.Namespace == e.stored.Namespace
		if inNamespace && (scope.Name == "" || scope.Name == e.stored.Name) {
			versions[e.stored.ObjectName()] = e.object.GetResourceVersion()
		}
	}
	return versions
}
