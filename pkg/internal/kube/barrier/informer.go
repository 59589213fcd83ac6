package barrier

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// Informer makes a Cache of an informer's store.
func Informer(store cache.Store) Cache { return informer{store} }

type informer struct{ store cache.Store }

func (i informer) Seen() string { return i.store.LastStoreSyncResourceVersion() }

func (i informer) Versions(scope cache.ObjectName) Versions {
	var items []any
	if scope.Name == "" {
		items = i.store.List()
	} else if item, found, _ := i.store.GetByKey(scope.String()); found { // a store in memory has no errors
		items = []any{item}
	}
	versions := Versions{}
	for _, item := range items {
		if object := item.(metav1.Object); scope.Namespace == "" || object.GetNamespace() == scope.Namespace {
			versions[cache.MetaObjectToName(object)] = object.GetResourceVersion()
		}
	}
	return versions
}
