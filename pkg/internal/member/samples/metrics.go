package samples

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var errNoValue = errors.New("the adapter has no value for it")

// adapterMetric reads a metric that is no resource's.
func (r *reader) adapterMetric(ctx context.Context, metric autoscale.Metric) (autoscale.Reading, error) {
	switch metric.Type {
	case autoscalingv2.PodsMetricSourceType:
		return r.podsMetric(ctx, metric)
	case autoscalingv2.ObjectMetricSourceType:
		return r.objectMetric(ctx, metric)
	}
	return r.externalMetric(ctx, metric)
}

func resourceMetric(pods []metricsv1beta1.PodMetrics, metric autoscale.Metric) autoscale.Reading {
	reading := autoscale.Reading{Pods: map[string]autoscale.Sample{}}
	for _, pod := range pods {
		sample, counted, whole := autoscale.Sample{At: pod.Timestamp.Time, Window: pod.Window.Duration}, false, true
		for _, container := range pod.Containers {
			if metric.Container == "" || container.Name == metric.Container {
				usage, found := container.Usage[corev1.ResourceName(metric.Name)]
				sample.Value, counted, whole = sample.Value+number(usage), true, whole && found
			}
		}
		if counted && whole {
			reading.Pods[pod.Name] = sample
		}
	}
	return reading
}

func (r *reader) podsMetric(ctx context.Context, metric autoscale.Metric) (autoscale.Reading, error) {
	reading := autoscale.Reading{Pods: map[string]autoscale.Sample{}}
	items, err := r.custom(ctx, metric, url.Values{"labelSelector": {r.selector}}, "pods", customv1beta2.AllObjects, metric.Name)
	for _, item := range items {
		reading.Pods[item.DescribedObject.Name] = autoscale.Sample{Value: number(item.Value)}
	}
	return reading, err
}

func (r *reader) objectMetric(ctx context.Context, metric autoscale.Metric) (reading autoscale.Reading, err error) {
	gvk := schema.FromAPIVersionAndKind(cmp.Or(metric.Object.APIVersion, "v1"), metric.Object.Kind)
	// Whatever name is given, a Namespace means the workload's own.
	path := []string{"metrics", metric.Name}
	if gvk.GroupKind() != (schema.GroupKind{Kind: "Namespace"}) {
		kind, err := templates.Discover(ctx, r.client.Discovery().RESTClient(), gvk)
		if errors.Is(err, model.ErrNotServed) || err == nil && !kind.Namespaced {
			err = fmt.Errorf("the cluster has no namespaced kind %s %s; check describedObject", gvk.GroupVersion(), gvk.Kind)
		}
		if err != nil {
			return reading, err
		}
		path = []string{kind.Resource.GroupResource().String(), metric.Object.Name, metric.Name}
	}
	items, err := r.custom(ctx, metric, url.Values{}, path...)
	if err != nil || len(items) == 0 {
		return reading, cmp.Or(err, errNoValue)
	}
	return autoscale.Reading{Value: number(items[0].Value)}, nil
}

// custom also tries v1beta1, which is all that many adapters register. The fields that are read are the same in both.
func (r *reader) custom(ctx context.Context, metric autoscale.Metric, parameters url.Values, path ...string) (items []customv1beta2.MetricValue, err error) {
	if series := seriesSelector(metric); series != "" {
		parameters.Set("metricLabelSelector", series)
	}
	var list customv1beta2.MetricValueList
	err = r.get(ctx, &list, customv1beta2.SchemeGroupVersion, parameters, path...)
	if apierrors.IsNotFound(err) {
		older := schema.GroupVersion{Group: customv1beta2.GroupName, Version: "v1beta1"}
		if again := r.get(ctx, &list, older, parameters, path...); !apierrors.IsNotFound(again) {
			err = again
		}
	}
	return list.Items, err
}

func (r *reader) externalMetric(ctx context.Context, metric autoscale.Metric) (reading autoscale.Reading, err error) {
	var list externalv1beta1.ExternalMetricValueList
	err = r.get(ctx, &list, externalv1beta1.SchemeGroupVersion, url.Values{"labelSelector": {seriesSelector(metric)}}, metric.Name)
	if err != nil || len(list.Items) == 0 {
		return reading, cmp.Or(err, errNoValue)
	}
	for _, item := range list.Items {
		reading.Value += number(item.Value)
	}
	return reading, nil
}

func seriesSelector(metric autoscale.Metric) string {
	selector, err := metav1.LabelSelectorAsSelector(metric.Selector)
	if err != nil {
		return "" // the metric was validated
	}
	return selector.String()
}

// number is always finite, so that no sum is NaN.
func number(q resource.Quantity) float64 {
	const most = 1e30
	if value := q.AsApproximateFloat64(); !math.IsNaN(value) {
		return min(max(value, -most), most)
	}
	return 0 // zero times a power of ten that overflows
}
