package scenarios

import (
	"strings"
	"testing"
	"time"
)

func TestAKindWithoutAHealthRulePassesOnItsSoak(t *testing.T) {
	s := newScope(t)
	const rollout = "stagedrollouts/settings-configmap"
	s.apply(hub, strategy("{name: canary, clusters: {clusterNames: [member1]}, soak: 2m}", ""), staged(policy("all", configMaps, duplicated)), configMap("settings", "one"))
	s.await(hub, rollout, phase+" "+condition("FullyTested", "reason"), "Complete NoHealthRule")
	s.apply(hub, configMap("settings", "two"))
	s.advance(time.Minute)
	s.checkEach(settings, "{.data.key}", "two", "one", "one")
	s.awaitEach(settings, "{.data.key}", "two", "two", "two")
}

func TestAClusterScopedKindIsStagedInTheHubsNamespace(t *testing.T) {
	s := newScope(t)
	const role, verbs = "clusterroles/reader", "{.rules[0].verbs[0]}"
	reader := "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}, rules: [{apiGroups: [apps], resources: [deployments], verbs: [get]}]}"
	s.apply(hub, strings.Replace(strategy(approvedRest, ""), "RolloutStrategy", "ClusterRolloutStrategy", 1), reader,
		staged(clusterPolicy("roles", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: reader}", duplicated)))
	system := s.in("tideway-system")
	system.await(hub, "stagedrollouts/reader-clusterrole", phase, "Complete")
	s.apply(hub, strings.Replace(reader, "[get]", "[list]", 1))
	system.await(hub, "stagedrollouts/reader-clusterrole", phase, "AwaitingApproval")
	s.checkEach(role, verbs, "list", "get", "get")
	system.patch(hub, "stagedrollouts/reader-clusterrole", `{"spec":{"abort":"`+system.get(hub, "stagedrollouts/reader-clusterrole", candidate)+`"}}`)
	s.await(member1, role, verbs, "get")
}

func TestAStatefulSetsRolloutEndsWithTheLastStage(t *testing.T) {
	s := newScope(t)
	const db = "statefulsets/db"
	s.apply(hub, strategy(canary+", {name: others, maxConcurrent: 100%, soak: 2m}", ""), staged(policy("db", statefulSets, evenly)), workload("StatefulSet", "db", 3))
	s.awaitRollout(db)
	s.patch(hub, db, withImage("app:2"))
	s.await(hub, "stagedrollouts/db-statefulset", states, "Passed Soaking Soaking")
	s.advance(time.Minute)
	s.checkRolloutWaits(db)
	s.awaitRollout(db)
}

func TestAStatefulSetsVerdictWaitsForTheLastSoak(t *testing.T) {
	s := newScope(t)
	const db, rollout = "statefulsets/db", "stagedrollouts/db-statefulset"
	s.apply(hub, strategy("{name: canary, clusters: {clusterNames: [member1]}, soak: 1m}, {name: others, maxConcurrent: 100%, soak: 1h}", ""),
		staged(policy("db", statefulSets, evenly)), workload("StatefulSet", "db", 3))
	s.awaitRollout(db)
	s.patch(hub, db, withImage("app:2"))
	s.advance(10 * time.Minute)
	s.check(hub, rollout, states, "Passed Soaking Soaking")
	s.checkRolloutWaits(db)
}

func TestAJobThatEndsDuringItsSoakDoesNotFail(t *testing.T) {
	s := newScope(t)
	const rollout = "stagedrollouts/migrate-job"
	s.apply(hub, strategy("{name: canary, clusters: {clusterNames: [member1]}, soak: 10m}", "deadline: 1m"), staged(policy("jobs", jobs, duplicated)), migrationJob("5m", "completions: 1"))
	s.await(hub, rollout, phase, "Complete")
	s.kubectl(hub, "label", "jobs/migrate", "team=shop")
	s.advance(time.Hour)
	s.check(hub, rollout, phase+": "+message, "Complete: *")
}

func TestAnOnDeleteStatefulSetDoesNotFail(t *testing.T) {
	s := newScope(t)
	const db = "statefulsets/db"
	s.apply(hub, strategy(canary, rollingBack), staged(policy("db", statefulSets, evenly)),
		strings.Replace(workload("StatefulSet", "db", 3), "spec: {", "spec: {updateStrategy: {type: OnDelete}, ", 1))
	s.await(hub, "stagedrollouts/db-statefulset", phase, "Complete")
	s.patch(hub, db, withImage("app:2"))
	s.advance(10 * time.Minute)
	s.check(hub, "stagedrollouts/db-statefulset", phase+": "+message, "Progressing: stage canary waits for member1: its update strategy is OnDelete, *")
}

func TestAPartitionThatUpdatesNoPodProvesNothing(t *testing.T) {
	s := newScope(t)
	const db = "statefulsets/db"
	s.apply(hub, strategy(canary, rollingBack), staged(policy("db", statefulSets, evenly)),
		strings.Replace(workload("StatefulSet", "db", 6), "spec: {", "spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 2}}, ", 1))
	s.await(hub, "stagedrollouts/db-statefulset", phase, "Complete")
	s.patch(hub, db, withImage("app:missing"))
	s.advance(10 * time.Minute)
	s.check(member3, db, image, "app:1")
}

func TestADaemonSetAndAStatefulSetThatFail(t *testing.T) {
	s := newScope(t)
	s.apply(hub, strategy(canary, rollingBack), staged(policy("all", statefulSets+", {apiVersion: apps/v1, kind: DaemonSet}", duplicated)),
		workload("StatefulSet", "db", 2), strings.Replace(workload("DaemonSet", "agent", 1), "replicas: 1, ", "", 1))
	for _, object := range []string{"statefulsets/db", "daemonsets/agent"} {
		s.awaitRollout(object)
		s.patch(hub, object, withImage("app:missing"))
		s.advance(10 * time.Minute)
		s.checkRolloutWaits(object)
		s.checkEach(object, image, "app:1", "app:1", "app:1")
	}
	s.expectNoWrites()
}

func TestAStagedNamespaceAndDefinitionSettle(t *testing.T) {
	s := newScope(t)
	s.apply(hub, strings.Replace(strategy(approvedRest, ""), "RolloutStrategy", "ClusterRolloutStrategy", 1), widgetCRD,
		`{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {namespace.karmada.io/skip-auto-propagation: "true"}}}`,
		staged(clusterPolicy("all", "{apiVersion: v1, kind: Namespace, name: shop}, {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: widgets.test.example}", duplicated)))
	s.rest()
	for _, object := range []string{"namespaces/shop", "crd/widgets.test.example"} {
		s.kubectl(hub, "label", object, "a=b")
		s.rest()
		s.checkEach(object, "{.metadata.labels.a}", "b", "", "")
	}
	s.expectNoWrites()
}
