package simulation

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/simulation/builtin"
)

const (
	namespace = "shop"

	policyAPI      = "policy.karmada.io/v1alpha1"
	autoscalingAPI = "autoscaling.karmada.io/v1alpha1"
	scalingAPI     = "scaling.tideway.io/v1alpha1"

	// podMilliCPU is what a pod requests, and the load for which an autoscaler wants one.
	podMilliCPU = 100
	// mostReplicas bounds every count that a user asks for.
	mostReplicas = 7
)

var (
	memberNames = []string{"member1", "member2", "member3"}

	cronJobRef = model.NewRef("batch/v1", "CronJob", namespace, "report")
	planRef    = model.NewRef(scalingAPI, "ScalingPlan", namespace, "hours")
)

// fields and list are the parts of a manifest.
type (
	fields = map[string]any
	list   = []any
)

func manifest(apiVersion, kind, name string, spec fields) *unstructured.Unstructured {
	object := fields{"apiVersion": apiVersion, "kind": kind, "metadata": fields{"namespace": namespace, "name": name}}
	if spec != nil {
		object["spec"] = spec
	}
	return &unstructured.Unstructured{Object: object}
}

func listOf(names []string) list {
	items := make(list, len(names))
	for i, name := range names {
		items[i] = name
	}
	return items
}

func claimSpec() fields {
	return fields{"accessModes": list{"ReadWriteOnce"}, "resources": fields{"requests": fields{"storage": "1Gi"}}}
}

// reference is how other objects name the workload.
func (w *workload) reference() fields {
	return fields{"apiVersion": "apps/v1", "kind": w.kind, "name": w.name}
}

func (w *workload) containers() list {
	container := fields{"name": "app", "image": w.image, "resources": fields{"requests": fields{"cpu": fmt.Sprint(podMilliCPU, "m")}}}
	if w.settings != "" {
		container["volumeMounts"] = list{fields{"name": "settings", "mountPath": "/settings"}}
	}
	return list{container}
}

func (w *workload) volumes() list {
	var volumes list
	for _, name := range w.addedMounts {
		volumes = append(volumes, fields{"name": name, "configMap": fields{"name": name}})
	}
	if w.settings != "" {
		volumes = append(volumes, fields{"name": "settings", "configMap": fields{"name": w.settings}})
	}
	if w.mountsClaim {
		volumes = append(volumes, fields{"name": "data", "persistentVolumeClaim": fields{"claimName": "data"}})
	}
	return volumes
}

func (w *workload) manifest(count int) *unstructured.Unstructured {
	spec := fields{
		"replicas": int64(count),
		"selector": fields{"matchLabels": fields{"app": w.name}},
		"template": fields{
			"metadata": fields{"labels": fields{"app": w.name}, "annotations": fields{builtin.StartupAnnotation: w.startup.String()}},
			"spec":     fields{"containers": w.containers(), "volumes": w.volumes()},
		},
	}
	if w.kind == "StatefulSet" {
		spec["podManagementPolicy"] = "Parallel"
	}
	if w.claimRetention != nil {
		spec["volumeClaimTemplates"] = list{fields{"metadata": fields{"name": "data"}, "spec": claimSpec()}}
		spec["persistentVolumeClaimRetentionPolicy"] = w.claimRetention
	}

	labels, annotations := map[string]string{}, map[string]string{}
	if w.drainDelay > 0 {
		annotations["grafana.com/rollout-delayed-downscale"] = fmt.Sprintf("%.0fs", w.drainDelay.Seconds())
		annotations["grafana.com/rollout-prepare-delayed-downscale-url"] = "http://pod:7070/drain"
	}
	if w.lastCall {
		labels["grafana.com/prepare-downscale"] = "true"
		annotations["grafana.com/prepare-downscale-http-path"] = "shutdown"
		annotations["grafana.com/prepare-downscale-http-port"] = "8080"
	}
	if w.sizing == byMembersByHand {
		labels["resourcetemplate.karmada.io/retain-replicas"] = "true"
	}
	object := manifest("apps/v1", w.kind, w.name, spec)
	object.SetLabels(labels)
	object.SetAnnotations(annotations)
	return object
}

// autoscaler is a FederatedHPA or a HorizontalPodAutoscaler that follows the load at once.
func (w *workload) autoscaler(apiVersion, kind string) *unstructured.Unstructured {
	return manifest(apiVersion, kind, w.name, fields{
		"scaleTargetRef": w.reference(),
		"minReplicas":    int64(w.minReplicas),
		"maxReplicas":    int64(mostReplicas),
		"metrics":        list{fields{"type": "Resource", "resource": fields{"name": "cpu", "target": fields{"type": "Utilization", "averageUtilization": int64(100)}}}},
		"behavior":       fields{"scaleDown": fields{"stabilizationWindowSeconds": int64(0)}},
	})
}

