// Package local is the fleet of standalone mode. Its one member, whose name is empty, is the cluster that the process
// runs against, and each object there is its own copy.
package local

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Name is that of the one member.
const Name = ""

const writeTimeout = 30 * time.Second

// Fleet is both a member.Fleet and its one member.Member.
type Fleet struct {
	lifetime   context.Context
	store      *templates.Store
	connection *member.Connection

	mu sync.Mutex
	// waiting has the last Allowance of each object for which that has waits.
	waiting     map[model.Ref]delivery.Allowance
	subscribers []func(member.Notice)
}

// New returns the Fleet of the cluster that a Store watches. It works until ctx ends.
func New(ctx context.Context, server templates.Server, store *templates.Store) *Fleet {
	f := &Fleet{
		lifetime: ctx, store: store, waiting: map[model.Ref]delivery.Allowance{},
		connection: &member.Connection{Typed: server.Typed(), Dynamic: server.Dynamic(), Metadata: server.Metadata()},
	}
	store.Subscribe(f.onChange)
	return f
}

func (f *Fleet) onChange(change templates.Change) {
	if change.New == nil {
		f.setWaits(change.Ref, delivery.Allowance{})
	}
	f.notify(member.Notice{Ref: change.Ref, Priority: queue.PriorityOf(change.Initial)})
}

// Subscribe implements member.Fleet. Every change to a watched object is a notice.
func (f *Fleet) Subscribe(fn func(member.Notice)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.subscribers = append(f.subscribers, fn)
}

func (f *Fleet) notify(notice member.Notice) {
	f.mu.Lock()
	subscribers := f.subscribers
	f.mu.Unlock()
	for _, fn := range subscribers {
		fn(notice)
	}
}

// Reports implements member.Fleet. An object that exists has a plan whose one share is the count that it would have
// without a hold. It may wait for the first list of the object's kind.
func (f *Fleet) Reports(ref model.Ref) (*delivery.Plan, map[string]delivery.Report) {
	kind, err := f.store.Kind(f.lifetime, ref.GroupKind)
	if errors.Is(err, model.ErrNotServed) {
		return nil, nil
	}
	plan := &delivery.Plan{Ref: ref, GVK: kind.GVK, ReplicasPath: kind.ReplicasPath, Targets: map[string]delivery.Target{Name: {}}}
	unread := map[string]delivery.Report{Name: {State: delivery.Syncing}}
	if err != nil {
		return plan, unread
	}
	object, err := f.store.Get(f.lifetime, ref)
	if err != nil {
		return plan, unread
	}
	if object == nil {
		return nil, nil
	}

	held := delivery.CopyOf(object, kind.ReplicasPath)
	plan.Origin = delivery.Origin{Template: object.GetUID(), Generation: object.GetGeneration(), Placed: true}
	plan.Targets[Name] = delivery.Target{Share: held.Own(ptr.Deref(held.Count, 0))}
	report := delivery.Report{State: delivery.Applied, Known: true, Fresh: true, Copy: held}
	f.mu.Lock()
	last, waits := f.waiting[ref]
	f.mu.Unlock()
	if waits && (held.HeldBy != "" || ptr.Deref(held.Count, last.Share) != last.Share) {
		report.State, report.Waits = delivery.Waiting, last.Waits
	}
	return plan, map[string]delivery.Report{Name: report}
}

// Report implements member.Fleet.
func (f *Fleet) Report(ref model.Ref, cluster string) (*delivery.Plan, delivery.Report) {
	plan, reports := f.Reports(ref)
	return plan, reports[cluster]
}

// Guarded implements member.Fleet. It names none: the pass that decides an object's count also sees to its holds and gates.
func (f *Fleet) Guarded(member.Notice) []string { return nil }

// Hub implements member.Fleet.
func (f *Fleet) Hub() string { return "" }

// Member implements member.Fleet.
func (f *Fleet) Member(name string) member.Member {
	if name != Name {
		return member.Unreachable(name)
	}
	return f
}

// Name implements member.Member.
func (f *Fleet) Name() string { return Name }

// Connection implements member.Member.
func (f *Fleet) Connection() *member.Connection { return f.connection }

// Allow implements member.Member. It writes, and calls done, before it returns.
func (f *Fleet) Allow(ref model.Ref, allowance delivery.Allowance, done func(error)) {
	err := f.write(ref, allowance)
	if err == nil && f.setWaits(ref, allowance) {
		f.notify(member.Notice{Ref: ref})
	}
	done(err)
}

func (f *Fleet) write(ref model.Ref, allowance delivery.Allowance) error {
	if allowance.ResourceVersion == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(f.lifetime, writeTimeout)
	defer cancel()
	kind, err := f.store.Kind(ctx, ref.GroupKind)
	if err != nil {
		return err
	}
	object, err := f.store.Get(ctx, ref)
	if err != nil {
		return err
	}
	if object != nil && !allowance.NeedsWrite(delivery.CopyOf(object, kind.ReplicasPath)) {
		return nil
	}
	patch, err := allowance.Patch(kind.ReplicasPath)
	if err != nil {
		return err
	}
	_, err = f.store.Patch(ctx, ref, patch)
	return err
}

// setWaits says whether they have changed.
func (f *Fleet) setWaits(ref model.Ref, allowance delivery.Allowance) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := f.waiting[ref]
	if len(allowance.Waits) == 0 {
		delete(f.waiting, ref)
	} else {
		f.waiting[ref] = allowance
	}
	return !slices.Equal(before.Waits, allowance.Waits)
}
