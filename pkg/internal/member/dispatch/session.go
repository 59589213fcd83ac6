package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

const (
	// workersPerMember lets a burst arrive in batches, which cost an API server less than a trickle of the same writes.
	workersPerMember = 32
	visitTimeout     = 30 * time.Second
)

// session is all work in one member, for as long as one connection is in use.
type session struct {
	*Dispatcher
	cluster    string
	connection *member.Connection
	ctx        context.Context
	stop       context.CancelFunc
	queue      *queue.Queue[model.Ref]
	// A pull member has remote, in place of namespaces and kinds.
	remote     *remote
	namespaces *kind
	admission  atomic.Pointer[admission]

	own    sync.Mutex
	kinds  map[schema.GroupVersionKind]*kind
	visits map[model.Ref]visit
	doubts map[model.Ref]*doubt
	// patching has the share that each patch under way is for.
	patching map[model.Ref]int32
	// notes say why the writer of replicas keeps a copy from its count.
	notes map[model.Ref]note
}

// visit is what is remembered of the attempts at one order.
type visit struct {
	serial   uint64
	failures int
	failure  string
	removed  bool
	// unlisted counts the failures to list what a deletion would take along.
	unlisted int
	// verified is of the copy when it was last known to match the manifest, and earlier the same for the order before.
	verified, earlier stamp
	repairs           repairs
}

func startSession(d *Dispatcher, cluster string, connection *member.Connection, works dynamic.ResourceInterface) *session {
	s := &session{
		Dispatcher: d, cluster: cluster, connection: connection,
		kinds: map[schema.GroupVersionKind]*kind{}, visits: map[model.Ref]visit{}, notes: map[model.Ref]note{},
		doubts: map[model.Ref]*doubt{}, patching: map[model.Ref]int32{},
	}
	s.ctx, s.stop = context.WithCancel(klog.NewContext(d.lifetime, klog.FromContext(d.lifetime).WithValues("cluster", cluster)))
	s.queue = queue.New[model.Ref](s.ctx, d.runtime, "member-"+cluster)
	if works != nil {
		s.watchWorks(works)
	} else {
		s.namespaces = s.watch(namespaceKind, false)
	}
	s.queue.Work(workersPerMember, func(_ context.Context, ref model.Ref, priority queue.Priority) error { return s.visit(ref, priority) })
	return s
}

// connected is false for a member that has no session, or whose agent is not heard.
func (s *session) connected() bool { return s != nil && (s.remote == nil || s.remote.heard.Load()) }

// namespace returns the member's copy of a Namespace, or nil.
func (s *session) namespace(name string) *delivery.Copy {
	if s.remote != nil {
		return s.remote.copyOf(model.Ref{GroupKind: namespaceKind.GVK.GroupKind(), Name: name})
	}
	return s.namespaces.copies.Get(cache.NewObjectName("", name))
}

// push does nothing for a member that has no session: its next one visits everything.
func (s *session) push(priority queue.Priority, ref model.Ref) {
	if s != nil {
		s.queue.Push(priority, ref)
	}
}

// visit carries out the current order for a template, and records how that went.
func (s *session) visit(ref model.Ref, priority queue.Priority) error {
	plan, target, ordered := s.order(ref, s.cluster)
	s.own.Lock()
	before := s.visits[ref]
	if !ordered {
		delete(s.visits, ref)
		delete(s.notes, ref)
		delete(s.doubts, ref)
	}
	s.own.Unlock()
	if !ordered && s.remote != nil {
		return s.remote.withdraw(ref, before.serial != 0)
	} else if !ordered {
		return nil
	}
	if before.serial != target.Serial {
		before = visit{serial: target.Serial, earlier: cmp.Or(before.verified, before.earlier)}
	}

	ctx, cancel := context.WithTimeout(s.ctx, visitTimeout)
	defer cancel()
	v := before
	err := s.carryOut(ctx, plan, target, priority, &v)
	switch {
	case s.ctx.Err() != nil || errors.Is(err, errPostponed):
		return nil
	case err == nil:
		v.failures, v.failure = 0, ""
	default:
		v.failures++
		if v.failures > quietFailures(err) {
			v.failure = conditions.Shorten(redact(ref, err))
		}
	}
	s.own.Lock()
	s.visits[ref] = v
	s.own.Unlock()
	if v.failure != "" && before.failure == "" {
		klog.FromContext(ctx).Info("Cannot bring a copy in line; retrying", "object", ref, "err", v.failure)
	}
	if v.failure != before.failure || v.removed != before.removed {
		s.notify(member.Notice{Ref: ref, Priority: priority, Removed: v.removed})
	}
	return err
}

