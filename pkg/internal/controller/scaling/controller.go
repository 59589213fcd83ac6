// Package scaling is the one writer of replica counts on the hub. A pass handles one target together with every
// CronFederatedHPA that names it, so rules never race.
package scaling

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/events"
	"github.com/tideway-io/tideway/pkg/internal/queue"
	"github.com/tideway-io/tideway/pkg/internal/replicas"
	"github.com/tideway-io/tideway/pkg/internal/rules"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

const (
	byTarget = "scaleTarget"
	workers  = 16
	// longestSleep bounds how late a firing can be after the host's clock is set or the host was suspended.
	longestSleep = time.Minute
)

type reconciler struct {
	client client.Client
	live   client.Reader
	store  *templates.Store
	events *events.Recorder
	clock  clock.PassiveClock
	queue  *queue.Queue[templates.Ref]
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, store *templates.Store, recorder *events.Recorder) error {
	r := &reconciler{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), store: store, events: recorder,
		clock: clock.RealClock{}, queue: queue.New[templates.Ref]("scaling"),
	}
	err := mgr.GetFieldIndexer().IndexField(ctx, &autoscalingv1alpha1.CronFederatedHPA{}, byTarget, func(object client.Object) []string {
		return []string{indexKey(targetOf(object.(*autoscalingv1alpha1.CronFederatedHPA)))}
	})
	if err != nil {
		return err
	}
	store.Subscribe(func(change templates.Change) {
		// A target's size matters only when a rule fires, but its coming and going show in Ready.
		if !change.Initial && (change.Old == nil || change.New == nil || change.Ref.GroupKind == rules.FederatedHPA) {
			r.queue.Push(queue.News, change.Ref)
		}
	})
	store.SubscribeKinds(func() { go r.recheckAll(ctx) })
	return errors.Join(
		queue.Watch(ctx, mgr, &autoscalingv1alpha1.CronFederatedHPA{}, r.onChange),
		r.queue.Serve(mgr, workers, r.reconcile),
	)
}

func targetOf(object *autoscalingv1alpha1.CronFederatedHPA) templates.Ref {
	return templates.Ref{GroupKind: rules.TargetKind(object), Namespace: object.Namespace, Name: object.Spec.ScaleTargetRef.Name}
}

func indexKey(ref templates.Ref) string { return ref.GroupKind.String() + "/" + ref.Name }

func (r *reconciler) onChange(change queue.Change[*autoscalingv1alpha1.CronFederatedHPA]) {
	object := change.Object
	if change.Old != nil && change.New != nil && change.Old.Generation == object.Generation &&
		change.Old.UID == object.UID && object.Annotations[rules.StartsAnnotation] != "" && !r.overdue(object) {
		return // our own write
	}
	priority := change.Priority
	if r.overdue(object) {
		priority = queue.News
	}
	r.queue.Push(priority, targetOf(object))
}

// overdue puts the rules that were missed during an outage ahead of the re-check that follows it.
func (r *reconciler) overdue(object *autoscalingv1alpha1.CronFederatedHPA) bool {
	for _, history := range object.Status.ExecutionHistories {
		if next := history.NextExecutionTime; next != nil && next.Time.Before(r.clock.Now()) {
			return true
		}
	}
	return meta.FindStatusCondition(object.Status.Conditions, autoscalingv1alpha1.ConditionReady) == nil
}

func (r *reconciler) recheckAll(ctx context.Context) {
	var list autoscalingv1alpha1.CronFederatedHPAList
	if err := r.client.List(ctx, &list); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot recheck cron rules after a change of kinds")
	}
	for i := range list.Items {
		r.queue.Push(queue.Recheck, targetOf(&list.Items[i]))
	}
}

func (r *reconciler) reconcile(ctx context.Context, ref templates.Ref) (err error) {
	now := r.clock.Now()
	sources, sourcesErr := r.sources(ctx, ref, now)
	if len(sources) == 0 {
		return sourcesErr
	}
	defer func() { passSeconds.WithLabelValues(result(err)).Observe(r.clock.Since(now).Seconds()) }()

	in := replicas.Input{Now: now}
	wake := now.Add(longestSleep)
	for _, s := range sources {
		for _, state := range s.states {
			if state.Due != nil {
				in.Due = append(in.Due, *state.Due)
			}
			if state.Past != nil {
				in.Past = append(in.Past, *state.Past)
			}
		}
		if first := rules.Earliest(s.states); first != nil && first.Next.Before(wake) {
			wake = first.Next
		}
	}
	defer func() { r.queue.Wake(queue.News, wake.Sub(r.clock.Now()), ref) }()

	fired, err := r.fire(ctx, ref, in)
	if err != nil {
		return err
	}
	if fired.recorded {
		// The target now holds the record, so the status can wait while other targets' rules fire.
		r.queue.Push(queue.Recheck, ref)
		return sourcesErr
	}
	errs := []error{sourcesErr, fired.retry}
	for _, s := range sources {
		errs = append(errs, r.report(ctx, s, fired.reportFor(s, in)))
	}
	return errors.Join(errs...)
}

// attempt is the result of acting on a target's due firings.
type attempt struct {
	outcomes []replicas.Outcome
	problem  *rules.Problem
	// recorded is true if a later pass can read everything that happened from the target.
	recorded bool
	// retry is a failure that no event will announce the end of.
	retry error
}

func (a attempt) reportFor(s source, in replicas.Input) rules.Report {
	report := rules.Report{States: s.states, Outcomes: map[string]replicas.Outcome{}, TargetProblem: a.problem, Now: in.Now}
	for i, firing := range in.Due {
		if firing.Source == s.object.Name {
			report.Outcomes[firing.Rule] = a.outcomes[i]
		}
	}
	return report
}

// fire returns an error only when the pass should start over.
func (r *reconciler) fire(ctx context.Context, ref templates.Ref, in replicas.Input) (attempt, error) {
	target, problem, failure := r.load(ctx, ref)
	a := attempt{problem: problem, retry: failure}
	if failure == nil && problem == nil && len(in.Due) > 0 {
		in.Record = target.record()
		in.Live, failure = target.values(ctx)
	}
	decision := replicas.Decide(in)
	if failure == nil && problem == nil && decision.Write != nil {
		if failure = target.write(ctx, decision); lostRace(failure) {
			return a, failure
		}
		a.recorded = failure == nil && target.keepsRecord()
		if failure == nil {
			ctrl.LoggerFrom(ctx).Info("Scaled by a cron rule", "values", decision.Write)
		}
	}
	if failure != nil {
		a.retry = fmt.Errorf("scaling %s: %w", ref, failure)
	}

	a.outcomes = decision.Outcomes
	for i, outcome := range a.outcomes {
		switch {
		case outcome.Verdict == replicas.Acted:
			a.recorded = false // a status is overdue already
			continue
		case outcome.Verdict == replicas.Superseded:
			continue
		case problem != nil:
			a.outcomes[i] = replicas.Outcome{Verdict: replicas.Refused, Why: problem.Message}
		case failure != nil:
			a.outcomes[i] = replicas.Outcome{Verdict: replicas.Refused, Why: failure.Error()}
		}
		observeFiring(in.Due[i], a.outcomes[i], in.Now, r.clock.Now())
	}
	return a, nil
}
