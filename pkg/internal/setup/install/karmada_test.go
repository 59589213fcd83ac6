package install

import (
	"context"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// oneObject is a server that has nothing else.
type oneObject struct {
	client.Reader
	object *unstructured.Unstructured
}

func (o oneObject) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if key.Name != o.object.GetName() {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	text, err := json.Marshal(o.object)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func TestOnlyOurOwnCRDsAreReplaced(t *testing.T) {
	for name, c := range map[string]struct {
		file, hash string
		reworded   bool
		refused    bool
	}{
		"Karmada's":                    {file: "*_works.yaml", reworded: true, refused: true},
		"Karmada's, of a refused kind": {file: "*webhookconfigurations.yaml", reworded: true, refused: true},
		"an earlier version's":         {file: "*_works.yaml", hash: "old", reworded: true},
		"ours, applied by hand":        {file: "*_works.yaml"},
		"one that is not of Karmada's": {file: "*_cronhpas.yaml", reworded: true},
	} {
		files := []string{"crds/" + c.file}
		crds, err := load(files)
		if err != nil {
			t.Fatal(err)
		}
		live := crds[0]
		if live.SetAnnotations(map[string]string{manifestAnnotation: c.hash}); c.reworded {
			live.Object["spec"] = map[string]any{"versions": []any{map[string]any{"name": "v1alpha1"}}}
		}
		if err := refuseKarmada(t.Context(), oneObject{object: live}, files); (err != nil) != c.refused {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}
