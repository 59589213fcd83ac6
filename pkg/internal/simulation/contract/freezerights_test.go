package contract

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestAFreezeNeedsTheRightToScaleTheCustomKindsThatAreScaledThere(t *testing.T) {
	c := onReal(t)
	name := c.bindRole("edit", false)
	c.awaitAggregation(name, "edit")
	editor := c.clientOf(name)
	databases := c.onCallUser("databases", `{apiGroups: [apps, data.example], resources: [deployments, statefulsets, databases/scale], verbs: [update]}`, false)
	freezeAs := func(user client.Client) error {
		return user.Create(t.Context(), c.pinOrFreeze("ScalingFreeze", farEnd), client.DryRunAll)
	}

	const database = "{apiVersion: data.example/v1, kind: Database, name: orders}"
	for _, source := range []struct{ apiVersion, kind, spec string }{
		{"autoscaling.karmada.io/v1alpha1", "CronFederatedHPA", `scaleTargetRef: %s, rules: [{name: noon, schedule: "0 12 * * *", targetReplicas: 1}]`},
		{"autoscaling.karmada.io/v1alpha1", "FederatedHPA", "scaleTargetRef: %s, maxReplicas: 3"},
		{"extensions.tkestack.io/v1", "CronHPA", `scaleTargetRef: %s, crons: [{schedule: "0 12 * * *", targetReplicas: 1}]`},
		{"scaling.tideway.io/v1alpha1", "ScalingPlan", `targets: [%s], windows: [{name: night, start: "0 22 * * *", duration: 8h, sleep: true}]`},
		{"scaling.tideway.io/v1alpha1", "Watchdog", "clusters: {}, dependentResourceInfos: [{ref: %s, scaleDown: {level: 0}, scaleUp: {level: 0}}]"},
	} {
		create := func(name, target string) client.Object {
			object := build.Object(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %s}, spec: {%s}}",
				source.apiVersion, source.kind, name, c.namespace, fmt.Sprintf(source.spec, target)))
			c.check(c.controller.Create(t.Context(), object))
			return object
		}
		create("web", webDeployment)
		custom := create("orders", database)
		c.eventually("the API server knows the "+source.kind, func() bool { return freezeAs(editor) != nil })
		c.forbidden("an editor's freeze", freezeAs(editor), "a freeze here acts on "+source.kind+" orders, which scales databases.data.example")
		c.forbidden("a freeze with the right to that kind", freezeAs(databases), "")

		c.check(c.controller.Delete(t.Context(), custom))
		c.eventually("a "+source.kind+" of a Deployment stands in no editor's way", func() bool { return freezeAs(editor) == nil })
	}
}
