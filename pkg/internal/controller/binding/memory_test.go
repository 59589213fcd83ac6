package binding

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestOnlyAReportedDeletionCountsAsOne(t *testing.T) {
	first, second := &unstructured.Unstructured{}, &unstructured.Unstructured{}
	first.SetUID("first")
	second.SetUID("second")
	for name, c := range map[string]struct {
		changes []templates.Change
		gone    bool
	}{
		"a deletion":              {[]templates.Change{{Old: first}}, true},
		"one with a successor":    {[]templates.Change{{Old: first}, {New: second}}, true},
		"the end of the watch":    {[]templates.Change{{Old: first, Unwatched: true}}, false},
		"a list that left it out": {[]templates.Change{{Old: first}, {New: first}}, false},
	} {
		m := newMemory()
		for _, change := range c.changes {
			m.noteTemplate(change)
		}
		if uid := m.recall(model.Ref{}, nil, true).SeenDeleted; (uid == first.GetUID()) != c.gone {
			t.Errorf("after %s, %v is taken for deleted", name, uid)
		}
	}
}
