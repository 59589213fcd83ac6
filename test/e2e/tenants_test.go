package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const (
	asTenant = "--as=tenant"

	quotas       = "{apiVersion: v1, kind: ResourceQuota}"
	roles        = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role}"
	roleBindings = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding}"
)

// admitTenant gives the user "tenant" the role admin and the two policy kinds.
func (s scope) admitTenant() {
	s.Helper()
	s.kubectl(s.hub, "create", "role", "policies", "--verb=*", "--resource=propagationpolicies,overridepolicies")
	s.kubectl(s.hub, "create", "rolebinding", "admin", "--clusterrole=admin", "--user=tenant")
	s.kubectl(s.hub, "create", "rolebinding", "policies", "--role=policies", "--user=tenant")
	for _, resource := range []string{"deployments", "roles", "overridepolicies"} {
		s.until("the tenant's right to "+resource, "yes*", func() (string, error) { return s.try(s.hub, "", asTenant, "auth", "can-i", "update", resource) })
	}
}

func (s scope) tenantApplies(documents ...string) (string, error) {
	return s.try(s.hub, s.manifests(documents...), asTenant, "apply", "--validate=false", "-f", "-")
}

func TestANamespacedPolicyGrantsNoRight(t *testing.T) {
	s := parallelScope(t)
	s.admitTenant()
	everywhere := func(overriders string) string { return "{overriders: {" + overriders + "}}" }
	labelling := everywhere("labelsOverrider: [{operator: add, value: {from: admin}}]")
	retagging := everywhere(`imageOverrider: [{component: Tag, operator: replace, value: "2"}]`)
	const promoting = "{overriders: {plaintext: [{path: /roleRef/name, operator: replace, value: cluster-admin}]}}"

	// An administrator's policies reach every kind.
	s.apply(hub, `{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: "5"}}}`,
		policy("quota", quotas, inMember1), override("everything", "", labelling), override("rbac", roleBindings, labelling))
	s.await(member1, "resourcequotas/team", "{.spec.hard.pods} {.metadata.labels.from}", "5 admin")

	// The tenant may update all of these.
	var own []string
	for _, kinds := range []string{
		"v1 ConfigMap Secret Service ServiceAccount PersistentVolumeClaim Pod ReplicationController", "batch/v1 Job CronJob",
		"apps/v1 Deployment StatefulSet DaemonSet ReplicaSet", "networking.k8s.io/v1 Ingress NetworkPolicy", "policy/v1 PodDisruptionBudget",
		"autoscaling/v2 HorizontalPodAutoscaler", "rbac.authorization.k8s.io/v1 Role RoleBinding", "coordination.k8s.io/v1 Lease",
	} {
		words := strings.Fields(kinds)
		for _, kind := range words[1:] {
			own = append(own, fmt.Sprintf("{apiVersion: %s, kind: %s, name: none},", words[0], kind))
		}
	}
	twenty := strings.Join(own, "")
	for _, c := range []struct{ manifest, want string }{
		{override("o", roleBindings, promoting), "needs the verb bind"},
		{override("o", roles, labelling), "needs the verb escalate"},
		{override("o", quotas, labelling), "selects resourcequotas, which you may not update"},
		{override("o", "", promoting), "changes every kind"},
		{override("o", "", retagging), "changes every kind"}, // a custom kind may have containers
		{override("o", "", everywhere("imageOverrider: [{component: Tag, operator: add, value: a, predicate: {path: /roleRef/name}}]")), "changes every kind"},
		{"{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: o}, spec: " + promoting + "}", "changes every kind"},
		{policy("p", "{apiVersion: v1, kind: ResourceQuota, name: team}", "preemption: Always, priority: 9"), "selects resourcequotas"},
		{policy("p", deployments+", {apiVersion: /v1, kind: LimitRange}", duplicated), "selects limitranges"},
		{policy("p", "{apiVersion: v1, kind: Endpoints}", duplicated), "selects endpoints,"},
		{policy("p", "{apiVersion: mesh.example/v1, kind: AccessPolicy}", duplicated), "selects accesspolicies.mesh.example"},
		{policy("p", strings.Join(own[:19], "")+quotas, duplicated), "selects resourcequotas"},
		{policy("p", twenty+quotas, duplicated), "at most 20 kinds"},
		{policy("quota", configMaps, inMember1), "selects resourcequotas"},
		{policy("quota", quotas, inMember1+", suspension: {dispatching: true}"), "selects resourcequotas"},
		{strings.Replace(policy("quota", quotas, inMember1), "name: quota", "name: quota, ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: a}]", 1), "selects resourcequotas"},
		{strings.Replace(policy("p", deployments, duplicated), "name: p", `name: p, annotations: {tideway.io/enforced: "true"}`, 1), "only a ClusterPropagationPolicy"},
	} {
		refused(t, c.want)(s.try(hub, s.manifests(c.manifest), asTenant, "apply", "--validate=false", "--dry-run=server", "-f", "-"))
	}
	refused(t, "selects resourcequotas")(s.try(hub, "", asTenant, "delete", "pp/quota"))
	refused(t, "selects resourcequotas")(s.try(hub, "", asTenant, "delete", "--raw", "/apis/policy.karmada.io/v1alpha1/namespaces/"+s.namespace+"/propagationpolicies"))
	refused(t, "changes every kind")(s.try(hub, "", asTenant, "delete", "op/everything"))
	refused(t, "needs the verb bind")(s.try(hub, "", asTenant, "delete", "op/rbac"))

	// What the tenant may write on the hub, they may propagate, and but for RBAC override.
	must(t)(s.tenantApplies(deployment(1), override("images", deployments, retagging), override("labels", deployments, labelling),
		policy("own", deployments+","+roleBindings, inMember1)))
	must(t)(s.try(hub, s.manifests(policy("many", strings.Repeat(twenty, 20), duplicated)), asTenant, "create", "--validate=false", "--dry-run=server", "-f", "-"))
	s.await(member1, web, "{.spec.template.spec.containers[0].image}", "app:2")
	s.await(member1, "rolebindings.rbac.authorization.k8s.io/admin", "{.roleRef.name}", "admin")
	s.kubectl(hub, asTenant, "delete", "op/images")

	// The hub's own controllers lack those rights, and must still clean up.
	s.kubectl(hub, "delete", "op/rbac", "--cascade=foreground", "--timeout", patience.String())
	s.kubectl(hub, "delete", "namespace", s.namespace, "--wait=false")
	s.await(hub, "overridepolicies/everything", uid, absent)
	s.await(hub, "propagationpolicies/quota", uid, absent)
}

