package autoscale

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// tally adds up a class of pods. Requests stay zero unless the target is a utilization.
type tally struct{ pods, usage, requests float64 }

func (t tally) plus(other tally) tally {
	return tally{t.pods + other.pods, t.usage + other.usage, t.requests + other.requests}
}

// census is a workload's pods, by what their samples are worth.
type census struct {
	ready, unready, missing tally
	gaps                    []string
}

// measurePods handles a Resource, a ContainerResource or a Pods metric.
func (o Observation) measurePods(metric Metric, index int) (measure, error) {
	c, err := o.census(metric, index)
	if err != nil {
		return measure{}, err
	}
	m := measure{count: o.Count, work: work{gaps: c.gaps}}
	m.current.AverageValue = quantity(c.ready.usage/c.ready.pods, metric.Target.AverageValue)
	var ratioOf func(tally) float64
	if metric.byUtilization() {
		target := float64(*metric.Target.AverageUtilization)
		percent := func(t tally) float64 { return min(math.Floor(100*t.usage/t.requests+epsilon), math.MaxInt32) }
		ratioOf = func(t tally) float64 { return percent(t) / target }
		m.current.AverageUtilization = new(int32(percent(c.ready)))
		m.text = fmt.Sprintf("%.0f%% of its request, with a target of %.0f%%", percent(c.ready), target)
		c.missing.usage = c.missing.requests * max(100, target) / 100
	} else {
		target := metric.Target.AverageValue.AsApproximateFloat64()
		ratioOf = func(t tally) float64 { return t.usage / t.pods / target }
		m.text = fmt.Sprintf("%s a pod, with a target of %s", m.current.AverageValue, metric.Target.AverageValue)
		c.missing.usage = c.missing.pods * target
	}
	if c.missing.pods > 0 {
		m.text += fmt.Sprintf(" (pods without a sample: %.0f)", c.missing.pods)
	}

	// Pods without a usable sample are assumed to speak against the change: busy on the way down, idle on the way up.
	first := ratioOf(c.ready)
	counted := c.ready.plus(c.missing)
	if first > 1 {
		counted = counted.plus(c.unready)
		counted.usage = c.ready.usage
	}
	ratio := ratioOf(counted)
	if first == 1 || o.tolerates(ratio) || (first > 1) != (ratio > 1) {
		return m, nil
	}
	m.count = o.onSideOf(ratio, o.toHubCount(ratio*counted.pods, o.answering()))
	return m, nil
}

func (m Metric) byUtilization() bool { return m.IsResource() && m.Target.AverageUtilization != nil }

// census looks a sample up only in its pod's own cluster, since names repeat between clusters.
func (o Observation) census(metric Metric, index int) (c census, err error) {
	var firstGap string
	for _, site := range o.answering() {
		reading, before := site.Readings[index], c
		for i := range site.Pods {
			pod := &site.Pods[i]
			if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed {
				continue
			}
			one := tally{pods: 1}
			if metric.byUtilization() {
				if one.requests, err = requests(pod, metric); err != nil {
					return c, err
				}
			}
			switch sample, sampled := reading.Pods[pod.Name]; {
			case pod.Status.Phase == corev1.PodPending:
				c.unready = c.unready.plus(one)
			case !sampled:
				c.missing = c.missing.plus(one)
			case metric.IsResource() && metric.Name == string(corev1.ResourceCPU) && o.warmingUp(pod, sample):
				c.unready = c.unready.plus(one)
			default:
				one.usage = sample.Value
				c.ready = c.ready.plus(one)
			}
		}
		if reading.Problem != "" || c.missing.pods > before.missing.pods && c.ready.pods == before.ready.pods {
			problem := cmp.Or(reading.Problem, "no pod has a sample")
			c.gaps = append(c.gaps, fmt.Sprintf("%s: %s: %s", site.Cluster, metric, problem))
			firstGap = cmp.Or(firstGap, site.Cluster+": "+problem)
		}
	}
	switch {
	case c.ready.pods == 0:
		return c, errors.New(cmp.Or(firstGap, "no pod is Ready and has a sample"))
	case metric.byUtilization() && c.ready.requests <= 0:
		return c, errors.New("the pods request none; set resources.requests, or use a target with averageValue")
	}
	return c, nil
}

// requests counts the containers that a sample covers, which include sidecars.
func requests(pod *corev1.Pod, metric Metric) (total float64, err error) {
	name := corev1.ResourceName(metric.Name)
	if whole := pod.Spec.Resources; whole != nil && metric.Container == "" {
		if request, found := whole.Requests[name]; found {
			return request.AsApproximateFloat64(), nil
		}
	}
	found := false
	for _, container := range Running(pod) {
		if metric.Container != "" && container.Name != metric.Container {
			continue
		}
		request, requested := container.Resources.Requests[name]
		if !requested {
			return 0, fmt.Errorf("container %s has no request for %s; set resources.requests, or use a target with averageValue", container.Name, name)
		}
		total, found = total+request.AsApproximateFloat64(), true
	}
	if !found {
		return 0, fmt.Errorf("a pod has no container %s; correct the metric's container", metric.Container)
	}
	return total, nil
}

// Running returns the containers that run for a pod's whole life.
func Running(pod *corev1.Pod) []corev1.Container {
	containers := slices.Clip(pod.Spec.Containers)
	for _, container := range pod.Spec.InitContainers {
		if policy := container.RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			containers = append(containers, container)
		}
	}
	return containers
}

// warmingUp is true for a pod whose CPU sample may be of its start, and not of its work.
func (o Observation) warmingUp(pod *corev1.Pod, sample Sample) bool {
	ready, started := readiness(pod), pod.Status.StartTime
	if ready.Type == "" || started == nil {
		return true
	}
	notReady, changed := ready.Status == corev1.ConditionFalse, ready.LastTransitionTime.Time
	if o.Now.Before(started.Add(o.Settings.CPUInitialization)) {
		return notReady || sample.At.Before(changed.Add(sample.Window))
	}
	return notReady && changed.Before(started.Add(o.Settings.ReadinessDelay))
}

// readiness returns the zero condition if the pod has none.
func readiness(pod *corev1.Pod) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition
		}
	}
	return corev1.PodCondition{}
}
