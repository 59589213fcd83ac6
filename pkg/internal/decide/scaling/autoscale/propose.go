package autoscale

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Site is what one cluster said about a workload.
type Site struct {
	Cluster string
	// Share is the count that the placement gives it.
	Share int32
	// Unplaced is true for a cluster where the workload could run, and does not. It has only Readings.
	Unplaced bool
	// Problem says why nothing else is known.
	Problem string
	// Absent is true if the problem is that the cluster has no such workload, and NoSelector if it is that the workload
	// does not say which pods are its own.
	Absent, NoSelector bool
	// Replicas and Selector are from the status of its /scale.
	Replicas int32
	Selector string
	Pods     []corev1.Pod
	// Readings are in the order of Metrics.
	Readings []Reading
}

// Reading is one cluster's answer for one metric.
type Reading struct {
	// Problem says why there is none. NotFound is true if that is the adapter's answer, and not a failure to ask it.
	Problem  string
	NotFound bool
	// Skipped is true if the cluster was not asked.
	Skipped bool
	// Pods has the samples of a per-pod metric, by pod name. Value is that of any other.
	Pods  map[string]Sample
	Value float64
}

// Sample is a pod's value over the Window that ends At.
type Sample struct {
	Value  float64
	At     time.Time
	Window time.Duration
}

// Observation is a workload at one moment.
type Observation struct {
	Settings Settings
	Spec     Spec
	// Shared names the metrics of which every member reports the whole fleet's value.
	Shared []string
	// Count is the hub's. At zero, only Object and External metrics count.
	Count int32
	// Copies is how many clusters each run the whole count. It is needed only at zero, where no share shows it.
	Copies int
	Sites  []Site
	Now    time.Time

	// unplaced are the sites that Propose has taken out of Sites.
	unplaced []Site
}

// Proposal is the count that the metrics call for, before stabilisation and limits.
type Proposal struct {
	// Count is the present one if nothing could be measured. It is never below that while a placed cluster has Gaps, and
	// does not fall to zero while any has.
	Count int32
	// Why describes the metric that asked for most.
	Why     string
	Metrics []autoscalingv2.MetricStatus
	// Gaps name the members and metrics that gave no data.
	Gaps []string
	// Failure is the first metric that failed, unless another asked for no less than the present count.
	Failure *Problem
}

// measure is what one metric says.
type measure struct {
	count   int32
	current autoscalingv2.MetricValueStatus
	text    string
	// Of a per-pod metric, work has only the gaps.
	work
}

// Propose takes the highest count that any metric calls for.
func Propose(o Observation) Proposal {
	o.unplaced = slices.DeleteFunc(slices.Clone(o.Sites), func(site Site) bool { return !site.Unplaced })
	o.Sites = slices.DeleteFunc(slices.Clone(o.Sites), func(site Site) bool { return site.Unplaced })
	p := Proposal{Count: -1, Gaps: silences(o.Sites)}
	gapsElsewhere := silences(o.unplaced)
	for i, spec := range Metrics(o.Spec) {
		metric, take := MetricOf(spec), o.measureValue
		if metric.PerPod() && o.Count == 0 {
			continue
		}
		if metric.PerPod() {
			take = o.measurePods
		}
		m, err := take(metric, i)
		if err != nil {
			message := fmt.Sprintf("%s: %v", metric, err)
			if p.Gaps = append(p.Gaps, message); p.Failure == nil {
				p.Failure = Inactive("FailedGet"+string(metric.Type)+"Metric", message)
			}
			continue
		}
		p.Gaps, p.Metrics = append(p.Gaps, m.gaps...), append(p.Metrics, metric.status(m.current))
		gapsElsewhere = append(gapsElsewhere, m.gapsElsewhere...)
		if m.total > 0 {
			m.count = max(m.count, 1) // however little work there is
		}
		if m.count > p.Count {
			p.Count, p.Why = m.count, fmt.Sprintf("%s is %s", metric, m.text)
		}
	}
	if p.Count >= o.Count {
		p.Failure = nil
	} else if len(p.Gaps) > 0 {
		p.Count = o.Count
	}
	// A cluster without a share has no pods whose load could be missed, so it only keeps the last replica from going.
	if p.Count == 0 && len(gapsElsewhere) > 0 {
		p.Count, p.Gaps = min(o.Count, 1), append(p.Gaps, gapsElsewhere...)
	}
	return p
}

// silences describe the sites that did not answer.
func silences(sites []Site) (gaps []string) {
	for _, site := range sites {
		if site.Problem != "" {
			gaps = append(gaps, site.Cluster+": "+site.Problem)
		}
	}
	return gaps
}

// answering are the sites whose pods are known.
func (o Observation) answering() []Site {
	return slices.DeleteFunc(slices.Clone(o.Sites), func(site Site) bool { return site.Problem != "" })
}

// unheardReplicas are the shares of the sites that do not answer. Their pods take their part of a shared load all the same.
func (o Observation) unheardReplicas() (replicas float64) {
	for _, site := range o.Sites {
		if site.Problem != "" && !site.Absent {
			replicas += float64(site.Share)
		}
	}
	return replicas
}

