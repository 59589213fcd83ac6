package history

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// WriterKey holds the Writer in a cached object's metadata. An API server stores no such key, so no user can set it.
const WriterKey = "tidewayCountWriter"

// Writer is the field manager that last set a count. It is the zero value if nobody owns that.
type Writer struct {
	Manager     string `json:"manager"`
	Subresource string `json:"subresource,omitempty"`
	// At is when the manager last changed any field. It is zero if the server has not recorded that.
	At time.Time `json:"at,omitzero"`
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
	metadata, _ := object.Object["metadata"].(map[string]any)
	if parts := ownerOfCount(metadata, path); parts != nil {
		metadata[WriterKey] = parts
	}
}

// WriterOf takes an object that has its managedFields, or has been through NoteWriter.
func WriterOf(object *unstructured.Unstructured, path []string) Writer {
	metadata, _ := object.Object["metadata"].(map[string]any)
	parts, _ := metadata[WriterKey].([]any)
	if parts == nil {
		parts = ownerOfCount(metadata, path)
	}
	var texts [3]string
	for i := range min(len(parts), len(texts)) {
		texts[i], _ = parts[i].(string)
	}
	writer := Writer{Manager: texts[0], Subresource: texts[1]}
	if texts[2] != "" {
		writer.At, _ = time.Parse(time.RFC3339, texts[2]) // the server has written it
	}
	return writer
}

// ownerOfCount returns a manager, a subresource and a time in the types of decoded JSON, or nil. Whoever changes a field becomes
// its only owner, and others can join only by applying the same value. So of several, one that updated it is preferred.
func ownerOfCount(metadata map[string]any, path []string) (parts []any) {
	if path == nil {
		return nil
	}
	entries, _ := metadata["managedFields"].([]any)
	for _, item := range entries {
		entry, _ := item.(map[string]any)
		if owns(entry, path) && (parts == nil || entry["operation"] == "Update") {
			manager, _ := entry["manager"].(string)
			subresource, _ := entry["subresource"].(string)
			at, _ := entry["time"].(string)
			parts = []any{manager, subresource, at}
		}
	}
	return parts
}

func owns(entry map[string]any, path []string) bool {
	fields, found := entry["fieldsV1"].(map[string]any)
	for _, name := range path {
		fields, found = fields["f:"+name].(map[string]any)
	}
	return found
}
