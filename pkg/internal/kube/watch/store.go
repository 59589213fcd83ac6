package watch

import (
	"cmp"
	"errors"
	"slices"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"
)

var errStillListing = errors.New("the first list has not finished")

// entry is zero for an object that the cache lacks.
type entry[T any] struct {
	version string
	value   *T
}

// covers is true if the entry is of this version or a later one.
func (e entry[T]) covers(version string) bool {
	return newer(e.version, version) || e.version == version && version != ""
}

// converted is an object on its way into the cache.
type converted[T any] struct {
	name cache.ObjectName
	entry[T]
}

// convert accepts an object from the server, or what it has made of one already.
func (c *Cache[T]) convert(item any) converted[T] {
	if e, ok := item.(converted[T]); ok {
		return e
	}
	object := item.(metav1.Object)
	// The members' caches get the same names at about the same time, and so can share them.
	name := cache.NewObjectName(unique.Make(object.GetNamespace()).Value(), unique.Make(object.GetName()).Value())
	e := converted[T]{name: name, entry: entry[T]{version: object.GetResourceVersion()}}
	if untyped, is := object.(*unstructured.Unstructured); is {
		e.value = c.options.Convert(untyped)
	} else {
		e.value = c.source.Convert(object)
	}
	return e
}

// store is the side of a Cache that a process.Watch writes to.
type store[T any] struct{ *Cache[T] }

func (s store[T]) Transformer() cache.TransformFunc {
	return func(item any) (any, error) { return s.convert(item), nil }
}

func (s store[T]) Add(item any) error { return s.Update(item) }

func (s store[T]) Update(item any) error {
	if object, unconverted := item.(metav1.Object); unconverted && s.skipIfKnown(object) {
		return nil
	}
	next := s.convert(item)
	s.mu.Lock()
	s.seen = next.version
	old := s.entries[next.name]
	known := old.covers(next.version)
	if !known {
		s.entries[next.name] = next.entry
	}
	s.mu.Unlock()
	if !known {
		s.options.OnChange(Change[T]{Name: next.name, Old: old.value, New: next.value})
	}
	return nil
}

// skipIfKnown spares the event of our own write a second conversion.
func (s store[T]) skipIfKnown(object metav1.Object) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.entries[cache.MetaObjectToName(object)].covers(object.GetResourceVersion())
	if known {
		s.seen = object.GetResourceVersion()
	}
	return known
}

func (s store[T]) Delete(item any) error {
	object := item.(metav1.Object)
	name := cache.MetaObjectToName(object)
	s.mu.Lock()
	s.seen = object.GetResourceVersion()
	old, had := s.entries[name]
	// An entry that is newer than the deletion is a successor that we created.
	gone := had && !newer(old.version, s.seen)
	if gone {
		delete(s.entries, name)
	}
	s.mu.Unlock()
	if gone {
		s.options.OnChange(Change[T]{Name: name, Old: old.value})
	}
	return nil
}

func (s store[T]) Replace(items []any, version string) error {
	entries := make(map[cache.ObjectName]entry[T], len(items))
	for _, item := range items {
		e := s.convert(item)
		entries[e.name] = e.entry
	}

	s.mu.Lock()
	initial := !s.filled
	// Versions go back when a server is restored from a backup; then nothing that we knew counts.
	rewound := newer(s.seen, version)
	var changes []Change[T]
	for name, old := range s.entries {
		if !rewound && newer(old.version, version) {
			entries[name] = old
		} else if _, listed := entries[name]; !listed {
			changes = append(changes, Change[T]{Name: name, Old: old.value})
		}
	}
	for name, e := range entries {
		if old, had := s.entries[name]; !had || old.version != e.version {
			changes = append(changes, Change[T]{Name: name, Old: old.value, New: e.value, Initial: initial})
		}
	}
	recovered := s.err != nil
	s.entries, s.filled, s.seen, s.err = entries, true, version, nil
	s.mu.Unlock()

	slices.SortFunc(changes, func(a, b Change[T]) int {
		return cmp.Or(cmp.Compare(a.Name.Namespace, b.Name.Namespace), cmp.Compare(a.Name.Name, b.Name.Name))
	})
	for _, change := range changes {
		s.options.OnChange(change)
	}
	if initial || recovered {
		s.options.OnState()
	}
	return nil
}

func (s store[T]) Resync() error { return nil }

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
