package status

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/cause"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/status"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/evidence"
	"github.com/tideway-io/tideway/pkg/internal/member/tasks"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// readTimeout bounds one read of a copy's pods.
const readTimeout = 15 * time.Second

// readPace allows 20 reads a second in all, and 2 in one member.
var readPace = tasks.Pace{Overall: 50 * time.Millisecond, PerMember: 500 * time.Millisecond}

// causeFinder reads the pods of the copies that are short of them, in the background. It is safe for concurrent use.
type causeFinder struct {
	lifetime context.Context
	runtime  process.Runtime
	fleet    member.Fleet
	pacer    *tasks.Pacer
	// onChange hears that a copy has another cause.
	onChange func(member.Notice)

	mu     sync.Mutex
	copies map[model.Ref]map[string]*shortCopy
}

type shortCopy struct {
	ref      model.Ref
	cluster  string
	resource schema.GroupVersionResource
	inquiry  cause.Inquiry
	// stopTimer is nil if none has been set.
	stopTimer func()
	// reading is true from the time that a read is due until it has ended.
	reading bool
}

func newCauseFinder(lifetime context.Context, runtime process.Runtime, fleet member.Fleet, onChange func(member.Notice)) *causeFinder {
	return &causeFinder{
		lifetime: lifetime, runtime: runtime, fleet: fleet, onChange: onChange,
		pacer: tasks.NewPacer(runtime, "read the pods of a copy that is short", readPace), copies: map[model.Ref]map[string]*shortCopy{},
	}
}

// inquiries are a template's, by cluster.
func (f *causeFinder) inquiries(ref model.Ref) map[string]cause.Inquiry {
	f.mu.Lock()
	defer f.mu.Unlock()
	inquiries := make(map[string]cause.Inquiry, len(f.copies[ref]))
	for cluster, c := range f.copies[ref] {
		inquiries[cluster] = c.inquiry
	}
	return inquiries
}

// follow takes in which of a template's copies are short now.
func (f *causeFinder) follow(plan *delivery.Plan, shortages status.Shortages, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	ref := plan.Ref
	for _, cluster := range slices.Sorted(maps.Keys(f.copies[ref])) {
		if _, isShort := shortages.Short[cluster]; !isShort && !shortages.Silent.Has(cluster) {
			c := f.copies[ref][cluster]
			f.set(c, c.inquiry.Recover(now))
		}
	}
	for _, cluster := range slices.Sorted(maps.Keys(shortages.Short)) {
		if f.copies[ref] == nil {
			f.copies[ref] = map[string]*shortCopy{}
		}
		c := f.copies[ref][cluster]
		if c == nil {
			c = &shortCopy{ref: ref, cluster: cluster}
			f.copies[ref][cluster] = c
		}
		c.resource = plan.Rules.Kind.Resource
		c.resource.Version = plan.For(cluster).GVK.Version
		f.set(c, c.inquiry.Follow(shortages.Short[cluster], now))
	}
}

func (f *causeFinder) forget(ref model.Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.copies[ref] {
		f.set(c, cause.Inquiry{})
	}
}

// set keeps the timer at the inquiry's due time, and forgets a copy that has no inquiry. It needs the lock.
func (f *causeFinder) set(c *shortCopy, next cause.Inquiry) {
	moved := !c.inquiry.Due.Equal(next.Due)
	c.inquiry = next
	if next.Since.IsZero() {
		delete(f.copies[c.ref], c.cluster)
	}
	if len(f.copies[c.ref]) == 0 {
		delete(f.copies, c.ref)
	}
	if moved {
		f.setTimer(c)
	}
}

func (f *causeFinder) setTimer(c *shortCopy) {
	if c.stopTimer != nil {
		c.stopTimer()
	}
	if due := c.inquiry.Due; !due.IsZero() {
		c.stopTimer = f.runtime.AfterFunc(due.Sub(f.runtime.Now()), func() { f.onDue(c, due) })
	}
}

func (f *causeFinder) onDue(c *shortCopy, due time.Time) {
	f.mu.Lock()
	isDue := c.inquiry.Due.Equal(due)
	if isDue && c.inquiry.Over {
		f.set(c, cause.Inquiry{})
		isDue = false
	}
	begins := isDue && !c.reading
	c.reading = c.reading || begins
	unexplained := c.inquiry.Cause == nil
	f.mu.Unlock()

	if begins {
		f.pacer.Add(tasks.Task{Member: c.cluster, Urgent: unexplained, Wanted: func() bool { return f.stillWants(c) }, Run: func() { f.read(c) }})
	}
}

// stillWants ends a read that has waited for its turn, if the copy has recovered or gone meanwhile.
func (f *causeFinder) stillWants(c *shortCopy) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	c.reading = f.lifetime.Err() == nil && c.inquiry.IsOpen()
	return c.reading
}

func (f *causeFinder) read(c *shortCopy) {
	f.mu.Lock()
	query := evidence.Query{Ref: c.ref, Resource: c.resource, Inquiry: c.inquiry}
	f.mu.Unlock()

	ctx, cancel := context.WithTimeout(f.lifetime, readTimeout)
	defer cancel()
	found, err := evidence.Read(ctx, f.fleet.Member(c.cluster).Connection(), f.runtime, query)
	if err != nil {
		klog.FromContext(ctx).V(1).Info("Cannot read why a copy is short of pods", "template", c.ref.String(), "cluster", c.cluster, "err", err)
	}

	f.mu.Lock()
	c.reading = false
	was, now := c.inquiry, f.runtime.Now()
	switch {
	case !was.IsOpen():
	case err != nil || !was.CanUseAnswerTo(query.Inquiry):
		f.set(c, was.Postpone(now))
	default:
		f.set(c, was.Answer(found, now))
	}
	changed := !equality.Semantic.DeepEqual(was.Cause, c.inquiry.Cause)
	f.mu.Unlock()

	if changed {
		f.onChange(member.Notice{Ref: c.ref, Cluster: c.cluster, Priority: interim})
	}
}
