package cluster

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
)

// leaseHub has the Lease edge, for reads and for one watch.
type leaseHub struct {
	client.Client
	lease atomic.Pointer[coordinationv1.Lease]
	reads atomic.Int64
}

func (h *leaseHub) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	h.reads.Add(1)
	h.lease.Load().DeepCopyInto(into.(*coordinationv1.Lease))
	return nil
}

func (h *leaseHub) renew() *coordinationv1.Lease {
	h.lease.Store(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "edge"}, Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro())}})
	return h.lease.Load()
}

type watchedLeases struct {
	coordinationclient.LeaseInterface
	first  *coordinationv1.Lease
	events *watch.FakeWatcher
}

func (w watchedLeases) List(context.Context, metav1.ListOptions) (*coordinationv1.LeaseList, error) {
	return &coordinationv1.LeaseList{Items: []coordinationv1.Lease{*w.first}}, nil
}

func (w watchedLeases) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	return w.events, nil
}

func TestALeaseIsReadOnlyWhileItsRenewalIsOverdue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub := &leaseHub{}
		leases := watchedLeases{first: hub.renew(), events: watch.NewFake()}
		r := &reconciler{Options: Options{Live: hub}, runtime: process.System{}, queue: queue.New[string](t.Context(), process.System{}, "cluster")}
		r.leases = newLeaseWatch(t.Context(), r.runtime, leases, r.push)
		var tracker leaseTracker
		var passes atomic.Int64
		var silent atomic.Bool
		r.queue.Work(1, func(ctx context.Context, name string, _ queue.Priority) error {
			_, left, err := r.checkLease(ctx, name, &tracker)
			passes.Add(1)
			silent.Store(left <= 0)
			return err
		})
		r.push("edge")
		renewForAMinute := func(watched bool) {
			for range 6 {
				pass(10 * time.Second)
				if silent.Load() {
					t.Fatal("an agent that renews is taken for silent")
				}
				if lease := hub.renew(); watched {
					leases.events.Modify(lease)
				}
			}
		}

		renewForAMinute(true)
		before := passes.Load() + hub.reads.Load()
		renewForAMinute(true)
		if cost := passes.Load() + hub.reads.Load() - before; cost != 0 {
			t.Errorf("a minute at rest took %d passes and reads", cost)
		}
		renewForAMinute(false) // the watch hangs
		renewForAMinute(true)
		if pass(34 * time.Second); silent.Load() {
			t.Error("the agent is taken for silent too soon")
		}
		if pass(10 * time.Second); !silent.Load() {
			t.Error("the agent's silence goes unnoticed")
		}
		leases.events.Modify(hub.renew())
		if pass(0); silent.Load() {
			t.Error("the agent's return goes unnoticed")
		}
	})
}
