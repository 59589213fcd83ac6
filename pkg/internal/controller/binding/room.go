package binding

import (
	"context"
	"errors"
	"hash/fnv"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// retryEvery is for a workload that waits for something of which no event tells, such as the end of a reservation.
const retryEvery = 10 * time.Second

// agentLag is how old the pods in a pull member's new sums are taken to be. Its agent does not say when it counted them.
const agentLag = 3 * time.Second

// errOutranked means that a workload with a higher priority must have its try first. Another pass has been asked for.
var errOutranked = errors.New("a workload with a higher priority goes first")

// room is what the workloads compete for.
type room struct {
	mu     sync.Mutex
	ledger capacity.Ledger
	// arrivals have a lock of their own, so that no notice waits for a decision.
	arrivals arrivals
	// waiting are those that did not fit, and changed is when they last had a reason to hope.
	waiting map[model.Ref]waiter
	changed time.Time
	// namespaces put in order the decisions that depend on other bindings. Namespaces share them by their hash.
	namespaces [64]sync.Mutex
}

type waiter struct {
	priority int32
	tried    time.Time
}

// Surveyed takes a member's sums, which it keeps, and the time at which their count began.
func (c *Controller) Surveyed(cluster string, sums *clusterv1alpha1.ResourceSummary, began time.Time) {
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	// Under one lock, so that nobody takes the new room before those in line are known to have a claim.
	if c.room.ledger.Surveyed(cluster, sums, began) {
		c.callWaiting()
	}
}

func (c *Controller) retryWaiting() {
	c.room.mu.Lock()
	defer c.room.mu.Unlock()
	c.callWaiting()
}

// callWaiting gives everybody in line another try. The caller holds the room's lock.
func (c *Controller) callWaiting() {
	c.room.changed = c.clock.Now()
	c.queue.Push(queue.News, slices.Collect(maps.Keys(c.room.waiting))...)
}

// leaveLine ends every pass, so that a workload that no longer asks for room outranks nobody. After an error it keeps its
// place for the retry, but not for so long that one whose binding cannot be stored holds up the rest.
func (p *pass) leaveLine(err error) {
	if p.failed {
		return
	}
	p.room.mu.Lock()
	defer p.room.mu.Unlock()
	if err == nil || p.now.Sub(p.room.waiting[p.ref].tried) > 2*retryEvery {
		delete(p.room.waiting, p.ref)
	}
}

// lockNamespace returns the function that unlocks, for when the binding is stored.
func (p *pass) lockNamespace(b *bindings.Binding) (unlock func()) {
	if !p.EnforceQuotas && b.Spec.Placement.WorkloadAffinity == nil {
		return func() {}
	}
	hash := fnv.New32a()
	hash.Write([]byte(b.Namespace))
	lock := &p.room.namespaces[hash.Sum32()%uint32(len(p.room.namespaces))]
	lock.Lock()
	return lock.Unlock
}

// reserve sets aside the room that a decision adds, or puts the workload in line. The caller holds the room's lock.
func (p *pass) reserve(b *bindings.Binding, in placement.Input, d placement.Decision, request capacity.Request) error {
	priority := ptr.Deref(b.Spec.SchedulePriority, workv1alpha2.SchedulePriority{}).Priority
	if d.Failure != nil {
		if p.failed = in.Weighs() || d.Failure.Reason == workv1alpha2.ReasonQuotaExceeded || in.With != nil || in.Without != nil; p.failed {
			p.room.waiting[p.ref] = waiter{priority, p.clock.Now()}
			p.wakeAt(p.now.Add(retryEvery))
		}
		return nil
	}
	had, added := map[string]int32{}, map[string]int32{}
	for _, target := range in.Current {
		had[target.Name] = target.Replicas
	}
	for _, target := range d.Clusters {
		if before, incumbent := had[target.Name]; target.Replicas > before || in.Whole && !incumbent {
			added[target.Name] = max(target.Replicas-before, 1)
		}
	}
	var outranked bool
	for ref, other := range p.room.waiting {
		if len(added) > 0 && (in.Weighs() || p.EnforceQuotas) && other.priority > priority && (other.tried.Before(p.room.changed) || p.now.Sub(other.tried) > time.Second) {
			p.queue.Push(queue.News, ref)
			outranked = true
		}
	}
	if outranked {
		p.failed = true // it keeps its own place
		p.wakeAt(p.now.Add(50 * time.Millisecond))
		return errOutranked
	}
	for cluster, count := range added {
		reservation := p.room.ledger.Reserve(cluster, request, count, p.now)
		p.room.arrivals.expect(p.ref, arrival{reservation, cluster, p.kind, b.Generation})
		p.undo = append(p.undo, func() {
			p.room.arrivals.cancel(p.ref, reservation)
			p.room.mu.Lock()
			defer p.room.mu.Unlock()
			reservation.Cancel()
		})
	}
	return nil
}

// quotaJudge returns what turns a decision that exceeds a quota into a failure. If it is the replicas that have grown,
// and not their number, the copies are frozen too.
func (p *pass) quotaJudge(ctx context.Context, b *bindings.Binding) (func(placement.Input, placement.Decision) placement.Decision, error) {
	var quotas policyv1alpha1.FederatedResourceQuotaList
	var all workv1alpha2.ResourceBindingList
	var err error
	if p.EnforceQuotas && b.Namespace != "" && (p.size.Replicas != nil || p.size.Components != nil) {
		if err = p.cache.List(ctx, &quotas, client.InNamespace(b.Namespace), client.UnsafeDisableDeepCopy); err == nil && len(quotas.Items) > 0 {
			err = p.client.List(ctx, &all, client.InNamespace(b.Namespace), client.UnsafeDisableDeepCopy)
		}
	}
	return func(in placement.Input, d placement.Decision) placement.Decision {
		before, after := capacity.Usage{}, capacity.Usage{}
		for i := range all.Items {
			other := &all.Items[i]
			if before.Add(&other.Spec, other.Spec.Clusters); other.Name != b.Name {
				after.Add(&other.Spec, other.Spec.Clusters)
			}
		}
		if len(quotas.Items) > 0 {
			after.Add(&b.Spec, d.Clusters)
		}
		for i := range quotas.Items {
			why := capacity.Exceeds(&quotas.Items[i], before, after)
			if why == "" {
				continue
			}
			if was := p.binding; was != nil && len(in.Current) > 0 && !slices.Equal(capacity.RequestOf(&was.Spec), capacity.RequestOf(&b.Spec)) {
				b.Spec.ReplicaRequirements, b.Spec.Components, p.frozen = was.Spec.ReplicaRequirements, was.Spec.Components, why
			}
			return placement.Decision{Clusters: in.Current, AffinityName: in.AffinityName, Failure: &placement.Failure{Reason: workv1alpha2.ReasonQuotaExceeded, Message: why}}
		}
		return d
	}, err
}
