package samples

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// The sandbox serves the usual answers. These are those of older, odder and broken adapters.
func TestGather(t *testing.T) {
	const custom, external = "/apis/custom.metrics.k8s.io/v1beta1/namespaces/shop/", "/apis/external.metrics.k8s.io/v1beta1/namespaces/shop/"
	answers := map[string]string{
		"/apis/apps/v1/namespaces/shop/deployments/web/scale":  `{"status": {"replicas": 2, "selector": "app=web"}}`,
		"/api/v1/namespaces/shop/pods?labelSelector=app%3Dweb": `{"kind": "PodList", "apiVersion": "v1", "items": [{"metadata": {"name": "a"}}]}`,
		"/apis/metrics.k8s.io/v1beta1/namespaces/shop/pods?labelSelector=app%3Dweb": `{"items": [
			{"metadata": {"name": "a"}, "containers": [{"name": "app", "usage": {"cpu": "1"}}, {"name": "proxy", "usage": {"cpu": "500m"}}]},
			{"metadata": {"name": "half"}, "containers": [{"name": "app", "usage": {"cpu": "1"}}, {"name": "other", "usage": {}}]}]}`,
		custom + "pods/%2A/old?labelSelector=app%3Dweb&metricLabelSelector=verb%3Dget": `{"items": [{"describedObject": {"name": "a"}, "metricName": "old", "value": "7"}]}`,
		custom + "metrics/whole":                  `{"items": [{"value": "3"}]}`,
		external + "queue?labelSelector=name%3Da": `{"items": [{"value": "2"}, {"value": "3"}]}`,
		external + "empty?labelSelector=":         `{"items": []}`,
		external + "huge?labelSelector=":          `{"items": [{"value": "1e999"}, {"value": "-1e999"}]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		query.Del("timeout")
		r.URL.RawQuery = query.Encode()
		if answer, found := answers[r.URL.String()]; found {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, answer)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()

	var site autoscale.Site
	done := make(chan struct{})
	Gather(t.Context(), process.System{}, kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1}), Query{
		Resource: appsv1.SchemeGroupVersion.WithResource("deployments"), Namespace: "shop", Name: "web", Deadline: time.Now().Add(time.Hour),
		Observe: func(autoscalingv2.MetricSourceType, time.Duration, error) {},
		Metrics: build.YAML[[]autoscalingv2.MetricSpec](`[
			{type: Resource, resource: {name: cpu}},
			{type: ContainerResource, containerResource: {name: cpu, container: proxy}},
			{type: Pods, pods: {metric: {name: old, selector: {matchLabels: {verb: get}}}}},
			{type: Object, object: {metric: {name: whole}, describedObject: {kind: Namespace, name: bank}}},
			{type: External, external: {metric: {name: queue, selector: {matchLabels: {name: a}}}}},
			{type: External, external: {metric: {name: empty}}},
			{type: External, external: {metric: {name: huge}}},
			{type: External, external: {metric: {name: ../bank/queue}}}]`),
	}, &site, func() { close(done) })
	<-done
	want := []autoscale.Reading{
		{Pods: map[string]autoscale.Sample{"a": {Value: 1.5}}},
		{Pods: map[string]autoscale.Sample{"a": {Value: 0.5}}},
		{Pods: map[string]autoscale.Sample{"a": {Value: 7}}},
		{Value: 3}, {Value: 5}, {Problem: "the adapter has no value for it", NotFound: true}, {}, {Problem: `"../bank/queue" is no valid name`},
	}
	if diff := cmp.Diff(want, site.Readings); diff != "" || site.Problem != "" || site.Replicas != 2 || len(site.Pods) != 1 {
		t.Errorf("problem %q, %d replicas, %d pods (-want +got):\n%s", site.Problem, site.Replicas, len(site.Pods), diff)
	}
}
