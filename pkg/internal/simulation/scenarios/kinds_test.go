package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// report sets fields of an object's status, as a controller that is not simulated would.
func (s scope) report(c *cluster, object, status string) {
	s.Helper()
	s.kubectl(c, "patch", object, "--subresource=status", "--type=merge", "-p", "{status: "+status+"}")
}

func TestStatusOfEveryBuiltInKind(t *testing.T) {
	s := newScope(t)
	const pod = "spec: {restartPolicy: %s, containers: [{name: app, image: app}]}"
	var selectors []string
	for _, kind := range []string{"apps/v1 ReplicaSet", "apps/v1 DaemonSet", "batch/v1 Job", "v1 Pod", "v1 Service", "v1 ServiceAccount", "v1 PersistentVolumeClaim", "policy/v1 PodDisruptionBudget", "networking.k8s.io/v1 Ingress"} {
		selectors = append(selectors, "{name: web, apiVersion: "+strings.Replace(kind, " ", ", kind: ", 1)+"}")
	}
	all := strings.Join(selectors, ", ")
	s.apply(hub, policy("all", all, inTwo), workload("ReplicaSet", "web", 4),
		"{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, "+
			strings.Replace(fmt.Sprintf(pod, "Always"), "restartPolicy", "nodeSelector: {kubernetes.io/hostname: member1-node1}, restartPolicy", 1)+"}}}",
		"{apiVersion: batch/v1, kind: Job, metadata: {name: web}, spec: {parallelism: 2, completions: 4, template: {"+fmt.Sprintf(pod, "Never")+"}}}",
		"{apiVersion: v1, kind: Pod, metadata: {name: web}, "+fmt.Sprintf(pod, "Always")+"}",
		"{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}",
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}, imagePullSecrets: [{name: ours}]}",
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: web}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
		"{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}",
		"{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}")
	s.settle()
	s.report(member1, "pods/web", `{phase: Running, conditions: [{type: Ready, status: "True"}]}`)
	for i, member := range members[:2] {
		s.report(member, "poddisruptionbudgets/web", "{observedGeneration: 1, expectedPods: 2, currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1}")
		s.report(member, "persistentvolumeclaims/web", "{phase: Pending}")
		for _, object := range []string{"services/web", "ingresses/web"} {
			s.report(member, object, fmt.Sprintf("{loadBalancer: {ingress: [{hostname: %c.example}]}}", 'b'-i))
		}
	}
	s.await(hub, "replicasets/web", "{.status.observedGeneration} {.status.readyReplicas}", "1 4")
	s.await(hub, "poddisruptionbudgets/web", "{.status.currentHealthy} {.status.disruptionsAllowed}", "4 2")
	s.awaitRollout("daemonsets/web")
	s.check(hub, "daemonsets/web", "{.status.numberAvailable}", "1")
	s.await(hub, "pods/web", condition("Ready", "status"), "True")
	s.await(hub, "resourcebindings/web-persistentvolumeclaim", "{.status.aggregatedStatus[*].health}", "Unhealthy Unhealthy")
	s.await(hub, "persistentvolumeclaims/web", "{.status.phase}", "Pending")
	s.await(hub, "services/web", "{.status.loadBalancer.ingress[*].hostname}", "a.example b.example")
	s.await(hub, "ingresses/web", "{.status.loadBalancer.ingress[*].hostname}", "a.example b.example")
	s.patch(member1, "serviceaccounts/web", `{"imagePullSecrets":[{"name":"theirs"}]}`)
	s.await(member1, "serviceaccounts/web", "{.imagePullSecrets[*].name}", "ours theirs")

	// A Job that has finished neither moves nor runs again.
	s.await(hub, "jobs/web", condition("Complete", "status"), "True")
	s.check(hub, "jobs/web", "{.status.succeeded}", "4")
	s.apply(hub, policy("all", all, "placement: {clusterAffinity: {clusterNames: [member3]}, replicaScheduling: {}}"))
	s.await(hub, "resourcebindings/web-job", "{.spec.placement.clusterAffinity.clusterNames[*]} "+shares, "member3 member1=1,member2=1")
	s.rest()
	s.awaitEach("jobs/web", "{.status.succeeded}", "2", "2", absent)
}

