// Package apiserver is a Kubernetes API server in memory, for simulations. It does what Tideway assumes of Kubernetes, and
// package contract holds it to that by running the same tests against a real one.
//
// A Server belongs to one goroutine, and starts none. The same calls give the same results: UIDs and versions come from
// counters, the time from a given clock, and lists are sorted. Servers share nothing that changes.
//
// There are two ways in. A simulation's models and checks read stored objects directly (Server.Get, Find, FindAll) and write
// through a Writer. The code under test gets the usual client interfaces from Server.Connect, and each of its requests
// passes an Interceptor.
//
// It has no authorization or CEL, little validation, no pages in lists, and no grace period for pods. It allocates nothing,
// such as a Service's address or a Job's selector. It runs no controller but the garbage collector and those that empty a
// namespace or a CRD, and these only through Cleanups.
package apiserver

import (
	"cmp"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// firstVersion leaves the low resource versions unused, as in any real cluster.
const firstVersion = 100

// Options describe a Server.
type Options struct {
	// Name is a part of its UIDs, and of each Request and Change.
	Name  string
	Clock clock.PassiveClock
	// TidewayAPI installs the CRDs in artifacts/crds, as on a hub. They are stored without their schemas.
	TidewayAPI bool
}

// Server is one cluster's API server.
type Server struct {
	// Admit, if it is set, can refuse a write that would change something, whether of a Client or a Writer. It also sees
	// dry runs. It may read the server, and must not write to it.
	Admit func(Change) error
	// PodProxy, if it is set, answers for a pod that exists. The request's path is what follows pods/NAME/proxy.
	PodProxy func(pod *Object, w http.ResponseWriter, r *http.Request)

	name        string
	clock       clock.PassiveClock
	catalog     *catalog
	collections map[schema.GroupKind]*collection
	byUID       map[types.UID]*Object
	version     int64
	created     int
	observers   []func(Change)
	handlers    []pathHandler

	unreachableFor map[string]bool
	watchers       []*Watcher

	cleanups      []Cleanup
	cleanupsStale bool
}

// Change is one write. Old is nil for a creation, and New once the object is gone.
type Change struct {
	Server string
	// Writer is the name of the Client or Writer, or GarbageCollector.
	Writer string
	// Verb is what was asked for. An update that removes the last finalizer has no New, and a delete that finalizers
	// hold up has one.
	Verb        Verb
	Subresource string
	Old, New    *Object
}

// Object is New, or Old if the object is gone.
func (c Change) Object() *Object { return cmp.Or(c.New, c.Old) }

// New returns a server that holds the namespaces of a new cluster.
func New(options Options) *Server {
	s := &Server{
		name: options.Name, clock: options.Clock, catalog: builtinCatalog(), version: firstVersion,
		collections: map[schema.GroupKind]*collection{}, byUID: map[types.UID]*Object{}, unreachableFor: map[string]bool{},
	}
	if options.TidewayAPI {
		s.catalog = tidewayAPI().catalog
		for _, definition := range tidewayAPI().definitions {
			own := *definition // an Object remembers its Go value, so servers cannot share one
			s.put(&own)
		}
	}
	for _, name := range []string{"default", "kube-node-lease", "kube-public", "kube-system"} {
		namespace := map[string]any{"metadata": map[string]any{"name": name}}
		if _, err := s.create(write{kind: s.catalog.byKind[namespaceKind], name: name, verb: Create}, namespace); err != nil {
			panic(err) // nothing can refuse it yet
		}
	}
	return s
}

// Name is that of its Options.
func (s *Server) Name() string { return s.name }

// Version is the resource version of the last change. It rises by one with each.
func (s *Server) Version() int64 { return s.version }

// OnChange adds a function that hears of each change just after it is stored, before the writer has its answer.
func (s *Server) OnChange(observe func(Change)) { s.observers = append(s.observers, observe) }

// Get returns nil if there is no such object.
func (s *Server) Get(ref model.Ref) *Object {
	c := s.collections[ref.GroupKind]
	if c == nil {
		return nil
	}
	if i, found := c.search(ref.Namespace, ref.Name); found {
		return c.objects[i]
	}
	return nil
}

// GetByUID returns nil if there is no such object.
func (s *Server) GetByUID(uid types.UID) *Object { return s.byUID[uid] }

// List returns a kind's objects in a namespace, or with none, all, sorted by namespace and name. The slice must not be
// modified. Later writes do not change it.
func (s *Server) List(kind schema.GroupKind, namespace string) []*Object {
	c := s.collections[kind]
	if c == nil {
		return nil
	}
	if namespace == "" {
		return slices.Clip(c.objects)
	}
	first, _ := c.search(namespace, "")
	end := first
	for end < len(c.objects) && c.objects[end].Namespace == namespace {
		end++
	}
	return c.objects[first:end:end]
}

// All returns every object, in a stable order.
func (s *Server) All() []*Object {
	all := make([]*Object, 0, len(s.byUID))
	for _, k := range s.catalog.kinds {
		all = append(all, s.List(k.GroupKind, "")...)
	}
	return all
}

// collection holds the objects of one kind.
type collection struct {
	// objects are sorted. A write replaces the slice, so that lists need no copy.
	objects []*Object
	// history has every change, for watches.
	history []transition
}

// transition is a change as watches see it.
type transition struct {
	version       int64
	before, after *Object
}

func (c *collection) search(namespace, name string) (int, bool) {
	return slices.BinarySearchFunc(c.objects, name, func(o *Object, name string) int {
		if o.Namespace != namespace {
			return cmp.Compare(o.Namespace, namespace)
		}
		return cmp.Compare(o.Name, name)
	})
}

func (s *Server) collection(kind schema.GroupKind) *collection {
	c := s.collections[kind]
	if c == nil {
		c = &collection{}
		s.collections[kind] = c
	}
	return c
}

func (s *Server) put(o *Object) {
	c := s.collection(o.GroupKind)
	i, found := c.search(o.Namespace, o.Name)
	rest := c.objects[i:]
	if found {
		rest = rest[1:]
	}
	c.objects = slices.Concat(c.objects[:i], []*Object{o}, rest)
	s.byUID[o.UID] = o
}

func (s *Server) drop(o *Object) {
	c := s.collection(o.GroupKind)
	i, _ := c.search(o.Namespace, o.Name)
	c.objects = slices.Concat(c.objects[:i], c.objects[i+1:])
	delete(s.byUID, o.UID)
}

// commit stores a change whose new object, if there is one, has the next version.
func (s *Server) commit(change Change) {
	s.version++
	if change.New != nil {
		s.put(change.New)
	} else {
		s.drop(change.Old)
	}
	c := s.collection(change.Object().GroupKind)
	c.history = append(c.history, transition{version: s.version, before: change.Old, after: change.New})
	if change.Object().GroupKind == definitionKind {
		s.onDefinitionChange(change)
	}
	if s.affectsCleanups(change) {
		s.cleanupsStale = true
	}
	for _, observe := range s.observers {
		observe(change)
	}
}
