package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

const (
	pulledCluster = "clusters/member2"
	pulledWorks   = "works.work.karmada.io"
	inMember2     = "placement: {clusterAffinity: {clusterNames: [member2]}}"
)

// The subtests run in order, on a fleet whose member1 is pushed to and whose member2 pulls.
func TestPullMode(t *testing.T) {
	ownLane(t)
	p := newPullFleet(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"bad input", p.refusesBadInput}, {"register", p.registers}, {"restarts", p.restartsWithoutWrites},
		{"together", p.together}, {"namespace", p.withdrawsANamespace}, {"cut off", p.survivesBeingCutOff}, {"unregister", p.unregisters},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
}

func (p *pullFleet) together(t *testing.T) {
	for name, test := range map[string]func(scope){
		"propagation": p.propagates, "refused kind": p.reportsARefusedKind, "sync-back": p.syncsBack, "autoscaling": p.autoscales,
		"drain": p.drains, "watchdog": p.holds, "identity": p.confinesTheAgent, "renewal": p.renewsItsToken,
		"namespace": p.sparesANamespace, "scripts": p.runsARetentionScript,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(p.newScope(t))
		})
	}
}

func (p *pullFleet) refusesBadInput(t *testing.T) {
	system, hubFlag := p.in(t, "tideway-system"), "--kubeconfig="+p.hub.kubeconfig()
	expired := must(t)(tidectl("token", "create", hubFlag, "--ttl=1ns"))
	deleted := must(t)(tidectl("token", "create", hubFlag, "--ttl=0", "--description=for \x1b[31medge"))
	listed := must(t)(tidectl("token", "list", hubFlag))
	if !matches(listed, "*"+deleted[:6]+"*forever*for  [31medge*") || strings.Contains(listed, deleted[7:]) {
		t.Errorf("the tokens are listed as:\n%s", listed)
	}
	must(t)(tidectl("token", "delete", deleted, hubFlag))
	refused(t, "has no token "+deleted[:6])(tidectl("token", "delete", deleted[:6], hubFlag))
	refused(t, "leads to no hub")(tidectl("token", "create", "--kubeconfig", p.edge.kubeconfig()))

	refused(t, "it has expired, was deleted")(p.register("--token", expired))
	refused(t, "it has expired, was deleted")(p.register("--token", deleted))
	refused(t, "--token must have the form")(p.register("--token", "secret"))
	refused(t, "is no cluster name")(p.register("--cluster-name", "Edge.1"))
	unpinned := []string{"register", p.way.address, "--token", p.token, "--kubeconfig", p.edge.kubeconfig(), "--cluster-name", "member2"}
	refused(t, "pin the hub with")(tidectl(unpinned...))
	refused(t, "does not match --discovery-token-ca-cert-hash")(tidectl(append(unpinned, "--discovery-token-ca-cert-hash", "sha256:"+strings.Repeat("0", 64))...))
	system.check(p.edge, "secrets/tideway-agent", uid, absent)

	refused(t, "the name member1 belongs to another cluster")(p.register("--cluster-name", "member1"))
	refused(t, "already a member, named member1")(p.register("--kubeconfig", p.members[0].kubeconfig()))
	refused(t, "already joined as the push member member1")(p.register("--kubeconfig", p.members[0].kubeconfig(), "--cluster-name", "member1"))
	refused(t, "is a push member")(tidectl("unregister", "member1", hubFlag))
	system.check(p.hub, "clusters", "{.items[*].metadata.name} {.items[*].spec.syncMode}", "member1 Push")
}

