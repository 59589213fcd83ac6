// Package dispatch carries out plans in the members and reports what they hold. Each member has its own queue,
// workers and watches, so a dead or slow one delays no other. For a pull member the hub writes each order into a Work,
// and the member's agent carries it out with a Dispatcher of its own.
package dispatch

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Dispatcher is safe for concurrent use. It keeps plans in memory only: bindings are the record.
type Dispatcher struct {
	lifetime context.Context
	runtime  process.Runtime
	hub      string

	mu       sync.RWMutex
	plans    map[model.Ref]*delivery.Plan
	sessions map[string]*session
	serial   uint64
	// missed are the orders that were news while their member had no session. Its next one takes them first.
	missed      map[copyKey]bool
	subscribers []func(member.Notice)
}

type copyKey struct {
	ref     model.Ref
	cluster string
}

// New returns a Dispatcher that marks copies with the hub's identity, and works until ctx ends.
func New(ctx context.Context, runtime process.Runtime, hub string) *Dispatcher {
	return &Dispatcher{lifetime: ctx, runtime: runtime, hub: hub, plans: map[model.Ref]*delivery.Plan{}, sessions: map[string]*session{}, missed: map[copyKey]bool{}}
}

// Hub is the identity that manifests must carry.
func (d *Dispatcher) Hub() string { return d.hub }

// Subscribe calls fn, which must not block, with every later notice.
func (d *Dispatcher) Subscribe(fn func(member.Notice)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.subscribers = append(d.subscribers, fn)
}

func (d *Dispatcher) notify(notice member.Notice) {
	d.mu.RLock()
	subscribers := d.subscribers
	d.mu.RUnlock()
	for _, fn := range subscribers {
		fn(notice)
	}
}

// Use sets the connection to a member, or with nil stops all work there. Repeating it changes nothing.
func (d *Dispatcher) Use(cluster string, connection *member.Connection) {
	d.use(cluster, connection, nil)
}

// use takes the Works of a pull member, or nil.
func (d *Dispatcher) use(cluster string, connection *member.Connection, works dynamic.ResourceInterface) {
	d.mu.Lock()
	old := d.sessions[cluster]
	if old == nil && connection == nil || old != nil && old.connection == connection {
		d.mu.Unlock()
		return
	}
	if old != nil {
		old.stop()
		old.connection.ForgetWatches()
		delete(d.sessions, cluster)
	}
	refs := d.targeting(cluster)
	if connection != nil {
		d.sessions[cluster] = startSession(d, cluster, connection, works)
		for _, ref := range refs {
			d.sessions[cluster].push(queue.PriorityOf(!d.missed[copyKey{ref, cluster}]), ref)
			delete(d.missed, copyKey{ref, cluster})
		}
	}
	d.mu.Unlock()
	for _, ref := range refs {
		d.notify(member.Notice{Ref: ref, Priority: queue.Recheck})
	}
}

// targeting needs the lock held.
func (d *Dispatcher) targeting(cluster string) (refs []model.Ref) {
	for ref, plan := range d.plans {
		if _, targeted := plan.Targets[cluster]; targeted {
			refs = append(refs, ref)
		}
	}
	return refs
}

// Connection returns the connection that is in use for a member, or nil.
func (d *Dispatcher) Connection(cluster string) *member.Connection {
	if s := d.session(cluster); s.connected() {
		return s.connection
	}
	return nil
}

func (d *Dispatcher) session(cluster string) *session {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.sessions[cluster]
}

// Set replaces a template's plan. Only the members whose order changed are visited.
func (d *Dispatcher) Set(plan *delivery.Plan) {
	if priority, changed := d.replace(plan); changed {
		d.notify(member.Notice{Ref: plan.Ref, Priority: priority})
	}
}

func (d *Dispatcher) replace(plan *delivery.Plan) (queue.Priority, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	old := d.plans[plan.Ref]
	var before map[string]delivery.Target
	if old != nil {
		before = old.Targets
	}
	// A binding that was written is news. The first plan for one that was not is the re-check after a start.
	priority := queue.PriorityOf(old == nil && !plan.Fresh)
	sameKind := old != nil && old.GVK == plan.GVK && slices.Equal(old.ReplicasPath, plan.ReplicasPath) && old.ReportWhole == plan.ReportWhole &&
		reflect.DeepEqual(old.Rules.Scripts, plan.Rules.Scripts)
	for cluster, target := range plan.Targets {
		if was, known := before[cluster]; known && was.SameOrder(target) && sameKind {
			target.Serial = was.Serial
			// The hash leaves a retained count out, but the agent needs it to make the copy anew.
			if s := d.sessions[cluster]; s != nil && s.remote != nil && !was.Equal(target) {
				s.push(priority, plan.Ref)
			}
		} else {
			d.serial++
			target.Serial = d.serial
			if priority == queue.News && d.sessions[cluster] == nil {
				d.missed[copyKey{plan.Ref, cluster}] = true
			}
			d.sessions[cluster].push(priority, plan.Ref)
		}
		plan.Targets[cluster] = target
	}
	for cluster := range before {
		if _, kept := plan.Targets[cluster]; !kept {
			d.withdraw(plan.Ref, cluster)
		}
	}
	changed := !sameKind || !reflect.DeepEqual(old.Origin, plan.Origin) || !maps.EqualFunc(old.Targets, plan.Targets, delivery.Target.Equal)
	if changed {
		d.plans[plan.Ref] = plan
	}
	return priority, changed
}

// withdraw has a member forget an order. It needs the lock held.
func (d *Dispatcher) withdraw(ref model.Ref, cluster string) {
	delete(d.missed, copyKey{ref, cluster})
	d.sessions[cluster].push(queue.Recheck, ref)
}

// Forget drops a template's plan and leaves its copies as they are.
func (d *Dispatcher) Forget(ref model.Ref) {
	d.mu.Lock()
	old := d.plans[ref]
	delete(d.plans, ref)
	if old != nil {
		for cluster := range old.Targets {
			d.withdraw(ref, cluster)
		}
	}
	d.mu.Unlock()
	if old != nil {
		d.notify(member.Notice{Ref: ref, Priority: queue.Recheck})
	}
}

// Reports returns a template's plan, or nil, and a report for each of its targets. The plan is the same pointer until
// it changes.
func (d *Dispatcher) Reports(ref model.Ref) (*delivery.Plan, map[string]delivery.Report) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	plan := d.plans[ref]
	if plan == nil {
		return nil, nil
	}
	reports := make(map[string]delivery.Report, len(plan.Targets))
	for cluster, target := range plan.Targets {
		if s := d.sessions[cluster]; s.connected() {
			reports[cluster] = s.report(plan, target)
		} else {
			reports[cluster] = delivery.Report{State: delivery.Disconnected}
		}
	}
	return plan, reports
}

// HoldersOfNamespace returns the connected members that hold a Namespace of ours, each with the UID of the Cluster that
// it was last written for.
func (d *Dispatcher) HoldersOfNamespace(name string) map[string]types.UID {
	d.mu.RLock()
	sessions := maps.Clone(d.sessions)
	d.mu.RUnlock()
	clusters := map[string]types.UID{}
	for cluster, s := range sessions {
		if held := s.namespace(name); held != nil && held.Hub == d.hub {
			clusters[cluster] = held.Membership
		}
	}
	return clusters
}

func (d *Dispatcher) order(ref model.Ref, cluster string) (plan *delivery.Plan, target delivery.Target, found bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if plan = d.plans[ref]; plan != nil {
		target, found = plan.Targets[cluster]
	}
	return plan, target, found
}
