package process

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// depthDescription must equal controller-runtime's, whose series have the same name.
var depthDescription = prometheus.NewDesc("workqueue_depth", "Current depth of workqueue by workqueue and priority", []string{"name", "controller", "priority"}, nil)

// lightQueues are those that have not shut down. Like the registry, they are one set for the whole process.
var lightQueues = sync.OnceValue(func() *depths {
	d := &depths{names: map[*fairQueue]string{}}
	metrics.Registry.MustRegister(d)
	return d
})

// depths reads the depth of each light queue when the metrics are scraped. It is safe for concurrent use.
type depths struct {
	mu    sync.Mutex
	names map[*fairQueue]string
}

func (d *depths) add(q *fairQueue, name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.names[q] = name
}

func (d *depths) remove(q *fairQueue) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.names, q)
}

// Describe describes nothing, which is how a collector adds series to another's metric.
func (*depths) Describe(chan<- *prometheus.Desc) {}

// Collect adds up queues of one name, such as a member's last and its next.
func (d *depths) Collect(out chan<- prometheus.Metric) {
	byName := map[string]int{}
	d.mu.Lock()
	for q, name := range d.names {
		byName[name] += q.Len()
	}
	d.mu.Unlock()
	for name, depth := range byName {
		out <- prometheus.MustNewConstMetric(depthDescription, prometheus.GaugeValue, float64(depth), name, name, "")
	}
}
