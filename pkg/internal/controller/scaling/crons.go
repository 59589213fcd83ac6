package scaling

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// cronSource is one CronFederatedHPA or CronHPA at the time of a pass.
type cronSource struct {
	object client.Object
	// view is the object itself, or a CronHPA in the same form.
	view   *autoscalingv1alpha1.CronFederatedHPA
	states []rules.State
}

func (r *reconciler) viewOf(object client.Object) *autoscalingv1alpha1.CronFederatedHPA {
	if tke, is := object.(*extensionsv1.CronHPA); is {
		return rules.FromCronHPA(tke, r.CronHPAZone)
	}
	return object.(*autoscalingv1alpha1.CronFederatedHPA)
}

func (s cronSource) about() corev1.ObjectReference {
	if rules.IsCronHPA(s.view) {
		return model.About(s.view.GroupVersionKind(), s.object)
	}
	return model.About(autoscalingv1alpha1.GroupVersion.WithKind("CronFederatedHPA"), s.object)
}

// findCrons gives the decider the target's firings. An object that cannot be brought up to date is left out and named
// in the error, so that it stops no other.
func (p *pass) findCrons(ctx context.Context) error {
	var federated autoscalingv1alpha1.CronFederatedHPAList
	var tke extensionsv1.CronHPAList
	errs := []error{sources.Find(ctx, p.client, p.ref, &federated), sources.Find(ctx, p.client, p.ref, &tke)}
	for i := range federated.Items {
		errs = append(errs, p.addCron(ctx, &federated.Items[i]))
	}
	for i := range tke.Items {
		errs = append(errs, p.addCron(ctx, &tke.Items[i]))
	}
	return errors.Join(errs...)
}

func (p *pass) addCron(ctx context.Context, object client.Object) error {
	s := cronSource{object: object, view: p.viewOf(object)}
	starts, err := p.storeStarts(ctx, s)
	if tooLarge, is := errors.AsType[*field.Error](err); is {
		status := *s.view.Status.DeepCopy()
		if !conditions.Set(&status.Conditions, object.GetGeneration(),
			conditions.Of(autoscalingv1alpha1.ConditionReady, false, autoscalingv1alpha1.ReasonInvalidRule, tooLarge.Error())) {
			return nil
		}
		return p.writeFailed("UpdateStatusFailed", s.about(), p.storeStatus(ctx, s, status))
	} else if err != nil {
		return p.writeFailed("UpdateCronFederatedHPAFailed", s.about(), err)
	}
	s.states = rules.Evaluate(s.view, starts, p.in.Now)
	for _, state := range s.states {
		if state.Due != nil {
			p.in.Due = append(p.in.Due, *state.Due)
		}
		if state.Past != nil {
			p.in.Past = append(p.in.Past, *state.Past)
		}
	}
	if first := rules.Earliest(s.states); first != nil {
		p.wakeAt(first.Next)
	}
	p.crons = append(p.crons, s)
	return nil
}

// storeStarts makes the moment from which a new or edited rule counts durable, before the rule can act.
func (p *pass) storeStarts(ctx context.Context, s cronSource) (rules.Starts, error) {
	now := p.in.Now
	stored, err := rules.ReadStarts(s.view.Annotations)
	if err != nil {
		return nil, err
	}
	starts, changed := rules.UpdateStarts(s.view, stored, now, now)
	if !changed {
		return starts, nil
	}
	if s.object.GetGeneration() > 1 {
		// The edit may have been made while no process ran. Only managedFields, which are not cached, say when.
		about, live := s.about(), &metav1.PartialObjectMetadata{}
		live.SetGroupVersionKind(about.GroupVersionKind())
		if err := p.live.Get(ctx, client.ObjectKeyFromObject(s.object), live); err != nil {
			return nil, err
		}
		starts, _ = rules.UpdateStarts(s.view, stored, lastSpecWrite(live.ManagedFields), now)
	}
	if tke, is := s.object.(*extensionsv1.CronHPA); is {
		if inherited := rules.Inherited(tke, p.CronHPAZone, now); inherited != nil {
			starts = inherited
		}
	}
	if tooLarge := rules.CheckSize(s.view, starts); tooLarge != nil {
		return nil, tooLarge
	}
	return starts, p.annotate(ctx, s.object, rules.StartsAnnotation, starts.String())
}

