package process

import (
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// depthDescription must equal controller-runtime's, whose series have the same name.
var depthDescription = prometheus.NewDesc("workqueue_depth", "Current depth of workqueue by workqueue and priority", []string{"name", "controller", "priority"}, nil)

// lightQueues are those that have not shut down. Like the registry, they are one set for the whole process.
var lightQueues = sync.OnceValue(func() *queueSet {
	s := &queueSet{names: map[*fairQueue]string{}}
	metrics.Registry.MustRegister(s)
	return s
})

// queueSet is light queues that share their workers. It reads their depths when the metrics are scraped, and is safe for
// concurrent use.
type queueSet struct {
	// busy counts those that have a worker running.
	busy atomic.Int32

	mu    sync.Mutex
	names map[*fairQueue]string
}

func (s *queueSet) add(q *fairQueue, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names[q] = name
}

func (s *queueSet) remove(q *fairQueue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.names, q)
}

// Describe describes nothing, which is how a collector adds series to another's metric.
func (*queueSet) Describe(chan<- *prometheus.Desc) {}

// Collect adds up queues of one name, such as a member's last and its next.
func (s *queueSet) Collect(out chan<- prometheus.Metric) {
	byName := map[string]int{}
	s.mu.Lock()
	for q, name := range s.names {
		byName[name] += q.Len()
	}
	s.mu.Unlock()
	for name, depth := range byName {
		out <- prometheus.MustNewConstMetric(depthDescription, prometheus.GaugeValue, float64(depth), name, name, "")
	}
}
