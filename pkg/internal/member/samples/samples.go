// Package samples reads a workload's pods and metrics from one cluster, through that cluster's own metrics APIs.
package samples

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
)

// Query names a workload and its metrics, which must be valid.
type Query struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
	Metrics         []autoscalingv2.MetricSpec
	// Observe hears how each metric went.
	Observe func(metric autoscalingv2.MetricSourceType, took time.Duration, err error)
}

// NoSelector is the Problem of a site whose workload does not say which pods are its own.
const NoSelector = "the workload's /scale has no selector; give its CRD a labelSelectorPath, and have its controller fill that"

type reader struct {
	Query
	client   kubernetes.Interface
	selector string
	// usage is read once for all resource metrics.
	usage func() (*metricsv1beta1.PodMetricsList, error)
}

// Gather fills a site in. What cannot be read before ctx ends becomes a Problem of the site or of one metric.
func Gather(ctx context.Context, client kubernetes.Interface, query Query, site *autoscale.Site) {
	r := &reader{Query: query, client: client}
	var scale autoscalingv1.Scale
	if err := r.get(ctx, &scale, query.Resource.GroupVersion(), nil, query.Resource.Resource, query.Name, "scale"); err != nil {
		site.Problem, site.Absent = "reading the workload's scale: "+describe(err), apierrors.IsNotFound(err)
		return
	}
	if site.Replicas, site.Selector = scale.Status.Replicas, scale.Status.Selector; site.Selector == "" {
		site.Problem = NoSelector
		return
	}
	r.selector = site.Selector
	r.usage = sync.OnceValues(func() (*metricsv1beta1.PodMetricsList, error) {
		var list metricsv1beta1.PodMetricsList
		return &list, r.get(ctx, &list, metricsv1beta1.SchemeGroupVersion, url.Values{"labelSelector": {r.selector}}, "pods")
	})

	// Side by side, so that an adapter that hangs costs only its own metrics.
	var group sync.WaitGroup
	site.Readings = make([]autoscale.Reading, len(query.Metrics))
	for i, spec := range query.Metrics {
		group.Go(func() {
			began := time.Now()
			reading, err := r.read(ctx, autoscale.MetricOf(spec))
			if err != nil {
				reading = autoscale.Reading{Problem: describe(err)}
			}
			site.Readings[i] = reading
			query.Observe(spec.Type, time.Since(began), err)
		})
	}
	pods, err := client.CoreV1().Pods(query.Namespace).List(ctx, metav1.ListOptions{LabelSelector: r.selector})
	group.Wait()
	if err != nil {
		site.Problem = "listing pods: " + describe(err)
		return
	}
	site.Pods = pods.Items
}

// get reads a path inside the workload's namespace.
func (r *reader) get(ctx context.Context, into runtime.Object, api schema.GroupVersion, parameters url.Values, segments ...string) error {
	path := []string{"apis", api.Group, api.Version, "namespaces", r.Namespace}
	if api.Group == "" {
		path = []string{"api", api.Version, "namespaces", r.Namespace}
	}
	for _, segment := range segments {
		if segment == "" || len(content.IsPathSegmentName(segment)) > 0 {
			return fmt.Errorf("%q is no valid name", segment)
		}
	}
	request := r.client.Discovery().RESTClient().Get().AbsPath(append(path, segments...)...).SetHeader("Accept", runtime.ContentTypeJSON).MaxRetries(1)
	for key := range parameters {
		request.Param(key, parameters.Get(key))
	}
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return fmt.Errorf("%s: %w", api, err)
	}
	body, _ := result.Raw() // its error is the one above
	return json.Unmarshal(body, into)
}

// describe leaves out the addresses and ports that would make each attempt's message differ.
func describe(err error) string {
	var failed *url.Error
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "no answer in time"
	case errors.As(err, &failed):
		return "the cluster cannot be reached"
	case apierrors.IsServiceUnavailable(err):
		return err.Error() + "; check the cluster's metrics server or adapter"
	}
	return err.Error()
}