// annotate fails if the object has changed since it was read.
func (r *reconciler) annotate(ctx context.Context, object client.Object, key, value string) error {
	patch := client.MergeFromWithOptions(object.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	object.SetAnnotations(annotations)
	return r.client.Patch(ctx, object, patch)
}

func lastSpecWrite(entries []metav1.ManagedFieldsEntry) (last time.Time) {
	for _, entry := range entries {
		if entry.Time != nil && entry.Time.After(last) && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:spec"`)) {
			last = entry.Time.Time
		}
	}
	return last
}

func (p *pass) reportToCrons(ctx context.Context) error {
	outcomes := p.decision.Outcomes
	// A firing that the Record already shows has a status that is overdue.
	overdue := slices.ContainsFunc(outcomes, func(o replicas.Outcome) bool { return o.Verdict == replicas.Acted })
	for i, outcome := range outcomes {
		if outcome.Verdict != replicas.Acts && outcome.Verdict != replicas.Refused {
			continue
		}
		if p.problem != nil {
			outcomes[i] = replicas.Outcome{Verdict: replicas.Refused, Why: p.problem.Message}
		} else if p.failure != nil {
			outcomes[i] = replicas.Outcome{Verdict: replicas.Refused, Why: p.failure.Error()}
		}
		observeFiring(p.in.Due[i], outcomes[i], p.in.Now, p.clock.Now())
	}
	if len(outcomes) > 0 && p.written && p.target.keepsRecord() && !overdue {
		// The target now holds the record, so the status can wait while other targets' rules fire.
		p.queue.Push(queue.Recheck, p.ref)
		return nil
	}

	problem := p.problem
	if why := p.in.Overruling(); why != "" {
		problem = &rules.Problem{Reason: autoscalingv1alpha1.ReasonOverruled, Message: why}
	}
	var errs []error
	for _, s := range p.crons {
		report := rules.Report{States: s.states, Outcomes: map[string]replicas.Outcome{}, TargetProblem: problem, Now: p.in.Now}
		for _, state := range s.states {
			if state.Due != nil {
				// findCrons listed the firings in this same order.
				report.Outcomes[state.Rule.Name], outcomes = outcomes[0], outcomes[1:]
			}
		}
		errs = append(errs, p.reportToCron(ctx, s, report))
	}
	return errors.Join(errs...)
}

// reportToCron writes the status if it changed, and then the Events for what is new in it.
func (p *pass) reportToCron(ctx context.Context, s cronSource, report rules.Report) error {
	before, status := s.view.Status, rules.Status(s.view, report)
	if equality.Semantic.DeepEqual(before, status) {
		return nil
	}
	about, isTKE := s.about(), rules.IsCronHPA(s.view)
	if err := p.storeStatus(ctx, s, status); err != nil {
		return p.writeFailed("UpdateStatusFailed", about, err)
	}

	failed := "ScaleFailed"
	if isTKE && p.target == nil {
		failed = "FailedGetScale"
	} else if isTKE {
		failed = "FailedRescale"
	}
	was := meta.FindStatusCondition(before.Conditions, autoscalingv1alpha1.ConditionReady)
	for _, state := range s.states {
		if state.Problem != nil && (was == nil || was.ObservedGeneration != s.object.GetGeneration()) {
			p.Events.Warning("StartRuleFailed", state.Problem.Error(), about)
		}
		if state.Due == nil {
			continue
		}
		firing := fmt.Sprintf("rule %s, due at %s", state.Rule.Name, state.Due.Due.Format(time.RFC3339))
		switch outcome := report.Outcomes[state.Rule.Name]; {
		case outcome.Verdict == replicas.Refused || outcome.Verdict == replicas.Overruled:
			p.Events.Warning(failed, firing+": "+outcome.Why, about)
		case outcome.Verdict == replicas.Superseded:
			p.Events.Normal("FiringSuperseded", firing+": "+outcome.Why, about)
		case isTKE && outcome.Changed:
			p.Events.Normal("SuccessfulRescale", "scaled by "+firing, about)
		}
	}
	return nil
}

func (r *reconciler) storeStatus(ctx context.Context, s cronSource, status autoscalingv1alpha1.CronFederatedHPAStatus) error {
	s.view.Status = status
	if tke, is := s.object.(*extensionsv1.CronHPA); is {
		tke.Status = rules.CronHPAStatus(tke.Status, status)
	}
	return r.client.Status().Update(ctx, s.object)
}

// writeFailed is for a write to a source. One that is gone needs none.
func (r *reconciler) writeFailed(reason string, about corev1.ObjectReference, err error) error {
	if err = client.IgnoreNotFound(err); err == nil || lostRace(err) {
		return err
	}
	r.Events.Warning(reason, err.Error(), about)
	return fmt.Errorf("updating %s %s: %w", about.Kind, about.Name, err)
}
