// Package samples reads a workload's pods and metrics in the background, through each cluster's own metrics APIs.
package samples

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/tasks"
)

// Observer hears how long one metric took to read from one cluster.
type Observer func(metric autoscalingv2.MetricSourceType, took time.Duration, err error)

// Query names a workload and its metrics, which must be valid.
type Query struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
	Metrics         []autoscalingv2.MetricSpec
	// NoPods leaves out the workload, its pods and their metrics. Skip names other metrics to leave out.
	NoPods bool
	Skip   []string
	// Deadline is when what has not been read becomes a Problem.
	Deadline time.Time
	Observe  Observer
}

const noSelector = "the workload's /scale has no selector; give its CRD a labelSelectorPath, and have its controller fill that"

type reader struct {
	Query
	runtime  tasks.Runtime
	client   member.Clientset
	selector string
}

// Gather fills a site in, and then calls done, perhaps from another task. What cannot be read becomes a Problem of the site
// or of one metric.
func Gather(ctx context.Context, process tasks.Runtime, client member.Clientset, query Query, site *autoscale.Site, done func()) {
	r := &reader{Query: query, runtime: process, client: client}
	var reads []func(context.Context)
	if !query.NoPods {
		r.untilDeadline(ctx, func(ctx context.Context) { r.readScale(ctx, site) })
		reads = append(reads, func(ctx context.Context) { r.listPods(ctx, site) })
	}
	if site.Problem != "" {
		done()
		return
	}
	r.selector = site.Selector
	site.Readings = make([]autoscale.Reading, len(query.Metrics))

	// Side by side, so that an adapter that hangs costs only its own metrics. All resource metrics are in one answer.
	var resourceMetrics []int
	for i, spec := range query.Metrics {
		switch metric := autoscale.MetricOf(spec); {
		case metric.PerPod() && query.NoPods, !metric.PerPod() && slices.Contains(query.Skip, metric.Name):
			site.Readings[i].Skipped = true
		case metric.IsResource():
			resourceMetrics = append(resourceMetrics, i)
		default:
			reads = append(reads, func(ctx context.Context) { r.readAdapterMetric(ctx, i, site) })
		}
	}
	if len(resourceMetrics) > 0 {
		reads = append(reads, func(ctx context.Context) { r.readResourceMetrics(ctx, resourceMetrics, site) })
	}
	finished := tasks.AfterAll(len(reads), done)
	for _, read := range reads {
		process.Go("samples", func() {
			r.untilDeadline(ctx, read)
			finished()
		})
	}
}

func (r *reader) untilDeadline(ctx context.Context, read func(context.Context)) {
	ctx, cancel := context.WithTimeout(ctx, r.Deadline.Sub(r.runtime.Now()))
	defer cancel()
	read(ctx)
}

func (r *reader) readScale(ctx context.Context, site *autoscale.Site) {
	var scale autoscalingv1.Scale
	if err := r.get(ctx, &scale, r.Resource.GroupVersion(), nil, r.Resource.Resource, r.Name, "scale"); err != nil {
		site.Problem, site.Absent = "reading the workload's scale: "+describe(err), apierrors.IsNotFound(err)
		return
	}
	site.Replicas, site.Selector = scale.Status.Replicas, scale.Status.Selector
	if site.Selector == "" {
		site.Problem, site.NoSelector = noSelector, true
	}
}

func (r *reader) listPods(ctx context.Context, site *autoscale.Site) {
	pods, err := r.client.CoreV1().Pods(r.Namespace).List(ctx, metav1.ListOptions{LabelSelector: r.selector})
	if err != nil {
		site.Problem = "listing pods: " + describe(err)
		return
	}
	site.Pods = pods.Items
}

func (r *reader) readAdapterMetric(ctx context.Context, index int, site *autoscale.Site) {
	began := r.runtime.Now()
	reading, err := r.adapterMetric(ctx, autoscale.MetricOf(r.Metrics[index]))
	site.Readings[index] = r.observed(index, began, reading, err)
}

func (r *reader) readResourceMetrics(ctx context.Context, indexes []int, site *autoscale.Site) {
	began := r.runtime.Now()
	var usage metricsv1beta1.PodMetricsList
	err := r.get(ctx, &usage, metricsv1beta1.SchemeGroupVersion, url.Values{"labelSelector": {r.selector}}, "pods")
	if apierrors.IsNotFound(err) {
		err = errors.New("the cluster does not serve metrics.k8s.io; install metrics-server there")
	}
	for _, index := range indexes {
		site.Readings[index] = r.observed(index, began, resourceMetric(usage.Items, autoscale.MetricOf(r.Metrics[index])), err)
	}
}

// observed returns the reading, or one that has the error as its Problem.
func (r *reader) observed(index int, began time.Time, reading autoscale.Reading, err error) autoscale.Reading {
	r.Observe(r.Metrics[index].Type, r.runtime.Now().Sub(began), err)
	if err != nil {
		return autoscale.Reading{Problem: describe(err), NotFound: apierrors.IsNotFound(err) || errors.Is(err, errNoValue)}
	}
	return reading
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
