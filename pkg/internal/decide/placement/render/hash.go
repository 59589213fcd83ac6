package render

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// resizable are the kinds whose count may change without an apply.
var resizable = []schema.GroupVersionKind{appsv1.SchemeGroupVersion.WithKind("Deployment"), appsv1.SchemeGroupVersion.WithKind("StatefulSet")}

// Hash identifies a manifest. It does not depend on the template's generation, so a member whose share did not
// change needs no write.
type Hash struct {
	// Content covers what the user wrote, with the member's share. A copy with the same is current.
	Content string
	// Marks covers what the hub added.
	Marks string
	// Shape is Content without the count: a copy with the same needs only to be scaled. It is empty if that is not allowed.
	Shape string
}

// ParseHash reads the value of HashAnnotation.
func ParseHash(text string) (h Hash) {
	h.Content, text, _ = strings.Cut(text, ".")
	h.Marks, h.Shape, _ = strings.Cut(text, ".")
	return h
}

func (h Hash) String() string {
	if h.Shape == "" {
		return h.Content + "." + h.Marks
	}
	return h.Content + "." + h.Marks + "." + h.Shape
}

// digestWithout leaves out the field at a path, which may be nil.
func digestWithout(object *unstructured.Unstructured, path []string) (string, error) {
	content, err := json.Marshal(omit(object.Object, path))
	return digest(content), err
}

// omit copies only the maps on the way to the field.
func omit(fields map[string]any, path []string) map[string]any {
	if len(path) == 0 {
		return fields
	}
	fields = maps.Clone(fields)
	if len(path) == 1 {
		delete(fields, path[0])
	} else if inner, is := fields[path[0]].(map[string]any); is {
		fields[path[0]] = omit(inner, path[1:])
	}
	return fields
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:10])
}
