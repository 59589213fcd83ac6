package bindings

import (
	"strings"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestKept(t *testing.T) {
	for name, c := range map[string]struct{ kind, record, want string }{
		"format 1 goes on deleting":        {"ConfigMap", "", ""},
		"but no longer a claim":            {"PersistentVolumeClaim", "", "east west"},
		"a departure with no cause":        {"ConfigMap", `{"causes":{"east":"","west":"LastUserLeft"}}`, "east"},
		"a claim that is released":         {"PersistentVolumeClaim", `{"released":["east"]}`, "west"},
		"a record that cannot be read":     {"ConfigMap", `{"causes":`, "east west"},
		"the claim of an earlier template": {"PersistentVolumeClaim", `{"causes":{"east":"TemplateDeleted"}}`, "west"},
	} {
		b := build.YAML[Binding]("{spec: {resource: {apiVersion: v1, kind: " + c.kind + ", name: data}}}")
		b.Annotations = map[string]string{DepartingAnnotation: "east,west", RecordAnnotation: c.record}
		if got := strings.Join(Kept(&b), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnUnreadableRecordHoldsOnlyTheClustersThatItsBindingNames(t *testing.T) {
	b := build.YAML[Binding](`{metadata: {annotations: {tideway.io/departing: dropped, tideway.io/progress: '{"version":9,"sent":["giver"]}'}},
		spec: {clusters: [{name: placed}]}}`)
	for cluster, want := range map[string]bool{"placed": true, "dropped": true, "giver": true, "give": false, "other": false} {
		if got, err := MayHaveCopy(&b, cluster); got != want || (err != nil) != want {
			t.Errorf("%s: got %t and the error %v, want %t", cluster, got, err, want)
		}
	}
}
