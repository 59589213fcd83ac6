package lease

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// listOf reads objects that are given as name@version.
func listOf(objects, version string) *metav1.PartialObjectMetadataList {
	list := &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: version}}
	for object := range strings.FieldsSeq(objects) {
		name, version, _ := strings.Cut(object, "@")
		list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, ResourceVersion: version}})
	}
	return list
}

func TestReached(t *testing.T) {
	listed := listOf("a@3 b@8", "10")
	for name, c := range map[string]struct {
		cached, seen string
		want         bool
	}{
		"nothing has changed since":    {"a@3 b@8", "8", true},
		"it has seen a later deletion": {"a@3", "11", true},
		"it has missed an edit":        {"a@3 b@5", "5", false},
		"it has missed an addition":    {"a@3", "3", false},
		"it has missed a deletion":     {"a@3 b@8 c@4", "8", false},
	} {
		store := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{})
		for _, object := range listOf(c.cached, "").Items {
			if err := store.Add(&object); err != nil {
				t.Fatal(err)
			}
		}
		if store.Bookmark(c.seen); reached(store, listed) != c.want {
			t.Errorf("%s, but reached is %t", name, !c.want)
		}
	}
}
