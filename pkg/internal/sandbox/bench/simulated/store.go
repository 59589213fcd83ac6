package simulated

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/cache"
)

// history is how many changes of a kind a watch may be behind, at the least.
const history = 500

// object is never modified once it is stored.
type object interface {
	metav1.Object
	runtime.Object
}

// table is one kind in one member. The member's lock guards it, and the methods in this file need that lock held.
type table struct {
	objects map[cache.ObjectName]object
	// sorted has the objects in order, or is nil if nobody has listed them since the last change.
	sorted []object
	// snapshots are what the latest paged lists go through, by their version.
	snapshots map[int][]object
	// changes are all those after the version since.
	changes []change
	since   int
	// changed is closed, and replaced, by each change.
	changed chan struct{}
}

// change is one write. old is nil for a creation, and next is the object's last state for a deletion.
type change struct {
	version   int
	at        time.Time
	old, next object
	deleted   bool
}

func (m *Member) table(k *kind) *table {
	if m.tables[k] == nil {
		m.tables[k] = &table{objects: map[cache.ObjectName]object{}, snapshots: map[int][]object{}, changed: make(chan struct{})}
	}
	return m.tables[k]
}

func (m *Member) find(path string, name cache.ObjectName) object {
	return m.table(m.catalog.kinds[path]).objects[name]
}

// all returns the objects by namespace and name. The slice never changes, so it can be read without the lock.
func (t *table) all() []object {
	if t.sorted == nil {
		t.sorted = slices.SortedFunc(maps.Values(t.objects), func(a, b object) int {
			return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
		})
	}
	return t.sorted
}

// save sets the metadata that a server owns, and stores next unless it equals old.
func (m *Member) save(k *kind, old, next object) {
	next.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	if old == nil {
		next.SetUID(uuid.NewUUID())
		next.SetCreationTimestamp(metav1.NewTime(m.clock.Now()).Rfc3339Copy())
		next.SetGeneration(1)
	} else {
		next.SetUID(old.GetUID())
		next.SetCreationTimestamp(old.GetCreationTimestamp())
		next.SetResourceVersion(old.GetResourceVersion())
		next.SetGeneration(old.GetGeneration())
		spec := field(next, "Spec")
		if spec.IsValid() && !equality.Semantic.DeepEqual(spec.Interface(), field(old, "Spec").Interface()) {
			next.SetGeneration(old.GetGeneration() + 1)
		} else if equality.Semantic.DeepEqual(old, next) {
			return
		}
	}
	m.commit(k, change{old: old, next: next})
	if deployment, is := next.(*appsv1.Deployment); is && deployment.Status.ObservedGeneration != deployment.Generation {
		m.declareReady(k, deployment)
	}
}

// commit gives a change the next version, and wakes the kind's watches.
func (m *Member) commit(k *kind, c change) {
	m.version++
	c.version, c.at = m.version, m.clock.Now()
	c.next.SetResourceVersion(strconv.Itoa(c.version))

	t, name := m.table(k), cache.MetaObjectToName(c.next)
	if c.deleted {
		delete(t.objects, name)
	} else {
		t.objects[name] = c.next
	}
	t.sorted = nil
	t.changes = append(t.changes, c)
	if len(t.changes) == 2*history {
		t.since = t.changes[history-1].version
		t.changes = slices.Clone(t.changes[history:])
	}
	close(t.changed)
	t.changed = make(chan struct{})
}

// field returns the zero Value if the kind has no such field.
func field(o object, name string) reflect.Value { return reflect.ValueOf(o).Elem().FieldByName(name) }
