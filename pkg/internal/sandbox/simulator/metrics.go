package simulator

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
)

var (
	resourceAPI = metricsv1beta1.SchemeGroupVersion
	customAPI   = customv1beta2.SchemeGroupVersion
	externalAPI = externalv1beta1.SchemeGroupVersion

	// advertised is what discovery lists. Any metric's name is served, but clients complain of an empty list.
	advertised = map[schema.GroupVersion][]metav1.APIResource{
		resourceAPI: {
			{Name: "nodes", Kind: "NodeMetrics", Verbs: []string{"get", "list"}},
			{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"get", "list"}},
		},
		customAPI:   {{Name: "pods/load", Kind: "MetricValueList", Namespaced: true, Verbs: []string{"get"}}},
		externalAPI: {{Name: "load", Kind: "ExternalMetricValueList", Namespaced: true, Verbs: []string{"get"}}},
	}
)

// query is one request for metrics.
type query struct {
	view
	*http.Request
	// selected are the member's running pods that the request asks about.
	selected []*corev1.Pod
}

// metricsAPIs serves one member's three metrics APIs.
func (f *Fleet) metricsAPIs(member string) http.Handler {
	mux := http.NewServeMux()
	for api, listed := range advertised {
		mux.HandleFunc("GET /apis/"+api.String(), func(w http.ResponseWriter, _ *http.Request) {
			list := &metav1.APIResourceList{GroupVersion: api.String(), APIResources: listed}
			list.APIVersion, list.Kind = "v1", "APIResourceList"
			reply(w, list, nil)
		})
	}
	handle := func(api schema.GroupVersion, path string, answer func(query) (runtime.Object, error)) {
		mux.HandleFunc("GET /apis/"+api.String()+path, func(w http.ResponseWriter, r *http.Request) {
			var object runtime.Object
			q, err := f.query(member, r)
			if err == nil {
				object, err = answer(q)
			}
			reply(w, object, err)
		})
	}
	const namespace = "/namespaces/{namespace}"
	handle(resourceAPI, "/nodes", query.nodeUsage)
	handle(resourceAPI, "/nodes/{node}", query.nodeUsage)
	handle(resourceAPI, "/pods", query.usage)
	handle(resourceAPI, namespace+"/pods", query.usage)
	handle(resourceAPI, namespace+"/pods/{name}", query.usage)
	handle(customAPI, namespace+"/{resource}/{name}/{metric}", query.custom)
	handle(customAPI, namespace+"/metrics/{metric}", query.custom)
	handle(externalAPI, namespace+"/{metric}", query.external)
	return mux
}

func (f *Fleet) query(member string, r *http.Request) (query, error) {
	selector, err := labels.Parse(r.FormValue("labelSelector"))
	if err != nil {
		return query{}, apierrors.NewBadRequest(err.Error())
	}
	v, err := f.view(member, r.PathValue("namespace"))
	name := r.PathValue("name")
	return query{v, r, slices.DeleteFunc(slices.Clone(v.running[member]), func(pod *corev1.Pod) bool {
		return !selector.Matches(labels.Set(pod.Labels)) || name != "" && name != customv1beta2.AllObjects && name != pod.Name
	})}, err
}

func reply(w http.ResponseWriter, object runtime.Object, err error) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	if err != nil {
		refusal := apierrors.NewServiceUnavailable(err.Error())
		errors.As(err, &refusal)
		status := refusal.ErrStatus
		status.APIVersion, status.Kind, object = "v1", "Status", &status
		w.WriteHeader(int(status.Code))
	}
	_ = json.NewEncoder(w).Encode(object) // the API server reports a broken reply to whoever asked
}

func milli(value int64) resource.Quantity {
	return *resource.NewMilliQuantity(value, resource.DecimalSI)
}

// usage gives every running pod a sample, split evenly over its containers. It has no window, so it counts as soon as
// the pod is Ready.
func (q query) usage() (runtime.Object, error) {
	list := &metricsv1beta1.PodMetricsList{Items: []metricsv1beta1.PodMetrics{}}
	list.SetGroupVersionKind(resourceAPI.WithKind("PodMetricsList"))
	cpu, memory := q.perPod(string(corev1.ResourceCPU)), q.perPod(string(corev1.ResourceMemory))
	for _, pod := range q.selected {
		item := metricsv1beta1.PodMetrics{Timestamp: metav1.Now()}
		item.SetGroupVersionKind(resourceAPI.WithKind("PodMetrics"))
		item.Namespace, item.Name, item.Labels = pod.Namespace, pod.Name, pod.Labels
		containers := autoscale.Running(pod)
		for _, container := range containers {
			item.Containers = append(item.Containers, metricsv1beta1.ContainerMetrics{Name: container.Name, Usage: corev1.ResourceList{
				corev1.ResourceCPU:    milli(cpu[pod] / int64(len(containers))),
				corev1.ResourceMemory: *resource.NewQuantity(memory[pod]/1000/int64(len(containers)), resource.BinarySI),
			}})
		}
		list.Items = append(list.Items, item)
	}
	if name := q.PathValue("name"); name != "" {
		if len(list.Items) == 0 {
			return nil, apierrors.NewNotFound(resourceAPI.WithResource("pods").GroupResource(), name)
		}
		return &list.Items[0], nil
	}
	return list, nil
}

