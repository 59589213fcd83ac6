package builtin

import (
	"maps"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Queue names an External metric that needs no pods.
type Queue struct {
	Namespace, Metric string
	// Member is empty for a queue that every member reports whole, unless it has one of its own.
	Member string
}

// SetQueue takes a negative length for a queue of which the adapter has no value. One for the whole fleet also ends the members' own.
func (l *Loads) SetQueue(queue Queue, length int) {
	if l.queues == nil {
		l.queues = map[Queue]int{}
	}
	if queue.Member == "" {
		maps.DeleteFunc(l.queues, func(old Queue, _ int) bool { return old.Namespace == queue.Namespace && old.Metric == queue.Metric })
	}
	l.queues[queue] = length
	l.changed()
}

// queueLength returns the one value that this cluster reports of a queue, or none.
func (c *Cluster) queueLength(namespace, metric string) []resource.Quantity {
	length, found := c.loads.queues[Queue{Namespace: namespace, Metric: metric, Member: c.Server.Name()}]
	if !found {
		length, found = c.loads.queues[Queue{Namespace: namespace, Metric: metric}]
	}
	if found && c.loads.OnQueueRead != nil {
		c.loads.OnQueueRead(c.Server.Name())
	}
	if !found || length < 0 {
		return nil
	}
	return []resource.Quantity{*resource.NewQuantity(int64(length), resource.DecimalSI)}
}
