package e2e

import (
	"fmt"
	"strings"
)

const (
	duplicated = "placement: {}"
	evenly     = "placement: {replicaScheduling: {replicaSchedulingType: Divided}}"
	weighted   = `placement: {replicaScheduling: {weightPreference: {staticWeightList: [
		{targetCluster: {clusterNames: [member1]}, weight: 3}, {targetCluster: {clusterNames: [member2]}, weight: 2},
		{targetCluster: {clusterNames: [member3]}, weight: 1}]}}}`
	inMember1 = "placement: {clusterAffinity: {clusterNames: [member1]}}"
	inTwo     = "placement: {clusterAffinity: {clusterNames: [member1, member2]}, replicaScheduling: {replicaSchedulingType: Divided}}"

	deployments = "{apiVersion: apps/v1, kind: Deployment}"
	configMaps  = "{apiVersion: v1, kind: ConfigMap}"

	web        = "deployments/web"
	webBinding = "resourcebindings/web-deployment"
	settings   = "configmaps/settings"
)

func workload(kind, name string, count int) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %[2]s}, spec: {replicas: %d, selector: {matchLabels: {app: %[2]s}},
		template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: app, image: "app:1", resources: {requests: {cpu: 100m}}, ports: [{containerPort: 80}]}]}}}}`, kind, name, count)
}

func deployment(count int) string { return workload("Deployment", "web", count) }

func configMap(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {key: %s}}", name, value)
}

func policy(name, selectors, rest string) string {
	return fmt.Sprintf("{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: %s}, spec: {resourceSelectors: [%s], %s}}", name, selectors, rest)
}

func clusterPolicy(name, selectors, rest string) string {
	return fmt.Sprintf("{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterPropagationPolicy, metadata: {name: %s}, spec: {resourceSelectors: [%s], %s}}", name, selectors, rest)
}

func override(name, selectors, rules string) string {
	return fmt.Sprintf("{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: %s}, spec: {resourceSelectors: [%s], overrideRules: [%s]}}", name, selectors, rules)
}

// in is an override rule for one member.
func in(member, overriders string) string {
	return fmt.Sprintf("{targetCluster: {clusterNames: [%s]}, overriders: {%s}}", member, overriders)
}

// withPod adds fields to a workload's pod.
func withPod(manifest, fields string) string {
	return strings.Replace(manifest, "containers: [", fields+", containers: [", 1)
}

func cron(name, target, rules string) string {
	return fmt.Sprintf("{apiVersion: autoscaling.karmada.io/v1alpha1, kind: CronFederatedHPA, metadata: {name: %s}, spec: {scaleTargetRef: %s, rules: [%s]}}", name, target, rules)
}

func targetDeployment(name string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, name: %s}", name)
}

// byCPU asks for one pod per 100m of load, and promptly follows the load down as well.
const (
	byCPU    = "metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 100}}}]"
	promptly = "behavior: {scaleDown: {stabilizationWindowSeconds: 0}, scaleUp: {policies: [{type: Pods, value: 100, periodSeconds: 1}]}}"
)

func federatedHPA(name, target, rest string) string {
	return fmt.Sprintf("{apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA, metadata: {name: %s}, spec: {scaleTargetRef: %s, %s}}", name, target, rest)
}

func nativeHPA(name, target, rest string) string {
	return fmt.Sprintf("{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: %s}, spec: {scaleTargetRef: %s, %s}}", name, target, rest)
}

func cronHPA(name, target, crons string) string {
	return fmt.Sprintf("{apiVersion: extensions.tkestack.io/v1, kind: CronHPA, metadata: {name: %s}, spec: {scaleTargetRef: %s, crons: [%s]}}", name, target, crons)
}

func quota(assignments string) string {
	return "{apiVersion: policy.karmada.io/v1alpha1, kind: FederatedResourceQuota, metadata: {name: team}, spec: {overall: {cpu: 500m}, staticAssignments: [" + assignments + "]}}"
}

func customization(name string, scripts map[string]string) string {
	var fields []string
	for field, source := range scripts {
		fields = append(fields, fmt.Sprintf("%s: {luaScript: %q}", field, source))
	}
	return fmt.Sprintf("{apiVersion: config.karmada.io/v1alpha1, kind: ResourceInterpreterCustomization, metadata: {name: $NS-%s}, spec: {target: {apiVersion: $NS.example/v1, kind: Widget}, customizations: {%s}}}",
		name, strings.Join(fields, ", "))
}

// widgetCRD defines a scalable kind in a group that is the test's own.
const widgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.$NS.example}, spec: {
	group: $NS.example, scope: Namespaced, names: {kind: Widget, plural: widgets},
	versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}},
		subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}}]}}`

