package listing

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"
)

func TestSheetAlignsTheColumnsOfDifferentVersions(t *testing.T) {
	const (
		table    = "apiVersion: meta.k8s.io/v1, kind: Table, "
		ours     = `{kind: Job, metadata: {labels: {karmada.io/managed: "true"}, annotations: {tideway.io/hub: id}}}`
		anothers = `{kind: Job, metadata: {labels: {karmada.io/managed: "true"}}}`
	)
	var s mergedTable
	for _, answer := range [][2]string{
		{"old", table + "columnDefinitions: [{name: Name}, {name: Age}], rows: [{cells: [a, 1d], object: " + ours + "}]"},
		{"new", table + "columnDefinitions: [{name: Name}, {name: Status}, {name: Age}], rows: [{cells: [b, Done, 2d], object: " + anothers + "}]"},
		{"new", table + "rows: [{cells: [c, Failed, 3d]}]"}, // as in a watch
		{"Karmada", "apiVersion: batch/v1, kind: Job, metadata: {name: d}"},
	} {
		var object unstructured.Unstructured
		err := yaml.Unmarshal([]byte("{"+answer[1]+"}"), &object)
		if err == nil {
			err = s.add(answer[0], &object)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	var got strings.Builder
	if err := printers.NewTablePrinter(printers.PrintOptions{}).PrintObj(s.take(), &got); err != nil {
		t.Fatal(err)
	}
	want := `NAME   CLUSTER   AGE         STATUS   ADOPTION
a      old       1d          <none>   Y
b      new       2d          Done     N
c      new       3d          Failed   N
d      Karmada   <unknown>   <none>   -
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}
