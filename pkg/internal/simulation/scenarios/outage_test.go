package scenarios

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/setup/join"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
	"github.com/tideway-io/tideway/pkg/internal/simulation/machine"
)

// Each outage has a namespace of its own, in which nothing fails over.
func TestMemberFailsAndReturnsTwice(t *testing.T) {
	s := newScope(t)
	const lonely = "resourcebindings/lonely-deployment"
	s.apply(hub, `{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterTaintPolicy, metadata: {name: $NS}, spec: {
		addOnConditions: [{conditionType: Ready, operator: NotIn, statusValues: ["True"]}], removeOnConditions: [{conditionType: Ready, operator: In, statusValues: ["True"]}],
		taints: [{key: example.com/down, effect: NoExecute}]}}`)
	s.apply(hub, policy("web", targetDeployment("web"), "placement: {replicaScheduling: {returnAfterSeconds: 1}}"), deployment(6),
		policy("lonely", targetDeployment("lonely"), "placement: {clusterAffinity: {clusterNames: [member2]}}"), workload("Deployment", "lonely", 1))
	s.awaitRollout(web)
	s.awaitRollout("deployments/lonely")
	only := s.get(member2, "deployments/lonely", uid)

	whileDown := func() {
		s.await(hub, webBinding, shares+" "+tasks, "member1=3,member3=3  ")
		s.awaitRollout(web)
		s.await(hub, lonely, verdict("Scheduled"), "Success: *member2: it cannot be failed over from: no cluster fits*")
	}
	for i, outage := range []func(scope, func()){deadMemberStopsCounting, nothingScalesDownWhileSilent} {
		namespace := fmt.Sprint("outage", i+1)
		s.kubectl(hub, "create", "namespace", namespace)
		outage(s.in(namespace), whileDown)
		s.await(hub, webBinding, shares, "member1=2,member2=2,member3=2")
		s.awaitEach(web, settledAt, "2 2", "2 2", "2 2")
	}
	s.awaitEvent(hub, "EvictWorkloadFromClusterSucceed: failing over from member2: the cluster has the taint example.com/down:NoExecute")
	s.check(member2, "deployments/lonely", uid, only)
}

// deadMemberStopsCounting is the first outage.
func deadMemberStopsCounting(s scope, whileDown func()) {
	s.await(hub, "clusters/member2", "{.status.nodeSummary.readyNum} {.status.resourceSummary.allocatable.cpu} {.status.apiEnablements[*].groupVersion}", "3 96 *apps/v1*")
	s.apply(hub, policy("all", deployments+", "+configMaps, staying), deployment(6), configMap("doomed", "a"), configMap("reborn", "a"))
	s.awaitRollout(web)
	s.await(member2, "configmaps/reborn", managed, "true")
	copyID := s.get(member2, web, uid)

	revive := s.outage(member2)
	err := join.Join(s.Context(), join.Request{Name: member2.name, Hub: s.config(hub), Member: s.server(member2).Connect(fleet.ProcessName, nil).Config()})
	contains(s.T, fmt.Sprint(err), "cannot use the member")
	s.await(hub, "clusters/member2", condition("Ready", "reason")+" {.spec.taints[*].key}", "ClusterNotReachable *cluster.karmada.io/not-ready*")
	s.await(hub, web, "{.status.readyReplicas} {.status.availableReplicas} "+condition("Available", "status"), "4 4 False")
	s.check(hub, webBinding, "{.status.aggregatedStatus[*].health}", "Healthy Unknown Healthy")
	contains(s.T, s.rolloutVerdict(web), "4 of 6 updated replicas are available")

	// The others go on, and its share waits for it.
	s.scale(hub, web, 9)
	s.await(hub, web, "{.status.readyReplicas}", "6")
	s.check(hub, webBinding, shares, "member1=3,member2=3,member3=3")
	contains(s.T, s.rolloutVerdict(web), "Waiting for")
	s.kubectl(hub, "delete", "configmaps/doomed", "configmaps/reborn")
	s.apply(hub, configMap("reborn", "b"))
	s.await(member1, "configmaps/reborn", "{.data.key}", "b")
	s.await(hub, "resourcebindings/doomed-configmap", condition("FullyApplied", "message"), "member2: the cluster is not Ready*")

	whileDown()
	revive()
	s.await(hub, "clusters/member2", condition("Ready", "status")+"{.spec.taints}", "True")
	s.awaitRollout(web)
	s.check(member2, web, uid+replicas, copyID+"3")
	s.await(hub, "resourcebindings/doomed-configmap", uid, absent)
	s.check(member2, "configmaps/doomed", uid, absent)
	s.await(member2, "configmaps/reborn", "{.data.key}", "b")
}

// nothingScalesDownWhileSilent is the second outage.
func nothingScalesDownWhileSilent(s scope, whileDown func()) {
	const kept = "deployments/kept"
	s.apply(hub, policy("all", deployments, staying), deployment(6), retaining(workload("Deployment", "kept", 3)))
	s.awaitRollout(web)
	s.awaitRollout(kept)
	s.load(web, "--cpu", "600m")
	s.apply(hub, federatedHPA("web", targetDeployment("web"), "maxReplicas: 9, "+byCPU+", "+promptly))
	s.await(hub, webAutoscaler, utilization, "100")

	// A member that hangs does not keep the others from growing.
	resume := s.hang(member2)
	s.load(web, "--cpu", "900m")
	s.await(hub, webAutoscaler, verdict("MetricsComplete"), "MissingMetrics: *member2: *no answer in time*")
	s.await(member1, web, settledAt, "3 3")

	resume()
	revive := s.outage(member2)
	for _, percent := range []int{10, 20} {
		s.load(web, "--cpu", fmt.Sprint(6*percent, "m"))
		s.await(hub, webAutoscaler, utilization+" "+verdict("MetricsComplete"), fmt.Sprint(percent, " MissingMetrics: *member2: *"))
	}
	s.check(hub, web, replicas, "9")
	s.awaitWhy(hub, web, "the count will not fall while data is missing: member2")

	// Nor does sync-back count the dead member's last report.
	s.scale(member1, kept, 4)
	s.await(hub, "resourcebindings/kept-deployment", "{.status.aggregatedStatus[0].status.readyReplicas}", "4")
	s.advance(time.Minute)
	s.check(hub, kept, replicas, "3")
	s.check(hub, web, replicas, "9")

	s.load(web, "--cpu", "300m")
	whileDown()
	revive()
	s.await(hub, "clusters/member2", condition("Ready", "status")+"{.spec.taints}", "True")
	s.await(hub, web, settledAt, "3 3")
	s.await(hub, kept, replicas, "6")
}

// hang has each of Tideway's requests to a member time out, until the function that it returns is called. One at a time
// stays on its way for five seconds first, while the rest of the fleet runs. The member's pods carry no load meanwhile.
func (s scope) hang(member *cluster) (resume func()) {
	others := s.fleet.Interceptor
	var waiting bool
	s.fleet.Cluster(member.name).Down = true
	s.fleet.Interceptor = func(p *machine.Process, request apiserver.Request, serve func() error) error {
		if request.Server != member.name {
			return others(p, request, serve)
		}
		if !waiting {
			waiting = true
			s.advance(5 * time.Second)
			waiting = false
		}
		return context.DeadlineExceeded
	}
	return func() {
		s.fleet.Interceptor = others
		s.fleet.Cluster(member.name).Down = false
	}
}
