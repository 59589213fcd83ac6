package capacity

import (
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// lag is how old the pods that a cluster's new sums are made of may be.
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
	arrived atomic.Pointer[time.Time]
}

// Arrive notes that the cluster has the pods. It and Expired may be called beside any other method.
func (r *Reservation) Arrive(now time.Time) { r.arrived.Store(&now) }

// Expired is true once the reservation has ended, whatever became of its pods.
func (r *Reservation) Expired(now time.Time) bool { return now.Sub(r.at) > lifetime }

// Cancel is for a decision that was not stored.
func (r *Reservation) Cancel() { r.count = 0 }

// Reserve sets room aside.
func (l *Ledger) Reserve(cluster string, request Request, count int32, now time.Time) *Reservation {
	if l.entries == nil {
		l.entries = map[string][]*Reservation{}
	}
	l.expire(cluster, now)
	r := &Reservation{request: request, count: int64(count), at: now}
	l.entries[cluster] = append(l.entries[cluster], r)
	return r
}

// Surveyed notes that a cluster's sums have changed, and so include all but the latest arrivals.
func (l *Ledger) Surveyed(cluster string, now time.Time) {
	l.keep(cluster, slices.DeleteFunc(l.entries[cluster], func(r *Reservation) bool {
		arrived := r.arrived.Load()
		return r.Expired(now) || arrived != nil && now.Sub(*arrived) > lag
	}))
}

func (l *Ledger) expire(cluster string, now time.Time) {
	entries := l.entries[cluster]
	for len(entries) > 0 && entries[0].Expired(now) {
		entries = entries[1:]
	}
	l.keep(cluster, entries)
}

func (l *Ledger) keep(cluster string, entries []*Reservation) {
	if len(entries) == 0 {
		delete(l.entries, cluster)
	} else {
		l.entries[cluster] = entries
	}
}

// Reserved is the sum for a cluster, in thousandths.
func (l *Ledger) Reserved(cluster string, now time.Time) (sum map[corev1.ResourceName]int64) {
	if l.expire(cluster, now); len(l.entries[cluster]) > 0 {
		sum = map[corev1.ResourceName]int64{}
	}
	for _, r := range l.entries[cluster] {
		for _, part := range r.request {
			sum[part.Name] = plus(sum[part.Name], Times(part.Milli, r.count))
		}
	}
	return sum
}
