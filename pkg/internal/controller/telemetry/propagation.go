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
		plan, awaited, arrived := progressOf(fleet, notice.Ref)
		j.awaited = awaited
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

// progressOf returns a template's plan and some member that its change has yet to reach. If there is no such member, it says
// whether the change has reached any.
func progressOf(fleet member.Fleet, ref model.Ref) (plan *delivery.Plan, awaited string, arrived bool) {
	plan, _ = fleet.Report(ref, "")
	if plan == nil {
		return nil, "", false
	}
	for cluster, target := range plan.Targets {
		if target.Action != delivery.Apply {
			continue
		}
		switch latest, report := fleet.Report(ref, cluster); {
		case latest != plan:
			return progressOf(fleet, ref)
		case report.State == delivery.Applied || report.State == delivery.Waiting:
			arrived = true
		case report.State != delivery.Disconnected:
			return plan, cluster, false
		}
	}
	return plan, "", arrived
}
