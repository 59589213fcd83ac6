package builtin

import (
	"math"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// autoscalerDelay is how long after a change an autoscaler looks. Without a change it has no reason to.
const autoscalerDelay = 2 * time.Second

func (c *Cluster) wakeAutoscalers() {
	for _, autoscaler := range c.Server.List(autoscalerKind, "") {
		c.queue.Add(0, autoscalerDelay, autoscaler.Ref)
	}
}

// autoscale is a HorizontalPodAutoscaler that goes by CPU, with a scale-down window and without rate limits.
func (c *Cluster) autoscale(ref model.Ref) {
	autoscaler := apiserver.As[autoscalingv2.HorizontalPodAutoscaler](c.Server.Get(ref))
	if autoscaler == nil {
		delete(c.lastBusy, ref)
		return
	}
	spec := autoscaler.Spec
	target := c.Server.Get(model.NewRef(spec.ScaleTargetRef.APIVersion, spec.ScaleTargetRef.Kind, ref.Namespace, spec.ScaleTargetRef.Name))
	if target == nil {
		return
	}
	current := int32(target.Int("spec", "replicas"))
	desired := c.neededPods(target, spec, current)

	window := 5 * time.Minute
	if spec.Behavior != nil && spec.Behavior.ScaleDown != nil && spec.Behavior.ScaleDown.StabilizationWindowSeconds != nil {
		window = time.Duration(*spec.Behavior.ScaleDown.StabilizationWindowSeconds) * time.Second
	}
	if _, known := c.lastBusy[ref]; !known || desired >= current {
		c.lastBusy[ref] = c.process.Now()
	}
	if left := window - c.process.Since(c.lastBusy[ref]); desired < current && left > 0 {
		desired = current
		c.queue.Add(0, left, ref)
	}

	desired = min(max(desired, ptr.Deref(spec.MinReplicas, 1)), spec.MaxReplicas)
	if current == 0 {
		desired = 0 // which switches it off
	}
	if desired != current && c.writer.Scale(target.Ref, desired) != nil {
		c.queue.Add(0, 15*time.Second, ref)
	}
	c.setStatus(ref, map[string]any{"currentReplicas": current, "desiredReplicas": desired})
}

// neededPods is the present count unless the load of the ready pods calls for another.
func (c *Cluster) neededPods(target *apiserver.Object, spec autoscalingv2.HorizontalPodAutoscalerSpec, current int32) int32 {
	w := c.workload(target.Ref)
	// A ReplicaTemplate has no pods, and selects those of its mirror.
	for _, mirror := range c.workloads {
		if w == nil && target.Text("spec", "labelSelector") == "app="+mirror.revision.template.Labels["app"] {
			w = mirror
		}
	}
	if w == nil || w.count(isReady) == 0 || w.revision.milliCPU == 0 {
		return current
	}
	utilization := int32(80)
	if len(spec.Metrics) > 0 && spec.Metrics[0].Resource != nil {
		utilization = ptr.Deref(spec.Metrics[0].Resource.Target.AverageUtilization, utilization)
	}
	_, total, _ := c.part(w.Ref, "cpu")
	return int32(math.Ceil(float64(total) * 100 / float64(w.revision.milliCPU*int64(utilization))))
}
