// Package autoscale is the arithmetic of a FederatedHPA: from the members' samples to a proposal, from proposals to a
// count, and from those to a status. It is pure.
package autoscale

import (
	"cmp"
	"errors"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
)

// Settings apply to every FederatedHPA.
type Settings struct {
	// Period is the time between evaluations.
	Period time.Duration
	// Tolerance is how far a ratio may be from 1 without a change, and DownWindow how long a proposal holds the count up.
	// A behaviour can set its own.
	Tolerance  float64
	DownWindow time.Duration
	// For CPUInitialization after a pod starts, its CPU counts only once it is Ready. A pod whose readiness last changed
	// within ReadinessDelay of its start has never been Ready.
	CPUInitialization, ReadinessDelay time.Duration
}

// Defaults are those of Kubernetes.
func Defaults() Settings {
	return Settings{Period: 15 * time.Second, Tolerance: 0.1, DownWindow: 5 * time.Minute, CPUInitialization: 5 * time.Minute, ReadinessDelay: 30 * time.Second}
}

// Check refuses settings that cannot work.
func (s Settings) Check() error {
	switch {
	case s.Period < 100*time.Millisecond:
		return errors.New("the autoscalers' sync period must be at least 100ms")
	case !(s.Tolerance >= 0):
		return errors.New("the autoscalers' tolerance must be 0 or more")
	case min(s.DownWindow, s.CPUInitialization, s.ReadinessDelay) < 0:
		return errors.New("the autoscalers' stabilization, initialization and readiness periods must not be negative")
	}
	return nil
}

// Spec is a FederatedHPA's spec.
type Spec = autoscalingv1alpha1.FederatedHPASpec

// Bounds returns the least and the greatest count.
func Bounds(spec Spec) (least, greatest int32) {
	return ptr.Deref(spec.MinReplicas, 1), spec.MaxReplicas
}

// Metrics returns a spec's metrics, of which there is at least one.
func Metrics(spec Spec) []autoscalingv2.MetricSpec {
	if len(spec.Metrics) > 0 {
		return spec.Metrics
	}
	return []autoscalingv2.MetricSpec{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
		Name: corev1.ResourceCPU, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(80))},
	}}}
}

// Metric is what the five kinds of source have in common.
type Metric struct {
	Type autoscalingv2.MetricSourceType
	// Name is a resource's or a metric's.
	autoscalingv2.MetricIdentifier
	Container string
	Object    autoscalingv2.CrossVersionObjectReference
	Target    autoscalingv2.MetricTarget
}

// MetricOf returns a Metric without a Type if the source does not match the type.
func MetricOf(m autoscalingv2.MetricSpec) Metric {
	named := func(name corev1.ResourceName) autoscalingv2.MetricIdentifier {
		return autoscalingv2.MetricIdentifier{Name: string(name)}
	}
	switch {
	case m.Type == autoscalingv2.ResourceMetricSourceType && m.Resource != nil:
		return Metric{Type: m.Type, MetricIdentifier: named(m.Resource.Name), Target: m.Resource.Target}
	case m.Type == autoscalingv2.ContainerResourceMetricSourceType && m.ContainerResource != nil:
		source := m.ContainerResource
		return Metric{Type: m.Type, MetricIdentifier: named(source.Name), Container: source.Container, Target: source.Target}
	case m.Type == autoscalingv2.PodsMetricSourceType && m.Pods != nil:
		return Metric{Type: m.Type, MetricIdentifier: m.Pods.Metric, Target: m.Pods.Target}
	case m.Type == autoscalingv2.ObjectMetricSourceType && m.Object != nil:
		return Metric{Type: m.Type, MetricIdentifier: m.Object.Metric, Object: m.Object.DescribedObject, Target: m.Object.Target}
	case m.Type == autoscalingv2.ExternalMetricSourceType && m.External != nil:
		return Metric{Type: m.Type, MetricIdentifier: m.External.Metric, Target: m.External.Target}
	}
	return Metric{}
}

// IsResource is true for the metrics that metrics.k8s.io serves.
func (m Metric) IsResource() bool {
	return m.Type == autoscalingv2.ResourceMetricSourceType || m.Type == autoscalingv2.ContainerResourceMetricSourceType
}

// PerPod is false for the metrics that have one value in each cluster.
func (m Metric) PerPod() bool { return m.IsResource() || m.Type == autoscalingv2.PodsMetricSourceType }

func (m Metric) String() string {
	switch {
	case m.Container != "":
		return m.Name + " of container " + m.Container
	case m.Object.Kind != "":
		return m.Name + " of " + m.Object.Kind + " " + m.Object.Name
	}
	return m.Name
}

// direction is the rules for scaling one way, with every default filled in.
type direction struct {
	window    time.Duration
	tolerance float64
	selects   autoscalingv2.ScalingPolicySelect
	policies  []autoscalingv2.HPAScalingPolicy
}

func (s Settings) directions(spec Spec) (up, down direction) {
	double := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	four := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}
	behavior := ptr.Deref(spec.Behavior, autoscalingv2.HorizontalPodAutoscalerBehavior{})
	up = direction{tolerance: s.Tolerance, policies: []autoscalingv2.HPAScalingPolicy{four, double}}
	down = direction{tolerance: s.Tolerance, policies: []autoscalingv2.HPAScalingPolicy{double}, window: s.DownWindow}
	return up.with(behavior.ScaleUp), down.with(behavior.ScaleDown)
}

func (d direction) with(given *autoscalingv2.HPAScalingRules) direction {
	rules := cmp.Or(given, &autoscalingv2.HPAScalingRules{})
	d.selects = ptr.Deref(rules.SelectPolicy, autoscalingv2.MaxChangePolicySelect)
	if rules.StabilizationWindowSeconds != nil {
		d.window = seconds(*rules.StabilizationWindowSeconds)
	}
	if rules.Tolerance != nil {
		d.tolerance = rules.Tolerance.AsApproximateFloat64()
	}
	if len(rules.Policies) > 0 {
		d.policies = rules.Policies
	}
	return d
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

// Memory is how long a spec's rate limits look back.
func Memory(spec Spec) (longest time.Duration) {
	if spec.Behavior == nil {
		return 0
	}
	up, down := Settings{}.directions(spec)
	for _, policies := range [][]autoscalingv2.HPAScalingPolicy{up.policies, down.policies} {
		for _, policy := range policies {
			longest = max(longest, seconds(policy.PeriodSeconds))
		}
	}
	return longest
}
