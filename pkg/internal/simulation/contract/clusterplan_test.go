package contract

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

const (
	nightly        = `windows: [{name: night, start: "0 22 * * *", duration: 8h, sleep: true}]`
	allDeployments = "{apiVersion: apps/v1, kind: Deployment, selector: {}}"
	allDatabases   = "{apiVersion: data.example/v1, kind: Database, selector: {}}"
)

func clusterScalingPlan(name, spec string) *unstructured.Unstructured {
	return build.Object(fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: ClusterScalingPlan, metadata: {name: %s}, spec: {%s}}", name, spec))
}

// answers fails unless an error has a text, or is nil if that is empty.
func (c *cluster) answers(what string, err error, want string) {
	c.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		c.Errorf("%s: got %v, want %q", what, err, want)
	}
}

func TestTheSchemaOfAClusterScalingPlan(t *testing.T) {
	c := onReal(t)
	const targets = "targets: [" + allDeployments + "], "
	for spec, want := range map[string]string{
		"namespaceSelector: {}, " + targets + nightly: "",
		targets + nightly: "spec.namespaceSelector: Required",
		"namespaceSelector: null, " + targets + nightly:                               "spec.namespaceSelector: Required",
		"namespaceSelector: {}, targets: [{kind: Deployment}], " + nightly:            "set either name or selector",
		"namespaceSelector: {}, " + targets + "windows: [{name: night, sleep: true}]": "a window needs start",
	} {
		c.answers(spec, c.controller.Create(t.Context(), clusterScalingPlan("nights", spec), client.DryRunAll), want)
	}
	long := clusterScalingPlan(strings.Repeat("n", 201), "namespaceSelector: {}, "+targets+nightly)
	c.answers("a long name", c.controller.Create(t.Context(), long, client.DryRunAll), "at most 200 characters")
}

