package contract

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

const (
	ownStrategy     = rolloutv1alpha1.RolloutStrategyKind
	clusterStrategy = rolloutv1alpha1.ClusterRolloutStrategyKind

	approval = `{"spec": {"approved": [{"revision": "b", "stage": "europe"}]}}`
	undoing  = `{"spec": {"undo": {"revision": "b", "to": "a"}}}`
	pausing  = `{"spec": {"paused": true}}`
	newOwner = `{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "a"}]}}`

	garbageCollector    = "system:serviceaccount:kube-system:generic-garbage-collector"
	namespaceController = "system:serviceaccount:kube-system:namespace-controller"
)

// steering has each change that needs the verb steer.
var steering = []string{
	pausing, `{"spec": {"abort": "b"}}`, `{"spec": {"retry": "b"}}`, undoing, newOwner,
	`{"metadata": {"finalizers": ["example.com/keep"]}}`, `{"metadata": {"labels": {"resourcetemplate.karmada.io/deletion-protected": "Always"}}}`,
}

// stagedRollout makes one as the hub does. Its strategy is called careful, and its workload web.
func (c *cluster) stagedRollout(apiVersion, kind, strategyKind string) *rolloutv1alpha1.StagedRollout {
	c.Helper()
	object := &rolloutv1alpha1.StagedRollout{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, GenerateName: "web-"}}
	c.check(c.controller.Create(c.Context(), object))
	object.Status.Workload = rolloutv1alpha1.WorkloadReference{APIVersion: apiVersion, Kind: kind, Namespace: c.namespace, Name: "web"}
	object.Status.Strategy = rolloutv1alpha1.StrategyReference{Kind: strategyKind, Name: "careful"}
	c.check(c.controller.Status().Update(c.Context(), object))
	return object
}

// tryPatch stores nothing.
func (c *cluster) tryPatch(as client.Client, object client.Object, patch string) error {
	return as.Patch(c.Context(), object.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, []byte(patch)), client.DryRunAll)
}

// forbidden expects a refusal that has some text, or without a text no error.
func (c *cluster) forbidden(what string, err error, want string) {
	c.Helper()
	if want == "" && err != nil || want != "" && (!apierrors.IsForbidden(err) || !strings.Contains(err.Error(), want)) {
		c.Errorf("%s: got %v, want %q", what, err, want)
	}
}

// userWith returns a user of view, edit or admin in the namespace.
func (c *cluster) userWith(role string) (name string, as client.Client) {
	c.Helper()
	name = c.bindRole(role, false)
	c.awaitAggregation(name, role)
	return name, c.clientOf(name)
}

// give adds one rule to a user's rights in the namespace, and returns once that is in force.
func (c *cluster) give(user, verb, resource, group string, names ...string) {
	c.Helper()
	role := fmt.Sprintf("%s-%s-%s%s", user, verb, resource, strings.Join(names, "-"))
	c.check(c.controller.Create(c.Context(), build.Object(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: %s, name: %s},
		rules: [{apiGroups: [%q], resources: [%s], verbs: [%s], resourceNames: [%s]}, {apiGroups: [given.example], resources: [%[2]s], verbs: [get]}]}`,
		c.namespace, role, group, resource, verb, strings.Join(names, ",")))))
	c.check(c.controller.Create(c.Context(), build.Object(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: %s, name: %s},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[2]s}, subjects: [{kind: User, name: %s}]}`, c.namespace, role, user))))
	c.eventually("the role is in force", func() bool { return c.may(user, "get", role+".given.example", c.namespace) })
}

// awaitRolloutRights returns once the admission policy is in force.
func (c *cluster) awaitRolloutRights(editor client.Client) {
	c.Helper()
	theirs := c.stagedRollout("apps/v1", "Deployment", clusterStrategy)
	c.eventually("an editor is refused", func() bool { return c.tryPatch(editor, theirs, approval) != nil })
}

