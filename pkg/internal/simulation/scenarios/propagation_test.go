package scenarios

import (
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

func TestDividedWorkloadFollowsItsCount(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, weighted), deployment(6))
	s.awaitEach(web, replicas, "3", "2", "1")
	s.awaitRollout(web)
	s.settle()
	s.check(hub, webBinding, shares+condition("Scheduled", "status")+condition("FullyApplied", "status"), "member1=3,member2=2,member3=1TrueTrue")
	s.check(member1, web, managed+` {.metadata.annotations.propagationpolicy\.karmada\.io/name}`, "true web")
	s.check(hub, "works.work.karmada.io", "{.items}", "[]")

	// Only the member whose share changes is written to.
	s.scale(hub, web, 7)
	s.awaitRollout(web)
	s.rest()
	s.awaitEach(web, replicas+" {.metadata.generation}", "4 2", "2 1", "1 1")

	s.scale(hub, web, 2)
	s.awaitEach(web, replicas, "1", "1", absent)
	s.await(hub, webBinding, `{.metadata.annotations.tideway\.io/departing}`, "")
	kept := s.get(member1, web, uid)
	s.scale(hub, web, 0)
	s.awaitEach(web, replicas, "0", "0", absent)
	s.scale(hub, web, 6)
	s.awaitEach(web, replicas, "3", "2", "1")
	s.check(member1, web, uid, kept)

	s.kubectl(hub, "delete", web)
	s.await(hub, webBinding, uid, absent)
	for _, member := range members {
		s.check(member, web, uid, absent)
	}
}

