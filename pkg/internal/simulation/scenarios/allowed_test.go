package scenarios

import (
	"strings"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

const (
	allowedKey = "tideway.io/allowed-clusters"
	notAllowed = "is not allowed by " + allowedKey + " of Namespace test"

	vault        = "statefulsets/vault"
	vaultBinding = "resourcebindings/vault-statefulset"
)

// allow gives member2 and member3 the label open=yes, and sets the namespace's selector.
func (s scope) allow(selector string) {
	s.Helper()
	s.kubectl(hub, "label", "clusters/member2", "open=yes")
	s.kubectl(hub, "label", "clusters/member3", "open=yes")
	s.kubectl(hub, "annotate", "namespaces/"+s.namespace, allowedKey+"="+selector)
}

// closeMember1 lets the hub take in that only the others are allowed. From then on the audit fails any new copy in member1.
func (s scope) closeMember1() {
	s.Helper()
	s.allow("open=yes")
	s.rest()
}

func vaultWithClaims(count int) string {
	return strings.Replace(workload("StatefulSet", "vault", count), "spec: {",
		"spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}], ", 1)
}

func limitedNamespace(name, selector string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + ", annotations: {" + allowedKey + ": '" + selector + "'}}}"
}

func TestNoPolicyLeadsIntoAClusterThatIsNotAllowed(t *testing.T) {
	const firstOrSecond = "clusterAffinities: [{affinityName: first, clusterNames: [member1]}, {affinityName: second, clusterNames: [member2]}]"
	for name, c := range map[string]struct{ policy, want string }{
		"duplicated":   {policy("web", deployments, duplicated), "member2=6,member3=6"},
		"cluster-wide": {clusterPolicy("web", deployments, evenly), "member2=3,member3=3"},
		"by name":      {policy("web", deployments, inTwo), "member2=6"},
		"by weight":    {policy("web", deployments, weighted), "member2=4,member3=2"},
		"by terms":     {policy("web", deployments, "placement: {"+firstOrSecond+"}"), "member2=6"},
		"spread":       {policy("web", deployments, "placement: {spreadConstraints: [{minGroups: 2, maxGroups: 2}]}"), "member2=6,member3=6"},
		"by overflow": {policy("web", deployments, `placement: {replicaScheduling: {replicaDivisionPreference: Aggregated}, clusterAffinities: [
			{affinityName: own, clusterNames: [member1], overflowAffinities: [{affinityName: rented, clusterNames: [member3]}]}]}`), "member3=6"},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(s scope) {
				s.closeMember1()
				s.apply(hub, c.policy, deployment(6))
				s.awaitRollout(web)
				s.patch(hub, webBinding, `{"spec":{"rescheduleTriggeredAt":"2100-01-01T00:00:00Z"}}`)
				s.rest()
				s.check(hub, webBinding, shares, c.want)
				s.check(member1, web, uid, absent)
				s.checkWhy(hub, web, `only clusters that match "open=yes"`, notAllowed)
			})
		})
	}
}

func TestNoBindingLeadsIntoAClusterThatIsNotAllowed(t *testing.T) {
	for name, c := range map[string]struct{ policy, patch string }{
		"another scheduler":    {"schedulerName: mine, " + inMember2, ""},
		"suspended scheduling": {inMember2, `"suspension":{"scheduling":true},`},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(s scope) {
				s.closeMember1()
				s.apply(hub, configMap("settings", "a"))
				s.apply(hub, withSettings("web", c.policy)...)
				s.rest()
				s.patch(hub, webBinding, `{"spec":{`+c.patch+`"clusters":[{"name":"member1","replicas":3},{"name":"member2","replicas":3}]}}`)
				s.rest()
				s.awaitEach(web, replicas, absent, "3")
				s.awaitEach(settings, managed, absent, "true")
				s.check(hub, webBinding, verdict("FullyApplied"), "Frozen: member1: the cluster "+notAllowed+"*")
			})
		})
	}
}

func TestNoFailoverOrSpillLeadsIntoAClusterThatIsNotAllowed(t *testing.T) {
	inBothModes(t, func(s scope) {
		s.closeMember1()
		s.setSlots(member1, 9)
		s.setSlots(member2, 1)
		s.apply(hub, slotted("web", 3), policy("web", deployments,
			"placement: {clusterAffinity: {clusterNames: [member1, member2]}, replicaScheduling: {spillAfterSeconds: 2, returnAfterSeconds: 1}}"))
		s.await(hub, webBinding, verdict("Scheduled"), "*member2 cannot schedule 2, and no other cluster has room*")
		s.taint(member2, "NoExecute")
		s.await(hub, webBinding, verdict("Scheduled"), "*it cannot be failed over from: *member1 "+notAllowed+"*")
		s.awaitEach(web, replicas, absent, "3")
	})
}

