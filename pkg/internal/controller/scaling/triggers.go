package scaling

import (
	"context"
	"errors"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// watch subscribes to all that can give a target or a copy something to do.
func (r *reconciler) watch(ctx context.Context) error {
	r.Fleet.Subscribe(r.onNotice)
	r.keda = sources.WatchScaledObjects(r.Store, func(priority queue.Priority, target model.Ref) { r.targets.Push(priority, target) })
	r.Store.Subscribe(r.onTarget)
	r.Store.SubscribeKinds(func() { r.mgr.Go("recheck scaling sources", r.recheckAll) })
	return errors.Join(
		queue.Watch(ctx, r.mgr, &scalingv1alpha1.Watchdog{}, r.onWatchdog),
		queue.Watch(ctx, r.mgr, &windows.Plan{}, r.onPlan),
		queue.Watch[client.Object](ctx, r.mgr, &autoscalingv1alpha1.CronFederatedHPA{}, r.onCron),
		queue.Watch[client.Object](ctx, r.mgr, &extensionsv1.CronHPA{}, r.onCron),
		queue.Watch[client.Object](ctx, r.mgr, &autoscalingv1alpha1.FederatedHPA{}, r.onAutoscaler),
		queue.Watch[client.Object](ctx, r.mgr, &autoscalingv2.HorizontalPodAutoscaler{}, r.onHPA),
		queue.Watch[client.Object](ctx, r.mgr, &scalingv1alpha1.ScalingPin{}, r.onPin),
		sources.WatchFreezes(ctx, r.mgr, r.onFreeze),
	)
}

// onPodsCalled queues the pass that asked for the calls.
func (r *reconciler) onPodsCalled(workload gates.Workload) {
	if r.Standalone {
		r.targets.Push(queue.News, workload.Ref)
	} else {
		r.copies.Push(queue.News, workload)
	}
}

func (r *reconciler) onNotice(notice member.Notice) {
	readers := r.index.podWatchers(notice.Ref)
	if r.index.isRetained(notice.Ref) {
		readers = slices.Insert(readers, 0, notice.Ref)
	}
	if len(readers) > 0 {
		r.targets.PushAfter(notice.Priority, member.GatherTimeAfter(r.Fleet, notice), readers...)
	}
	r.pushCopies(notice)
}

// pushCopies queues those of a notice's copies that are guarded, or were until now.
func (r *reconciler) pushCopies(notice member.Notice) {
	clusters := r.Fleet.Guarded(notice)
	if notice.Cluster == "" {
		clusters = slices.Concat(clusters, r.waits.members(notice.Ref))
	}
	for _, cluster := range clusters {
		r.copies.Push(notice.Priority, gates.Workload{Cluster: cluster, Ref: notice.Ref})
	}
}

func (r *reconciler) onWatchdog(change queue.Change[*scalingv1alpha1.Watchdog]) {
	for _, ref := range slices.Concat(targets.Dependents(change.Old), targets.Dependents(change.New)) {
		if r.Standalone {
			r.targets.Push(change.Priority, ref)
		} else {
			r.pushCopies(member.Notice{Ref: ref, Priority: change.Priority})
		}
	}
}

func (r *reconciler) onTarget(change templates.Change) {
	priority := queue.PriorityOf(change.Initial)
	if change.StatusOnly() {
		r.targets.Push(priority, r.index.podWatchers(change.Ref)...)
		return
	}
	if r.startsOrStopsOperator(change) {
		r.targets.Push(queue.News, within(change.Ref.Namespace, r.index.all())...)
	}
	r.targets.Push(priority, r.hpas.of(change.Ref)...) // their bounds may follow its pin, or its count under a freeze
	if affected := r.index.update(change); len(affected) > 0 {
		r.targets.Push(priority, affected...)
		r.pushCopies(member.Notice{Ref: change.Ref, Priority: priority})
	}
	retentionChanged := r.index.setRetained(change.Ref, scale.Retains(change.New, r.Standalone))
	if retentionChanged || mattersToSources(change) || r.sampler.Follows(change.Ref) || r.waits.has(gates.Workload{Ref: change.Ref}) {
		r.targets.Push(priority, change.Ref)
	}
}

// mattersToSources is false for a new size, which matters to a cron rule only when it fires. A target's coming and going
// show in Ready, new bounds may let a refused firing act, and a CronJob may have been resumed during a sleep.
func mattersToSources(change templates.Change) bool {
	if change.Initial {
		return false
	}
	kind := change.Ref.GroupKind
	return change.Old == nil || change.New == nil || targets.HasBounds(kind) || kind == windows.CronJobKind
}

func (r *reconciler) startsOrStopsOperator(change templates.Change) bool {
	if !r.Standalone || change.Initial || change.Ref.GroupKind != mirror.Deployment {
		return false
	}
	return mirror.IsOperator(change.Old) != mirror.IsOperator(change.New)
}

func (r *reconciler) onPlan(change queue.Change[*windows.Plan]) {
	moved := windows.Moved(change.Old, change.New)
	slices.SortFunc(moved, model.Ref.Compare)
	r.targets.Push(change.Priority, moved...)
	if moved == nil && !change.Edited() {
		return
	}
	unaffected := func(ref model.Ref) bool { return !windows.MaySelect(change.Old, ref) }
	r.targets.Push(change.Priority, slices.DeleteFunc(r.index.all(), unaffected)...)
	r.targets.Push(change.Priority, within(change.Object.Namespace, r.hpas.all())...)
}

func (r *reconciler) onPin(change queue.Change[client.Object]) {
	r.pushTargets(change.Priority, change)
}

// onFreeze queues what a freeze may have kept back. It keeps anything else back only when a source acts.
func (r *reconciler) onFreeze(priority queue.Priority, namespace string) {
	r.targets.Push(priority, within(namespace, slices.Concat(r.index.all(), r.hpas.all()))...)
}

// within removes the refs of other namespaces. The empty name is for all.
func within(namespace string, refs []model.Ref) []model.Ref {
	return slices.DeleteFunc(refs, func(ref model.Ref) bool { return namespace != "" && ref.Namespace != namespace })
}

func (r *reconciler) onHPA(change queue.Change[client.Object]) {
	r.pushTargets(queue.Recheck, change)
	if !r.Standalone {
		return
	}
	r.hpas.update(change)
	if change.Edited() {
		r.targets.Push(change.Priority, hpaRef(change.Object))
	}
}

func (r *reconciler) onAutoscaler(change queue.Change[client.Object]) {
	if change.Edited() {
		r.pushTargets(change.Priority, change)
	}
}

func (r *reconciler) onCron(change queue.Change[client.Object]) {
	switch {
	case r.cronOf(change.Object).IsOverdue(r.mgr.Now()):
		r.pushTargets(queue.News, change)
	case change.Edited() || change.Object.GetAnnotations()[rules.StartsAnnotation] == "" || freezesOrThaws(change):
		r.pushTargets(change.Priority, change)
	}
}

// freezesOrThaws is true if the starts of an object that stays have been spoilt or mended.
func freezesOrThaws(change queue.Change[client.Object]) bool {
	old, now := change.Old.GetAnnotations(), change.New.GetAnnotations()
	if old[rules.StartsAnnotation] == now[rules.StartsAnnotation] {
		return false
	}
	_, oldErr := rules.ReadStarts(old)
	_, newErr := rules.ReadStarts(now)
	return oldErr != nil || newErr != nil
}

// pushTargets includes the target that a source had before an edit, which has lost it.
func (r *reconciler) pushTargets(priority queue.Priority, change queue.Change[client.Object]) {
	r.targets.Push(priority, targets.Of(change.Object))
	if change.Old != nil {
		r.targets.Push(priority, targets.Of(change.Old))
	}
}

// pushOverdue puts the rules that fell due while nobody led ahead of a new leader's re-check.
func (r *reconciler) pushOverdue(ctx context.Context) error {
	now := r.mgr.Now()
	isOverdue := func(source client.Object) bool { return r.cronOf(source).IsOverdue(now) }
	overdue, err := r.targetsOf(ctx, isOverdue, &autoscalingv1alpha1.CronFederatedHPAList{}, &extensionsv1.CronHPAList{})
	if err != nil {
		return fmt.Errorf("looking for overdue rules: %w", err)
	}
	r.targets.Push(queue.News, overdue...)
	return nil
}

// recheckAll follows a change of the kinds that the API server has.
func (r *reconciler) recheckAll() {
	r.targets.Push(queue.Recheck, r.index.all()...)
	everyOne := func(client.Object) bool { return true }
	named, err := r.targetsOf(r.lifetime, everyOne, &autoscalingv1alpha1.CronFederatedHPAList{}, &extensionsv1.CronHPAList{},
		&autoscalingv1alpha1.FederatedHPAList{}, &scalingv1alpha1.ScalingPinList{})
	if err != nil {
		ctrl.LoggerFrom(r.lifetime).Error(err, "Cannot recheck the scaling sources after a change of kinds")
	}
	r.targets.Push(queue.Recheck, named...)
}

// targetsOf returns, in order, the targets of the cached sources that pass a test. A kind that cannot be listed is left out.
func (r *reconciler) targetsOf(ctx context.Context, wanted func(client.Object) bool, lists ...client.ObjectList) ([]model.Ref, error) {
	var refs []model.Ref
	var errs []error
	for _, list := range lists {
		errs = append(errs, r.mgr.Cache().List(ctx, list, client.UnsafeDisableDeepCopy))
		errs = append(errs, meta.EachListItem(list, func(object runtime.Object) error {
			if source := object.(client.Object); wanted(source) {
				refs = append(refs, targets.Of(source))
			}
			return nil
		}))
	}
	slices.SortFunc(refs, model.Ref.Compare)
	return refs, errors.Join(errs...)
}