// nodeUsage gives each node that has a heartbeat the sum of its pods.
func (q query) nodeUsage() (runtime.Object, error) {
	selector := strings.TrimSuffix(beating+","+q.FormValue("labelSelector"), ",")
	nodes, err := q.client.CoreV1().Nodes().List(q.Context(), metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	perNode := func(metric corev1.ResourceName) map[string]int64 {
		sums := map[string]int64{}
		for pod, value := range q.perPod(string(metric)) {
			sums[pod.Spec.NodeName] += value
		}
		return sums
	}
	cpu, memory := perNode(corev1.ResourceCPU), perNode(corev1.ResourceMemory)
	list := &metricsv1beta1.NodeMetricsList{Items: []metricsv1beta1.NodeMetrics{}}
	list.SetGroupVersionKind(resourceAPI.WithKind("NodeMetricsList"))
	for _, node := range nodes.Items {
		item := metricsv1beta1.NodeMetrics{Timestamp: metav1.Now(), Usage: corev1.ResourceList{
			corev1.ResourceCPU: milli(cpu[node.Name]), corev1.ResourceMemory: *resource.NewQuantity(memory[node.Name]/1000, resource.BinarySI),
		}}
		item.SetGroupVersionKind(resourceAPI.WithKind("NodeMetrics"))
		if item.Name, item.Labels = node.Name, node.Labels; item.Name == q.PathValue("node") {
			return &item, nil
		}
		list.Items = append(list.Items, item)
	}
	if name := q.PathValue("node"); name != "" {
		return nil, apierrors.NewNotFound(resourceAPI.WithResource("nodes").GroupResource(), name)
	}
	return list, nil
}

// custom answers for pods, for any object that has a workload's name, and for a whole namespace.
func (q query) custom() (runtime.Object, error) {
	metric, name := q.PathValue("metric"), q.PathValue("name")
	list := &customv1beta2.MetricValueList{}
	list.SetGroupVersionKind(customAPI.WithKind("MetricValueList"))
	add := func(about corev1.ObjectReference, value int64) {
		list.Items = append(list.Items, customv1beta2.MetricValue{
			DescribedObject: about, Metric: customv1beta2.MetricIdentifier{Name: metric}, Timestamp: metav1.Now(), Value: milli(value),
		})
	}
	if q.PathValue("resource") == "pods" {
		values := q.perPod(metric)
		for _, pod := range q.selected {
			if value, found := values[pod]; found {
				add(corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}, value)
			}
		}
	} else if total, found := q.total(metric, name); found {
		add(corev1.ObjectReference{Namespace: q.PathValue("namespace"), Name: name}, total)
	}
	if len(list.Items) == 0 {
		return nil, noMetric(customAPI, metric)
	}
	return list, nil
}

func (q query) external() (runtime.Object, error) {
	metric := q.PathValue("metric")
	total, found := q.total(metric, "")
	if !found {
		return nil, noMetric(externalAPI, metric)
	}
	list := &externalv1beta1.ExternalMetricValueList{Items: []externalv1beta1.ExternalMetricValue{{MetricName: metric, Timestamp: metav1.Now(), Value: milli(total)}}}
	list.SetGroupVersionKind(externalAPI.WithKind("ExternalMetricValueList"))
	return list, nil
}

// total adds up the member's parts of a metric, for the workloads of one name or for all.
func (q query) total(metric, name string) (total int64, found bool) {
	for _, p := range q.parts(metric) {
		if name == "" || p.Name == name {
			total, found = total+p.total, true
		}
	}
	return total, found
}

func noMetric(api schema.GroupVersion, metric string) error {
	err := apierrors.NewNotFound(api.WithResource("metrics").GroupResource(), metric)
	err.ErrStatus.Message = "no pod carries a load of this name; set one with 'tidectl sandbox load'"
	return err
}
