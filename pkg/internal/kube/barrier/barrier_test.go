package barrier_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"

	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"
)

// objects reads those that are given as namespace/name@version.
func objects(text string) []metav1.PartialObjectMetadata {
	var all []metav1.PartialObjectMetadata
	for object := range strings.FieldsSeq(text) {
		key, version, _ := strings.Cut(object, "@")
		namespace, name, _ := strings.Cut(key, "/")
		all = append(all, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, ResourceVersion: version}})
	}
	return all
}

// server lists objects by namespace and name.
type server struct {
	metadata.ResourceInterface
	objects, version, namespace string
	err                         error
}

func (s server) Namespace(namespace string) metadata.ResourceInterface {
	s.namespace = namespace
	return s
}

func (s server) List(_ context.Context, options metav1.ListOptions) (*metav1.PartialObjectMetadataList, error) {
	list := &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: s.version}}
	for _, object := range objects(s.objects) {
		inNamespace := s.namespace == "" || s.namespace == object.Namespace
		named := options.FieldSelector == "" || options.FieldSelector == "metadata.name="+object.Name
		if inNamespace && named {
			list.Items = append(list.Items, object)
		}
	}
	return list, s.err
}

func informerWith(t *testing.T, cached, seen string) barrier.Cache {
	store := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{})
	for _, object := range objects(cached) {
		if err := store.Add(&object); err != nil {
			t.Fatal(err)
		}
	}
	store.Bookmark(seen)
	return barrier.Informer(store)
}

// noWait looks at a condition once.
type noWait struct{}

func (noWait) Await(_ context.Context, _ time.Duration, holds func() bool) error {
	if holds() {
		return nil
	}
	return context.DeadlineExceeded
}

func TestOnlyACacheThatHasAllThatTheServerHasPasses(t *testing.T) {
	hub := server{objects: "shop/a@3 shop/b@8 bank/a@6", version: "10"}
	shop, shopA, shopC := cache.ObjectName{Namespace: "shop"}, cache.NewObjectName("shop", "a"), cache.NewObjectName("shop", "c")
	for name, c := range map[string]struct {
		cached, seen string
		scope        cache.ObjectName
		passes       bool
	}{
		"nothing has changed since":            {cached: "shop/a@3 shop/b@8 bank/a@6", seen: "8", passes: true},
		"it has seen a later deletion":         {cached: "shop/a@3 bank/a@6", seen: "11", passes: true},
		"it has our own later writes":          {cached: "shop/a@12 shop/b@8 shop/c@11 bank/a@6", seen: "8", passes: true},
		"it has missed an edit":                {cached: "shop/a@3 shop/b@5 bank/a@6", seen: "6"},
		"it has missed an addition":            {cached: "shop/a@3 bank/a@6", seen: "6"},
		"it has missed a deletion":             {cached: "shop/a@3 shop/b@8 shop/c@4 bank/a@6", seen: "8"},
		"it has one object for another":        {cached: "shop/a@3 shop/c@4 bank/a@6", seen: "6"},
		"it lags only in another namespace":    {cached: "shop/a@3 shop/b@8 bank/z@2", seen: "8", scope: shop, passes: true},
		"it lags in the namespace":             {cached: "shop/a@3 bank/a@6", seen: "6", scope: shop},
		"it lags only on other objects":        {cached: "shop/a@3 shop/c@2", seen: "3", scope: shopA, passes: true},
		"it lags on the object":                {cached: "shop/a@2", seen: "2", scope: shopA},
		"it still has an object that has gone": {cached: "shop/c@2", seen: "3", scope: shopC},
		"neither has the object":               {cached: "shop/a@3", seen: "3", scope: shopC, passes: true},
		"its versions cannot be compared":      {cached: "shop/a@x", seen: "x", passes: true},
		"it keeps no version, and is current":  {cached: "shop/a@3 shop/b@8 bank/a@6", passes: true},
		"it keeps no version, and lags":        {cached: "shop/a@3 bank/a@6"},
	} {
		err := barrier.Wait(t.Context(), noWait{}, barrier.Target{Name: "Policy", Server: hub, Cache: informerWith(t, c.cached, c.seen), Scope: c.scope})
		if c.passes && err != nil || !c.passes && !errors.Is(err, barrier.ErrBehind) {
			t.Errorf("%s: the error is %v, and it should pass: %t", name, err, c.passes)
		}
	}
}

type unfilled struct{}

func (unfilled) Seen() string                               { return "" }
func (unfilled) Versions(cache.ObjectName) barrier.Versions { return nil }

func TestTheErrorNamesACacheThatWasNeverFilled(t *testing.T) {
	empty := server{version: "10"}
	err := barrier.Wait(t.Context(), noWait{},
		barrier.Target{Name: "Policy", Server: empty, Cache: informerWith(t, "", "10")},
		barrier.Target{Name: "Binding", Server: empty, Cache: unfilled{}})
	if !errors.Is(err, barrier.ErrBehind) || !strings.Contains(err.Error(), "Binding") {
		t.Errorf("the error is %v, want that Binding is behind", err)
	}
}

func TestAFailedListIsNoStatementAboutAnObject(t *testing.T) {
	for _, failure := range []error{apierrors.NewNotFound(schema.GroupResource{}, ""), apierrors.NewServiceUnavailable("down")} {
		err := barrier.Wait(t.Context(), noWait{}, barrier.Target{Server: server{err: failure}, Cache: informerWith(t, "", "10")})
		if err == nil || apierrors.ReasonForError(err) != "" || errors.Is(err, barrier.ErrNoResource) != apierrors.IsNotFound(failure) {
			t.Errorf("after %q the error is %#v", failure, err)
		}
	}
}
