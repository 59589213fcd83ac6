package simulated

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

const (
	// keptSnapshots is how many paged lists of a kind can be under way.
	keptSnapshots = 8
	// continueFormat holds a snapshot's version and a position in it.
	continueFormat = "%d/%d"
)

// list answers with one page. All pages of a list show the same version.
func (m *Member) list(q *request) (runtime.Object, error) {
	limit, err := q.number("limit")
	if err != nil {
		return nil, err
	}
	objects, version, position, err := m.snapshot(q)
	if err != nil {
		return nil, err
	}
	var items []runtime.Object
	for ; position < len(objects) && (limit == 0 || len(items) < limit); position++ {
		if q.selects(objects[position]) {
			items = append(items, objects[position])
		}
	}
	list, err := q.listOf(items)
	if err != nil {
		return nil, err
	}
	page := list.(metav1.ListInterface)
	page.SetResourceVersion(strconv.Itoa(version))
	if position < len(objects) {
		page.SetContinue(fmt.Sprintf(continueFormat, version, position))
		m.keepSnapshot(q.kind, version, objects)
	}
	return list, nil
}

// snapshot returns the objects that a list goes through, their version, and where this page begins.
func (m *Member) snapshot(q *request) (objects []object, version, position int, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t, token := m.table(q.kind), q.query.Get("continue")
	if token == "" {
		return t.all(), m.version, 0, nil
	}
	if _, err := fmt.Sscanf(token, continueFormat, &version, &position); err != nil || position < 0 {
		return nil, 0, 0, fmt.Errorf("%q is no continue token", token)
	}
	if t.snapshots[version] == nil {
		return nil, 0, 0, apierrors.NewResourceExpired("the continue token is too old")
	}
	return t.snapshots[version], version, position, nil
}

func (m *Member) keepSnapshot(k *kind, version int, objects []object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	snapshots := m.table(k).snapshots
	snapshots[version] = objects
	if len(snapshots) > keptSnapshots {
		delete(snapshots, slices.Min(slices.Collect(maps.Keys(snapshots))))
	}
}

func (q *request) listOf(items []runtime.Object) (runtime.Object, error) {
	if q.metadataOnly {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadataList"))
		for _, item := range items {
			list.Items = append(list.Items, *meta.AsPartialObjectMetadata(item.(object)))
		}
		return list, nil
	}
	gvk := q.kind.GroupVersion().WithKind(q.kind.Kind + "List")
	list, err := scheme.Scheme.New(gvk)
	if err != nil {
		return nil, err
	}
	list.GetObjectKind().SetGroupVersionKind(gvk)
	return list, meta.SetList(list, items)
}

// number reads a parameter of the query, which is 0 if it is absent.
func (q *request) number(name string) (int, error) {
	text := q.query.Get(name)
	if text == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%s must be a whole number, not %q", name, text)
	}
	return n, nil
}
