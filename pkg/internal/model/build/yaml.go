package build

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// YAML reads a value the way a user would write it. The text may be indented with tabs, as Go source is. It panics
// on a mistake, which can only be in the test itself.
func YAML[T any](text string) T {
	var value T
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "\t", "  ")), &value); err != nil {
		panic(err)
	}
	return value
}

// Object reads an object of any kind.
func Object(text string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: YAML[map[string]any](text)}
}
