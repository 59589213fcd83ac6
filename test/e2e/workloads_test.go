package e2e

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// kubectlApply is a client-side apply on the hub.
func (s scope) kubectlApply(documents ...string) {
	s.Helper()
	must(s.T)(s.try(hub, s.manifests(documents...), "apply", "--validate=false", "-f", "-"))
}

func TestAWorkloadFollowsKubectl(t *testing.T) {
	s := parallelScope(t)
	const running = replicas + " {.status.updatedReplicas} {..image}"
	rolloutStatus := func() {
		t.Helper()
		// kubectl begins with the server's cache, in which the rollout before this one may still stand finished.
		s.untilTrue("that the hub's cache has the latest Deployment", func() bool {
			cached, err := hub.typed.AppsV1().Deployments(s.namespace).Get(t.Context(), "web", metav1.GetOptions{ResourceVersion: "0"})
			return err == nil && fmt.Sprint(cached.Generation) == s.get(hub, web, "{.metadata.generation}")
		})
		contains(t, s.kubectl(hub, "rollout", "status", web, "--timeout", patience.String()), "successfully rolled out")
	}
	checkEach := func(wants ...string) {
		t.Helper()
		for i, want := range wants {
			s.check(members[i], web, running, want)
		}
	}

	s.kubectlApply(policy("web", deployments, weighted), deployment(6))
	rolloutStatus()
	checkEach("3 3 app:1", "2 2 app:1", "1 1 app:1")

	s.kubectl(hub, "scale", web, "--replicas=7")
	rolloutStatus()
	checkEach("4 4 app:1", "2 2 app:1", "1 1 app:1")
	s.check(member2, web, "{.metadata.generation}", "1")

	s.kubectl(hub, "set", "image", web, "app=app:2")
	rolloutStatus()
	checkEach("4 4 app:2", "2 2 app:2", "1 1 app:2")

	s.kubectl(hub, "delete", web)
	s.await(hub, webBinding, uid, absent)
	checkEach(absent, absent, absent)
}

func TestDriftIsRepairedAndAStrangerIsAdoptedOnRequest(t *testing.T) {
	s := parallelScope(t)
	s.await(member1, "namespaces/"+s.namespace, managed, "true")
	s.apply(member1, `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {owner: local}}, data: {key: theirs, extra: theirs}}`)
	theirs := s.get(member1, settings, uid)
	s.apply(hub, policy("all", deployments+", "+configMaps, inMember1), deployment(2), configMap("settings", "ours"))
	s.await(hub, "resourcebindings/settings-configmap", condition("FullyApplied", "message"), "member1: *does not manage*Overwrite*")
	s.check(member1, settings, "{.data.key}", "theirs")
	s.apply(hub, policy("all", deployments+", "+configMaps, inMember1+", conflictResolution: Overwrite"))
	s.await(member1, settings, uid+" {.data} {.metadata.labels.owner}", theirs+` {"key":"ours"} local`)

	s.await(member1, web, replicas, "2")
	s.annotate(member1, web, "local=mine")
	s.scale(member1, web, 9)
	s.await(member1, web, replicas, "2")
	s.label(member1, web, "karmada.io/managed-")
	s.await(member1, web, managed+" {.metadata.annotations.local}", "true mine")
	s.remove(member1, web)
	s.await(member1, web, replicas+" {.metadata.annotations.local}", "2 ")
}

func TestAnAutoscalerFollowsTheLoad(t *testing.T) {
	s := parallelScope(t)
	s.apply(hub, policy("web", deployments, inTwo), deployment(2), federatedHPA("web", targetDeployment("web"), "maxReplicas: 6, "+byCPU+", "+promptly))
	s.load(web, "--cpu", "600m")
	s.await(hub, web, settledAt, "6 6")
	s.await(hub, webAutoscaler, "{.status.currentReplicas} "+utilization+" "+condition("MetricsComplete", "status"), "6 100 True")
	s.awaitEvent(hub, "SuccessfulRescale: scaled from * cpu is *")

	s.apply(hub, configMap("settings", "a"))
	for want, args := range map[string][]string{
		`no member "hub"`:          {web, "--member", "hub", "--cpu", "1"},
		`no Deployment "api"`:      {"deploy/api", "--cpu", "1"},
		"must be from 0":           {web, "--metric", "queue=-1"},
		"has no scale subresource": {settings, "--cpu", "1"},
	} {
		refused(t, want)(sandbox(append([]string{"load", "-n", s.namespace}, args...)...))
	}
}

func TestAPodDrainsBeforeItGoes(t *testing.T) {
	s := parallelScope(t)
	drainsAPod(s, member1)
}

// drainsAPod lowers a StatefulSet in one member. The delay is long until the test has seen the drain.
func drainsAPod(s scope, member *cluster) {
	s.apply(s.hub, policy("ledger", statefulSets, onlyIn(member)), replicaTemplate(3), set("ledger", 3, "rollout-group: ledger", mirroring, draining(time.Hour.String())))
	s.awaitRollout(ledger)
	s.scale(s.hub, size, 2)
	s.await(member, "events", calls, "ledger-2 POST :7070/drain")
	s.check(member, ledger, replicas, "3")
	s.annotate(s.hub, ledger, "grafana.com/rollout-delayed-downscale=1s")
	s.await(member, ledger, replicas, "2")
	s.await(s.hub, size, "{.status.replicas}", "2")
}

func onlyIn(member *cluster) string {
	return "placement: {clusterAffinity: {clusterNames: [" + member.name + "]}}"
}
