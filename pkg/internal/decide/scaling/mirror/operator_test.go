package mirror

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestSignOfAnOperator(t *testing.T) {
	const running, foreign = "it runs here as Deployment ", "the ReplicaTemplate CRD is not Tideway's"
	for name, c := range map[string]struct {
		operator          Operator
		deployment, image string
		count             int
		want              string
	}{
		"none":                    {Operator{}, "web", "rollout-operator/web:1", 1, ""},
		"by its name":             {Operator{}, "mimir-rollout-operator", "app", 1, running + "mimir-rollout-operator"},
		"by its image":            {Operator{}, "zones", "host:5000/grafana/rollout-operator:v1@sha256:00", 1, running + "zones"},
		"one that is stopped":     {Operator{}, "rollout-operator", "app", 0, ""},
		"by its CRD":              {Operator{OwnsCRD: true}, "web", "app", 1, foreign},
		"a takeover ignores both": {Operator{OwnsCRD: true, TakeOver: true}, "rollout-operator", "app", 1, ""},
	} {
		deployment := build.Object(fmt.Sprintf("{metadata: {name: %s}, spec: {replicas: %d, template: {spec: {containers: [{image: %q}]}}}}", c.deployment, c.count, c.image))
		if got := c.operator.Sign([]*unstructured.Unstructured{deployment}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