func (p *pullFleet) registers(t *testing.T) {
	s := p.in(t, "tideway-system")
	s.kubectl(p.edge, "label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce=restricted")
	// The sandbox's pods run nothing, so the deployed agent stays silent.
	s.until("the failure of register", "*not Ready yet: no agent has reported*", func() (string, error) {
		_, err := p.register("--cluster-region", "north", "--wait", "2s")
		return fmt.Sprint(err), nil
	})
	s.check(p.hub, pulledCluster, "{.spec.syncMode} {.spec.region} "+condition("Ready", "reason"), "Pull north ClusterStatusNeverUpdated")
	s.await(p.edge, "deployments/tideway-agent", settledAt, "1 1")

	// Another holder of the token has another key, even if it knows the cluster's ID.
	output, err := p.register("--namespace", "second", "--credentials-only")
	refused(t, "a token alone cannot take it over")(output, err)
	p.in(t, "second").check(p.edge, "secrets/tideway-agent", "{.data.token}", "")
	// Its administrator can accept that key, which revokes the other.
	account := func() string { return p.in(t, "karmada-cluster").get(p.hub, "serviceaccounts/agent-member2", uid) }
	first, key := account(), s.get(p.hub, pulledCluster, `{.metadata.annotations.tideway\.io/agent-key}`)
	s.kubectl(p.hub, "annotate", pulledCluster, "--overwrite", regexp.MustCompile(`tideway\.io/agent-key=\w+`).FindString(output))
	must(t)(p.register("--namespace", "second", "--credentials-only"))
	if account() == first {
		t.Error("the first agent's account is still there")
	}
	s.kubectl(p.hub, "annotate", pulledCluster, "--overwrite", "tideway.io/agent-key="+key)
	must(t)(p.register("--cluster-region", "south", "--wait", "0"))

	p.narrowRights(t)
	p.startAgent(t)
	s.await(p.hub, pulledCluster, condition("Ready", "status")+" {.spec.region} {.status.nodeSummary.readyNum} {.spec.taints}", "True north 3 ")
}

var pullWrites = regexp.MustCompile(`(?m)^apiserver_request_total\{.*(resource="(deployments|resourcebindings)".*verb="(POST|PUT|PATCH|APPLY)"|resource="works".*verb="PATCH").*`)

func (p *pullFleet) restartsWithoutWrites(t *testing.T) {
	s := p.newScope(t)
	s.apply(p.hub, policy("web", deployments, inTwo), deployment(4))
	s.awaitRollout(web)
	s.await(p.hub, webBinding, "{.status.conditions[*].status}", "True True")
	writes := func() string {
		counters := pullWrites.FindAllString(s.kubectl(p.hub, "get", "--raw", "/metrics")+"\n"+s.kubectl(p.edge, "get", "--raw", "/metrics"), -1)
		return strings.Join(counters, "\n") + "\n" + p.work(s, version)
	}
	before := writes()

	p.stopAgent(t)
	must(t)(p.sandbox("stop", "tideway"))
	p.in(t, "tideway-system").kubectl(p.hub, "delete", "lease", "tideway-hub")
	p.startAgent(t)
	must(t)(p.sandbox("start", "tideway"))
	// A new namespace's way to the member and back shows that both work again, and the hub's next look at the Lease
	// outlasts their re-checks.
	marker := p.newScope(t)
	marker.await(p.edge, "namespaces/"+marker.namespace, managed, "true")
	lease := p.in(t, "karmada-cluster")
	renewed := lease.get(p.hub, "leases/member2", version)
	s.untilTrue("that the Lease is renewed", func() bool { return lease.get(p.hub, "leases/member2", version) != renewed })
	if after := writes(); after != before {
		t.Errorf("something was written; before:\n%s\nafter:\n%s", before, after)
	}
}

func (p *pullFleet) propagates(s scope) {
	s.apply(p.hub, policy("all", deployments+", "+configMaps, inTwo), deployment(4), configMap("settings", "one"))
	s.awaitRollout(web)
	s.check(p.hub, webBinding, "{.status.aggregatedStatus[*].status.readyReplicas} {.status.aggregatedStatus[*].health}", "2 2 Healthy Healthy")
	s.until("the Work", "True", func() (string, error) { return p.work(s, condition("Applied", "status")), nil })
	p.in(s.T, "karmada-es-member1").check(p.hub, pulledWorks, "{.items}", "[]")

	// Drift is repaired, and neither a deleted Work nor an edited one harms the copy.
	s.await(p.edge, settings, "{.data.key}", "one")
	s.patch(p.edge, settings, `{"data":{"key":"drift"}}`)
	s.await(p.edge, settings, "{.data.key}", "one")
	works, copyID, workID := p.in(s.T, "karmada-es-member2"), s.get(p.edge, web, uid), p.work(s, uid)
	work := pulledWorks + "/" + p.work(s, "{.metadata.name}")
	works.kubectl(p.hub, "delete", work)
	s.untilTrue("that the Work is back", func() bool { return p.work(s, uid) != workID && p.work(s, uid) != "" })
	works.patch(p.hub, work, `{"spec":{"order":{"action":"Freeze"}}}`)
	works.await(p.hub, work, "{.spec.order.action}", "Apply")
	s.scale(p.hub, web, 6)
	s.awaitRollout(web)
	s.check(p.edge, web, uid+replicas, copyID+"3")
	works.apply(p.hub, "{apiVersion: work.karmada.io/v1alpha1, kind: Work, metadata: {name: stray}, spec: {workload: {manifests: ["+configMap("stray", "x")+"]}}}")
	works.await(p.hub, pulledWorks+"/stray", verdict("Applied"), "AppliedFailed: the hub did not write this Work*")

	s.kubectl(p.hub, "delete", web)
	s.await(p.edge, web, uid, absent)
	s.await(p.hub, webBinding, uid, absent)
	s.untilTrue("that the Work is gone", func() bool { return p.work(s, uid) == "" })
}

