package telemetry

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var propagationSeconds = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
	Name: "tideway_propagation_delay_seconds", Help: "Time from a binding's write until every member that is Ready has the change.",
	Buckets: prometheus.ExponentialBuckets(0.005, 2, 16),
})

// journey is a change on its way. It cannot end before the member that is awaited has been heard from, so the others'
// notices need no look at the whole fleet.
type journey struct {
	began   time.Time
	awaited string
}

// timePropagation observes each change once. One that a later change overtakes is timed until that one has arrived.
func timePropagation(fleet member.Fleet, clock clock.PassiveClock) {
	var mu sync.Mutex
	travelling := map[model.Ref]journey{}
	fleet.Subscribe(func(notice member.Notice) {
		mu.Lock()
		defer mu.Unlock()
		j, timed := travelling[notice.Ref]
		if notice.Cluster != "" && notice.Cluster != j.awaited || !timed && notice.Priority != queue.News {
			return
		}
		plan, reports := fleet.Reports(notice.Ref)
		var arrived bool
		j.awaited = ""
		for cluster, report := range reports {
			switch {
			case plan.Targets[cluster].Action != delivery.Apply:
			case report.State == delivery.Applied || report.State == delivery.Waiting:
				arrived = true
			case report.State != delivery.Disconnected:
				j.awaited = cluster
			}
		}
		switch {
		case j.awaited == "":
			delete(travelling, notice.Ref)
			if timed && arrived {
				propagationSeconds.Observe(clock.Since(j.began).Seconds())
			}
		case timed:
			travelling[notice.Ref] = j
		case plan.Fresh && plan.Origin.Binding != "":
			travelling[notice.Ref] = journey{clock.Now(), j.awaited}
		}
	})
}
