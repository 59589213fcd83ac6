package delivery

import (
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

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
		if got := CopyOf(object, []string{"spec", "replicas"}).HasPods(kind); got != want {
			t.Errorf("%s: got %t", fields, got)
		}
	}
}