// sparesANamespace shows an agent that may not list every kind, and so cannot tell what it would delete.
func (p *pullFleet) sparesANamespace(s scope) {
	s.await(p.edge, "namespaces/"+s.namespace, managed, "true")
	s.kubectl(p.hub, "delete", "namespace", s.namespace, "--wait=false")
	s.await(p.edge, "namespaces/"+s.namespace, managed+"{.status.phase}", "Active")
}

func (p *pullFleet) withdrawsANamespace(t *testing.T) {
	s := p.newScope(t)
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1"
	s.applyGlobal(p.edge, `{`+rbac+`, kind: ClusterRole, metadata: {name: $NS}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [list]}]}`,
		`{`+rbac+`, kind: ClusterRoleBinding, metadata: {name: $NS}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NS},
		subjects: [{kind: ServiceAccount, namespace: tideway-system, name: tideway-agent}]}`)
	s.until("whether the agent may list Secrets", "yes*", func() (string, error) { return s.try(p.account, "", "auth", "can-i", "list", "secrets") })
	s.await(p.edge, "namespaces/"+s.namespace, managed, "true")
	s.kubectl(p.hub, "delete", "namespace", s.namespace, "--wait=false")
	s.await(p.edge, "namespaces/"+s.namespace, uid, absent)
}

func (p *pullFleet) runsARetentionScript(s scope) {
	s.applyGlobal(p.hub, `{apiVersion: config.karmada.io/v1alpha1, kind: ResourceInterpreterCustomization, metadata: {name: $NS}, spec: {
		target: {apiVersion: v1, kind: LimitRange}, customizations: {
		retention: {luaScript: "function Retain(desired, observed) desired.spec = observed.spec return desired end"},
		healthInterpretation: {luaScript: "function InterpretHealth(object) return object.spec.limits[1].max.cpu == '2' end"}}}}`)
	const limits, binding, health = "limitranges/web", "resourcebindings/web-limitrange", "{.status.aggregatedStatus[0].health}"
	s.apply(p.hub, policy("all", "{apiVersion: v1, kind: LimitRange}", inMember2),
		`{apiVersion: v1, kind: LimitRange, metadata: {name: web}, spec: {limits: [{type: Pod, max: {cpu: "1"}}]}}`)
	s.await(p.hub, binding, health, "Unhealthy")
	s.patch(p.edge, limits, `{"spec":{"limits":[{"type":"Pod","max":{"cpu":"2"}}]}}`)
	s.kubectl(p.hub, "label", limits, "tier=back")
	s.await(p.edge, limits, "{.metadata.labels.tier} {.spec.limits[0].max.cpu}", "back 2")
	s.await(p.hub, binding, health, "Healthy")
}

func (p *pullFleet) reportsARefusedKind(s scope) {
	const binding = "resourcebindings/web-service"
	s.apply(p.hub, policy("all", "{apiVersion: v1, kind: Service}", duplicated), `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}`)
	s.await(p.hub, binding, condition("FullyApplied", "message"), "member2: *services is forbidden*")
	s.check(p.hub, pulledCluster, condition("Ready", "status"), "True")
	s.kubectl(p.hub, "delete", "services/web")
	s.await(p.hub, binding, uid, absent)
}

func (p *pullFleet) syncsBack(s scope) {
	s.apply(p.hub, policy("web", deployments, inTwo), retaining(deployment(2)))
	s.awaitRollout(web)
	s.scale(p.edge, web, 3)
	s.await(p.hub, web, settledAt, "4 4")
	s.check(p.edge, web, replicas, "3")
}

func (p *pullFleet) autoscales(s scope) {
	s.apply(p.hub, policy("web", deployments, inMember2), deployment(1), federatedHPA("web", targetDeployment("web"), "maxReplicas: 8, "+byCPU+", "+promptly))
	s.load(web, "--member", "member2", "--cpu", "300m")
	s.await(p.edge, web, settledAt, "3 3")
	s.await(p.hub, webAutoscaler, utilization+" "+condition("MetricsComplete", "status"), "100 True")
	s.kubectl(p.hub, "delete", webAutoscaler)
}

