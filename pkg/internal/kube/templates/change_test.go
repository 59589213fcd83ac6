package templates

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

func TestStatusOnlyComparesNestedValuesWithoutAllocating(t *testing.T) {
	withSpec := func(spec string) *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		if err := json.Unmarshal([]byte(`{"metadata":{"name":"web"},"spec":`+spec+`}`), &object.Object); err != nil {
			t.Fatal(err)
		}
		return object
	}
	specs := []string{
		`null`, `{}`, `[]`, `1`, `"1"`, `{"a":null}`, `{"b":null}`, `{"a":[1,2]}`, `{"a":[2,1]}`, `{"a":[1]}`,
		`[{"a":[{}]},{"b":[{}]},{"c":[{}]},{"d":[{}]},{"e":[{}]},{"f":[{}]}]`,
	}
	for _, old := range specs {
		for _, now := range specs {
			change := Change{Old: withSpec(old), New: withSpec(now)}
			if got := change.StatusOnly(); got != (old == now) {
				t.Errorf("from %s to %s: StatusOnly is %t", old, now, got)
			}
			if allocations := testing.AllocsPerRun(10, func() { change.StatusOnly() }); allocations > 0 {
				t.Errorf("from %s to %s: %v allocations", old, now, allocations)
			}
		}
	}
}