func TestAClusterScalingPlanNeedsTheRightToScaleEverywhere(t *testing.T) {
	c := onReal(t)
	c.check(c.controller.Create(t.Context(), build.Object(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: fleet-planner},
		rules: [{apiGroups: [scaling.tideway.io], resources: [clusterscalingplans], verbs: ["*"]},
		{apiGroups: [apps], resources: [deployments/scale], verbs: [update]}, {apiGroups: [batch], resources: [cronjobs], verbs: [update]}]}`)))
	name := c.bindRole("fleet-planner", true)
	planner := c.clientOf(name)
	plan := func(targets string) *unstructured.Unstructured {
		return clusterScalingPlan(c.namespace, "namespaceSelector: {}, targets: ["+targets+"], "+nightly)
	}
	try := func(targets string) error { return planner.Create(t.Context(), plan(targets), client.DryRunAll) }
	c.eventually("the role and the policy are in force", func() bool {
		return c.may(name, "create", "clusterscalingplans.scaling.tideway.io", "") && try(allDatabases) != nil
	})
	const refusal = "this scales databases.data.example, which you may neither update nor scale in all namespaces"
	for targets, want := range map[string]string{
		allDeployments + ", {apiVersion: batch/v1, kind: CronJob, selector: {}}": "",
		strings.Repeat(allDeployments+",", 255) + allDatabases:                   refusal,
		"{apiVersion: apps/v1, kind: StatefulSet, name: db}":                     "this scales statefulsets.apps, which",
		"{kind: ReplicationController, name: old}":                               "this scales replicationcontrollers, which",
	} {
		c.answers(fmt.Sprintf("%.80s", targets), try(targets), want)
	}

	theirs := plan(allDatabases)
	c.check(c.controller.Create(t.Context(), theirs))
	for patch, want := range map[string]string{`{"spec": {"suspend": true}}`: refusal, newOwner: refusal, `{"metadata": {"finalizers": ["example.com/keep"]}}`: ""} {
		c.answers(patch, planner.Patch(t.Context(), theirs.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(patch)), client.DryRunAll), want)
	}
	c.answers("deleting it", planner.Delete(t.Context(), theirs), refusal)
	c.check(c.clientOf(garbageCollector).Delete(t.Context(), theirs))
}

func TestATeamMayOnlyPauseThePlanOfAClusterScalingPlan(t *testing.T) {
	c := onReal(t)
	c.check(c.controller.Create(t.Context(), build.Object(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: keeps-plans},
		rules: [{apiGroups: [scaling.tideway.io], resources: [scalingplans], verbs: [create, patch, delete]},
		{apiGroups: [scaling.tideway.io], resources: [clusterscalingplans/status], verbs: [update]}]}`)))
	keeperName, editorName := c.bindRole("keeps-plans", true), c.bindRole("edit", false)
	c.awaitAggregation(editorName, "edit")
	c.eventually("the role is in force", func() bool { return c.may(keeperName, "create", "scalingplans.scaling.tideway.io", c.namespace) })
	tideway, editor := client.WithFieldOwner(c.clientOf(keeperName), model.FieldManager), c.clientOf(editorName)
	administrator := client.WithFieldOwner(c.controller, "kubectl-edit")
	plan := func(name, rest string) *unstructured.Unstructured {
		return build.Object(fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPlan, metadata: {namespace: %s, name: %s}, spec: {%s, %s}}", c.namespace, name, nightly, rest))
	}
	patch := func(user client.Client, object *unstructured.Unstructured, text string) error {
		return user.Patch(t.Context(), object.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(text)), client.DryRunAll)
	}

	// Neither of them may scale a Database.
	kept := plan("cluster.nights", "clusterPlan: {name: nights}, targets: ["+allDatabases+"]")
	c.eventually("the policy is in force", func() bool { return editor.Create(t.Context(), kept.DeepCopy(), client.DryRunAll) != nil })
	c.answers("a team's copy", editor.Create(t.Context(), kept.DeepCopy()), "only Tideway sets spec.clusterPlan")
	c.check(tideway.Create(t.Context(), kept))

	advice := "run: tidectl wake nights -n " + c.namespace
	const pause, suspend, finalizer = `{"spec": {"pausedUntil": "2030-01-01T00:00:00Z"}}`, `{"spec": {"suspend": true}}`, `{"metadata": {"finalizers": ["example.com/keep"]}}`
	for text, want := range map[string]string{
		pause: "", `{"metadata": {"labels": {"seen": "yes"}}}`: "", suspend: advice, finalizer: advice, newOwner: advice,
		`{"spec": {"clusterPlan": {"pausedUntil": "2030-01-01T00:00:00Z"}}}`: advice,
	} {
		c.answers("a team's "+text, patch(editor, kept, text), want)
	}
	c.answers("a team's deletion", editor.Delete(t.Context(), kept), advice)
	c.answers("an administrator's edit", patch(administrator, kept, suspend), advice)
	c.answers("an administrator's pause", patch(administrator, kept, pause), "")
	c.answers("Tideway's edit", patch(tideway, kept, suspend), "")
	c.answers("Tideway's finalizer", patch(tideway, kept, finalizer), "")
	c.answers("Tideway's deletion", tideway.Delete(t.Context(), kept, client.DryRunAll), "")

	own := plan("own", "targets: ["+allDeployments+"]")
	c.check(editor.Create(t.Context(), own))
	const immutable = "cannot be added, changed or removed"
	c.answers("adopting a team's plan", patch(tideway, own, `{"spec": {"clusterPlan": {"name": "nights"}}}`), immutable)
	c.answers("cutting one loose", patch(tideway, kept, `{"spec": {"clusterPlan": null}}`), immutable)

	c.check(c.clientOf(garbageCollector).Delete(t.Context(), kept, client.DryRunAll))
	c.check(c.clientOf(namespaceController).DeleteAllOf(t.Context(), kept, client.InNamespace(c.namespace)))
}
