package contract

import (
	"fmt"
	"math"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// One such object would fail the hub's watch of its kind, for every namespace.
func TestANumberThatItsGoTypeCannotHoldIsRefused(t *testing.T) {
	c := onReal(t)
	const web = "{apiVersion: apps/v1, kind: Deployment, name: web}"
	for _, format := range []string{
		"apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, spec: {resourceSelectors: [" + web + "], priority: %d}",
		"apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA, spec: {scaleTargetRef: " + web + ", maxReplicas: %d}",
		"apiVersion: extensions.tkestack.io/v1, kind: CronHPA, spec: {scaleTargetRef: " + web + `, crons: [{schedule: "0 8 * * *", targetReplicas: %d}]}`,
		"apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPlan, spec: {targets: [" + web + `], windows: [{name: a, start: "0 8 * * *", duration: 1h, sleep: true}], priority: %d}`,
	} {
		try := func(number int64) error {
			object := build.Object(fmt.Sprintf("{metadata: {namespace: %s, name: it}, "+format+"}", c.namespace, number))
			return c.controller.Create(t.Context(), object, client.DryRunAll)
		}
		c.check(try(math.MaxInt32))
		for _, number := range []int64{math.MaxInt32 + 1, math.MinInt32 - 1} {
			if err := try(number); !apierrors.IsInvalid(err) {
				t.Errorf("%s gives %v", fmt.Sprintf(format, number), err)
			}
		}
	}
}
