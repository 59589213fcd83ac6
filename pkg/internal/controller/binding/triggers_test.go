package binding

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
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
		controller := newController(t.Context(), process.System{}, Options{})
		for _, change := range c.changes {
			controller.onTemplate(change)
		}
		if uid, _ := controller.gone.Load(model.Ref{}); (uid == first.GetUID()) != c.gone {
			t.Errorf("after %s, %v is taken for deleted", name, uid)
		}
	}
}
