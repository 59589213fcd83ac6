package templates

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

func TestAPatchIsStrategicOnlyIfThatMeansTheSame(t *testing.T) {
	deployment := schema.GroupKind{Group: "apps", Kind: "Deployment"}
	for name, c := range map[string]struct {
		kind  schema.GroupKind
		patch string
		want  types.PatchType
	}{
		"a count":                         {deployment, `{"spec":{"replicas":3}}`, types.StrategicMergePatchType},
		"a list, which must be replaced":  {deployment, `{"status":{"conditions":[]}}`, types.MergePatchType},
		"a key that would be a directive": {deployment, `{"status":{"$patch":"delete"}}`, types.MergePatchType},
		"a custom kind":                   {schema.GroupKind{Group: "example.com", Kind: "Deployment"}, `{"spec":{"replicas":3}}`, types.MergePatchType},
	} {
		if got := patchTypeFor(c.kind, []byte(c.patch)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