func TestFailedJobFailsOnTheHub(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("all", "{apiVersion: batch/v1, kind: Job}", inMember1), `{apiVersion: batch/v1, kind: Job, metadata: {name: web}, spec: {activeDeadlineSeconds: 1,
		template: {metadata: {annotations: {sandbox.tideway.io/startup: never}}, spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}`)
	s.await(hub, "jobs/web", verdict("Failed"), "JobFailed: member1: *deadline*")
	s.await(hub, "resourcebindings/web-job", "{.status.aggregatedStatus[0].health}", "Unhealthy")
}

func TestScriptsInterpretAKind(t *testing.T) {
	s := newScope(t)
	const binding = "resourcebindings/one-widget"
	for _, member := range members[:2] {
		s.apply(member, widgetCRD)
	}
	widget := s.installWidgets()
	for _, member := range members[:2] {
		s.await(hub, "clusters/"+member.name, "{.status.apiEnablements[*].groupVersion}", "*"+s.namespace+"*")
	}

	// With a scale subresource it needs no script.
	s.apply(hub, policy("all", "{apiVersion: $NS.example/v1, kind: Widget}, "+deployments, "propagateDeps: true, "+inTwo),
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {for: one}}}", "{apiVersion: $NS.example/v1, kind: Widget, metadata: {name: one}, spec: {size: 4, gears: 6, paint: red, extras: []}}")
	s.awaitEach(widget, "{.spec.size}", "2", "2")
	s.report(member1, widget, `{"size": 2, "turning": 3}`)
	s.report(member2, widget, `{"size": 1, "turning": 1}`)
	s.await(hub, widget, "{.status.size}", "3")

	s.apply(hub, customization("all", map[string]string{
		"replicaResource":          `function GetReplicas(w) return w.spec.gears, {resourceRequest = {cpu = require("kube").resourceAdd("1", "500m")}} end`,
		"replicaRevision":          `function ReviseReplica(w, n) w.spec.gears = n; return w end`,
		"retention":                `function Retain(desired, observed) desired.spec.paint = observed.spec.paint; return desired end`,
		"statusReflection":         `function ReflectStatus(w) return {turning = w.status.turning} end`,
		"healthInterpretation":     `function InterpretHealth(w) return w.status.turning >= w.spec.gears end`,
		"dependencyInterpretation": `function GetDependencies(w) return {{apiVersion = "v1", kind = "ConfigMap", labelSelector = {matchLabels = {["for"] = w.metadata.name}}}} end`,
		"statusAggregation": `function AggregateStatus(w, items)
			w.status = {turning = 0}
			for _, item in ipairs(items) do w.status.turning = w.status.turning + item.status.turning end
			return w
		end`,
	}))
	s.awaitEach(widget, "{.spec.size} {.spec.gears} {.spec.extras}", "4 3 []", "4 3 []")
	s.await(hub, binding, "{.spec.replicaRequirements.resourceRequest.cpu} {.status.aggregatedStatus[*].health} {.status.aggregatedStatus[0].status}", `1500m Healthy Unhealthy {"turning":3}`)
	s.await(hub, widget, "{.status}", `{"turning":4}`)
	s.awaitEach(settings, managed, "true", "true", absent)
	s.patch(member1, widget, `{"spec":{"paint":"blue"}}`)
	s.patch(hub, widget, `{"spec":{"gears":8}}`)
	s.awaitEach(widget, "{.spec.gears} {.spec.paint}", "4 blue", "4 red")
	s.advance(time.Second)
	s.apply(hub, customization("twin", map[string]string{"retention": ""}))
	s.await(hub, "resourceinterpretercustomizations/"+s.namespace+"-twin", condition("Ready", "message"), "*has that script for this kind*")

	// A script that takes all the memory that it can fails its own objects, and deletes nothing.
	s.patch(hub, "resourceinterpretercustomizations.config.karmada.io/"+s.namespace+"-all",
		`{"spec":{"customizations":{"replicaResource":{"luaScript":"function GetReplicas() local s = 'x'; while true do s = s .. s end end"}}}}`)
	s.await(hub, binding, verdict("Scheduled"), "SchedulerError: the script's GetReplicas: it *")
	s.apply(hub, deployment(2))
	s.awaitRollout(web)
	s.rest()
	s.awaitEach(widget, "{.spec.gears}", "4", "4")
}

