package scaling

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// answer carries a request out. Even if that fails, the snapshot then says enough for the decision to go on.
func (r *reconciler) answer(ctx context.Context, s *scale.Snapshot, request scale.Request, now time.Time) error {
	switch request := request.(type) {
	case scale.ReadEditTimes:
		return r.updateCrons(s, request.Crons, func(i int) error { return r.readEditTime(ctx, &s.Crons[i]) })
	case scale.StoreStarts:
		return r.updateCrons(s, slices.Sorted(maps.Keys(request.Starts)), func(i int) error {
			s.Crons[i].Starts = request.Starts[i]
			return r.annotate(ctx, objectOf(s.Crons[i]), rules.StartsAnnotation, request.Starts[i].String())
		})
	case scale.ReadScale:
		s.Target.Scale, s.Target.Failure = r.readScale(ctx, s.Target.Ref)
	case scale.ConfirmTarget:
		r.confirmTarget(ctx, s)
	case scale.ReadManagers:
		s.Managers = r.readManagers(ctx, s.Target)
	case scale.TakeSamples:
		s.Samples = new(r.sampler.Take(s.Target.Ref, request.Basis, r.autoscaledTargets(ctx, s.Target.Ref), now))
	case scale.ReadEligible:
		s.Eligible = r.readEligible(ctx, request.Workload)
	case scale.StoreProposals:
		return r.storeProposals(ctx, s, request.History)
	case scale.AskGates:
		where := place{Workload: gates.Workload{Ref: s.Target.Ref}, kind: s.Target.Kind, connection: r.Fleet.Member("").Connection()}
		r.answerGates(ctx, where, &s.Gates.Answers, request.Request, now)
	default:
		panic(fmt.Sprintf("there is no answer to a %T", request))
	}
	return nil
}

func (r *reconciler) confirmTarget(ctx context.Context, s *scale.Snapshot) {
	s.TargetConfirmed = true
	err := r.Store.CatchUp(ctx, s.Target.Ref)
	if err == nil {
		err = r.observeTarget(ctx, s)
	}
	if err != nil {
		s.Target.Failure = err
	}
}

// updateCrons takes those for which update fails out of the snapshot, so that they stop no other.
func (r *reconciler) updateCrons(s *scale.Snapshot, indexes []int, update func(index int) error) error {
	var errs []error
	var failed []int
	for _, i := range indexes {
		if err := update(i); err != nil {
			failed = append(failed, i)
			errs = append(errs, r.sourceWriteFailed("UpdateCronFederatedHPAFailed", s.Crons[i].About(), err))
		}
	}
	if len(failed) == 0 {
		return nil
	}
	var kept []scale.Cron
	for i, source := range s.Crons {
		if !slices.Contains(failed, i) {
			kept = append(kept, source)
		}
	}
	s.Crons = kept
	return errors.Join(errs...)
}

// readEditTime asks the API server, because only managedFields say when a spec was written, and no cache has them.
func (r *reconciler) readEditTime(ctx context.Context, source *scale.Cron) error {
	about := source.About()
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(about.GroupVersionKind())
	if err := r.mgr.Uncached().Get(ctx, client.ObjectKeyFromObject(source.Rules), live); err != nil {
		return err
	}
	var last time.Time
	for _, entry := range live.ManagedFields {
		ownsSpec := entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:spec"`))
		if ownsSpec && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	source.Edited = &last
	return nil
}

// readManagers asks the API server for the same reason.
func (r *reconciler) readManagers(ctx context.Context, w scale.Workload) *scale.Managers {
	live, err := r.mgr.Dynamic().Resource(w.Kind.Resource).Namespace(w.Ref.Namespace).Get(ctx, w.Ref.Name, metav1.GetOptions{})
	if err != nil {
		return &scale.Managers{} // they are only named in a message
	}
	return &scale.Managers{Known: true, Names: replicas.Managers(live)}
}

// autoscaledTargets are those of the FederatedHPAs in a target's namespace, for as long as the sampler needs them.
func (r *reconciler) autoscaledTargets(ctx context.Context, ref model.Ref) []model.Ref {
	if !r.sampler.NeedsTargets(ref) {
		return nil
	}
	var all autoscalingv1alpha1.FederatedHPAList
	_ = r.mgr.Cache().List(ctx, &all, client.InNamespace(ref.Namespace), client.UnsafeDisableDeepCopy) // this cache has just been read
	var refs []model.Ref
	for i := range all.Items {
		if all.Items[i].DeletionTimestamp == nil {
			refs = append(refs, targets.Of(&all.Items[i]))
		}
	}
	return refs
}

func (r *reconciler) storeProposals(ctx context.Context, s *scale.Snapshot, history autoscale.History) error {
	object := &s.Autoscalers[0]
	err := r.annotate(ctx, object, autoscale.HistoryAnnotation, history.String())
	s.ProposalsStored = new(err == nil)
	if err != nil && !apierrors.IsConflict(err) {
		r.sampler.Consume(s.Target.Ref)
	}
	return r.sourceWriteFailed("FailedUpdateStatus", scale.AboutAutoscaler(object), err)
}

// annotate fails if the object has changed since it was read. Otherwise the object is then the API server's answer.
func (r *reconciler) annotate(ctx context.Context, object client.Object, key, value string) error {
	before := object.DeepCopyObject().(client.Object)
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[key] = value
	object.SetAnnotations(annotations)
	err := r.mgr.Client().Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if err != nil {
		object.SetAnnotations(before.GetAnnotations())
	}
	return err
}

// objectOf is what the API server has of a source.
func objectOf(source scale.Cron) client.Object {
	if source.CronHPA != nil {
		return source.CronHPA
	}
	return source.Rules
}