func TestAnEditorSteersOnlyTheRolloutsOfWhatTheyMayChange(t *testing.T) {
	c := onReal(t)
	_, editor := c.userWith("edit")
	c.awaitRolloutRights(editor)
	own, quota := c.stagedRollout("apps/v1", "Deployment", ownStrategy), c.stagedRollout("v1", "ResourceQuota", ownStrategy)
	custom := c.stagedRollout("mesh.example/v1", "AccessPolicy", ownStrategy)
	unshown := &rolloutv1alpha1.StagedRollout{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "new"}}
	c.check(c.controller.Create(t.Context(), unshown))

	for _, patch := range append([]string{approval}, steering...) {
		c.forbidden("a Deployment's "+patch, c.tryPatch(editor, own, patch), "")
		c.forbidden("a quota's "+patch, c.tryPatch(editor, quota, patch), "the rollout of resourcequotas/web, which you may not update")
		c.forbidden("a custom kind's "+patch, c.tryPatch(editor, custom, patch), "accesspolicies.mesh.example/web")
		c.forbidden("without a status, "+patch, c.tryPatch(editor, unshown, patch), "cannot be checked until the hub")
	}
	const disguised = `{"spec": {"paused": true}, "status": {"workload": {"apiVersion": "apps/v1", "kind": "Deployment"}}}`
	c.forbidden("with a status of their own", c.tryPatch(editor, quota, disguised), "resourcequotas/web")
	c.forbidden("an annotation", c.tryPatch(editor, quota, `{"metadata": {"annotations": {"seen": "yes"}}}`), "")

	c.forbidden("the garbage collector's patch", c.tryPatch(c.clientOf(garbageCollector), quota, newOwner), "")
	c.forbidden("the garbage collector's deletion", c.clientOf(garbageCollector).Delete(t.Context(), unshown), "")
	c.forbidden("the namespace's end", c.clientOf(namespaceController).DeleteAllOf(t.Context(), quota, client.InNamespace(c.namespace)), "")
}