// policy is what a workload's PropagationPolicy says.
type policy struct {
	clusters []string
	division division
	// weights are by cluster, for a static division.
	weights []int
	lazy    bool
	staged  bool
	// preserves also has the policy adopt what it finds, so that a template which comes back can take its copies over.
	preserves    bool
	dependencies bool
	// purgeMode is for a failover from a cluster, and with failsOver also from an unhealthy copy.
	purgeMode string
	failsOver bool
}

type division string

const (
	duplicated division = "duplicated"
	byWeight   division = "by weight"
	byCapacity division = "by capacity"
)

func (w *workload) policyManifest() *unstructured.Unstructured {
	p := w.policy
	placement := fields{"clusterAffinity": fields{"clusterNames": listOf(p.clusters)}}
	switch p.division {
	case byWeight:
		var weights list
		for i, cluster := range p.clusters {
			weights = append(weights, fields{"targetCluster": fields{"clusterNames": list{cluster}}, "weight": int64(p.weights[i])})
		}
		placement["replicaScheduling"] = fields{"replicaSchedulingType": "Divided", "weightPreference": fields{"staticWeightList": weights}}
	case byCapacity:
		placement["replicaScheduling"] = fields{"replicaSchedulingType": "Divided", "weightPreference": fields{"dynamicWeight": "AvailableReplicas"}}
	}
	selectors := list{w.reference()}
	if w.sizing == byMembersHPAs {
		selectors = append(selectors, fields{"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "name": w.name})
	}
	if w.hasCronJob {
		selectors = append(selectors, fields{"apiVersion": "batch/v1", "kind": "CronJob", "name": cronJobRef.Name})
	}

	spec := fields{"resourceSelectors": selectors, "placement": placement, "propagateDeps": p.dependencies}
	if p.lazy {
		spec["activationPreference"] = "Lazy"
	}
	if p.preserves {
		spec["preserveResourcesOnDeletion"] = true
		spec["conflictResolution"] = "Overwrite"
	}
	if p.purgeMode != "" {
		failover := fields{"cluster": fields{"purgeMode": p.purgeMode}}
		if p.failsOver {
			failover["application"] = fields{"decisionConditions": fields{"tolerationSeconds": int64(25)}, "purgeMode": p.purgeMode}
		}
		spec["failover"] = failover
	}
	object := manifest(policyAPI, "PropagationPolicy", w.name, spec)
	if p.staged {
		object.SetAnnotations(map[string]string{rolloutv1alpha1.StrategyAnnotation: strategyName})
	}
	return object
}

func cronJob() *unstructured.Unstructured {
	pod := fields{"restartPolicy": "Never", "containers": list{fields{"name": "report", "image": "report:1"}}}
	return manifest("batch/v1", "CronJob", cronJobRef.Name, fields{
		"schedule": "0 3 * * *", "suspend": false, "jobTemplate": fields{"spec": fields{"template": fields{"spec": pod}}},
	})
}

// oneOff is the schedule that fires at one time in a year.
func oneOff(at time.Time) string {
	return fmt.Sprintf("%d %d %d %d %d *", at.Second(), at.Minute(), at.Hour(), at.Day(), at.Month())
}

func (h *history) planManifest() *unstructured.Unstructured {
	var targets list
	for level, w := range h.workloads {
		target := w.reference()
		target["level"] = int64(level)
		targets = append(targets, target)
		if w.hasCronJob {
			targets = append(targets, fields{"apiVersion": "batch/v1", "kind": "CronJob", "name": cronJobRef.Name})
		}
	}
	return manifest(scalingAPI, "ScalingPlan", planRef.Name, fields{"targets": targets, "windows": slices.Clone(h.users.windows)})
}

// watchdog holds the first workload: where the second has no ready pod, or else where the nodes' leases have expired.
func (h *history) watchdog() *unstructured.Unstructured {
	dependent := fields{"ref": h.workloads[0].reference(), "scaleDown": fields{"level": int64(0)}, "scaleUp": fields{"level": int64(0)}}
	spec := fields{
		"initialDelay": "0s", "probeInterval": "10s", "failureThreshold": int64(1), "successThreshold": int64(1), "dependentResourceInfos": list{dependent},
	}
	if len(h.workloads) > 1 {
		spec["dependsOn"] = h.workloads[1].reference()
	} else {
		spec["clusters"] = fields{}
		spec["kcmNodeMonitorGraceDuration"] = "12s"
	}
	return manifest(scalingAPI, "Watchdog", "guard", spec)
}

// taintPolicy fails workloads over from a member that is not Ready.
func taintPolicy() *unstructured.Unstructured {
	when := func(operator string) list {
		return list{fields{"conditionType": "Ready", "operator": operator, "statusValues": list{"True"}}}
	}
	return manifest(policyAPI, "ClusterTaintPolicy", "fail-over", fields{
		"addOnConditions": when("NotIn"), "removeOnConditions": when("In"), "taints": list{fields{"key": "example.com/down", "effect": "NoExecute"}},
	})
}
