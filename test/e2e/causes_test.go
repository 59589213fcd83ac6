package e2e

import (
	"encoding/json"
	"strings"
	"testing"
)

const firstCause = "{.status.aggregatedStatus[0].cause.reason}: {.status.aggregatedStatus[0].cause.message}"

// awaitCause waits for the cause of a workload in its only member, and returns the output of the command that tidectl why gives.
func (s scope) awaitCause(kind, name, want string) (shown string) {
	s.Helper()
	s.await(hub, "resourcebindings/"+name+"-"+kind, firstCause, want)
	var report struct {
		Clusters []struct{ State, Command string }
	}
	s.must(json.Unmarshal([]byte(must(s.T)(s.why(hub, kind+"/"+name, "-o", "json"))), &report))
	reason, _, _ := strings.Cut(want, ":")
	if len(report.Clusters) != 1 || report.Clusters[0].State != "failing: "+reason {
		s.Fatalf("tidectl why has the clusters %+v, and should have one that fails with %s", report.Clusters, reason)
	}
	return s.verb(strings.Fields(report.Clusters[0].Command)[1:]...)
}

func TestTheHubSaysWhyPodsFail(t *testing.T) {
	enter(t, inNamespaces) // it mostly waits, and so takes no turn
	for name, part := range (parts{
		"in the pod":         causesInThePod,
		"a quota":            causeOfAQuota,
		"a node that is off": causeOfASilentNode,
	}) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			part(shared.newScope(t))
		})
	}
}

func causesInThePod(s scope) {
	changed := func(name string, oldAndNew ...string) string {
		return strings.NewReplacer(oldAndNew...).Replace(workload("Deployment", name, 1))
	}
	s.apply(hub, policy("all", deployments+", "+configMaps, inMember1), deployment(1),
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {SANDBOX_EXIT_CODE: "3"}}`)
	s.awaitRollout(web)
	s.await(member1, "configmaps/settings", "{.data.SANDBOX_EXIT_CODE}", "3")
	s.kubectl(hub, "set", "image", "deployment/web", "app=app:missing")
	s.apply(hub,
		changed("large", "cpu: 100m", "cpu: 64"),
		changed("crashing", "ports:", "envFrom: [{configMapRef: {name: settings}}], ports:"),
		changed("unready", "ports:", "readinessProbe: {httpGet: {port: 80}, periodSeconds: 1}, ports:",
			"metadata: {labels:", `metadata: {annotations: {sandbox.tideway.io/http-status: "500"}, labels:`))

	contains(s.T, s.awaitCause("deployment", "web", "ImagePullBackOff: the image app:missing cannot be pulled"), "Reason: ImagePullBackOff")
	s.check(member1, web, "{.status.readyReplicas}", "1")
	contains(s.T, s.awaitCause("deployment", "large", "Unschedulable: *Insufficient cpu*"), "FailedScheduling")
	contains(s.T, s.awaitCause("deployment", "crashing", "CrashLoopBackOff: container app exits with code 3"), "exits with code 3")
	contains(s.T, s.awaitCause("deployment", "unready", "Unhealthy: container app fails its readiness probe (HTTP on port 80)"), "Readiness: http-get")

	s.kubectl(hub, "set", "image", "deployment/web", "app=app:2")
	s.patch(hub, "configmaps/settings", `{"data":{"SANDBOX_EXIT_CODE":"0"}}`)
	for _, name := range []string{"web", "crashing"} {
		s.await(hub, "resourcebindings/"+name+"-deployment", "{.status.aggregatedStatus[0].health}{.status.aggregatedStatus[0].cause}", "Healthy")
	}
}

const overQuota = "FailedCreate: *exceeded quota: none*"

// exceedQuota has a Deployment, whose status tells of the refusal, and a StatefulSet, which has only an Event.
func exceedQuota(s scope, member *cluster) {
	s.await(member, "namespaces/"+s.namespace, managed, "true")
	s.apply(member, `{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: "0"}}}`)
	s.await(member, "resourcequotas/none", "{.status.used.pods}", "0")
	s.await(member, "serviceaccounts/default", "{.metadata.name}", "default")
	s.apply(hub, policy("all", deployments+", "+statefulSets, onlyIn(member)), deployment(1), workload("StatefulSet", "db", 1))
	s.await(hub, webBinding, firstCause, overQuota)
	s.await(hub, "resourcebindings/db-statefulset", firstCause, overQuota)
}

func causeOfAQuota(s scope) {
	exceedQuota(s, member1)
	contains(s.T, s.awaitCause("deployment", "web", overQuota), "exceeded quota")
	contains(s.T, s.awaitCause("statefulset", "db", overQuota), "statefulset/db")
}

func causeOfASilentNode(s scope) {
	node := "nodes/" + s.namespace
	s.apply(member3, `{apiVersion: v1, kind: Node, metadata: {name: $NS, labels: {kubernetes.io/hostname: $NS}}, spec: {unschedulable: true}}`)
	s.Cleanup(func() { s.remove(member3, node) })
	s.await(member3, node, condition("Ready", "status"), "True")
	s.apply(hub, policy("web", deployments, onlyIn(member3)), withPod(deployment(1), "nodeName: $NS"))
	s.awaitRollout(web)
	s.label(member3, node, "sandbox.tideway.io/heartbeat=stopped")
	contains(s.T, s.awaitCause("deployment", "web", "NodeNotReady: node "+s.namespace+" is not Ready"), "Node: "+s.namespace)
}
