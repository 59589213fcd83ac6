package cluster

import (
	"context"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
)

// overdueAfter is how long after one renewal of an agent's Lease the next is overdue.
const overdueAfter = 15 * time.Second

// leaseWatch spares a pull member its passes while its agent renews on time. It is safe for concurrent use.
type leaseWatch struct {
	runtime process.Runtime
	// start is called for the first pull member.
	start func()
	// changed is called when an agent's renewals begin or cease to be recent.
	changed func(cluster string)

	mu       sync.Mutex
	renewals map[string]*renewal
}

// renewal is one that the watch saw happen.
type renewal struct {
	// renewed is by the agent's clock, and at by ours.
	renewed, at time.Time
	recent      bool
}

func newLeaseWatch(ctx context.Context, host process.Runtime, leases coordinationclient.LeaseInterface, changed func(cluster string)) *leaseWatch {
	w := &leaseWatch{runtime: host, changed: changed, renewals: map[string]*renewal{}}
	times := watch.New(watch.Options[time.Time]{
		Name: "agents' Leases", OnChange: w.onChange, OnState: func() {},
		Typed: &watch.Typed[time.Time]{
			Example: &coordinationv1.Lease{}, Watch: leases.Watch,
			List:    func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return leases.List(ctx, o) },
			Convert: func(lease metav1.Object) *time.Time { return new(renewalTime(lease.(*coordinationv1.Lease))) },
		},
	})
	w.start = sync.OnceFunc(func() { times.Start(ctx, host) })
	return w
}

// lastRenewal returns the zero value if the watch has seen none.
func (w *leaseWatch) lastRenewal(cluster string) renewal {
	w.start()
	w.mu.Lock()
	defer w.mu.Unlock()
	if last := w.renewals[cluster]; last != nil {
		return *last
	}
	return renewal{}
}

func (w *leaseWatch) onChange(change watch.Change[time.Time]) {
	name := change.Name.Name
	w.mu.Lock()
	defer w.mu.Unlock()
	last := w.renewals[name]
	switch {
	case change.New == nil || change.New.IsZero():
		delete(w.renewals, name)
		w.changed(name)
	case change.Old == nil || change.Old.Equal(*change.New):
		// A Lease that is seen for the first time may be an old one.
	default:
		next := &renewal{renewed: *change.New, at: w.runtime.Now(), recent: true}
		w.renewals[name] = next
		w.runtime.AfterFunc(overdueAfter, func() { w.expire(name, next) })
		if last == nil || !last.recent {
			w.changed(name)
		}
	}
}

func (w *leaseWatch) expire(cluster string, r *renewal) {
	w.mu.Lock()
	defer w.mu.Unlock()
	r.recent = false
	if w.renewals[cluster] == r {
		w.changed(cluster)
	}
}

func renewalTime(lease *coordinationv1.Lease) time.Time {
	if lease.Spec.RenewTime == nil {
		return time.Time{}
	}
	return lease.Spec.RenewTime.Time
}