func TestARolloutUnderAClusterStrategyNeedsAGrant(t *testing.T) {
	c := onReal(t)
	const group, strategies = "rollout.tideway.io", "clusterrolloutstrategies"
	name, tenant := c.userWith("admin")
	c.awaitRolloutRights(tenant)
	web, quota := c.stagedRollout("apps/v1", "Deployment", clusterStrategy), c.stagedRollout("v1", "ResourceQuota", clusterStrategy)
	expect := func(as client.Client, toApprove, toSteer string) {
		t.Helper()
		c.forbidden("an approval", c.tryPatch(as, web, approval), toApprove)
		for _, patch := range steering {
			c.forbidden(patch, c.tryPatch(as, web, patch), toSteer)
		}
	}
	const noApprove, noSteer = "the verb approve on clusterrolloutstrategies/careful", "the verb steer on clusterrolloutstrategies/careful"
	expect(tenant, noApprove, noSteer)
	c.forbidden("a grant to themselves", tenant.Create(t.Context(), build.Object(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role,
		metadata: {namespace: %s, name: own}, rules: [{apiGroups: [%s], resources: [%s], verbs: [approve]}]}`, c.namespace, group, strategies))), "not currently held")

	c.give(name, "approve", strategies, group, "another")
	c.give(name, "delete", "stagedrollouts", group)
	c.give(name, "create", "stagedrollouts", group)
	expect(tenant, noApprove, noSteer)
	c.forbidden("a deletion", tenant.Delete(t.Context(), web), noSteer)
	ahead := &rolloutv1alpha1.StagedRollout{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "ahead"}}
	c.forbidden("one made ahead of the hub's", tenant.Create(t.Context(), ahead), "cannot be checked until the hub")

	c.give(name, "steer", strategies, group, "careful")
	expect(tenant, noApprove, "")
	c.forbidden("pausing a quota", c.tryPatch(tenant, quota, pausing), "which you may not update")

	// An approver need not be able to change the workload.
	approver, as := c.userWith("view")
	c.give(approver, "patch", "stagedrollouts", group)
	c.give(approver, "approve", strategies, group, "careful")
	expect(as, "", noSteer)
	c.forbidden("an approval with a pause", c.tryPatch(as, web, `{"spec": {"paused": true, "approved": [{"revision": "b", "stage": "europe"}]}}`), noSteer)
}

func TestAnUndoBringsBackNoRoleThatItsAuthorCouldNotGrant(t *testing.T) {
	c := onReal(t)
	const group = "rbac.authorization.k8s.io"
	name, tenant := c.userWith("admin")
	c.awaitRolloutRights(tenant)
	role, binding := c.stagedRollout(group+"/v1", "Role", ownStrategy), c.stagedRollout(group+"/v1", "RoleBinding", ownStrategy)
	c.forbidden("pausing a Role", c.tryPatch(tenant, role, pausing), "")
	c.forbidden("undoing a Role", c.tryPatch(tenant, role, undoing), "the verb escalate")
	c.forbidden("undoing a RoleBinding", c.tryPatch(tenant, binding, undoing), "the verb bind")

	c.give(name, "escalate", "roles", group)
	c.give(name, "bind", "roles", group)
	c.give(name, "bind", "clusterroles", group)
	c.forbidden("undoing a Role with the verb", c.tryPatch(tenant, role, undoing), "")
	c.forbidden("undoing a RoleBinding with the verb", c.tryPatch(tenant, binding, undoing), "")
}

func TestAStrategyNeedsTheRightsOfThePoliciesThatNameIt(t *testing.T) {
	c := onReal(t)
	_, editor := c.userWith("edit")
	strategy := func(name string) *unstructured.Unstructured {
		return build.Object(fmt.Sprintf("{apiVersion: rollout.tideway.io/v1alpha1, kind: RolloutStrategy, metadata: {namespace: %s, name: %s}, spec: {}}", c.namespace, name))
	}
	policy := func(name, strategy, selectors string) *unstructured.Unstructured {
		object := build.Object(fmt.Sprintf(`{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy,
			metadata: {namespace: %s, name: %s, annotations: {tideway.io/rollout: %q}}, spec: {resourceSelectors: [%s]}}`, c.namespace, name, strategy, selectors))
		c.check(c.controller.Create(t.Context(), object))
		return object
	}
	const (
		web, quotas = "{apiVersion: apps/v1, kind: Deployment},", "{apiVersion: v1, kind: ResourceQuota},"
		holding     = `{"spec": {"stages": [{"name": "never", "approval": true}]}}`
		refusal     = "PropagationPolicy quota names this strategy and selects resourcequotas, which you may not update"
	)
	own, theirs := strategy("own"), strategy("careful")
	c.check(c.controller.Create(t.Context(), theirs))
	c.forbidden("in a namespace without policies", editor.Create(t.Context(), own), "")
	policy("web", "own", web)
	policy("also-web", "careful", web)
	unstaged := policy("unstaged", "", quotas)
	staged := policy("quota", "careful", web+quotas)
	policy("long", "missing", strings.Repeat(web, 4095)+quotas)
	c.eventually("an editor is refused", func() bool {
		return editor.Create(t.Context(), strategy("missing"), client.DryRunAll) != nil && c.tryPatch(editor, theirs, holding) != nil
	})

	c.forbidden("creating a missing one", editor.Create(t.Context(), strategy("missing")), "PropagationPolicy long names this strategy")
	for _, patch := range []string{holding, newOwner} {
		c.forbidden("their own, "+patch, c.tryPatch(editor, own, patch), "")
		c.forbidden("the quota's, "+patch, c.tryPatch(editor, theirs, patch), refusal)
		c.forbidden("an administrator, "+patch, c.tryPatch(c.controller, theirs, patch), "")
	}
	c.forbidden("deleting it", editor.Delete(t.Context(), theirs), refusal)
	c.forbidden("deleting all", editor.DeleteAllOf(t.Context(), theirs, client.InNamespace(c.namespace)), refusal)
	for _, p := range []client.Object{unstaged, staged} {
		c.forbidden("naming their own strategy", c.tryPatch(editor, p, `{"metadata": {"annotations": {"tideway.io/rollout": "own"}}}`), "this policy selects resourcequotas")
	}
	c.forbidden("the namespace's end", c.clientOf(namespaceController).DeleteAllOf(t.Context(), theirs, client.InNamespace(c.namespace)), "")
}

func TestNoTeamReadsAnythingInTheNamespaceOfRevisions(t *testing.T) {
	c := onReal(t)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: revision.Namespace, Name: "revision-" + c.namespace}, Type: revision.SecretType}
	c.check(c.controller.Create(t.Context(), secret))
	viewerOfAll := c.bindRole("view", true)
	c.awaitAggregation(viewerOfAll, "view")
	c.refused("a read by a viewer of every namespace", c.clientOf(viewerOfAll).Get(t.Context(), client.ObjectKeyFromObject(secret), secret), metav1.StatusReasonForbidden)

	for _, role := range []string{"view", "edit", "admin"} {
		name, as := c.userWith(role)
		c.refused("a read by "+role, as.Get(t.Context(), client.ObjectKeyFromObject(secret), secret), metav1.StatusReasonForbidden)
		c.refused("a list by "+role, as.List(t.Context(), &corev1.SecretList{}), metav1.StatusReasonForbidden)
		for _, resource := range []string{"secrets", "configmaps", "events", "stagedrollouts.rollout.tideway.io"} {
			for _, verb := range []string{"get", "list", "watch", "create", "patch", "delete"} {
				c.equal(fmt.Sprint("whether ", role, " may ", verb, " ", resource), c.may(name, verb, resource, revision.Namespace), false)
			}
		}
	}
	bindings, err := c.typed.RbacV1().RoleBindings(revision.Namespace).List(t.Context(), metav1.ListOptions{})
	c.check(err)
	c.equal("the RoleBindings that an installation makes there", len(bindings.Items), 0)
}