func (s *session) carryOut(ctx context.Context, plan *delivery.Plan, target delivery.Target, priority queue.Priority, v *visit) error {
	if s.remote != nil {
		return s.remote.deliver(ctx, plan, target, v)
	}
	k, err := s.kind(ctx, plan)
	// Only a binding made by hand can get the scope wrong, and it must not reach outside its namespace.
	if err == nil && k.Namespaced != (plan.Ref.Namespace != "") {
		err = model.ErrNotServed
	}
	switch {
	case errors.Is(err, model.ErrNotServed) && target.Leaving():
		v.removed = true
		return nil
	case errors.Is(err, model.ErrNotServed):
		return fmt.Errorf("the member does not serve %s %s; install its CRD there", plan.GVK.GroupVersion(), plan.GVK.Kind)
	case err != nil:
		return err
	}
	o, doubt := s.object(k, plan.Ref), s.raiseDoubt(plan.Ref, target)
	if target.Leaving() {
		return o.depart(ctx, target, v)
	}
	if synced, err := k.copies.State(); !synced {
		if err == nil && priority == queue.News && target.Action == delivery.Apply && v.verified == 0 {
			o.applyAhead(ctx, target.Manifest, v)
		}
		return err // the watch visits everything when it has synced
	}
	if doubt.concerns(target) {
		err = o.reread(ctx)
	}
	if err == nil && target.Action == delivery.Apply {
		err = o.apply(ctx, target.Manifest, v)
	}
	if err == nil && target.UndoWindows {
		err = o.undoWindows(ctx)
	}
	if err == nil {
		s.clearDoubt(plan.Ref, doubt)
	}
	return err
}

func failed(message string) model.Waits {
	if message == "" {
		return nil
	}
	return model.Waits{model.Waitf(delivery.ReasonApplyFailed, "%s", message)}
}

// quietFailures is how many attempts may fail before that is reported.
func quietFailures(err error) int {
	switch {
	case errors.Is(err, errForeign) || apierrors.IsInvalid(err):
		return 0
	case errors.Is(err, errTerminating) || errors.Is(err, errHoldsCopy) || errors.Is(err, errRetainPending):
		return 9 // about 25 seconds, which is longer than a namespace takes to go
	}
	return 3 // an object often comes just before its namespace or its CRD
}

// redact keeps a Secret's data out of status, Events and logs. A member's refusal may quote the request.
func redact(ref model.Ref, err error) string {
	var refusal apierrors.APIStatus
	if ref.GroupKind != (schema.GroupKind{Kind: "Secret"}) || !errors.As(err, &refusal) {
		return err.Error()
	}
	status := refusal.Status()
	if status.Reason == metav1.StatusReasonNotFound {
		return err.Error()
	}
	message := fmt.Sprintf("the member refused the Secret with status %d %s", status.Code, status.Reason)
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			message += " " + cause.Field
		}
	}
	return message
}

// observe returns what is known of a copy, with a state that is only Removed or Pending.
func (s *session) observe(plan *delivery.Plan, target delivery.Target) delivery.Report {
	s.own.Lock()
	v, k, doubt := s.visits[plan.Ref], s.kinds[plan.GVK], s.doubts[plan.Ref]
	share, patching := s.patching[plan.Ref]
	s.own.Unlock()
	if v.serial != target.Serial {
		v = visit{}
	}
	r := delivery.Report{State: delivery.Pending, Waits: failed(v.failure), Unconfirmed: doubt.concerns(target) || patching && share != target.Share}
	if v.removed {
		r.State = delivery.Removed
	}
	if s.remote != nil {
		s.remote.fill(&r, plan, target)
	} else if k != nil {
		synced, err := k.copies.State()
		// A watch that merely lost its connection is believed until the member stops being Ready.
		if r.Known = synced && !refused(err); synced && !r.Known {
			r.Waits = model.Waits{model.Waitf(delivery.ReasonWatchRefused, "%v", err)}
		}
		r.Fresh = synced && err == nil
		if held := k.copies.Get(plan.Ref.ObjectName()); r.Known && held != nil && held.Hub == s.hub && !held.Terminating {
			r.Copy = held
		}
	}
	return r
}

func (s *session) report(plan *delivery.Plan, target delivery.Target) delivery.Report {
	r := s.observe(plan, target)
	switch {
	case r.State == delivery.Removed:
	case len(r.Waits) > 0:
		r.State = delivery.Failed
	case target.Leaving():
	case !r.Known:
		r.State = delivery.Syncing
	case r.Copy.HasContent(target.Manifest):
		r.State = delivery.Applied
	case target.Action == delivery.Freeze:
		r.State, r.Waits = cmp.Or(target.Shown, delivery.Frozen), model.Waits{target.Why}
	}
	if r.Copy != nil && (r.State == delivery.Applied || r.State == delivery.Pending && target.Leaving()) && offCount(target, r.Copy) {
		s.own.Lock()
		n := s.notes[plan.Ref]
		s.own.Unlock()
		if r.State = delivery.Pending; len(n.waits) > 0 && n.share == target.Share {
			r.State, r.Waits = delivery.Waiting, n.waits
		}
	}
	if r.State == delivery.Applied && r.Unconfirmed {
		r.State = delivery.Pending
	}
	return r
}
