package e2e

import (
	"path/filepath"
	"testing"
)

// These are the name and the manifest of the CRD that Grafana's rollout-operator installs.
const (
	operatorsCRD        = "replicatemplates.rollout-operator.grafana.com"
	operatorsDefinition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: replicatemplates.rollout-operator.grafana.com}, spec: {
		group: rollout-operator.grafana.com, scope: Namespaced, names: {kind: ReplicaTemplate, plural: replicatemplates},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}},
			subresources: {status: {}, scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}}]}}`
)

func TestStandalone(t *testing.T) {
	s := parallelScope(t)
	c := member2
	refused(t, "run: tideway standalone")(run("", filepath.Join(binDir, "tideway"), append([]string{"hub", "--kubeconfig", c.kubeconfig(), unelected}, servingNothing...)...))
	s.check(c, definitions+"/clusters.cluster.karmada.io", uid, absent)
	s.in(t, "tideway-system").check(c, "deployments", "{.items}", "[]")

	s.apply(c, operatorsDefinition)
	s.awaitEstablished(c, operatorsCRD)
	metrics := freeAddress()
	s.startTideway("standalone", "--kubeconfig", c.kubeconfig(), unelected, "--webhook-url=https://"+freeAddress(), "--horizontal-pod-autoscaler-sync-period=1s",
		"--metrics-bind-address="+metrics)
	scalesAnOrdinaryCluster(s, c)
	s.until("the metric of the open window", "1", func() (string, error) {
		samples, err := scrape("http://" + metrics + "/metrics")
		return valueOf(samples, "tideway_scaling_window_open", "namespace", s.namespace, "window", "always"), err
	})
	s.reports("0", c.path, "status -n "+s.namespace, "Standalone cluster", "Deployment "+s.namespace+"/shop ready 2/2 at least 2, by window always of ScalingPlan floor")
	s.reports("0", c.path, "doctor -n "+s.namespace, "warning controllers", "nothing is stuck")
	s.remove(c, "horizontalpodautoscalers")
	onlyAPreparedDecreasePasses(s, c)

	// Only a takeover replaces rollout-operator's CRD.
	s.apply(c, replicaTemplate(2), set("mirror", 1, "rollout-group: all", mirroring))
	s.reports("0", c.path, "why statefulsets/mirror -n "+s.namespace, "left to rollout-operator, because the ReplicaTemplate CRD is not Tideway's;")
	s.check(c, definitions+"/"+operatorsCRD, `{.metadata.annotations.tideway\.io/manifest-hash}`, "")
}

// scalesAnOrdinaryCluster has each source of a count at work in a cluster where tideway standalone runs, with its webhook.
func scalesAnOrdinaryCluster(s scope, c *cluster) {
	s.await(c, "serviceaccounts/default", "{.metadata.name}", "default")
	for _, name := range []string{"cronfederatedhpas.autoscaling.karmada.io", "federatedhpas.autoscaling.karmada.io", "cronhpas.extensions.tkestack.io", "scalingplans.scaling.tideway.io"} {
		s.awaitEstablished(c, name)
	}
	s.check(c, definitions+"/clusters.cluster.karmada.io", uid, absent)
	if installed := s.kubectl(c, "get", "crds,validatingadmissionpolicies", "-o", "name"); matches(installed, "*rollout.tideway.io*") || matches(installed, "*rollout-rights*") {
		s.Errorf("staged rollouts are for a hub, and standalone mode has installed:\n%s", installed)
	}
	s.apply(c, deployment(1), cronHPA("hours", targetDeployment("web"), `{schedule: "@every 1s", targetReplicas: 2}`),
		workload("Deployment", "api", 1), nativeHPA("api", targetDeployment("api"), "maxReplicas: 2"),
		cron("floor", "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: api}", `{name: up, schedule: "@every 1s", targetMinReplicas: 3, targetMaxReplicas: 4}`),
		workload("Deployment", "busy", 1), federatedHPA("busy", targetDeployment("busy"), "maxReplicas: 3, "+byCPU),
		workload("Deployment", "shop", 1), scalingPlan("floor", tier("shop", 0), window("always", opened, "minReplicas: 2")))
	s.load("deployments/busy", "--cpu", "1", "--member", c.name)
	s.await(c, web, replicas, "2")
	s.await(c, "deployments/api", replicas, "3")
	s.await(c, "deployments/busy", replicas, "3")
	s.awaitEvent(c, "SuccessfulRescale: scaled from 1 to *")
	s.await(c, "deployments/shop", settledAt, "2 2")
	contains(s.T, must(s.T)(s.why(c, "deploy/api")), "3 to 4, from HorizontalPodAutoscaler api", "maxReplicas 4 was set by rule up")
	s.awaitRefusal(c, cronHPA("bad", targetDeployment("web"), "{schedule: noon}"), "denied the request")
}
