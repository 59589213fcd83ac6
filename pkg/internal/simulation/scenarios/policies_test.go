package scenarios

import "testing"

func TestOverridesApplyInOrderAndFailAlone(t *testing.T) {
	s := newScope(t)
	const image = "{.spec.template.spec.containers[0].image}"
	s.apply(hub, `{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterOverridePolicy, metadata: {name: $NS}, spec: {
		resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, namespace: $NS}, {apiVersion: v1, kind: Namespace, name: $NS}],
		targetCluster: {clusterNames: [member2]}, overriders: {imageOverrider: [{component: Registry, operator: replace, value: mirror.example}],
		labelsOverrider: [{operator: add, value: {site: two}}]}}}`)
	s.apply(hub, policy("web", deployments, "dependentOverrides: [own], "+inTwo), deployment(4))
	s.await(hub, "propagationpolicies/web", verdict("Ready"), "MissingReference: spec.dependentOverrides: there is no OverridePolicy own*")
	s.rest()
	s.check(hub, webBinding, uid, absent)

	// It selects by the label that the cluster-wide policy gives.
	s.apply(hub, override("own", "{apiVersion: apps/v1, kind: Deployment, labelSelector: {matchLabels: {site: two}}}",
		`{overriders: {imageOverrider: [{component: Tag, operator: add, value: -eu}], plaintext: [{path: /spec/replicas, operator: replace, value: 3}]}}`))
	s.awaitEach(web, image+" "+replicas, "app:1 2", "mirror.example/app:1-eu 3")
	s.awaitEach("namespaces/"+s.namespace, "{.metadata.labels.site}", "", "two")
	s.awaitEvent(hub, "ApplyOverridePolicySucceed: applied ClusterOverridePolicy *, OverridePolicy own")

	s.apply(hub, override("own", deployments, in("member2", "plaintext: [{path: /metadata/namespace, operator: replace, value: default}]")))
	const failed = "FullyAppliedFailed: member2: OverridePolicy own: it may not change the object's*"
	s.await(hub, webBinding, verdict("FullyApplied"), failed)
	s.kubectl(hub, "set", "image", web, "app=app:2")
	s.await(member1, web, image, "app:2")
	s.await(hub, webBinding, verdict("FullyApplied"), failed)
	s.rest()
	s.check(member2, web, image, "mirror.example/app:1-eu")
	s.apply(hub, override("own", configMaps, "{overriders: {}}"))
	s.await(member2, web, image+" "+replicas, "mirror.example/app:2 2")
}

func TestLazyPolicyWaitsForAnEdit(t *testing.T) {
	s := newScope(t)
	const claimedBy = `{.metadata.annotations.propagationpolicy\.karmada\.io/name}`
	lazy := func(placement string) string {
		return policy("lazy", configMaps, "activationPreference: Lazy, "+placement)
	}
	s.apply(hub, configMap("settings", "a"), lazy(inMember1), configMap("later", "a"))
	s.await(member1, "configmaps/later", managed, "true")
	s.await(hub, settings, claimedBy, "lazy")
	s.kubectl(hub, "label", settings, "example.karmada.io/touched=yes")
	s.awaitWhy(hub, settings, "it is lazy, and waits for this object's next edit")

	s.apply(hub, lazy(duplicated), configMap("last", "a"))
	s.awaitEach("configmaps/last", managed, "true", "true", "true")
	s.rest()
	s.check(hub, "resourcebindings", "{.items[*].metadata.name}", "last-configmap later-configmap")
	s.check(hub, "resourcebindings/later-configmap", shares, "member1")

	s.apply(hub, configMap("settings", "b"), configMap("later", "b"))
	s.awaitEach(settings, "{.data.key}", "b", "b", "b")
	s.awaitEach("configmaps/later", "{.data.key}", "b", "b", "b")
}

func TestDependenciesComeFirstAndLeaveLast(t *testing.T) {
	s := newScope(t)
	const secret = "secrets/token"
	needing := func(configMap string) string {
		return withPod(deployment(1), "volumes: [{name: a, configMap: {name: "+configMap+"}}, {name: b, secret: {secretName: token}}], imagePullSecrets: [{name: no/such}]")
	}
	s.apply(hub, configMap("settings", "a"), configMap("next", "a"), policy("next", "{apiVersion: v1, kind: ConfigMap, name: next}", "placement: {clusterAffinity: {clusterNames: [member3]}}"),
		policy("web", deployments, "propagateDeps: true, "+inMember1), needing("settings"))
	s.await(member1, web, managed, "true")
	s.check(member1, settings, managed, "true")
	s.await(hub, "resourcebindings/settings-configmap", "{.spec.requiredBy[*].name} {.spec.placement} "+condition("FullyApplied", "status"), "web-deployment  True")

	// One that was missing follows when it is made, and edits flow.
	s.apply(hub, "{apiVersion: v1, kind: Secret, metadata: {name: token}}", configMap("settings", "b"))
	s.await(member1, secret, managed, "true")
	s.await(member1, settings, "{.data.key}", "b")

	s.apply(hub, needing("next"))
	s.awaitEach("configmaps/next", managed, "true", absent, "true")
	s.await(member1, settings, uid, absent)
	s.check(member1, web, "{.spec.template.spec.volumes[0].configMap.name}", "next")

	// A copy that is slow to go keeps what it needs.
	s.patch(member1, web, `{"metadata":{"finalizers":["example.com/slow"]}}`)
	s.apply(hub, policy("web", deployments, "propagateDeps: true, preserveResourcesOnDeletion: true, placement: {clusterAffinity: {clusterNames: [member2]}}"))
	s.await(member1, web, "{.metadata.deletionTimestamp}", "2*")
	s.rest()
	s.awaitEach(secret, managed, "true", "true")
	s.patch(member1, web, `{"metadata":{"finalizers":null}}`)
	s.await(member1, secret, uid, absent)

	// Only a deletion preserves.
	s.apply(hub, needing("settings"))
	s.awaitEach("configmaps/next", uid, absent, absent)
	s.kubectl(hub, "delete", web)
	s.await(member2, secret, managed, "")
}