const (
	webAutoscaler = "federatedhpas/web"
	utilization   = "{.status.currentMetrics[0].resource.current.averageUtilization}"
	settledAt     = "{.spec.replicas} {.status.readyReplicas}"
)

// verdict is the JSONPath of a condition's reason and message.
func verdict(conditionType string) string {
	return condition(conditionType, "reason") + ": " + condition(conditionType, "message")
}

const (
	retainLabel = "resourcetemplate.karmada.io/retain-replicas"
)

// retaining gives a manifest the label by hand.
func retaining(manifest string) string {
	return strings.Replace(manifest, "metadata: {", `metadata: {labels: {`+retainLabel+`: "true"}, `, 1)
}

const (
	statefulSets = "{apiVersion: apps/v1, kind: StatefulSet}"
	size         = "replicatemplates/size"
	ledger       = "statefulsets/ledger"

	mirroring = `grafana.com/rollout-mirror-replicas-from-resource-name: size, grafana.com/rollout-mirror-replicas-from-resource-kind: ReplicaTemplate,
		grafana.com/rollout-mirror-replicas-from-resource-api-version: rollout-operator.grafana.com/v1`
	hooked = `grafana.com/prepare-downscale-http-path: shutdown, grafana.com/prepare-downscale-http-port: "8080"`
	// calls are the Events in which the simulated pods say what they were told.
	calls = `{.items[?(@.source.component=="sandbox")].message}`
)

func replicaTemplate(count int) string {
	return fmt.Sprintf("{apiVersion: rollout-operator.grafana.com/v1, kind: ReplicaTemplate, metadata: {name: size}, spec: {replicas: %d, labelSelector: app=ledger}}", count)
}

func draining(delay string) string {
	return fmt.Sprintf(`grafana.com/rollout-delayed-downscale: %s, grafana.com/rollout-prepare-delayed-downscale-url: "http://any:7070/drain"`, delay)
}

// set is a StatefulSet whose pods start side by side.
func set(name string, count int, labels string, annotations ...string) string {
	return strings.Replace(workload("StatefulSet", name, count), "}, spec: {",
		fmt.Sprintf(", labels: {%s}, annotations: {%s}}, spec: {podManagementPolicy: Parallel, ", labels, strings.Join(annotations, ", ")), 1)
}

func (s scope) awaitReady(c *cluster, object string, count int) {
	s.Helper()
	s.await(c, object, replicas+" {.status.readyReplicas}", fmt.Sprint(count, " ", count))
}

const (
	shopPlan = "scalingplans/shop"
	bounds   = "{.spec.minReplicas} {.spec.maxReplicas}"
	// suspension is whether a CronJob is suspended, and by which plan.
	suspension = `{.spec.suspend} {.metadata.annotations.tideway\.io/suspended-by}`

	everyDeployment = "{apiVersion: apps/v1, kind: Deployment, selector: {}}"
	// These are the times of a window that is open, and of one that is not.
	opened = `from: "2020-01-01T00:00:00Z", until: "2199-01-01T00:00:00Z"`
	closed = `from: "2198-01-01T00:00:00Z", until: "2199-01-01T00:00:00Z"`
)

func scalingPlan(name, targets string, windows ...string) string {
	return fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPlan, metadata: {name: %s}, spec: {targets: [%s], windows: [%s]}}",
		name, targets, strings.Join(windows, ", "))
}

func window(name, times, rest string) string {
	return fmt.Sprintf("{name: %s, %s, %s}", name, times, rest)
}

func sleeping(times string) string { return window("night", times, "sleep: true") }

func tier(name string, level int) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, name: %s, level: %d}", name, level)
}

func cronJob(name string, suspended bool) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: %s}, spec: {suspend: %t, schedule: "0 0 29 2 *",
		jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}}}`, name, suspended)
}

const (
	guard = "watchdogs/guard"
	// marks are a workload's count, its saved count, and the Watchdogs that hold it.
	marks = `{.spec.replicas} {.metadata.annotations.dependency-watchdog\.gardener\.cloud/replicas} {.metadata.annotations.tideway\.io/held-by}`
)

func watchdog(name, probe string, dependents ...string) string {
	return fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: Watchdog, metadata: {name: %s}, spec: {initialDelay: 0s, probeInterval: 500ms, %s, dependentResourceInfos: [%s]}}",
		name, probe, strings.Join(dependents, ", "))
}

func dependent(name, up string) string {
	return fmt.Sprintf("{ref: %s, scaleDown: {}, scaleUp: {%s}}", targetDeployment(name), up)
}
