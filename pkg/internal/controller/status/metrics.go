package status

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/tideway-io/tideway/pkg/internal/dispatch"
)

var (
	propagationSeconds = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name: "tideway_propagation_delay_seconds", Help: "Time from a binding's write until every member that is Ready has the change.",
		Buckets: prometheus.ExponentialBuckets(0.005, 2, 16),
	})
	statusSeconds = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name: "tideway_status_delay_seconds", Help: "Time from the first change that a status did not show until that status was written.",
		Buckets: prometheus.ExponentialBuckets(0.005, 2, 16),
	})
)

// timePropagation observes each change once. One that a later change overtakes is timed until that one has arrived.
func (s *state) timePropagation(p picture) {
	if s.timed != p.Plan && p.Fresh && s.travelling.IsZero() {
		s.travelling = p.input.Now
	}
	if s.timed = p.Plan; s.travelling.IsZero() || p.some(dispatch.Pending) || p.some(dispatch.Syncing) || p.some(dispatch.Failed) {
		return
	}
	if p.some(dispatch.Applied) || p.some(dispatch.Waiting) {
		propagationSeconds.Observe(p.input.Now.Sub(s.travelling).Seconds())
	}
	s.travelling = time.Time{}
}
