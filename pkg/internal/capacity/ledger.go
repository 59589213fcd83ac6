package capacity

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// lag is how long replicas may take from a decision to being pods that a survey sees.
	lag = 3 * time.Second
	// lifetime ends a reservation whose pods never came.
	lifetime = time.Minute
)

// Ledger holds what has been placed and is not yet in the clusters' status, so that a burst of decisions does not
// give the same room away twice. The zero value is empty. It is not safe for concurrent use.
type Ledger struct{ entries map[string][]*Reservation }

// Reservation is some replicas in one cluster.
type Reservation struct {
	request Request
	count   int64
	at      time.Time
}

// Cancel is for a decision that was not stored.
func (r *Reservation) Cancel() { r.count = 0 }

// Reserve sets room aside.
func (l *Ledger) Reserve(cluster string, request Request, count int32, now time.Time) *Reservation {
	if l.entries == nil {
		l.entries = map[string][]*Reservation{}
	}
	l.drop(cluster, now.Add(-lifetime))
	r := &Reservation{request, int64(count), now}
	l.entries[cluster] = append(l.entries[cluster], r)
	return r
}

// Surveyed notes that a cluster's sums have changed, and so include all but the latest reservations.
func (l *Ledger) Surveyed(cluster string, now time.Time) { l.drop(cluster, now.Add(-lag)) }

func (l *Ledger) drop(cluster string, before time.Time) {
	entries := l.entries[cluster]
	for len(entries) > 0 && entries[0].at.Before(before) {
		entries = entries[1:]
	}
	if len(entries) == 0 {
		delete(l.entries, cluster)
	} else {
		l.entries[cluster] = entries
	}
}

// Reserved is the sum for a cluster, in thousandths.
func (l *Ledger) Reserved(cluster string, now time.Time) (sum map[corev1.ResourceName]int64) {
	if l.drop(cluster, now.Add(-lifetime)); len(l.entries[cluster]) > 0 {
		sum = map[corev1.ResourceName]int64{}
	}
	for _, r := range l.entries[cluster] {
		for _, part := range r.request {
			sum[part.Name] = plus(sum[part.Name], Times(part.Milli, r.count))
		}
	}
	return sum
}