// toHubCount turns a number of pods in some sites into the hub count that would give them so many. Under Duplicated
// placement it divides by the number of sites; where sites are missing it extrapolates.
func (o Observation) toHubCount(pods float64, sites []Site) int32 {
	var shares float64
	for _, site := range sites {
		shares += float64(site.Share)
	}
	if shares == 0 {
		return o.Count
	}
	return int32(min(max(math.Ceil(pods*float64(o.Count)/shares-epsilon), 0), math.MaxInt32))
}

// epsilon keeps a result that is exact in decimals, such as 1.1 × 10, on its side of a boundary.
const epsilon = 1e-9

func (o Observation) tolerates(ratio float64) bool {
	up, down := o.Settings.directions(o.Spec)
	return 1-down.tolerance-epsilon <= ratio && ratio <= 1+up.tolerance+epsilon
}

// measureValue handles an Object or an External metric.
func (o Observation) measureValue(metric Metric, index int) (measure, error) {
	w, err := o.readWork(metric, index)
	if err != nil {
		return measure{}, err
	}
	var replicas, ready float64
	sites := o.answering()
	for _, site := range sites {
		replicas += float64(site.Replicas)
		for _, pod := range site.Pods {
			if condition := readiness(&pod); pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning && condition.Status == corev1.ConditionTrue {
				ready++
			}
		}
	}
	// Pods that never start must not keep a workload from stopping.
	if o.Count == 0 || ready == 0 && w.total <= 0 && o.mayStop() {
		return o.measureWithoutPods(metric, w), nil
	}

	m := measure{count: o.Count, work: w}
	if target := metric.Target; metric.byAverage() {
		servedBy := sites
		if slices.Contains(o.Shared, metric.Name) {
			servedBy = o.Sites
			replicas += o.unheardReplicas()
		}
		if replicas == 0 {
			return m, errors.New("the members report no replicas")
		}
		m.current.AverageValue = quantity(w.total/replicas, target.AverageValue)
		m.text = fmt.Sprintf("%s a pod, with a target of %s", m.current.AverageValue, target.AverageValue)
		if needed := w.total / target.AverageValue.AsApproximateFloat64(); !o.tolerates(needed / replicas) {
			m.count = o.toHubCount(needed, servedBy)
		}
		return m, nil
	}
	if ready == 0 {
		return m, errors.New("no pod is Ready")
	}
	m.current.Value = quantity(w.total, metric.Target.Value)
	m.text = fmt.Sprintf("%s, with a target of %s", m.current.Value, metric.Target.Value)
	if ratio := w.total / metric.Target.Value.AsApproximateFloat64(); !o.tolerates(ratio) {
		m.count = o.onSideOf(ratio, o.toHubCount(ratio*ready, sites))
	}
	return m, nil
}

// byAverage is for an Object or an External metric.
func (m Metric) byAverage() bool {
	return m.Target.AverageValue != nil && (m.Target.Value == nil || m.Target.Type != autoscalingv2.ValueMetricType)
}

// onSideOf keeps the count from moving against the load, as it would down while pods are not Ready, and up while a
// rollout has surge pods.
func (o Observation) onSideOf(ratio float64, count int32) int32 {
	if ratio > 1 {
		return max(count, o.Count)
	}
	return min(count, o.Count)
}

// quantity writes a value in the style of its target.
func quantity(value float64, like *resource.Quantity) *resource.Quantity {
	format := resource.DecimalSI
	if like != nil && like.Format == resource.BinarySI {
		format = resource.BinarySI
	}
	if format == resource.BinarySI || math.Abs(value) >= 1e6 {
		return resource.NewQuantity(int64(min(max(value, -1e18), 1e18)), format)
	}
	return resource.NewMilliQuantity(int64(math.Round(value*1000)), format)
}

func (m Metric) status(current autoscalingv2.MetricValueStatus) autoscalingv2.MetricStatus {
	status := autoscalingv2.MetricStatus{Type: m.Type}
	switch m.Type {
	case autoscalingv2.ResourceMetricSourceType:
		status.Resource = &autoscalingv2.ResourceMetricStatus{Name: corev1.ResourceName(m.Name), Current: current}
	case autoscalingv2.ContainerResourceMetricSourceType:
		status.ContainerResource = &autoscalingv2.ContainerResourceMetricStatus{Name: corev1.ResourceName(m.Name), Container: m.Container, Current: current}
	case autoscalingv2.PodsMetricSourceType:
		status.Pods = &autoscalingv2.PodsMetricStatus{Metric: m.MetricIdentifier, Current: current}
	case autoscalingv2.ObjectMetricSourceType:
		status.Object = &autoscalingv2.ObjectMetricStatus{Metric: m.MetricIdentifier, DescribedObject: m.Object, Current: current}
	case autoscalingv2.ExternalMetricSourceType:
		status.External = &autoscalingv2.ExternalMetricStatus{Metric: m.MetricIdentifier, Current: current}
	}
	return status
}
