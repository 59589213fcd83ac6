package binding

import (
	"context"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// bindingCache has some ResourceBindings, and counts how often they are listed.
type bindingCache struct {
	items []workv1alpha2.ResourceBinding
	lists int
}

func (c *bindingCache) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	for _, b := range c.items {
		if b.Name == key.Name {
			b.DeepCopyInto(into.(*workv1alpha2.ResourceBinding))
		}
	}
	return nil
}

func (c *bindingCache) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	if list, isNamespaced := into.(*workv1alpha2.ResourceBindingList); isNamespaced {
		c.lists++
		list.Items = c.items
	}
	return nil
}

func TestALeavingClusterHasTheBindingsListedOnlyWhenOneHasLetGo(t *testing.T) {
	cache := &bindingCache{}
	for _, name := range []string{"first", "second"} {
		cache.items = append(cache.items, build.YAML[workv1alpha2.ResourceBinding]("{metadata: {namespace: shop, name: "+name+"}, spec: {clusters: [{name: a}]}}"))
	}
	var u users
	check := func(want bool, wantLists int) {
		t.Helper()
		got, err := u.inUse(t.Context(), cache, "a", func(model.Ref) bool { return true })
		if got != want || err != nil || cache.lists != wantLists {
			t.Errorf("got %t and the error %v after %d lists, want %t after %d", got, err, cache.lists, want, wantLists)
		}
	}
	check(true, 1)
	check(true, 1)
	cache.items[0].Spec.Clusters = nil
	check(true, 2)
	check(true, 2)
	cache.items[1].Spec.Clusters = nil
	check(false, 3)
}
