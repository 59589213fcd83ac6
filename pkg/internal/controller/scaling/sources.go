package scaling

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/events"
	"github.com/tideway-io/tideway/pkg/internal/replicas"
	"github.com/tideway-io/tideway/pkg/internal/rules"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

var cronKind = autoscalingv1alpha1.GroupVersion.WithKind("CronFederatedHPA")

// source is one CronFederatedHPA at the time of a pass.
type source struct {
	object *autoscalingv1alpha1.CronFederatedHPA
	states []rules.State
}

// sources returns a target's CronFederatedHPAs. One that cannot be brought up to date is left out and named in the
// error, so that it stops no other.
func (r *reconciler) sources(ctx context.Context, ref templates.Ref, now time.Time) ([]source, error) {
	var list autoscalingv1alpha1.CronFederatedHPAList
	if err := r.client.List(ctx, &list, client.InNamespace(ref.Namespace), client.MatchingFields{byTarget: indexKey(ref)}); err != nil {
		return nil, fmt.Errorf("listing cron rules: %w", err)
	}
	var sources []source
	var errs []error
	for i := range list.Items {
		object := &list.Items[i]
		if object.DeletionTimestamp != nil || object.Namespace != ref.Namespace {
			continue
		}
		starts, err := r.storeStarts(ctx, object, now)
		if err == nil {
			sources = append(sources, source{object, rules.Evaluate(object, starts, now)})
		} else if client.IgnoreNotFound(err) != nil {
			errs = append(errs, r.writeFailed("UpdateCronFederatedHPAFailed", object, err))
		}
	}
	return sources, errors.Join(errs...)
}

// storeStarts makes the moment from which a new or edited rule counts durable, before the rule can act.
func (r *reconciler) storeStarts(ctx context.Context, object *autoscalingv1alpha1.CronFederatedHPA, now time.Time) (rules.Starts, error) {
	starts, changed := rules.UpdateStarts(object, now, now)
	if !changed {
		return starts, nil
	}
	if object.Generation > 1 {
		// The edit may have been made while no hub ran. Only managedFields, which are not cached, say when.
		var live autoscalingv1alpha1.CronFederatedHPA
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(object), &live); err != nil {
			return nil, err
		}
		starts, _ = rules.UpdateStarts(object, lastSpecWrite(live.ManagedFields), now)
	}
	patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
	metav1.SetMetaDataAnnotation(&object.ObjectMeta, rules.StartsAnnotation, starts.String())
	return starts, r.client.Patch(ctx, object, patch)
}

func lastSpecWrite(entries []metav1.ManagedFieldsEntry) (last time.Time) {
	for _, entry := range entries {
		if entry.Time != nil && entry.Time.After(last) && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:spec"`)) {
			last = entry.Time.Time
		}
	}
	return last
}

// report writes the status if it changed, and then the Events for what is new in it.
func (r *reconciler) report(ctx context.Context, s source, report rules.Report) error {
	object, before := s.object, s.object.Status
	object.Status = rules.Status(object, report)
	if equality.Semantic.DeepEqual(before, object.Status) {
		return nil
	}
	if err := r.client.Status().Update(ctx, object); err != nil {
		return r.writeFailed("UpdateStatusFailed", object, client.IgnoreNotFound(err))
	}

	about := events.About(cronKind, object)
	was := meta.FindStatusCondition(before.Conditions, autoscalingv1alpha1.ConditionReady)
	for _, state := range s.states {
		if state.Problem != nil && (was == nil || was.ObservedGeneration != object.Generation) {
			r.events.Warning("StartRuleFailed", state.Problem.Error(), about)
		}
		if state.Due == nil {
			continue
		}
		outcome := report.Outcomes[state.Rule.Name]
		message := fmt.Sprintf("rule %s, due at %s: %s", state.Rule.Name, state.Due.Due.Format(time.RFC3339), outcome.Why)
		switch outcome.Verdict {
		case replicas.Refused:
			r.events.Warning("ScaleFailed", message, about)
		case replicas.Superseded:
			r.events.Normal("FiringSuperseded", message, about)
		}
	}
	return nil
}

func (r *reconciler) writeFailed(reason string, object *autoscalingv1alpha1.CronFederatedHPA, err error) error {
	if err == nil || lostRace(err) {
		return err
	}
	r.events.Warning(reason, err.Error(), events.About(cronKind, object))
	return fmt.Errorf("updating CronFederatedHPA %s: %w", object.Name, err)
}
