package templates

import (
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestAPackedObjectComesBackWhole(t *testing.T) {
	object := func() *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{"kind": "Widget", "spec": map[string]any{
			"big": int64(1)<<60 + 1, "ratio": 0.1, "text": "<é & \u2028>", "nothing": nil, "none": []any{}, "empty": map[string]any{},
		}}}
	}
	p := pack(nil, model.Kind{}, object(), nil)
	if runtime.GC(); p.decoded.Value() != nil {
		t.Error("the decoded object is kept")
	}
	first := p.object()
	if diff := cmp.Diff(object(), first); diff != "" {
		t.Error(diff)
	}
	if runtime.GC(); p.object() != first {
		t.Error("an object that is in use was decoded again")
	}
}
