package autoscale

import (
	"errors"
	"fmt"
	"math"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

// NeedsWakingMetric says why a spec for which CanWake is false may not have a minReplicas of 0.
const NeedsWakingMetric = "minReplicas 0 needs an External or Object metric, since no other can be read without pods"

// CanWake is true if some metric can be read while the workload has no pods.
func CanWake(spec Spec) bool {
	return slices.ContainsFunc(spec.Metrics, func(m autoscalingv2.MetricSpec) bool {
		return m.Type == autoscalingv2.ExternalMetricSourceType || m.Type == autoscalingv2.ObjectMetricSourceType
	})
}

// work is what the clusters report of an Object or an External metric.
type work struct {
	total float64
	// gaps name the placed clusters that gave no data, and gapsElsewhere the others.
	gaps, gapsElsewhere []string
}

// readWork fails if no cluster has a value.
func (o Observation) readWork(metric Metric, index int) (w work, err error) {
	var values []float64
	for _, site := range slices.Concat(o.Sites, o.unplaced) {
		if site.Problem != "" {
			continue
		}
		reading := site.Readings[index]
		// An Object metric describes an object that may come with the workload.
		hasNoObject := site.Unplaced && reading.NotFound && metric.Type == autoscalingv2.ObjectMetricSourceType
		if reading.Skipped || hasNoObject {
			continue
		}
		if reading.Problem == "" {
			values = append(values, reading.Value)
			w.total += reading.Value
			continue
		}
		if err == nil {
			err = errors.New(site.Cluster + ": " + reading.Problem)
		}
		gap := fmt.Sprintf("%s: %s: %s", site.Cluster, metric, reading.Problem)
		if site.Unplaced {
			w.gapsElsewhere = append(w.gapsElsewhere, gap)
		} else {
			w.gaps = append(w.gaps, gap)
		}
	}
	switch {
	case len(values) == 0 && err != nil:
		return work{}, err
	case len(values) == 0:
		return work{}, errors.New("no member answered")
	case slices.Contains(o.Shared, metric.Name):
		return work{total: slices.Max(values)}, nil
	}
	return w, nil
}

// measureWithoutPods has no ratio to the present count, and so no tolerance. As in Kubernetes, either kind of target is taken for
// what one pod can do.
func (o Observation) measureWithoutPods(metric Metric, w work) measure {
	m := measure{work: w}
	target, unit := metric.Target.Value, ""
	if metric.byAverage() {
		target, unit = metric.Target.AverageValue, " a pod"
	}
	m.current.Value = quantity(w.total, target)
	m.text = fmt.Sprintf("%s, with a target of %s%s", m.current.Value, target, unit)
	if w.total > 0 {
		pods := w.total / target.AsApproximateFloat64() / float64(max(o.Copies, 1))
		m.count = int32(min(max(math.Ceil(pods-epsilon), 1), math.MaxInt32))
	}
	return m
}

// mayStop is true if the bounds allow a count of zero.
func (o Observation) mayStop() bool {
	least, _ := Bounds(o.Spec)
	return least == 0
}

// mostSharers is how many clusters are asked for the shared metrics of a workload at zero, once they are known to have them.
const mostSharers = 3

// Sharers names a few of the placed sites that have a value for every shared metric.
func Sharers(sites []Site, metrics []autoscalingv2.MetricSpec, shared []string) (clusters []string) {
	for _, site := range sites {
		hasAll := site.Problem == "" && !site.Unplaced
		for i, spec := range metrics {
			if metric := MetricOf(spec); hasAll && !metric.PerPod() && slices.Contains(shared, metric.Name) {
				hasAll = site.Readings[i].Problem == "" && !site.Readings[i].Skipped
			}
		}
		if hasAll && len(clusters) < mostSharers {
			clusters = append(clusters, site.Cluster)
		}
	}
	return clusters
}
