package scaling

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/tideway-io/tideway/pkg/internal/replicas"
)

var (
	passSeconds = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "cronfederatedhpa_process_duration_seconds", Help: "Time taken by one pass over a target's cron rules.",
		Buckets: prometheus.ExponentialBuckets(0.001, 2, 12),
	}, []string{"result"})
	firingSeconds = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "cronfederatedhpa_rule_process_duration_seconds", Help: "Time taken by one attempt at a firing.",
		Buckets: prometheus.ExponentialBuckets(0.001, 2, 12),
	}, []string{"result"})
	delaySeconds = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name: "tideway_cron_firing_delay_seconds", Help: "Time from when a firing was due until it took effect.",
		Buckets: prometheus.ExponentialBuckets(0.01, 4, 10),
	})
)

func result(err error) string {
	if err != nil {
		return "error"
	}
	return "success"
}

func observeFiring(firing replicas.Firing, outcome replicas.Outcome, began, ended time.Time) {
	label := "error"
	if outcome.Verdict == replicas.Acts {
		label = "success"
		delaySeconds.Observe(ended.Sub(firing.Due).Seconds())
	}
	firingSeconds.WithLabelValues(label).Observe(ended.Sub(began).Seconds())
}