func TestDividedJobs(t *testing.T) {
	s := newScope(t)
	job := func(name, mode string) string {
		return "{apiVersion: batch/v1, kind: Job, metadata: {name: " + name + "}, spec: {suspend: true, parallelism: 2, completions: 2, completionMode: " + mode +
			", template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}"
	}
	s.apply(hub, policy("all", "{apiVersion: batch/v1, kind: Job}", inTwo), job("plain", "NonIndexed"), job("indexed", "Indexed"))
	s.await(hub, "resourcebindings/indexed-job", shares+verdict("Scheduled"), "SchedulerError: an Indexed Job cannot be divided*")

	// One slot serves both parts in turn.
	s.awaitEach("jobs/plain", "{.spec.completions}", "1", "1")
	s.patch(hub, "jobs/plain", `{"spec":{"parallelism":1,"suspend":false}}`)
	s.await(hub, "jobs/plain", condition("Complete", "status")+" {.status.succeeded}", "True 2")
}

func TestScriptedKindsMoveAndDependOnEachOther(t *testing.T) {
	s := newScope(t)
	crd := strings.Replace(widgetCRD, ", scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}", "", 1)
	for _, c := range []*cluster{hub, member1, member2} {
		s.apply(c, crd)
	}
	for _, member := range members[:2] {
		s.await(hub, "clusters/"+member.name, "{.status.apiEnablements[*].groupVersion}", "*"+s.namespace+"*")
	}
	s.apply(hub, customization("all", map[string]string{
		"replicaResource":          `function GetReplicas(w) return w.spec.n, nil end`,
		"replicaRevision":          `function ReviseReplica(w, n) w.spec.n = n; return w end`,
		"healthInterpretation":     `function InterpretHealth(w) return w.spec.well or w.status ~= nil and w.status.well == true end`,
		"dependencyInterpretation": `function GetDependencies(w) return w.spec.needs and {{apiVersion = w.apiVersion, kind = w.kind, name = w.spec.needs}} or {} end`,
	}))
	object := func(name string) string { return "widgets." + s.namespace + ".example/" + name }
	widget := func(name, spec string) string {
		return "{apiVersion: $NS.example/v1, kind: Widget, metadata: {name: " + name + "}, spec: {" + spec + "}}"
	}
	place := func(name, member string) string {
		return policy(name, "{apiVersion: $NS.example/v1, kind: Widget, name: "+name+"}", "propagateDeps: true, placement: {clusterAffinity: {clusterNames: ["+member+"]}}")
	}
	s.apply(hub, widget("slow", "'n': 2"), place("slow", "member1"), widget("broken", ""), place("broken", "member1"))
	s.await(hub, "resourcebindings/broken-widget", verdict("Scheduled"), "SchedulerError: *GetReplicas*")

	// A script that fails on a dependency fails that alone.
	s.apply(hub, widget("parent", "'n': 1, needs: broken"), place("parent", "member2"),
		widget("a", "'n': 1, well: true, needs: b"), place("a", "member1"), widget("b", "'n': 1, well: true"), place("b", "member1"))
	s.await(member2, object("parent"), managed, "true")
	s.rest()
	s.check(member2, object("broken"), managed, absent)

	s.await(member1, object("a"), managed, "true")
	s.apply(hub, widget("b", "'n': 1, well: true, needs: a"))
	s.await(hub, "resourcebindings/a-widget", "{.spec.requiredBy[*].name}", "b-widget")
	s.apply(hub, place("a", "member2"), place("b", "member2"))
	s.awaitEach(object("a"), managed, absent, "true")
	s.awaitEach(object("b"), managed, absent, "true")

	s.await(member1, object("slow"), managed, "true")
	s.report(member1, object("slow"), "{well: true}")
	s.await(hub, "resourcebindings/slow-widget", "{.status.aggregatedStatus[*].health}", "Healthy")
	s.apply(hub, place("slow", "member2"))
	s.await(member2, object("slow"), managed, "true")
	s.await(hub, "resourcebindings/slow-widget", condition("FullyApplied", "message"), "*member1: it keeps 2 until*")
	s.rest()
	s.check(member1, object("slow"), "{.spec.n}", "2")
	s.report(member2, object("slow"), "{well: true}")
	s.await(member1, object("slow"), uid, absent)
}