func (p *pullFleet) drains(s scope) {
	const delay = 4 * time.Second
	h := s.record(p.edge, "statefulsets")
	s.apply(p.hub, policy("all", statefulSets, inMember2), replicaTemplate(3), set("ledger", 3, "rollout-group: ledger", mirroring, draining(delay.String())))
	s.awaitRollout(ledger)
	s.scale(p.hub, size, 2)
	began := s.preparedAt(p.edge, "ledger-2")
	h.awaitCounts("ledger", "3 2")
	s.notBefore("the decrease", began.Add(delay), h.reached("ledger", 2))
	s.check(p.edge, "events", calls, "ledger-2 POST :7070/drain")
	s.await(p.hub, size, "{.status.replicas}", "2")
}

func (p *pullFleet) holds(s scope) {
	s.apply(p.hub, policy("all", deployments, inMember2), deployment(2), workload("Deployment", "db", 1),
		watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")))
	s.awaitRollout(web)
	s.scale(p.hub, "deployments/db", 0)
	s.await(p.edge, web, marks, "0 2 guard")
	s.await(p.hub, webBinding, verdict("FullyApplied"), "Waiting: member2: Watchdog guard holds it at 0, and will restore 2")
	s.kubectl(p.hub, "delete", guard)
	s.await(p.edge, web, marks, "2 2 ")

	s.apply(p.hub, watchdog("guard", "clusters: {}", dependent("web", "", "")))
	s.await(p.hub, guard, `{.status.clusters[?(@.name=="member2")].probe}`, "0 of 3 node leases have expired")
}

func (p *pullFleet) confinesTheAgent(s scope) {
	agent := p.as(s.T, p.hub, p.agentToken(s.T))
	as := func(command string) (string, error) { return s.try(agent, "", strings.Fields(command)...) }
	must(s.T)(as("get works -n karmada-es-member2"))
	must(s.T)(as("get clusters/member2"))
	must(s.T)(as("get leases/member2 -n karmada-cluster"))
	for _, command := range []string{
		"get works -n karmada-es-member1", "get works -A", "get calls -n karmada-es-member1", "get clusters/member1", "get clusters",
		"get leases/member1 -n karmada-cluster", "get secrets/member1 -n karmada-cluster", "get deployments", "get registrations -n karmada-cluster",
		"label clusters/member2 tier=gold", "delete clusters/member2", "delete works --all -n karmada-es-member2",
		"create token default -n karmada-cluster", "create configmap x -n karmada-es-member2",
	} {
		refused(s.T, "forbidden")(as(command))
	}

	// Its one way to write its Cluster changes nothing but the status.
	const status = "/apis/cluster.karmada.io/v1alpha1/clusters/%s/status"
	s.until("writing the status", "*", func() (string, error) {
		return s.try(agent, fmt.Sprintf(`{"apiVersion": "cluster.karmada.io/v1alpha1", "kind": "Cluster",
			"metadata": {"name": "member2", "resourceVersion": %q, "labels": {"tier": "gold"}},
			"spec": {"syncMode": "Push", "secretRef": {"namespace": "karmada-cluster", "name": "member1"}}, "status": %s}`,
			s.get(p.hub, pulledCluster, version), s.get(p.hub, pulledCluster, "{.status}")), "replace", "--raw", fmt.Sprintf(status, "member2"), "-f", "-")
	})
	s.check(p.hub, pulledCluster, "{.spec.syncMode}{.spec.secretRef}{.metadata.labels}", "Pull")
	refused(s.T, "forbidden")(s.try(agent, "{}", "replace", "--raw", fmt.Sprintf(status, "member1"), "-f", "-"))

	applicant := p.as(s.T, p.hub, p.token)
	refused(s.T, "forbidden")(s.try(applicant, "", "get", "registrations", "-n", "karmada-cluster"))
	refused(s.T, "forbidden")(s.try(applicant, "", "get", "works", "-n", "karmada-es-member2"))
}

func (p *pullFleet) renewsItsToken(s scope) {
	first := p.agentToken(s.T)
	s.untilTrue("that the token is renewed", func() bool { return p.agentToken(s.T) != first })
	contains(s.T, s.kubectl(p.as(s.T, p.hub, p.agentToken(s.T)), "auth", "whoami"), "system:serviceaccount:karmada-cluster:agent-member2")
	if strings.Contains(p.agentLog(), first) {
		s.Error("the agent's log has its token")
	}
}

func (p *pullFleet) survivesBeingCutOff(t *testing.T) {
	s := p.newScope(t)
	s.apply(p.hub, policy("all", deployments+", "+configMaps, inTwo), deployment(4), configMap("settings", "one"))
	s.awaitRollout(web)
	s.await(p.edge, settings, managed, "true")
	copyID, losses := s.get(p.edge, web, uid), func() int { return strings.Count(p.agentLog(), "Not connected to the hub") }

	began, before := time.Now(), losses()
	p.way.cut(true)
	s.kubectl(p.hub, "delete", settings)
	s.untilTrue("that the agent has given up", func() bool { return losses() > before })
	s.scale(p.edge, web, 5)
	p.stopAgent(t)
	before = losses()
	p.startAgent(t)
	s.await(p.hub, pulledCluster, condition("Ready", "status")+" "+condition("Ready", "reason"), "Unknown ClusterStatusUnknown")
	if noticed, err := time.Parse(time.RFC3339, s.get(p.hub, pulledCluster, condition("Ready", "lastTransitionTime"))); err != nil || noticed.Sub(began) > 45*time.Second {
		t.Errorf("the hub took %s to notice (error: %v)", noticed.Sub(began), err)
	}
	s.await(p.hub, web, "{.status.readyReplicas}", "2")
	s.check(p.hub, webBinding, shares+" {.status.aggregatedStatus[*].health}", "member1=2,member2=2 Healthy Unknown")
	s.untilTrue("that the new agent has tried the hub", func() bool { return losses() > before })
	s.check(p.edge, web, uid+replicas, copyID+"5")
	s.check(p.edge, settings, managed, "true")

	p.way.cut(false)
	s.await(p.edge, web, uid+replicas, copyID+"2")
	s.await(p.edge, settings, uid, absent)
	s.await(p.hub, web, "{.status.readyReplicas}", "4")
}

func (p *pullFleet) unregisters(t *testing.T) {
	s, system := p.newScope(t), p.in(t, "tideway-system")
	s.apply(p.hub, policy("all", deployments, inMember2), deployment(2), workload("Deployment", "db", 0),
		watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")))
	s.await(p.edge, web, marks, "0 2 guard")
	copyID, token := s.get(p.edge, web, uid), p.agentToken(t)

	unregister := []string{"unregister", "member2", "--kubeconfig", p.hub.kubeconfig()}
	refused(t, "leads to another cluster")(tidectl(append(unregister, "--cluster-kubeconfig", p.members[0].kubeconfig())...))
	refused(t, "no agent's Secret in namespace other")(tidectl(append(unregister, "--cluster-kubeconfig", p.edge.kubeconfig(), "-n", "other")...))
	must(t)(tidectl(append(unregister, "--cluster-kubeconfig", p.edge.kubeconfig(), "--dry-run")...))
	s.check(p.hub, pulledCluster, "{.metadata.deletionTimestamp}", "")
	must(t)(tidectl(unregister...))
	s.check(p.hub, pulledCluster, uid, absent)
	s.check(p.edge, web, uid+marks, copyID+"2 2 ")
	agent := p.as(t, p.hub, token)
	s.until("the old token", "*Unauthorized*", func() (string, error) {
		output, _ := s.try(agent, "", "get", "--raw", "/api") // the failure is what is awaited
		return output, nil
	})

	// The agent that still runs takes up new credentials, and the copy as it is.
	s.kubectl(p.hub, "delete", guard)
	must(t)(p.register("--credentials-only"))
	s.await(p.hub, webBinding, shares+" "+condition("FullyApplied", "status")+" {.status.aggregatedStatus[*].status.readyReplicas}", "member2=2 True 2")
	s.check(p.edge, web, uid, copyID)
	must(t)(tidectl(append(unregister, "--remove-workloads")...))
	s.check(p.edge, web, uid, absent)

	must(t)(tidectl(append(unregister, "--cluster-kubeconfig", p.edge.kubeconfig())...))
	for _, object := range []string{"secrets/tideway-agent", "deployments/tideway-agent", "serviceaccounts/tideway-agent", "clusterroles/tideway-agent:tideway-system"} {
		system.check(p.edge, object, uid, absent)
	}
}
