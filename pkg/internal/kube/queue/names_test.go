package queue

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func TestNamesComeSortedAndOnce(t *testing.T) {
	var names Names
	for _, name := range []types.NamespacedName{
		{Namespace: "shop", Name: "web"}, {Namespace: "bank", Name: "web"}, {Name: "all"}, {Namespace: "shop", Name: "db"},
		{Namespace: "shop", Name: "web"}, {Namespace: "shop", Name: "gone"},
	} {
		names.Add(name)
	}
	names.Remove(types.NamespacedName{Namespace: "shop", Name: "gone"})
	for namespace, want := range map[string]string{"": "[/all bank/web shop/db shop/web]", "shop": "[shop/db shop/web]", "other": "[]"} {
		if got := fmt.Sprint(names.Sorted(namespace)); got != want {
			t.Errorf("in %q there are %s, want %s", namespace, got, want)
		}
	}
}
