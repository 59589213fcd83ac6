package contract

import (
	"fmt"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

const (
	farEnd        = `until: "2099-01-01T00:00:00Z"`
	shorten       = `{"spec": {"until": "2001-01-01T00:00:00Z"}}`
	addFinalizer  = `{"metadata": {"finalizers": ["scaling.tideway.io/restore"]}}`
	webDeployment = "{apiVersion: apps/v1, kind: Deployment, name: web}"
)

// pinOrFreeze has the namespace's name, so that those of the fleet differ between tests.
func (c *cluster) pinOrFreeze(kind, spec string) *unstructured.Unstructured {
	object := build.Object(fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, c.namespace, spec))
	if kind != "ClusterScalingFreeze" {
		object.SetNamespace(c.namespace)
	}
	return object
}

func (c *cluster) pinOf(target string) *unstructured.Unstructured {
	return c.pinOrFreeze("ScalingPin", "replicas: 3, "+farEnd+", scaleTargetRef: "+target)
}

// onCallUser may write pins and freezes, and has some more rules.
func (c *cluster) onCallUser(name, rules string, everywhere bool) client.Client {
	c.Helper()
	role := c.namespace + "-" + name
	c.check(c.controller.Create(c.Context(), build.Object(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s},
		rules: [{apiGroups: [scaling.tideway.io], resources: [scalingpins, scalingfreezes, clusterscalingfreezes], verbs: ["*"]}, %s]}`, role, rules))))
	user := c.bindRole(role, everywhere)
	c.eventually("the role is in force", func() bool { return c.may(user, "create", "scalingpins.scaling.tideway.io", c.namespace) })
	return c.clientOf(user)
}

// withoutScaling returns a user who may write pins and freezes and scale nothing, once the policy refuses them.
func (c *cluster) withoutScaling() client.Client {
	c.Helper()
	user := c.onCallUser("nothing", "", true)
	c.eventually("the policy is in force", func() bool { return user.Create(c.Context(), c.pinOf(webDeployment), client.DryRunAll) != nil })
	return user
}

func TestAPinNeedsTheRightToScaleItsWorkload(t *testing.T) {
	c := onReal(t)
	nothing := c.withoutScaling()
	name := c.bindRole("edit", false)
	c.awaitAggregation(name, "edit")
	editor := c.clientOf(name)
	onlyWeb := c.onCallUser("web", "{apiGroups: [apps], resources: [deployments/scale], resourceNames: [web], verbs: [patch]}", false)
	databases := c.onCallUser("databases", "{apiGroups: [data.example], resources: [databases], verbs: [update]}", false)

	const database = "{apiVersion: data.example/v1, kind: Database, name: orders}"
	for what, try := range map[string]struct {
		user            client.Client
		target, refusal string
	}{
		"an editor's Deployment":       {editor, webDeployment, ""},
		"an editor's core kind":        {editor, "{apiVersion: v1, kind: ReplicationController, name: old}", ""},
		"an editor's ReplicaTemplate":  {editor, "{apiVersion: rollout-operator.grafana.com/v1, kind: ReplicaTemplate, name: size}", ""},
		"an editor's custom kind":      {editor, database, "this pins databases.data.example/orders, which you may not scale in this namespace"},
		"a custom kind with its right": {databases, database, ""},
		"only the right to pin":        {nothing, webDeployment, "this pins deployments.apps/web"},
		"no apiVersion":                {nothing, "{kind: ReplicationController, name: old}", "this pins replicationcontrollers/old"},
		"the one that they may scale":  {onlyWeb, webDeployment, ""},
		"another of that kind":         {onlyWeb, "{apiVersion: apps/v1, kind: Deployment, name: api}", "this pins deployments.apps/api"},
	} {
		c.forbidden(what, try.user.Create(t.Context(), c.pinOf(try.target), client.DryRunAll), try.refusal)
	}
}

func TestAFreezeNeedsTheRightToScaleTheWorkloadsThere(t *testing.T) {
	c := onReal(t)
	nothing := c.withoutScaling()
	name := c.bindRole("edit", false)
	c.awaitAggregation(name, "edit")
	editor := c.clientOf(name)
	const both = "{apiGroups: [apps], resources: [deployments/scale, statefulsets/scale], verbs: [patch]}"
	onlyBuiltIn := c.onCallUser("built-in", both, true)
	everywhere := c.onCallUser("all", "{apiGroups: ['*'], resources: ['*/scale'], verbs: [patch]}", true)
	onlyDeployments := c.onCallUser("deployments", "{apiGroups: [apps], resources: [deployments], verbs: [update]}", true)
	onlyWeb := c.onCallUser("web", "{apiGroups: [apps], resources: [deployments, statefulsets], resourceNames: [web], verbs: [update]}", true)
	// This editor may also write the fleet's freezes.
	c.check(c.controller.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
		RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: c.namespace + "-nothing"},
	}))
	c.eventually("the binding is in force", func() bool { return c.may(name, "create", "clusterscalingfreezes.scaling.tideway.io", "") })

	for what, try := range map[string]struct {
		user          client.Client
		kind, refusal string
	}{
		"an editor's namespace":    {editor, "ScalingFreeze", ""},
		"the fleet, by an editor":  {editor, "ClusterScalingFreeze", "a freeze acts on all deployments.apps, which you may not scale in every namespace"},
		"the fleet, with rights":   {everywhere, "ClusterScalingFreeze", ""},
		"the fleet's custom kinds": {onlyBuiltIn, "ClusterScalingFreeze", "a freeze of the fleet acts on every kind"},
		"only the right to freeze": {nothing, "ScalingFreeze", "a freeze acts on all deployments.apps, which you may not scale in this namespace"},
		"only Deployments":         {onlyDeployments, "ScalingFreeze", "all statefulsets.apps"},
		"only one workload":        {onlyWeb, "ScalingFreeze", "all deployments.apps"},
	} {
		c.forbidden(what, try.user.Create(t.Context(), c.pinOrFreeze(try.kind, farEnd), client.DryRunAll), try.refusal)
	}
}

func TestEndingAPinOrAFreezeNeedsTheSameRightsButHousekeepingPasses(t *testing.T) {
	c := onReal(t)
	nothing := c.withoutScaling()
	tideway := c.onCallUser("like-the-chart", "{apiGroups: [scaling.tideway.io], resources: ['*/status'], verbs: [update]}", true)
	collector := c.clientOf(garbageCollector)
	const refusal = "which you may not scale"

	for _, object := range []*unstructured.Unstructured{c.pinOf(webDeployment), c.pinOrFreeze("ScalingFreeze", farEnd), c.pinOrFreeze("ClusterScalingFreeze", farEnd)} {
		c.check(c.controller.Create(t.Context(), object))
		kind, here := object.GetKind(), client.InNamespace(object.GetNamespace())
		for patch, want := range map[string]string{shorten: refusal, newOwner: refusal, addFinalizer: refusal, `{"metadata": {"labels": {"seen": "yes"}}}`: ""} {
			c.forbidden(kind+" "+patch, c.tryPatch(nothing, object, patch), want)
		}
		c.forbidden("deleting a "+kind, nothing.Delete(t.Context(), object), refusal)
		c.forbidden("deleting every "+kind, nothing.DeleteAllOf(t.Context(), object, here), refusal)

		c.forbidden("Tideway's finalizer on a "+kind, c.tryPatch(tideway, object, addFinalizer), "")
		c.forbidden("Tideway's status of a "+kind, tideway.Status().Update(t.Context(), object.DeepCopy(), client.DryRunAll), "")
		c.forbidden("shortening a "+kind+" with the right to its status", c.tryPatch(tideway, object, shorten), refusal)
		c.forbidden("the collector's patch of a "+kind, c.tryPatch(collector, object, newOwner), "")
		c.forbidden("collecting a "+kind, collector.Delete(t.Context(), object, client.DryRunAll), "")
		if object.GetNamespace() != "" {
			c.forbidden("emptying a namespace of every "+kind, c.clientOf(namespaceController).DeleteAllOf(t.Context(), object, here), "")
		} else {
			c.check(c.controller.Delete(t.Context(), object))
		}
	}
}

func TestTheSchemaRefusesAPinOrAFreezeThatMakesNoSense(t *testing.T) {
	c := onReal(t)
	invalid := func(what string, err error, text string) {
		t.Helper()
		if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), text) {
			t.Errorf("%s: got %v, want %q", what, err, text)
		}
	}
	const web = "scaleTargetRef: " + webDeployment
	for _, try := range []struct{ kind, spec, want string }{
		{"ScalingPin", web + ", replicas: 3", "spec.until: Required"},
		{"ScalingPin", web + ", replicas: 3, until: tomorrow", "spec.until"},
		{"ScalingPin", web + ", " + farEnd, "spec.replicas: Required"},
		{"ScalingPin", web + ", replicas: -5, " + farEnd, "greater than or equal to 0"},
		{"ScalingPin", "replicas: 3, " + farEnd, "spec.scaleTargetRef: Required"},
		{"ScalingFreeze", "reason: incident", "spec.until: Required"},
		{"ScalingFreeze", "stops: Increases, " + farEnd, "spec.stops: Unsupported value"},
		{"ClusterScalingFreeze", "reason: incident", "spec.until: Required"},
		{"ClusterScalingFreeze", farEnd + ", reason: " + strings.Repeat("x", 257), "spec.reason: Too long"},
	} {
		invalid(try.kind+" "+try.spec, c.controller.Create(t.Context(), c.pinOrFreeze(try.kind, try.spec), client.DryRunAll), try.want)
	}

	pin := c.pinOf(webDeployment)
	c.check(c.controller.Create(t.Context(), pin))
	invalid("another target", c.tryPatch(c.controller, pin, `{"spec": {"scaleTargetRef": {"name": "api"}}}`), "make another pin for another workload")
	invalid("taking the end away", c.tryPatch(c.controller, pin, `{"spec": {"until": null}}`), "spec.until: Required")
	c.check(c.tryPatch(c.controller, pin, `{"spec": {"replicas": 0, "until": "2100-01-01T00:00:00Z"}}`))
}
