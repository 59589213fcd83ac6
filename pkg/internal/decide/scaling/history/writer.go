package history

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// WriterKey holds the Writer in a cached object's metadata. An API server stores no such key, so no user can set it.
const WriterKey = "tidewayCountWriter"

// Writer is the field manager that last set a count. Its Manager is empty if nobody owns that.
type Writer struct {
	Manager     string `json:"manager"`
	Subresource string `json:"subresource,omitempty"`
	// At is when the manager last changed any field. It is zero if the server has not recorded that.
	At time.Time `json:"at,omitzero"`
	// SavingsRestored is true if somebody else has written the object's SavingsAnnotation, as kubectl rollout undo does.
	SavingsRestored bool `json:"-"`
}

// Author is the edit that it made.
func (w Writer) Author() Author {
	if w.Manager == model.FieldManager {
		return Author{Kind: Unknown}
	}
	return newAuthor(Edit, w.Manager, w.Subresource)
}

// NoteWriter lets WriterOf answer once an object has lost its managedFields. The path is that of the count, or nil.
func NoteWriter(object *unstructured.Unstructured, path []string) {
	if w := WriterOf(object, path); w != (Writer{}) {
		// Only what JSON has may be in an object.
		object.Object["metadata"].(map[string]any)[WriterKey] = []any{w.Manager, w.Subresource, w.At.Unix(), w.SavingsRestored}
	}
}

// WriterOf takes an object that has its managedFields, or has been through NoteWriter.
func WriterOf(object *unstructured.Unstructured, path []string) (w Writer) {
	metadata, _ := object.Object["metadata"].(map[string]any)
	if parts, _ := metadata[WriterKey].([]any); len(parts) == 4 {
		w.Manager, _ = parts[0].(string)
		w.Subresource, _ = parts[1].(string)
		w.SavingsRestored, _ = parts[3].(bool)
		if seconds, isNumber := parts[2].(int64); isNumber {
			w.At = unix(seconds)
		}
		return w
	}
	if path == nil {
		return w
	}
	if owner := lastToChange(metadata, path...); owner != nil {
		w.Manager, _ = owner["manager"].(string)
		w.Subresource, _ = owner["subresource"].(string)
		text, _ := owner["time"].(string)
		w.At, _ = time.Parse(time.RFC3339, text) // it is zero if there is none
	}
	owner := lastToChange(metadata, "metadata", "annotations", SavingsAnnotation)
	w.SavingsRestored = owner != nil && owner["manager"] != model.FieldManager
	return w
}

// lastToChange returns an entry of managedFields, or nil. Whoever changes a field becomes its only owner, and others can join
// only by applying the same value. So of several, one that updated it is preferred.
func lastToChange(metadata map[string]any, path ...string) (owner map[string]any) {
	entries, _ := metadata["managedFields"].([]any)
	for _, item := range entries {
		entry, _ := item.(map[string]any)
		if owns(entry, path) && (owner == nil || entry["operation"] == "Update") {
			owner = entry
		}
	}
	return owner
}

func owns(entry map[string]any, path []string) bool {
	fields, found := entry["fieldsV1"].(map[string]any)
	for _, name := range path {
		fields, found = fields["f:"+name].(map[string]any)
	}
	return found
}
