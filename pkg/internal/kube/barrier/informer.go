package barrier

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// firstVersion is the resource version of a server to which nothing has been written.
const firstVersion = "1"

// Informer makes a Cache of the store of an informer that has synced.
func Informer(store cache.Store) Cache { return informer{store} }

type informer struct{ store cache.Store }

// Seen claims the least if client-go keeps no version, as with its AtomicFIFO feature off. The objects then decide.
func (i informer) Seen() string { return cmp.Or(i.store.LastStoreSyncResourceVersion(), firstVersion) }

func (i informer) Versions(scope cache.ObjectName) Versions {
	var items []any
	if scope.Name == "" {
		items = i.store.List()
	} else if item, found, _ := i.store.GetByKey(scope.String()); found { // a store in memory has no errors
		items = []any{item}
	}
	versions := Versions{}
	for _, item := range items {
		object := item.(metav1.Object)
		if scope.Namespace == "" || object.GetNamespace() == scope.Namespace {
			versions[cache.MetaObjectToName(object)] = object.GetResourceVersion()
		}
	}
	return versions
}
