package watch

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"
)

func TestAnExpectedValueStandsUntilTheWatchKnowsBetter(t *testing.T) {
	name := cache.NewObjectName("", "web")
	at := func(version string) any {
		return &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"name": name.Name, "resourceVersion": version}}}
	}
	for _, c := range []struct {
		name      string
		then      func(store[string]) error
		want      string
		announced bool
	}{
		{"an earlier change", func(s store[string]) error { return s.Update(at("4")) }, "guess", false},
		{"the write itself", func(s store[string]) error { return s.Update(at("5")) }, "5", true},
		{"a later change", func(s store[string]) error { return s.Update(at("6")) }, "6", true},
		{"it had left the selector", func(s store[string]) error { return s.Delete(at("4")) }, "", true},
		{"an earlier list", func(s store[string]) error { return s.Replace([]any{at("3")}, "4") }, "guess", false},
		{"an earlier list without it", func(s store[string]) error { return s.Replace(nil, "4") }, "", true},
		{"a list with the write", func(s store[string]) error { return s.Replace([]any{at("5")}, "7") }, "5", true},
	} {
		var changes []Change[string]
		s := store[string]{New(Options[string]{
			Typed: &Typed[string]{}, Convert: func(u *unstructured.Unstructured) *string { return new(u.GetResourceVersion()) },
			OnChange: func(change Change[string]) { changes = append(changes, change) }, OnState: func() {},
		})}
		_ = s.Replace([]any{at("3")}, "3")
		s.Expect(name, "5", new("guess"))
		if err := c.then(s); err != nil {
			t.Fatal(err)
		}
		var got string
		if value := s.Get(name); value != nil {
			got = *value
		}
		if announced := slices.ContainsFunc(changes, func(c Change[string]) bool { return !c.Initial }); got != c.want || announced != c.announced {
			t.Errorf("after %s it holds %q, announced: %t; want %q and %t", c.name, got, announced, c.want, c.announced)
		}
	}
}