func TestAWorkloadDoesNotReturnToAClusterThatIsNoLongerAllowed(t *testing.T) {
	t.Run("after a failover", func(t *testing.T) {
		inBothModes(t, func(s scope) {
			s.apply(hub, deployment(4), policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [member1, member2]}, replicaScheduling: {returnAfterSeconds: 1}}"))
			s.awaitRollout(web)
			untaint := s.taint(member1, "NoExecute")
			s.awaitEach(web, replicas, absent, "4")
			s.closeMember1()
			untaint()
			s.advance(time.Hour)
			s.awaitEach(web, replicas, absent, "4")
		})
	})
	t.Run("to its claims", func(t *testing.T) {
		inBothModes(t, func(s scope) {
			s.apply(hub, policy("vault", statefulSets, inTwo), vaultWithClaims(2))
			s.awaitRollout(vault)
			s.kubectl(hub, "delete", vault)
			s.closeMember1()
			s.apply(hub, vaultWithClaims(2))
			s.awaitEvent(hub, "VolumeClaimsLeftBehind: *member1*")
			s.awaitEach(vault, replicas, absent, "2")
			s.check(member1, "pvc/data-vault-0", "{.metadata.name}", "data-vault-0")
		})
	})
}

func TestAHookWaitsForAnAllowedCluster(t *testing.T) {
	inBothModes(t, func(s scope) {
		s.closeMember1()
		s.apply(hub, hookPolicy(""), configMap("settings", "a"), helmHook("Job", "pre-install"))
		s.await(hub, "resourcebindings/migrate-job", verdict("Scheduled"), "NoClusterFit: *member1 "+notAllowed+"*")
		s.rest()
		s.check(member1, hookJob, uid, absent)
		s.kubectl(hub, "label", "clusters/member1", "open=yes")
		s.await(member1, hookJob, managed, "true")
	})
}

func TestWorkloadsLeaveAClusterThatIsNoLongerAllowed(t *testing.T) {
	const budget = "poddisruptionbudgets/web"
	for name, tighten := range map[string]func(scope){
		"by the annotation": func(s scope) { s.allow("open=yes") },
		"by its labels":     func(s scope) { s.kubectl(hub, "label", "clusters/member1", "open-") },
		"while no hub runs": func(s scope) {
			defer s.killHub()()
			s.allow("open=yes")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(s scope) {
				s.kubectl(hub, "label", "clusters/member1", "open=for-now")
				s.allow("open")
				s.apply(hub, configMap("settings", "a"), policy("budget", "{apiVersion: policy/v1, kind: PodDisruptionBudget}", duplicated),
					"{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 4, selector: {matchLabels: {app: web}}}}")
				s.apply(hub, withSettings("web", "activationPreference: Lazy, "+inTwo)...)
				s.awaitRollout(web)
				s.patch(hub, web, startup("20s"))
				s.awaitRollout(web)
				s.rest()

				tighten(s)
				s.await(member2, web, replicas, "6")
				s.advance(10 * time.Second)
				s.check(member1, web, settledAt, "3 3")
				s.check(member1, settings, managed, "true")
				s.advance(time.Minute)
				for _, object := range []string{web, settings, budget} {
					s.check(member1, object, uid, absent)
				}
				s.check(member2, budget, "{.spec.minAvailable}", "4")
				s.check(hub, webBinding, condition("FullyApplied", "status"), "True")
				s.check(member1, "namespaces/test", "{.status.phase}", "Active")
			})
		})
	}
}

func TestWhatStaysInAClusterThatIsNotAllowedGetsNothingNew(t *testing.T) {
	inBothModes(t, func(s scope) {
		const volume = "volumes: [{name: settings, configMap: {name: settings}}]"
		s.apply(hub, configMap("settings", "a"), policy("vault", statefulSets, "propagateDeps: true, "+inTwo), withPod(vaultWithClaims(4), volume),
			policy("jobs", jobs, inMember1), migrationJob("1h", "completions: 1"))
		s.awaitRollout(vault)
		s.closeMember1()
		s.check(hub, vaultBinding, verdict("Scheduled"), "*member1 "+notAllowed+", but it stays, because its volumes are there*")
		s.check(hub, vaultBinding, verdict("FullyApplied"), "Frozen: member1: the cluster "+notAllowed+"*")
		s.check(hub, "resourcebindings/migrate-job", verdict("Scheduled"), "*member1 "+notAllowed+", but it stays, because it would run again*")
		s.checkWhy(hub, vault, "member1 does not match, so it gets no copy and no changes")

		s.apply(hub, configMap("settings", "b"), strings.Replace(withPod(vaultWithClaims(8), volume), "app:1", "app:2", 1))
		s.restartHub()
		s.advance(2 * time.Hour)
		s.awaitEach(vault, replicas+" "+image, "2 app:1", "6 app:2")
		s.awaitEach(settings, "{.data.key}", "a", "b")
		s.check(hub, migration, "{.status.succeeded}", "1")

		s.apply(hub, "{apiVersion: apps.karmada.io/v1alpha1, kind: WorkloadRebalancer, metadata: {name: out}, spec: {workloads: [{apiVersion: apps/v1, kind: StatefulSet, namespace: $NS, name: vault}]}}")
		s.awaitEach(vault, replicas, absent, "8")
		s.await(member1, settings, uid, absent)
		s.check(member1, "pvc/data-vault-1", "{.metadata.name}", "data-vault-1")
	})
}

