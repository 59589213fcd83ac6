package manifests

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestNoObjectIsLeftOutSilently(t *testing.T) {
	objects := strings.NewReplacer(
		"A", `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}`,
		"B", `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "b"}}`,
		"C", "apiVersion: v1\nkind: Pod\nmetadata: {name: c}\n",
	)
	for text, want := range map[string]string{
		"A":              "a",
		"A\nB\n":         "ab",
		"AB":             "ab",
		"A\n---\nB":      "ab",
		"A\nB\n---\nC":   "abc",
		"C---\nA":        "ca",
		"A # the only\n": "a",
		"A\n{\"kind\": ": "a, document 2",
	} {
		var got string
		if err := Each([]byte(objects.Replace(text)), func(object *unstructured.Unstructured) error { got += object.GetName(); return nil }); err != nil {
			where, _, _ := strings.Cut(err.Error(), ":")
			got += ", " + where
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
