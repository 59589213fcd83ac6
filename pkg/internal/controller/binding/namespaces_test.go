package binding

import (
	"slices"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestANamespaceGoesToOneTemplateAtATime(t *testing.T) {
	n := newNamespaces()
	elsewhere := model.Ref{Namespace: "other", Name: "web"}
	if !n.acquire(web) || n.acquire(api) || n.acquire(db) || n.acquire(api) || !n.acquire(elsewhere) {
		t.Fatalf("the holders are %v", n.holder)
	}
	for _, c := range []struct {
		ends model.Ref
		next []model.Ref
	}{
		{api, nil}, // the pass that found it busy
		{web, []model.Ref{api}},
		{api, []model.Ref{db}}, // it has not asked again
		{db, nil},
	} {
		if next := n.release(c.ends); !slices.Equal(next, c.next) {
			t.Errorf("after %s comes %v, want %v", c.ends, next, c.next)
		}
	}
}
