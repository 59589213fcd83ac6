package autoscale

import (
	"maps"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// Validate does not rely on admission, which an object may predate. The rest of the package needs a valid spec.
func Validate(spec Spec) (problems field.ErrorList) {
	path := field.NewPath("spec")
	switch least, greatest := Bounds(spec); {
	case least < 0:
		problems = append(problems, field.Invalid(path.Child("minReplicas"), least, "must be 0 or more"))
	case greatest < max(least, 1):
		problems = append(problems, field.Invalid(path.Child("maxReplicas"), greatest, "must be at least minReplicas, and 1 or more"))
	case least == 0 && !CanWake(spec):
		problems = append(problems, field.Invalid(path.Child("minReplicas"), least, NeedsWakingMetric))
	}
	for i, metric := range spec.Metrics {
		if problem := checkMetric(MetricOf(metric)); problem != "" {
			problems = append(problems, field.Invalid(path.Child("metrics").Index(i), field.OmitValueType{}, problem))
		}
	}
	up, down := Settings{}.directions(spec)
	directions := map[string]direction{"scaleUp": up, "scaleDown": down}
	for _, name := range slices.Sorted(maps.Keys(directions)) {
		if problem := directions[name].check(); problem != "" {
			problems = append(problems, field.Invalid(path.Child("behavior", name), field.OmitValueType{}, problem))
		}
	}
	return problems
}

func checkMetric(m Metric) string {
	target := m.Target
	_, selectorErr := metav1.LabelSelectorAsSelector(m.Selector)
	described, versionErr := schema.ParseGroupVersion(m.Object.APIVersion)
	isObject := m.Type == autoscalingv2.ObjectMetricSourceType
	notPositive := func(q *resource.Quantity) bool { return q != nil && q.Sign() <= 0 }
	// These names become parts of a URL, and must not lead out of the namespace.
	noSegment := func(name string) bool { return len(content.IsPathSegmentName(name)) > 0 }
	switch {
	case m.Type == "":
		return "type must be Resource, ContainerResource, Pods, Object or External, with the source of that name set"
	case m.Name == "" || !m.IsResource() && noSegment(m.Name):
		return "the metric needs a name, without / or %"
	case m.Type == autoscalingv2.ContainerResourceMetricSourceType && m.Container == "":
		return "name the container"
	case isObject && (m.Object.Kind == "" || m.Object.Name == "" || m.Object.Name == "*" || noSegment(m.Object.Name)):
		return "describedObject needs a kind, and one object's name"
	case isObject && (versionErr != nil || noSegment(described.Group) || noSegment(described.Version)):
		return "describedObject.apiVersion must be like v1 or apps/v1"
	case selectorErr != nil:
		return "the metric's selector: " + selectorErr.Error()
	case m.IsResource() && (target.AverageUtilization == nil) == (target.AverageValue == nil):
		return "the target needs exactly one of averageUtilization and averageValue"
	case m.Type == autoscalingv2.PodsMetricSourceType && target.AverageValue == nil:
		return "the target needs averageValue"
	case !m.PerPod() && target.Value == nil && target.AverageValue == nil:
		return "the target needs value or averageValue"
	case ptr.Deref(target.AverageUtilization, 1) <= 0 || notPositive(target.Value) || notPositive(target.AverageValue):
		return "the target must be above zero"
	}
	return ""
}

func (d direction) check() string {
	switch {
	case d.window < 0 || d.window > seconds(3600):
		return "stabilizationWindowSeconds must be from 0 to 3600"
	case d.tolerance < 0:
		return "tolerance must not be negative"
	case d.selects != autoscalingv2.MaxChangePolicySelect && d.selects != autoscalingv2.MinChangePolicySelect && d.selects != autoscalingv2.DisabledPolicySelect:
		return "selectPolicy must be Max, Min or Disabled"
	case slices.ContainsFunc(d.policies, func(p autoscalingv2.HPAScalingPolicy) bool {
		return p.Type != autoscalingv2.PodsScalingPolicy && p.Type != autoscalingv2.PercentScalingPolicy || p.Value < 1 || p.PeriodSeconds < 1 || p.PeriodSeconds > 1800
	}):
		return "each policy needs the type Pods or Percent, a value above zero, and periodSeconds from 1 to 1800"
	}
	return ""
}
