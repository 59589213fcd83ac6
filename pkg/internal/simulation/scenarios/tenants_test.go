package scenarios

import (
	"strings"
	"testing"
)

func TestATenantCannotLeaveAnEnforcedPolicy(t *testing.T) {
	s := newScope(t)
	const image, secret = "{.spec.template.spec.containers[0].image}", "secrets/key"
	tagging := func(tag string) string {
		return "{overriders: {imageOverrider: [{component: Tag, operator: replace, value: " + tag + "}]}}"
	}
	s.apply(hub, withPod(deployment(1), "imagePullSecrets: [{name: key}]"), "{apiVersion: v1, kind: Secret, metadata: {name: key}}",
		override("own", deployments, tagging("tenant")),
		policy("own", "{apiVersion: apps/v1, kind: Deployment, name: web}", inMember1+", propagateDeps: true, preemption: Always"))
	s.await(member1, web, image, "app:tenant")

	s.kubectl(hub, "annotate", web, "tideway.io/migrating=true")
	s.scale(hub, web, 2)
	s.await(member1, web, replicas, "2")

	const webHere, inSecond = "{apiVersion: apps/v1, kind: Deployment, namespace: $NS}", "placement: {clusterAffinity: {clusterNames: [member2]}}"
	s.apply(hub, clusterPolicy("web", webHere, inSecond), clusterPolicy("secrets", "{apiVersion: v1, kind: Secret, namespace: $NS}", inSecond),
		strings.Replace(override("web", webHere, tagging("admin")), "OverridePolicy", "ClusterOverridePolicy", 1))
	enforce := func(object string) { s.kubectl(hub, "annotate", object, "tideway.io/enforced=true") }
	enforce("clusteroverridepolicies/web")
	s.await(member1, web, image, "app:admin")

	enforce("clusterpropagationpolicies/secrets")
	s.awaitEach(secret, managed, absent, "true")

	s.kubectl(hub, "label", web, "resourcetemplate.karmada.io/claimed-by=me")
	s.kubectl(hub, "annotate", web, "work.karmada.io/conflict-resolution=overwrite")
	enforce("clusterpropagationpolicies/web")
	s.await(member2, web, image+` {.metadata.annotations.work\.karmada\.io/conflict-resolution}`, "app:admin abort")
	s.await(member1, web, uid, absent)

	// Nor does a template escape a window by looking like a copy.
	s.kubectl(hub, "annotate", web, "tideway.io/hub=another")
	s.apply(hub, scalingPlan("night", targetDeployment("web"), sleeping(opened)))
	s.await(member2, web, replicas, "0")
	s.await(hub, web, replicas, "0")
	s.kubectl(hub, "delete", "scalingplans/night")
	s.await(member2, web, replicas, "2")
}