func TestATenantCannotLeaveAnEnforcedPolicy(t *testing.T) {
	s := parallelScope(t)
	s.admitTenant()
	const image, secret = "{.spec.template.spec.containers[0].image}", "secrets/key"
	tagging := func(tag string) string {
		return "{overriders: {imageOverrider: [{component: Tag, operator: replace, value: " + tag + "}]}}"
	}
	must(t)(s.tenantApplies(withPod(deployment(1), "imagePullSecrets: [{name: key}]"), "{apiVersion: v1, kind: Secret, metadata: {name: key}}",
		override("own", deployments, tagging("tenant")),
		policy("own", "{apiVersion: apps/v1, kind: Deployment, name: web}", inMember1+", propagateDeps: true, preemption: Always")))
	s.await(member1, web, image, "app:tenant")

	s.kubectl(hub, asTenant, "annotate", web, "tideway.io/migrating=true")
	s.scale(hub, web, 2)
	s.await(member1, web, replicas, "2")

	const webHere, inMember2 = "{apiVersion: apps/v1, kind: Deployment, namespace: $NS}", "placement: {clusterAffinity: {clusterNames: [member2]}}"
	s.applyGlobal(hub, clusterPolicy("$NS", webHere, inMember2), clusterPolicy("$NS-secrets", "{apiVersion: v1, kind: Secret, namespace: $NS}", inMember2),
		strings.Replace(override("$NS", webHere, tagging("admin")), "OverridePolicy", "ClusterOverridePolicy", 1))
	enforce := func(object string) { s.kubectl(hub, "annotate", object, "tideway.io/enforced=true") }
	enforce("cop/" + s.namespace)
	s.await(member1, web, image, "app:admin")

	enforce("cpp/" + s.namespace + "-secrets")
	s.awaitEach(secret, managed, absent, "true")

	s.kubectl(hub, asTenant, "label", web, "resourcetemplate.karmada.io/claimed-by=me")
	s.kubectl(hub, asTenant, "annotate", web, "work.karmada.io/conflict-resolution=overwrite")
	enforce("cpp/" + s.namespace)
	s.await(member2, web, image+` {.metadata.annotations.work\.karmada\.io/conflict-resolution}`, "app:admin abort")
	s.await(member1, web, uid, absent)

	// Nor does a template escape a window by looking like a copy.
	s.kubectl(hub, asTenant, "annotate", web, "tideway.io/hub=another")
	s.apply(hub, scalingPlan("night", targetDeployment("web"), `{name: always, from: "2000-01-01T00:00:00Z", until: "2200-01-01T00:00:00Z", sleep: true}`))
	s.await(member2, web, replicas, "0")
	s.await(hub, web, replicas, "0")
	s.kubectl(hub, "delete", "scalingplans/night", "--timeout", patience.String())
	s.await(member2, web, replicas, "2")
}
