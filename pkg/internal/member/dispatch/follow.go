package dispatch

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/tideway-io/tideway/apis/work/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/script"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

const (
	reportWorkers = 4
	// reportPause is the least time between two reports on one Work, so that a rollout does not flood the hub.
	reportPause = 500 * time.Millisecond
)

// follower is the agent's side of a pull member: it makes a plan of each Work, and writes the reports into their status.
type follower struct {
	*Dispatcher
	cluster, namespace string
	client             dynamic.ResourceInterface
	runner             *script.Runner
	works              *watch.Cache[workv1alpha1.Work]
	// queue holds the names of Works.
	queue *queue.Queue[string]
	// followed has an entry for each Work's name, which only the pass for that name touches.
	followed sync.Map
}

type followed struct {
	ref      model.Ref
	reported time.Time
	// behind is true while the stored report may be from before an outage.
	behind bool
}

// Follow takes this Dispatcher's plans from a pull member's Works on the hub, for as long as the Dispatcher works.
// caughtUp says whether every Work has a report of what the member holds now.
func (d *Dispatcher) Follow(cluster string, hub dynamic.Interface) (caughtUp func() bool) {
	f := &follower{
		Dispatcher: d, cluster: cluster, namespace: clusterv1alpha1.ExecutionNamespacePrefix + cluster,
		runner: script.NewRunner(d.lifetime), queue: queue.New[string](d.lifetime, d.runtime, "works"),
	}
	f.client = hub.Resource(WorkResource).Namespace(f.namespace)
	f.works = watch.New(watch.Options[workv1alpha1.Work]{Name: "works", Client: f.client, Convert: decodeWork, OnChange: f.onWork, OnState: func() {}})
	d.Subscribe(func(notice member.Notice) { f.queue.Push(notice.Priority, workName(notice.Ref)) })
	f.works.Start(d.lifetime, d.runtime)
	f.queue.Work(reportWorkers, f.work)
	return f.caughtUp
}

func (f *follower) caughtUp() bool {
	synced, _ := f.works.State()
	for name := range f.works.Snapshot() {
		if last, seen := f.followed.Load(name.Name); !seen || last.(followed).behind {
			return false
		}
	}
	return synced
}

func (f *follower) onWork(change watch.Change[workv1alpha1.Work]) {
	f.queue.Push(queue.PriorityOf(change.Initial), change.Name.Name)
}

func (f *follower) work(ctx context.Context, name string, _ queue.Priority) error {
	err := f.pass(name)
	if err != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
		klog.FromContext(ctx).Info("Cannot report on a Work; retrying", "work", name, "err", err)
	}
	return err
}

// pass sets a Work's plan if that is new, and reports on it if there is something new to say.
func (f *follower) pass(name string) error {
	work := f.works.Get(cache.NewObjectName(f.namespace, name))
	before, _ := f.followed.Load(name)
	last, _ := before.(followed)
	if work == nil {
		f.Forget(last.ref) // a Work that is missing is no order to delete
		f.followed.Delete(name)
		return nil
	}
	last.behind = true
	defer func() { f.followed.Store(name, last) }()

	status := work.Status.DeepCopy()
	plan, target, planned := f.order(last.ref, f.cluster)
	if !planned || plan.Origin.Template != work.UID || plan.Origin.Generation != work.Generation {
		next, err := planOf(work, f.cluster, f.runner)
		if err != nil {
			f.Forget(last.ref)
			status.Report = workv1alpha1.Report{ObservedGeneration: work.Generation, Failure: err.Error(), EverKnown: status.Report.EverKnown}
			conditions.Set(&status.Conditions, work.Generation, conditions.Of(workv1alpha1.ConditionApplied, false, "AppliedFailed", err.Error()))
			return f.write(work, status, &last)
		}
		next.Fresh, last.ref = status.Report.ObservedGeneration != work.Generation, next.Ref
		f.Set(next)
		plan, target, _ = f.order(last.ref, f.cluster)
	}
	if s := f.session(f.cluster); s == nil || !s.describe(status, plan, target) {
		if s != nil && status.Report.Failure != "" {
			f.queue.Wake(queue.Recheck, time.Second, name) // no notice says that a failure of an earlier process is over
		}
		return nil
	}
	return f.write(work, status, &last)
}

