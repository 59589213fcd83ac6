package templates

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/defaulted"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Trim makes an object, which may be nil, what a Store keeps: it has a defaulted.Note and a history.Writer in place of its managedFields.
func Trim(kind model.Kind, object *unstructured.Unstructured) *unstructured.Unstructured {
	if object != nil {
		history.NoteWriter(object, kind.ReplicasPath)
		defaulted.Record(object, kind)
	}
	return object
}
