package contract

import (
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestTidewayBoundsTheAutoscalerOfACustomKindWithTheChartsRights(t *testing.T) {
	c := onReal(t)
	c.check(c.controller.Create(t.Context(), build.Object(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: like-the-chart},
		rules: [{apiGroups: [autoscaling.karmada.io], resources: [federatedhpas, federatedhpas/status], verbs: [patch]},
		{apiGroups: [data.example], resources: [databases, databases/scale], verbs: [get, patch]}]}`)))
	tideway, editor := c.bindRole("like-the-chart", true), c.bindRole("edit", false)
	c.awaitAggregation(editor, "edit")
	autoscaler := build.Object(fmt.Sprintf(`{apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA, metadata: {namespace: %s, name: orders},
		spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: data.example/v1, kind: Database, name: orders}}}`, c.namespace))
	c.check(c.controller.Create(t.Context(), autoscaler))
	raise := func(user string) error {
		return c.clientOf(user).Patch(t.Context(), autoscaler.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"spec": {"maxReplicas": 9}}`)), client.DryRunAll)
	}

	c.eventually("an editor is refused", func() bool { return apierrors.IsForbidden(raise(editor)) })
	c.eventually("the role is in force", func() bool { return c.may(tideway, "patch", "federatedhpas.autoscaling.karmada.io", c.namespace) })
	c.check(raise(tideway))
}

func TestKubernetesCleansUpWhatScalesACustomKind(t *testing.T) {
	c := onReal(t)
	plan := build.Object(fmt.Sprintf(`{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPlan, metadata: {namespace: %s, name: orders},
		spec: {targets: [{apiVersion: data.example/v1, kind: Database, name: orders}], windows: [{name: night, start: "0 22 * * *", duration: 8h, sleep: true}]}}`, c.namespace))
	c.check(c.controller.Create(t.Context(), plan))
	editor := c.bindRole("edit", false)
	c.awaitAggregation(editor, "edit")
	c.eventually("an editor is refused", func() bool {
		return apierrors.IsForbidden(c.clientOf(editor).Delete(t.Context(), plan, client.DryRunAll))
	})

	collector := c.clientOf(garbageCollector)
	c.check(collector.Patch(t.Context(), plan.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(newOwner)), client.DryRunAll))
	c.check(collector.Delete(t.Context(), plan, client.DryRunAll))
	c.check(c.clientOf(namespaceController).DeleteAllOf(t.Context(), plan, client.InNamespace(c.namespace)))
}
