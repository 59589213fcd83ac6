package watch

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

var name = cache.NewObjectName("", "web")

func at(version string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"name": name.Name, "resourceVersion": version}}}
}

// versions stores each object's version.
func versions(onChange func(Change[string])) store[string] {
	return store[string]{New(Options[string]{
		Typed: &Typed[string]{}, Convert: func(u *unstructured.Unstructured) *string { return new(u.GetResourceVersion()) },
		OnChange: onChange, OnState: func() {},
	})}
}

func TestAWriteOutlastsAFirstListThatBeganBeforeIt(t *testing.T) {
	for _, c := range []struct {
		name          string
		items         []any
		version, want string
	}{
		{"an earlier list", []any{at("3")}, "4", "5"},
		{"an earlier list without it", nil, "4", "5"},
		{"a later list", []any{at("6")}, "7", "6"},
		{"a later list without it", nil, "7", ""},
	} {
		s := versions(func(Change[string]) {})
		s.Observe(at("5"))
		if synced, _ := s.State(); synced {
			t.Fatal("a write has passed for a list")
		}
		_ = s.Replace(c.items, c.version)
		if got := ptr.Deref(s.Get(name), ""); got != c.want {
			t.Errorf("after %s it holds %q, want %q", c.name, got, c.want)
		}
	}
}
