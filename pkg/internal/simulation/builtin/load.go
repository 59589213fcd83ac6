package builtin

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Load is the total of one metric for one workload, which its ready pods share evenly.
type Load struct {
	Workload model.Ref
	// Member is empty for the load of the whole fleet. A member's own load replaces its part of that.
	Member string
	// Metric is cpu, memory or any other name.
	Metric string
	// Milli is the total, in thousandths.
	Milli int64
}

// Loads are those of one fleet. The zero value has none.
type Loads struct {
	// OnQueueRead, if it is set, hears of each read of a queue.
	OnQueueRead func(member string)

	loads    []Load
	queues   map[Queue]int
	clusters []*Cluster
}

// Set replaces a load. One for the whole fleet also ends the members' own.
func (l *Loads) Set(load Load) {
	l.loads = slices.DeleteFunc(l.loads, func(old Load) bool {
		return old.Workload == load.Workload && old.Metric == load.Metric && (load.Member == "" || load.Member == old.Member)
	})
	l.loads = append(l.loads, load)
	l.changed()
}

// Clear ends all the loads of a workload.
func (l *Loads) Clear(workload model.Ref) {
	l.loads = slices.DeleteFunc(l.loads, func(old Load) bool { return old.Workload == workload })
	l.changed()
}

func (l *Loads) changed() {
	for _, c := range l.clusters {
		c.wakeAutoscalers()
	}
}

// part returns what one ready pod of a workload carries in this cluster, and what they all do, in thousandths.
func (c *Cluster) part(ref model.Ref, metric string) (perPod, total int64, loaded bool) {
	ready := func(in *Cluster) int64 {
		if w := in.workload(ref); w != nil && !in.Down {
			return int64(w.count(isReady))
		}
		return 0
	}
	// A member's own load is listed after the fleet's.
	for _, load := range c.loads.loads {
		switch {
		case load.Workload != ref || load.Metric != metric:
		case load.Member == c.Server.Name():
			perPod, total, loaded = load.Milli/max(ready(c), 1), load.Milli, true
		case load.Member == "":
			var sharing int64
			for _, other := range c.loads.clusters {
				sharing += ready(other)
			}
			perPod = load.Milli / max(sharing, 1)
			total, loaded = perPod*ready(c), true
		}
	}
	return perPod, total, loaded
}

func (c *Cluster) serveMetrics() {
	const custom = "GET /apis/custom.metrics.k8s.io/v1beta2/namespaces/{namespace}/"
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) any{
		"GET /apis/metrics.k8s.io/v1beta1/namespaces/{namespace}/pods":              c.podUsage,
		custom + "pods/{name}/{metric}":                                             c.podValues,
		custom + "{resource}/{name}/{metric}":                                       c.objectValue,
		"GET /apis/external.metrics.k8s.io/v1beta1/namespaces/{namespace}/{metric}": c.externalValues,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(answer(r)) // it writes to memory
		})
	}
	for _, group := range []string{metricsv1beta1.GroupName, customv1beta2.GroupName, externalv1beta1.GroupName} {
		c.Server.Handle("/apis/"+group+"/", mux)
	}
}

// eachRunningPod calls visit for the pods that a request selects, with what each carries of a metric.
func (c *Cluster) eachRunningPod(r *http.Request, visit func(p *pod, carries func(metric string) (resource.Quantity, bool))) {
	selector, err := labels.Parse(r.FormValue("labelSelector"))
	for _, w := range c.workloads {
		for _, p := range w.pods {
			if err != nil || w.Namespace != r.PathValue("namespace") || p.node == "" || !selector.Matches(labels.Set(p.revision.template.Labels)) {
				continue
			}
			visit(p, func(metric string) (resource.Quantity, bool) {
				perPod, _, loaded := c.part(w.Ref, metric)
				if !p.ready {
					perPod = 0
				}
				return *resource.NewMilliQuantity(perPod, resource.DecimalSI), loaded
			})
		}
	}
}

func (c *Cluster) podUsage(r *http.Request) any {
	list := metricsv1beta1.PodMetricsList{}
	c.eachRunningPod(r, func(p *pod, carries func(string) (resource.Quantity, bool)) {
		usage := metricsv1beta1.PodMetrics{ObjectMeta: metav1.ObjectMeta{Name: p.name}, Timestamp: metav1.NewTime(c.process.Now()), Window: metav1.Duration{Duration: time.Second}}
		for i, container := range p.revision.template.Spec.Containers {
			used := corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}}
			if i == 0 {
				used[corev1.ResourceCPU], _ = carries("cpu")
				used[corev1.ResourceMemory], _ = carries("memory")
			}
			usage.Containers = append(usage.Containers, metricsv1beta1.ContainerMetrics{Name: container.Name, Usage: used})
		}
		list.Items = append(list.Items, usage)
	})
	return list
}

func (c *Cluster) podValues(r *http.Request) any {
	list := customv1beta2.MetricValueList{}
	c.eachRunningPod(r, func(p *pod, carries func(string) (resource.Quantity, bool)) {
		if value, loaded := carries(r.PathValue("metric")); loaded {
			list.Items = append(list.Items, customv1beta2.MetricValue{DescribedObject: corev1.ObjectReference{Kind: "Pod", Name: p.name}, Value: value})
		}
	})
	return list
}

// totals returns this cluster's part of each load of a metric, for the workloads of one name or, with none, of any.
func (c *Cluster) totals(namespace, name, metric string) []resource.Quantity {
	totals := c.queueLength(namespace, metric)
	for _, w := range c.workloads {
		_, total, loaded := c.part(w.Ref, metric)
		if loaded && w.Namespace == namespace && (name == "" || name == w.Name) {
			totals = append(totals, *resource.NewMilliQuantity(total, resource.DecimalSI))
		}
	}
	return totals
}

// objectValue answers for anything that has a workload's name.
func (c *Cluster) objectValue(r *http.Request) any {
	list := customv1beta2.MetricValueList{}
	for _, total := range c.totals(r.PathValue("namespace"), r.PathValue("name"), r.PathValue("metric")) {
		list.Items = append(list.Items, customv1beta2.MetricValue{Value: total})
	}
	return list
}

func (c *Cluster) externalValues(r *http.Request) any {
	list := externalv1beta1.ExternalMetricValueList{}
	for _, total := range c.totals(r.PathValue("namespace"), "", r.PathValue("metric")) {
		list.Items = append(list.Items, externalv1beta1.ExternalMetricValue{MetricName: r.PathValue("metric"), Value: total})
	}
	return list
}