func TestAMistypedLimitDeletesNothingAndPlacesNothing(t *testing.T) {
	const invalid = "InvalidAllowedClusters: " + allowedKey + " of Namespace test is no label selector*: "
	for selector, want := range map[string]string{
		"open yes": invalid + "unable to parse*",
		"":         invalid + "it is empty",
		"opne=yes": "NoClusterFit: *member1 " + notAllowed + "*",
	} {
		t.Run(selector, func(t *testing.T) {
			inBothModes(t, func(s scope) {
				s.apply(hub, policy("web", deployments, inTwo), policy("all", configMaps, duplicated), deployment(4), configMap("settings", "a"))
				s.awaitRollout(web)
				s.allow(selector)
				s.rest()
				s.apply(hub, deployment(8), configMap("new", "a"))
				s.advance(time.Hour)
				s.awaitEach(web, replicas, "2", "2", absent)
				s.awaitEach(settings, managed, "true", "true", "true")
				s.awaitEach("configmaps/new", managed, absent, absent, absent)
				s.check(hub, webBinding, verdict("Scheduled"), want)

				s.kubectl(hub, "annotate", "namespaces/test", allowedKey+"-")
				s.awaitEach(web, replicas, "4", "4", absent)
				s.awaitEach("configmaps/new", managed, "true", "true", "true")
			})
		})
	}
}

func TestACopyThatStaysGetsBackWhatAWindowTook(t *testing.T) {
	for name, c := range map[string]struct{ bound, lowered string }{"a sleep": {"sleep: true", "0"}, "a maximum": {"maxReplicas: 1", "1"}} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(s scope) {
				s.apply(hub, policy("web", deployments, inMember1), deployment(3))
				s.awaitRollout(web)
				s.apply(hub, scalingPlan("night", targetDeployment("web"), window("night", opened, c.bound)))
				s.await(member1, web, replicas, c.lowered)
				s.closeMember1()
				s.check(member1, web, replicas, c.lowered)
				s.kubectl(hub, "delete", "scalingplans/night")
				s.await(member1, web, replicas, "3")
			})
		})
	}
}

func TestALateWatchOfNamespacesPlacesNothingWithoutTheLimit(t *testing.T) {
	for name, before := range map[string]func(scope){
		"created with it":       func(scope) {},
		"annotated just before": func(s scope) { s.kubectl(hub, "create", "namespace", "team") },
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(s scope) {
				s.kubectl(hub, "label", "clusters/member2", "open=yes")
				s.kubectl(member1, "create", "namespace", "team")
				before(s)
				s.rest()
				catchUp, team := s.lag("Namespace"), s.in("team")
				s.apply(hub, limitedNamespace("team", "open=yes"))
				team.apply(hub, policy("all", configMaps, duplicated), configMap("settings", "a"))
				s.advance(time.Minute)
				team.check(member1, settings, uid, absent)
				catchUp()
				team.awaitEach(settings, managed, absent, "true", absent)
			})
		})
	}
}

func TestASelectorMeetsNoLabelsOfAnotherTime(t *testing.T) {
	label := func(s scope) { s.kubectl(hub, "label", "clusters/member1", "tier=two") }
	for name, c := range map[string]struct {
		late, before, after string
		labelFirst          bool
	}{
		"late labels":     {late: "cache of Cluster", before: "open=yes", after: "tier!=two", labelFirst: true},
		"a late selector": {late: "Namespace", before: "tier=two", after: "open=yes"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.allow(c.before)
			s.rest()
			s.apply(hub, policy("all", configMaps, duplicated), configMap("settings", "a"))
			s.rest()
			catchUp := s.lag(c.late)
			if c.labelFirst {
				label(s)
			}
			s.allow(c.after)
			label(s)
			s.advance(time.Minute)
			s.check(member1, settings, uid, absent)
			catchUp()
			s.awaitEach(settings, managed, absent, "true", "true")
		})
	}
}

