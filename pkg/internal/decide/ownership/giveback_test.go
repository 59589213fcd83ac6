package ownership

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestGiveBack(t *testing.T) {
	type entries = []metav1.ManagedFieldsEntry
	entry := func(manager string, operation metav1.ManagedFieldsOperationType, spec string) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, APIVersion: "v1", FieldsV1: metav1.NewFieldsV1(`{"f:spec":{` + spec + `}}`)}
	}
	const apply, update, a, b, c = metav1.ManagedFieldsOperationApply, metav1.ManagedFieldsOperationUpdate, `"f:a":{}`, `"f:b":{}`, `"f:c":{}`
	for name, test := range map[string]struct{ before, after, want entries }{
		"an applier gets only what it had": {
			before: entries{entry("pipeline", apply, a+","+b)},
			after:  entries{entry("pipeline", apply, a), entry("undo", update, b+","+c)},
			want:   entries{entry("pipeline", apply, a+","+b), entry("undo", update, c)},
		},
		"two appliers have lost all that they shared": {
			before: entries{entry("one", apply, a), entry("two", apply, a)},
			after:  entries{entry("undo", update, a)},
			want:   entries{entry("one", apply, a), entry("two", apply, a)},
		},
		"an update's manager meets no conflict": {
			before: entries{entry("kubectl-set", update, a)},
			after:  entries{entry("undo", update, a)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			patch, err := GiveBack(&metav1.ObjectMeta{ManagedFields: test.after}, test.before, "undo")
			var got metav1.PartialObjectMetadata
			if patch != nil {
				err = json.Unmarshal(patch, &got)
			}
			if diff := cmp.Diff(test.want, got.ManagedFields); err != nil || diff != "" {
				t.Errorf("error: %v; managedFields (-want +got):\n%s", err, diff)
			}
		})
	}
}
