package capacity

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// lifetime ends a reservation whose pods never came, or were never seen to change the sums.
const lifetime = time.Minute

// Ledger holds what has been placed and is not yet in the clusters' sums, so that a burst of decisions does not
// give the same room away twice. The zero value is empty. It is not safe for concurrent use.
type Ledger struct {
	entries map[string][]*Reservation
	// sums are kept here because a decision's own copy of a Cluster may be older than the end of a reservation.
	sums map[string]*clusterv1alpha1.ResourceSummary
}

// Reservation is some replicas in one cluster.
type Reservation struct {
	request Request
	count   int64
	at      time.Time
	// arrived is zero until the cluster has the pods.
	arrived time.Time
}

// Arrive notes that the cluster has the pods.
func (r *Reservation) Arrive(now time.Time) { r.arrived = now }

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

// Surveyed takes a cluster's sums, which include the pods that had arrived when the count began, and says whether they have
// changed. If not, they end no reservation: some kinds do not tell whether they have their pods, and are only taken to.
func (l *Ledger) Surveyed(cluster string, sums *clusterv1alpha1.ResourceSummary, began time.Time) (changed bool) {
	if equality.Semantic.DeepEqual(l.sums[cluster], sums) {
		return false
	}
	if l.sums == nil {
		l.sums = map[string]*clusterv1alpha1.ResourceSummary{}
	}
	l.sums[cluster] = sums
	l.keep(cluster, slices.DeleteFunc(l.entries[cluster], func(r *Reservation) bool {
		return r.Expired(began) || !r.arrived.IsZero() && r.arrived.Before(began)
	}))
	return true
}

// Forget is for a cluster that has left, or whose sums now come another way.
func (l *Ledger) Forget(cluster string) {
	delete(l.entries, cluster)
	delete(l.sums, cluster)
}

// Free is how many more replicas fit in a cluster, beside what is reserved there. Its status counts until it has been surveyed.
func (l *Ledger) Free(cluster *clusterv1alpha1.Cluster, request Request, now time.Time) int32 {
	return free(cmp.Or(l.sums[cluster.Name], cluster.Status.ResourceSummary), request, l.reserved(cluster.Name, now))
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

// reserved is the sum for a cluster, in thousandths.
func (l *Ledger) reserved(cluster string, now time.Time) (sum map[corev1.ResourceName]int64) {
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

// HasSums is true if Free does not go by a cluster's status.
func (l *Ledger) HasSums(cluster string) bool { return l.sums[cluster] != nil }
