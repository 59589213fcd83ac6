package telemetry

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/tideway-io/tideway/pkg/internal/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/queue"
)

var propagationSeconds = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
	Name: "tideway_propagation_delay_seconds", Help: "Time from a binding's write until every member that is Ready has the change.",
	Buckets: prometheus.ExponentialBuckets(0.005, 2, 16),
})

// timePropagation observes each change once. One that a later change overtakes is timed until that one has arrived.
func timePropagation(dispatcher *dispatch.Dispatcher) {
	var travelling sync.Map
	dispatcher.Subscribe(func(notice dispatch.Notice) {
		since, timed := travelling.Load(notice.Ref)
		if !timed && (notice.Cluster != "" || notice.Priority != queue.News) {
			return
		}
		plan, reports := dispatcher.Reports(notice.Ref)
		var underWay, arrived bool
		for cluster, report := range reports {
			switch {
			case plan.Targets[cluster].Action != dispatch.Apply:
			case report.State == dispatch.Applied || report.State == dispatch.Waiting:
				arrived = true
			case report.State != dispatch.Disconnected:
				underWay = true
			}
		}
		if underWay && plan.Fresh && plan.Origin.Binding != "" {
			travelling.LoadOrStore(notice.Ref, time.Now())
		} else if !underWay && travelling.CompareAndDelete(notice.Ref, since) && arrived {
			propagationSeconds.Observe(time.Since(since.(time.Time)).Seconds())
		}
	})
}