func (f *follower) write(work *workv1alpha1.Work, status *workv1alpha1.WorkStatus, last *followed) error {
	if equality.Semantic.DeepEqual(work.Status, *status) {
		last.behind = false
		return nil
	}
	if wait := reportPause - time.Since(last.reported); wait > 0 && status.Report.ObservedGeneration == work.Status.Report.ObservedGeneration {
		f.queue.Wake(queue.News, wait, work.Name)
		return nil
	}
	// The server keeps the spec whatever is sent here, so the manifest need not travel back.
	object, err := encodeWork(&workv1alpha1.Work{ObjectMeta: work.ObjectMeta, Status: *status})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(f.lifetime, visitTimeout)
	defer cancel()
	if object, err = f.client.UpdateStatus(ctx, object, metav1.UpdateOptions{FieldManager: model.FieldManager}); err != nil {
		return client.IgnoreNotFound(err)
	}
	last.reported, last.behind = time.Now(), false
	f.works.Observe(object)
	return nil
}

// describe brings a Work's status up to date. It returns false while the stored one says more, as after a start, and
// while an apply is under way, which spares the hub a write.
func (s *session) describe(status *workv1alpha1.WorkStatus, plan *delivery.Plan, target delivery.Target) bool {
	r, stored := s.observe(plan, target), status.Report
	s.own.Lock()
	k := s.kinds[plan.GVK]
	s.own.Unlock()
	report := workv1alpha1.Report{
		ObservedGeneration: plan.Origin.Generation, Failure: r.Waits.String(), Removed: r.State == delivery.Removed,
		Known: r.Known, EverKnown: r.Known || stored.EverKnown, Fresh: r.Fresh,
	}
	if k != nil && target.Leaving() && !report.EverKnown {
		// An agent that was never allowed to see the kind has applied nothing that it would have to remove.
		if _, err := k.copies.State(); apierrors.IsForbidden(err) {
			report.Removed = true
		}
	}
	applied := r.Copy.HasContent(target.Manifest) && !r.Unconfirmed
	current := stored.ObservedGeneration == report.ObservedGeneration
	switch {
	case report.Removed:
		report.Failure, r.Copy = "", nil
	case report.Failure != "":
	case !r.Known, current && stored.Removed && r.Copy == nil:
		return false
	case current && stored.Failure != "" && !s.settled(plan.Ref, target), !current && target.Action == delivery.Apply && !applied:
		return false
	}

	status.ManifestStatuses = nil
	if r.Copy != nil && k != nil {
		report.Copy = describeCopy(r.Copy, plan.ReportWhole)
		status.ManifestStatuses = []workv1alpha1.ManifestStatus{{Identifier: workv1alpha1.ResourceIdentifier{
			Group: k.GVK.Group, Version: k.GVK.Version, Kind: k.GVK.Kind, Resource: k.Resource.Resource, Namespace: plan.Ref.Namespace, Name: plan.Ref.Name,
		}}}
		if r.Copy.Status != nil {
			status.ManifestStatuses[0].Status = &runtime.RawExtension{Raw: r.Copy.Status}
		}
	}
	status.Report = report
	conditions.Set(&status.Conditions, report.ObservedGeneration, workConditions(report, target, applied)...)
	return true
}

// settled is true once an attempt at this order has succeeded.
func (s *session) settled(ref model.Ref, target delivery.Target) bool {
	s.own.Lock()
	defer s.own.Unlock()
	v := s.visits[ref]
	return v.serial == target.Serial && v.failures == 0 && (v.verified != 0 || target.Action != delivery.Apply)
}

func workConditions(report workv1alpha1.Report, target delivery.Target, applied bool) []metav1.Condition {
	reason, message := "Applying", "the order is being carried out"
	dispatching := conditions.Of(workv1alpha1.ConditionDispatching, true, "Dispatching", "the agent follows this Work")
	if target.Action == delivery.Freeze {
		reason, message = "SuspendDispatching", "the copy is left as it is; its binding says why"
		dispatching = conditions.Of(workv1alpha1.ConditionDispatching, false, reason, message)
	}
	if target.Action == delivery.Keep {
		reason, message = "Kept", "the copy is no longer wanted, and is not deleted"
	}
	switch {
	case report.Removed && target.Action == delivery.Restore:
		reason, message = "Restored", "the copy has back what the hub had lowered"
	case report.Removed:
		reason, message = "Removed", "the member holds no copy of the hub's"
	case report.Failure != "":
		reason, message = "AppliedFailed", report.Failure
	case applied:
		reason, message = "AppliedSuccessful", "the copy has the manifest's content"
	}
	return []metav1.Condition{conditions.Of(workv1alpha1.ConditionApplied, applied && report.Failure == "", reason, message), dispatching}
}