func TestAnyKindPropagates(t *testing.T) {
	s := newScope(t)
	role := "clusterroles/System:" + s.namespace
	s.apply(hub,
		policy("all", `{apiVersion: v1, kind: Service}, {apiVersion: v1, kind: Secret}, {apiVersion: batch/v1, kind: Job},
			{apiVersion: $NS.example/v1, kind: Widget}`, weighted),
		clusterPolicy("$NS", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: "System:$NS"},
			{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: widgets.$NS.example}`, duplicated),
		`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: web}, data: {key: YQ==}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "System:$NS"}}`,
		`{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {parallelism: 6, completions: 12,
			template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}`)
	s.await(hub, "propagationpolicies/all", condition("Ready", "message"), "spec.resourceSelectors[3]: *Widget is not served*")
	s.awaitEach("services/web", "{.spec.ports[0].port}", "80", "80", "80")
	s.awaitEach("secrets/web", "{.data.key}", "YQ==", "YQ==", "YQ==")
	s.awaitEach(role, managed, "true", "true", "true")
	s.awaitEach("jobs/once", "{.spec.parallelism} {.status.succeeded}", "3 6", "2 4", "1 2")

	// The kind arrives after its policy, and in the members after its first object.
	widget := s.installWidgets()
	s.apply(hub, "{apiVersion: $NS.example/v1, kind: Widget, metadata: {name: one}, spec: {size: 6, paint: {colour: red}}}")
	s.await(hub, "propagationpolicies/all", condition("Ready", "status"), "True")
	s.await(hub, "resourcebindings/one-widget", condition("FullyApplied", "status"), "True")
	// It went to whichever member served the kind first, and moves only when asked.
	for _, member := range members {
		s.await(hub, "clusters/"+member.name, "{.status.apiEnablements[*].groupVersion}", "*"+s.namespace+"*")
	}
	s.patch(hub, "resourcebindings/one-widget", `{"spec":{"rescheduleTriggeredAt":"2100-01-01T00:00:00Z"}}`)
	s.awaitEach(widget, "{.spec.size}", "3", "2", "1")
	s.patch(member2, widget, `{"spec":{"paint":{"colour":"blue"}}}`)
	s.await(member2, widget, "{.spec.paint.colour}", "red")

	// A member that loses the kind gets it back, and then the object.
	lost := s.get(member2, widget, uid)
	s.kubectl(member2, "delete", "crd/widgets."+s.namespace+".example", "--wait=false")
	s.untilTrue("that member2 has a new widget", func() bool {
		found, err := s.read(member2, widget, uid)
		return err == nil && found != lost && found != absent
	})

	// A definition stays where the member has objects of its own.
	s.apply(member3, "{apiVersion: $NS.example/v1, kind: Widget, metadata: {name: local}, spec: {size: 1}}")
	s.kubectl(hub, "delete", role, "crd/widgets."+s.namespace+".example", "clusterpropagationpolicy/"+s.namespace)
	s.awaitEach(role, uid, absent, absent, absent)
	s.awaitEach(definitions+"/widgets."+s.namespace+".example", managed+"{.metadata.deletionTimestamp}", absent, absent, "")
	s.await(hub, "resourcebindings/one-widget", uid, absent)
}

func TestDriftIsRepairedAndOthersFieldsSurvive(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inMember1), deployment(2))
	s.await(member1, web, replicas, "2")
	s.kubectl(member1, "annotate", web, "local=mine")

	s.kubectl(member1, "set", "image", web, "app=other")
	s.await(member1, web, "{.spec.template.spec.containers[0].image}", "app:1")
	s.scale(member1, web, 9)
	s.await(member1, web, replicas, "2")
	s.kubectl(member1, "label", web, "karmada.io/managed-")
	s.await(member1, web, managed+" {.metadata.annotations.local}", "true mine")

	s.kubectl(hub, "label", web, "tier=front")
	s.await(member1, web, "{.metadata.labels.tier}", "front")
	s.kubectl(hub, "label", web, "tier-")
	s.await(member1, web, "{.metadata.labels.tier}", "")

	s.kubectl(member1, "delete", web, "--wait=false")
	s.await(member1, web, replicas+" {.metadata.annotations.local}", "2 ")
}

func TestRepairThatIsRefusedIsReported(t *testing.T) {
	s := newScope(t)
	const service, binding = "services/web", "resourcebindings/web-service"
	s.apply(hub, policy("web", "{apiVersion: v1, kind: Service}", inMember1), `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}`)
	s.await(hub, binding, condition("FullyApplied", "status"), "True")

	// The repair adds port 80 beside the member's 81, and a Service with two ports must name them.
	s.server(member1).Admit = func(change apiserver.Change) error {
		if change.New == nil {
			return nil
		}
		if ports, _ := change.New.Field("spec", "ports").([]any); len(ports) < 2 {
			return nil
		}
		unnamed := field.Required(field.NewPath("spec", "ports").Index(0).Child("name"), "")
		return apierrors.NewInvalid(change.New.GroupKind, change.New.Name, field.ErrorList{unnamed})
	}
	s.patch(member1, service, `{"spec":{"ports":[{"port":81}]}}`)
	s.await(hub, binding, verdict("FullyApplied"), "FullyAppliedFailed: member1: *name: Required value*")
	s.kubectl(member1, "delete", service, "--wait=false")
	s.await(hub, binding, condition("FullyApplied", "status"), "True")
}

func TestRetainedCountIsTheMembers(t *testing.T) {
	s := newScope(t)
	s.apply(hub, deployment(2))
	s.kubectl(hub, "label", web, "resourcetemplate.karmada.io/retain-replicas=true")
	s.apply(hub, policy("web", deployments, inMember1))
	s.await(member1, web, replicas, "2")
	s.scale(member1, web, 1)
	s.kubectl(hub, "set", "image", web, "app=app:2")
	s.rest()
	s.check(member1, web, replicas+" {.spec.template.spec.containers[0].image}", "1 app:2")
}

func TestStrangersObjectIsAdoptedOnlyOnRequest(t *testing.T) {
	s := newScope(t)
	s.awaitEach("namespaces/"+s.namespace, managed, "true")
	s.apply(member1, `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {owner: local}}, data: {key: theirs, extra: theirs}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: other, labels: {karmada.io/managed: "true"}, annotations: {tideway.io/hub: another}}}`)
	theirs := s.get(member1, settings, uid)
	s.apply(hub, policy("all", configMaps, duplicated), configMap("settings", "ours"), configMap("other", "ours"))
	for _, name := range []string{"settings", "other"} {
		s.await(hub, "resourcebindings/"+name+"-configmap", condition("FullyApplied", "message"), "member1: *does not manage*Overwrite*")
	}
	s.awaitEach(settings, "{.data.key}", "theirs", "ours", "ours")

	s.kubectl(hub, "delete", "configmaps/other")
	s.await(hub, "resourcebindings/other-configmap", uid, absent)
	s.rest()
	s.check(member1, "configmaps/other", managed, "true")

	s.apply(hub, policy("all", configMaps, "conflictResolution: Overwrite"))
	s.await(member1, settings, uid+" {.data} {.metadata.labels.owner}", theirs+` {"key":"ours"} local`)
}

func TestPolicyMistakesDeleteNothing(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, evenly), deployment(3))
	s.awaitRollout(web)
	copyID := s.get(member2, web, uid)
	unharmed := func() {
		s.Helper()
		s.advance(time.Minute)
		s.check(member2, web, uid+replicas, copyID+"1")
	}

	s.apply(hub, policy("web", deployments, "placement: {clusterAffinity: {clusterNames: [typo]}}"))
	s.await(hub, webBinding, condition("Scheduled", "reason")+" "+condition("Scheduled", "message"), "NoClusterFit *member1 is not in clusterNames*")
	s.await(hub, web, condition("ReplicaFailure", "reason"), "FailedSchedule")
	unharmed()

	s.apply(hub, policy("web", "{apiVersion: apps/v1, kind: Deployment, labelSelector: {matchExpressions: [{key: a, operator: Is}]}}", inMember1))
	s.await(hub, "propagationpolicies/web", condition("Ready", "message"), "spec.resourceSelectors[0].labelSelector*")
	s.kubectl(hub, "delete", "propagationpolicies/web")
	s.await(hub, web, "{.metadata.labels}", "")
	s.scale(hub, web, 6)
	s.kubectl(hub, "set", "image", web, "app=app:2")
	s.await(hub, webBinding, condition("FullyApplied", "reason")+" "+condition("FullyApplied", "message"), "Frozen *no policy selects*")
	unharmed()

	s.apply(hub, policy("again", deployments, evenly))
	s.await(member2, web, uid+replicas, copyID+"2")

	binding := s.get(hub, webBinding, uid)
	s.kubectl(hub, "delete", webBinding, "--wait=false")
	s.untilTrue("that the binding has gone", func() bool { return s.get(hub, webBinding, uid) != binding })
	s.await(hub, webBinding, condition("FullyApplied", "status"), "True")
	s.check(member2, web, uid, copyID)
}

func TestClaimsStickUntilPreempted(t *testing.T) {
	s := newScope(t)
	const claim, named = `{.metadata.annotations.propagationpolicy\.karmada\.io/name}`, "{apiVersion: v1, kind: ConfigMap, name: settings}"
	s.apply(hub, policy("first", configMaps, inMember1), configMap("settings", "a"))
	s.await(member1, settings, claim, "first")

	s.apply(hub, policy("better", configMaps, "priority: 5"))
	s.await(hub, "propagationpolicies/better", condition("Ready", "status"), "True")
	s.apply(hub, configMap("settings", "b"), configMap("later", "a"))
	s.await(member2, "configmaps/later", claim, "better")
	s.await(member1, settings, claim+" {.data.key}", "first b")

	s.apply(hub, policy("urgent", named, "priority: 1, preemption: Always, placement: {clusterAffinity: {clusterNames: [member2]}}"))
	s.awaitEach(settings, claim, absent, "urgent", absent)
	s.await(hub, "events", "{.items[*].reason}", "*PreemptPolicySucceed*")
}

func TestSuspensionHoldsChangesButNotDeletion(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("all", configMaps, duplicated), configMap("settings", "a"))
	s.awaitEach(settings, "{.data.key}", "a", "a", "a")
	s.apply(hub, policy("all", configMaps, "suspension: {dispatchingOnClusters: {clusterNames: [member2]}}, association: true"))
	s.await(hub, "propagationpolicies/all", condition("FullySupported", "message"), "not acted on: spec.association*")
	s.apply(hub, configMap("settings", "b"))
	s.await(hub, "resourcebindings/settings-configmap", condition("FullyApplied", "message"), "member2: *suspension*")
	s.rest()
	s.awaitEach(settings, "{.data.key}", "b", "a", "b")
	s.kubectl(hub, "delete", settings)
	s.awaitEach(settings, uid, absent, absent, absent)
}

func TestRecreatedTemplateReplacesItsCopies(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("all", configMaps, inMember1), configMap("settings", "a"))
	s.await(member1, settings, "{.data.key}", "a")
	s.kubectl(hub, "delete", settings)
	s.apply(hub, configMap("settings", "b"))
	s.await(member1, settings, `{.data.key} {.metadata.annotations.resourcetemplate\.karmada\.io/uid}`, "b "+s.get(hub, settings, uid))
}

func TestCopiesCanOutliveTheirTemplate(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("kept", "{apiVersion: v1, kind: ConfigMap, name: kept}", inMember1+", preserveResourcesOnDeletion: true"),
		policy("orphan", "{apiVersion: v1, kind: ConfigMap, name: orphan}", inMember1), configMap("kept", "a"), configMap("orphan", "a"))
	s.await(member1, "configmaps/kept", managed, "true")
	s.await(member1, "configmaps/orphan", managed, "true")

	s.kubectl(hub, "delete", "configmaps/kept")
	s.kubectl(hub, "delete", "configmaps/orphan", "--cascade=orphan")
	s.kubectl(hub, "delete", "namespace", s.namespace)
	s.await(member1, "namespaces/"+s.namespace, managed+"{.status.phase}", "Active")
	s.rest()
	for _, name := range []string{"kept", "orphan"} {
		s.check(member1, "configmaps/"+name, "{.data.key}{.metadata.labels}{.metadata.annotations}", "a")
	}
}

func TestNamespaceGoesUnlessTheMemberUsesIt(t *testing.T) {
	s := newScope(t)
	namespace := "namespaces/" + s.namespace
	s.apply(hub, policy("web", deployments, evenly), deployment(3),
		`{apiVersion: v1, kind: Namespace, metadata: {name: $NS-local, labels: {namespace.karmada.io/skip-auto-propagation: "True"}}}`)
	s.awaitRollout(web)
	s.apply(member2, workload("Deployment", "theirs", 0))
	s.apply(member3, "{apiVersion: v1, kind: Secret, metadata: {name: theirs}}")
	s.apply(hub, policy("service", "{apiVersion: v1, kind: Service}", inMember1), "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}")
	s.await(member1, "services/web", managed, "true")
	// As the controller of EndpointSlices would.
	s.apply(member1, "{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, metadata: {name: web-a, ownerReferences: "+
		"[{apiVersion: v1, kind: Service, name: web, uid: "+s.get(member1, "services/web", uid)+"}]}}")
	s.kubectl(hub, "create", "namespace", "karmada-es-member1")
	for _, c := range []*cluster{hub, member1} {
		s.kubectl(c, "create", "namespace", "karmada-cluster")
	}

	s.kubectl(hub, "delete", namespace)
	s.awaitEach(namespace, managed+"{.status.phase}", absent, "Active", "Active")
	s.rest()
	s.check(member3, "secrets", "{.items[*].metadata.name}", "theirs")
	s.check(member2, "deployments", "{.items[*].metadata.name}", "theirs")
	for _, name := range []string{s.namespace + "-local", "karmada-es-member1"} {
		s.check(member1, "namespaces/"+name, uid, absent)
	}
	s.check(member1, "namespaces/karmada-cluster", managed, "")
}
