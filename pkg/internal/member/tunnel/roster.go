package tunnel

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	coordinationapply "k8s.io/client-go/applyconfigurations/coordination/v1"
	coordinationinformers "k8s.io/client-go/informers/coordination/v1"
	"k8s.io/client-go/kubernetes"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// processLabel marks the Lease of a hub process.
	processLabel = "tideway.io/hub-process"
	renewEvery   = 10 * time.Second
	renewAgain   = time.Second
	// leaseDuration is how long a Lease may stay the same before another process deletes it.
	leaseDuration = 30 * time.Second
	// releaseTimeout is how long a process that stops tries to delete its Lease.
	releaseTimeout = 2 * time.Second
)

// roster keeps this process's Lease, and knows the live processes by theirs. A Lease has an acquireTime once a request has
// reached its process, which tells agents that the hub's Service leads there by now.
type roster struct {
	self     string
	clock    clock.Clock
	leases   coordinationclient.LeaseInterface
	informer cache.SharedIndexInformer
	// reached is closed by markReached.
	reached     chan struct{}
	markReached func()

	mu      sync.Mutex
	current processes
	changed chan struct{}
}

func newRoster(typed kubernetes.Interface, namespace string) *roster {
	r := &roster{
		self: "tideway-process-" + rand.String(10), clock: clock.RealClock{}, leases: typed.CoordinationV1().Leases(namespace),
		reached: make(chan struct{}), changed: make(chan struct{}),
		informer: coordinationinformers.NewFilteredLeaseInformer(typed, namespace, 0, nil, func(o *metav1.ListOptions) { o.LabelSelector = processLabel }),
	}
	r.markReached = sync.OnceFunc(func() { close(r.reached) })
	return r
}

// live returns the processes, which must not be modified, and a channel that is closed when they change.
func (r *roster) live() (processes, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current, r.changed
}

func (r *roster) refresh() {
	next := processes{}
	for _, object := range r.informer.GetStore().List() {
		lease := object.(*coordinationv1.Lease)
		next[lease.Name] = lease.Spec.AcquireTime != nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !maps.Equal(next, r.current) {
		close(r.changed)
		r.current, r.changed = next, make(chan struct{})
	}
}

// NeedLeaderElection has a standby run it too.
func (*roster) NeedLeaderElection() bool { return false }

// Start keeps the Lease until ctx ends.
func (r *roster) Start(ctx context.Context) error {
	if _, err := r.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(any) { r.refresh() }, UpdateFunc: func(any, any) { r.refresh() }, DeleteFunc: func(any) { r.refresh() },
	}); err != nil {
		return fmt.Errorf("watching the hub's processes: %w", err)
	}
	go r.informer.RunWithContext(ctx)
	defer r.release(ctx)

	spec := coordinationapply.LeaseSpec().WithHolderIdentity(r.self).WithLeaseDurationSeconds(int32(leaseDuration.Seconds()))
	var seen map[string]sighting
	for reached, failing := r.reached, false; ; {
		pause := renewEvery
		err := r.renew(ctx, spec)
		if err == nil {
			seen = r.deleteDead(ctx, seen)
		} else {
			// The others may be unable to renew as well, so their time counts anew.
			seen, pause = nil, renewAgain
			if !failing && ctx.Err() == nil {
				klog.FromContext(ctx).Info("Cannot renew this process's Lease, by which agents find it", "err", err)
			}
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return nil
		case <-reached:
			reached = nil
			spec.WithAcquireTime(metav1.NewMicroTime(r.clock.Now()))
		case <-r.clock.After(pause):
		}
	}
}

// renew also makes the Lease again if another process took this one for dead.
func (r *roster) renew(ctx context.Context, spec *coordinationapply.LeaseSpecApplyConfiguration) error {
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	lease := coordinationapply.Lease(r.self, "").WithLabels(map[string]string{processLabel: "true"}).WithSpec(spec.WithRenewTime(metav1.NewMicroTime(r.clock.Now())))
	_, err := r.leases.Apply(ctx, lease, metav1.ApplyOptions{FieldManager: model.FieldManager, Force: true})
	return err
}

func (r *roster) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	_ = r.leases.Delete(ctx, r.self, metav1.DeleteOptions{}) // otherwise another process deletes it
}

// sighting is a Lease's renewal time, and since when this process has seen that one. No two clocks are compared.
type sighting struct {
	renewed *metav1.MicroTime
	since   time.Time
}

// deleteDead deletes the Leases that have stayed the same for too long. It takes what it returned last time.
func (r *roster) deleteDead(ctx context.Context, before map[string]sighting) map[string]sighting {
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	seen := map[string]sighting{}
	for _, object := range r.informer.GetStore().List() {
		lease := object.(*coordinationv1.Lease)
		last, known := before[lease.Name]
		if !known || !last.renewed.Equal(lease.Spec.RenewTime) {
			last = sighting{renewed: lease.Spec.RenewTime, since: r.clock.Now()}
		}
		seen[lease.Name] = last
		if r.clock.Since(last.since) < leaseDuration {
			continue
		}
		err := r.leases.Delete(ctx, lease.Name, *metav1.NewRVDeletionPrecondition(lease.ResourceVersion))
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && ctx.Err() == nil {
			klog.FromContext(ctx).Info("Cannot delete the Lease of a dead process", "lease", lease.Name, "err", err)
		}
	}
	return seen
}
