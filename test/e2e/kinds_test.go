package e2e

import (
	"strings"
	"testing"
)

// A real API server validates a status and picks node ports, and a real member has controllers that the simulation lacks.
func TestBuiltInKindsOnRealServers(t *testing.T) {
	s := parallelScope(t)
	const pod = "spec: {restartPolicy: Never, containers: [{name: app, image: app}]}"
	s.apply(hub, policy("all", deployments+", {apiVersion: batch/v1, kind: Job}, {apiVersion: v1, kind: Service}, {apiVersion: policy/v1, kind: PodDisruptionBudget}", inTwo),
		deployment(4),
		"{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}",
		"{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, selector: {app: web}, ports: [{port: 80}]}}",
		"{apiVersion: batch/v1, kind: Job, metadata: {name: done}, spec: {parallelism: 2, completions: 2, template: {"+pod+"}}}",
		"{apiVersion: batch/v1, kind: Job, metadata: {name: late}, spec: {activeDeadlineSeconds: 1, template: {metadata: {annotations: {sandbox.tideway.io/startup: never}}, "+pod+"}}}")
	s.await(hub, "jobs/done", condition("Complete", "status")+" {.status.succeeded}", "True 2")
	s.await(hub, "jobs/late", verdict("Failed"), "JobFailed: member*deadline*")
	s.await(hub, "poddisruptionbudgets/web", "{.status.currentHealthy} {.status.disruptionsAllowed}", "4 2")

	// The node port that the hub picked is not forced on the members.
	s.await(member1, "endpointslices.discovery.k8s.io", "{.items[*].metadata.ownerReferences[*].name}", "web*")
	if owned := s.get(member1, "services/web", `{.metadata.managedFields[?(@.manager=="tideway")].fieldsV1}`); strings.Contains(owned, "f:nodePort") {
		t.Errorf("the hub owns %s", owned)
	}

	// What Kubernetes has put into the namespace does not keep it.
	s.remove(hub, "namespaces/"+s.namespace)
	s.await(member1, "namespaces/"+s.namespace, uid, absent)
}
