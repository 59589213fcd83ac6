package fleet

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// LastChanges describes the end of the Trace.
func (f *Fleet) LastChanges(count int) []string {
	var lines []string
	for _, change := range f.Trace[max(0, len(f.Trace)-count):] {
		lines = append(lines, change.String())
	}
	return lines
}

// String describes a change in one line, with the fields that most often explain a history.
func (c Change) String() string {
	object, verb := c.Object(), "changes"
	switch {
	case c.Old == nil:
		verb = "creates"
	case c.New == nil:
		verb = "removes"
	case c.New.Terminating && !c.Old.Terminating:
		verb = "deletes"
	case c.Subresource == "status":
		verb = "reports on"
	}
	line := fmt.Sprintf("%s %s: %s %s %s %s", c.At.Format(time.TimeOnly+".000"), c.Server, c.Writer, verb, object.GroupKind.Kind, object.Name)
	if c.New == nil {
		return line
	}
	for _, shown := range shownFields {
		value := object.Field(shown...)
		var before any
		if c.Old != nil {
			before = c.Old.Field(shown...)
		}
		if !reflect.DeepEqual(before, value) {
			line += fmt.Sprintf(" %s=%v", shown[len(shown)-1], value)
		}
	}
	if now := conditionsOf(object); now != conditionsOf(c.Old) {
		line += " " + now
	}
	return line
}

var shownFields = [][]string{
	{"metadata", "generation"},
	{"spec", "replicas"},
	{"spec", "template", "spec", "containers"},
	{"spec", "template", "metadata", "annotations", "tideway.io/config-hash"},
	{"data", "version"},
	{"spec", "taints"},
	{"spec", "gracefulEvictionTasks"},
	{"spec", "persistentVolumeClaimRetentionPolicy"},
	{"spec", "order", "action"},
	{"metadata", "annotations", "tideway.io/shares"},
	{"metadata", "annotations", "tideway.io/departing"},
	{"metadata", "annotations", "tideway.io/progress"},
	{"metadata", "annotations", "tideway.io/lowered"},
	{"metadata", "annotations", "tideway.io/held-by"},
	{"metadata", "labels", "tideway.io/held"},
	{"metadata", "labels", "karmada.io/managed"},
	{"metadata", "labels", "resourcetemplate.karmada.io/retain-replicas"},
	{"status", "observedGeneration"},
	{"status", "readyReplicas"},
	{"status", "message"},
}

func conditionsOf(object *apiserver.Object) string {
	if object == nil {
		return ""
	}
	var parts []string
	stored, _ := object.Field("status", "conditions").([]any)
	for _, entry := range stored {
		condition, _ := entry.(map[string]any)
		parts = append(parts, fmt.Sprint(condition["type"], "=", condition["status"], "/", condition["reason"]))
	}
	return strings.Join(parts, " ")
}