func TestANewTemplateMissesNoLabelThatCameBeforeIt(t *testing.T) {
	s := newScope(t)
	s.allow("!closed")
	s.apply(hub, policy("all", configMaps, duplicated), configMap("earlier", "a"))
	s.rest()
	catchUp := s.lag("cache of Cluster")
	s.kubectl(hub, "label", "clusters/member1", "closed=yes")
	s.apply(hub, configMap("settings", "a"))
	s.advance(10 * time.Second)
	s.check(member1, settings, uid, absent)
	catchUp()
	s.awaitEach(settings, managed, absent, "true", "true")
}

func TestANamespaceGoesOnlyWhereItIsAllowedAndWithoutItsLimit(t *testing.T) {
	inBothModes(t, func(s scope) {
		const home, limit = "namespaces/team", `{.metadata.annotations.tideway\.io/allowed-clusters}`
		s.kubectl(hub, "label", "clusters/member2", "open=yes")
		s.settle()
		s.apply(hub, limitedNamespace("team", "open=yes"))
		s.rest()
		s.awaitEach(home, managed+limit, absent, "true", absent)

		// A tenant's policies do not see the Namespace.
		const namespaces = "{apiVersion: v1, kind: Namespace}"
		s.in("team").apply(hub, policy("home", namespaces, duplicated),
			override("home", namespaces, "{overriders: {annotationsOverrider: [{operator: add, value: {"+allowedKey+": any}}]}}"))
		s.rest()
		s.awaitEach(home, managed+limit, absent, "true", absent)
		s.check(hub, home, limit, "open=yes")

		s.kubectl(hub, "label", "clusters/member1", "open=yes")
		s.kubectl(hub, "label", "clusters/member2", "open-")
		s.rest()
		s.awaitEach(home, managed, "true", "true", absent)
		s.kubectl(hub, "delete", home)
		s.awaitEach(home, managed, absent, absent, absent)
	})
}

func TestAStaticAssignmentReachesAClusterThatIsNotAllowed(t *testing.T) {
	inBothModes(t, func(s scope) {
		s.closeMember1()
		s.apply(hub, `{apiVersion: policy.karmada.io/v1alpha1, kind: FederatedResourceQuota, metadata: {name: team},
			spec: {overall: {cpu: "2"}, staticAssignments: [{clusterName: member1, hard: {cpu: "0"}}]}}`)
		s.await(member1, "resourcequotas/team", "{.spec.hard.cpu}", "0")
	})
}

func TestOnlyANewLimitHasTheNamespacePlacedAgain(t *testing.T) {
	s := newScope(t)
	s.kubectl(hub, "create", "namespace", "other")
	s.allow("!closed")
	for _, namespace := range []string{"test", "other"} {
		s.in(namespace).apply(hub, policy("all", configMaps, duplicated), configMap("settings", "a"))
	}
	s.rest()
	passesAfter := func(annotation string) string {
		s.kubectl(hub, "annotate", "namespaces/test", annotation)
		var passes []string
		for steps := s.fleet.AppendSteps(nil); len(steps) > 0; steps = s.fleet.AppendSteps(nil) {
			passes = append(passes, steps[0].String())
			steps[0].Run()
		}
		return strings.Join(passes, "\n")
	}
	if passes := passesAfter("owner=shop"); strings.Contains(passes, "/settings") {
		t.Errorf("another annotation led to:\n%s", passes)
	}
	if passes := passesAfter(allowedKey + "=!shut"); !strings.Contains(passes, "test/settings") || strings.Contains(passes, "other/settings") {
		t.Errorf("a new limit led to:\n%s", passes)
	}
}

func TestPlanKeepsToTheAllowedClusters(t *testing.T) {
	s := newScope(t)
	s.allow("!closed")
	s.apply(hub, policy("all", deployments+", "+configMaps, inTwo), deployment(4))
	s.rest()
	check := func(manifest, want string) {
		t.Helper()
		if got := s.planned(manifest); !matches(got, want) {
			t.Errorf("the plan is %q, want %q", got, want)
		}
	}
	check(limitedNamespace("test", "open=yes"), "*Deployment web: member1 delete member2 update; *")
	check(limitedNamespace("test", "opne=yes"), "*Deployment web:no cluster fits*member1 frozen member2 frozen; *")
	s.closeMember1()
	check(configMap("settings", "a"), "ConfigMap settings: member2 create; ")
}

func TestWhyNamesTheLimitToAUserWhoMayNotReadTheNamespace(t *testing.T) {
	s := newScope(t)
	s.closeMember1()
	s.apply(hub, policy("web", deployments, evenly), deployment(4))
	s.rest()
	facts, err := why.Read(s.Context(), s.config(hub), s.namespace, web)
	s.must(err)
	facts.Allowed = nil
	var text strings.Builder
	s.must(why.Explain(facts, s.now()).Print(&text))
	contains(t, text.String(), `only clusters that match "open=yes"`, notAllowed)
}
