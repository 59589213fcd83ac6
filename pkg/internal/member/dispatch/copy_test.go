package dispatch

import (
	"fmt"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestWhenACopyIsCurrent(t *testing.T) {
	const scaled = "{manager: tideway, operation: Update, subresource: scale}"
	wanted := &render.Manifest{Hash: render.Hash{Content: "three", Marks: "marks", Shape: "shape"}, Count: new(int32(3))}
	for _, c := range []struct {
		name, hash, manager string
		count               int
		want                bool
	}{
		{"applied", "three.marks.shape", "", 3, true},
		{"applied by a release that stored no shape", "three.marks", "", 3, true},
		{"applied, and the count mutated on admission", "three.marks.shape", "", 2, true},
		{"applied with another count", "five.marks.shape", "", 5, false},
		{"scaled to the count", "five.marks.shape", scaled, 3, true},
		{"scaled away from the count", "three.marks.shape", scaled, 5, false},
		{"scaled, but of another shape", "five.marks.other", scaled, 3, false},
		{"scaled, but of another policy", "five.other.shape", scaled, 3, false},
		{"scaled by somebody else", "five.marks.shape", "{manager: kubectl, operation: Update, subresource: scale}", 3, false},
	} {
		held := delivery.CopyOf(build.Object(fmt.Sprintf(
			"{apiVersion: apps/v1, kind: Deployment, metadata: {annotations: {tideway.io/hash: %s}, managedFields: [%s]}, spec: {replicas: %d}}", c.hash, c.manager, c.count,
		)), []string{"spec", "replicas"})
		reported := &delivery.Copy{Hash: render.ParseHash(describeCopy(held, false).Hash), Instance: held.Instance}
		if held.Has(wanted) != c.want || reported.Has(wanted) != c.want {
			t.Errorf("%s: it is current: %t, and in an agent's report: %t; want %t", c.name, held.Has(wanted), reported.Has(wanted), c.want)
		}
	}
}

func TestWhenACopyHasItsPods(t *testing.T) {
	for fields, want := range map[string]bool{
		"apps/v1, kind: Deployment, spec: {replicas: 3}":                        false,
		"apps/v1, kind: Deployment, spec: {replicas: 3}, status: {replicas: 2}": false,
		"apps/v1, kind: Deployment, spec: {replicas: 3}, status: {replicas: 3}": true,
		"example.com/v1, kind: Widget, spec: {replicas: 3}, status: {size: 2}":  false,
		"example.com/v1, kind: Widget, spec: {replicas: 3}, status: {size: 3}":  true,
		"batch/v1, kind: Job":                         false,
		"batch/v1, kind: Job, status: {active: 1}":    true,
		"batch/v1, kind: Job, status: {succeeded: 1}": true,
		"v1, kind: Pod":                               true,
	} {
		object := build.Object("{apiVersion: " + fields + "}")
		kind := model.Kind{GVK: object.GroupVersionKind()}
		if kind.GVK.Kind == "Widget" {
			kind.StatusReplicasPath = []string{"status", "size"}
		}
		if got := delivery.CopyOf(object, []string{"spec", "replicas"}).HasPods(kind); got != want {
			t.Errorf("%s: got %t", fields, got)
		}
	}
}
