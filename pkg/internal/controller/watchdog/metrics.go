package watchdog

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
)

var (
	states = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "tideway_watchdog_state", Help: "1 for the state that a Watchdog's dependents are in, by cluster.",
	}, []string{"namespace", "name", "cluster", "state"})
	probes = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "tideway_watchdog_probes_total", Help: "Probes by their result: passing, failing, unknown or error.",
	}, []string{"result"})
)

func countProbe(finding watchdog.Finding) {
	result := "unknown"
	switch {
	case finding.Broken:
		result = "error"
	case finding.Verdict == watchdog.Passing:
		result = "passing"
	case finding.Verdict == watchdog.Failing:
		result = "failing"
	}
	probes.WithLabelValues(result).Inc()
}

// exportStates replaces the series of an earlier status with those of the one that is stored.
func exportStates(before scalingv1alpha1.WatchdogStatus, stored *scalingv1alpha1.Watchdog) {
	current := map[string]scalingv1alpha1.State{}
	for _, cluster := range stored.Status.Clusters {
		current[cluster.Name] = cluster.State
		states.WithLabelValues(stored.Namespace, stored.Name, cluster.Name, string(cluster.State)).Set(1)
	}
	for _, cluster := range before.Clusters {
		if current[cluster.Name] != cluster.State {
			states.DeleteLabelValues(stored.Namespace, stored.Name, cluster.Name, string(cluster.State))
		}
	}
}

func forgetStates(key client.ObjectKey) {
	states.DeletePartialMatch(prometheus.Labels{"namespace": key.Namespace, "name": key.Name})
}
