package binding

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/bindings"
	"github.com/tideway-io/tideway/pkg/internal/placement"
	"github.com/tideway-io/tideway/pkg/internal/policy"
	"github.com/tideway-io/tideway/pkg/internal/render"
	"github.com/tideway-io/tideway/pkg/internal/replicas"
)

// bind handles a template that exists.
func (p *pass) bind(ctx context.Context) error {
	chosen, err := p.claim(ctx)
	if err != nil {
		return err
	}
	if err := p.retain(ctx); err != nil {
		return err
	}
	var frozen string
	switch {
	case chosen == nil:
		frozen = "no policy selects the template; create one, or delete the template to remove its copies"
	case policy.Unusable(chosen) != nil:
		frozen = policy.ClaimBy(chosen).String() + " is invalid; see its Ready condition"
	case p.template.GetDeletionTimestamp() != nil:
		frozen = "the template is being deleted"
	}
	if p.binding == nil && frozen != "" {
		p.rest()
		return nil
	}

	b := p.binding.DeepCopy()
	if b == nil {
		b = p.newBinding()
	}
	totals := render.Totals(p.template, p.kind.ReplicasPath)
	policy.ClaimBy(chosen).Mark(b)
	clusters := p.members(b)
	var decision *placement.Decision
	if frozen == "" {
		p.describe(b, chosen, totals)
		if decision = p.place(b, totals); decision != nil {
			clusters = decision.Clusters
		}
	}
	p.setClusters(b, clusters, totals.Replicas != nil)

	written, err := p.save(ctx, b)
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return nil
	case err != nil:
		if !apierrors.IsConflict(err) {
			p.Events.Warning("ApplyPolicyFailed", err.Error(), p.about())
		}
		return err
	case written:
		ctrl.LoggerFrom(ctx).V(1).Info("Wrote the binding", "shares", b.Annotations[sharesAnnotation], "departing", bindings.Departing(b))
	}

	if written && p.binding != nil && render.Retains(p.template) {
		p.warnOfLostCounts(b)
	}
	if chosen == nil {
		p.releaseTarget()
	}

	plan := p.plan(b, totals, frozen)
	plan.Fresh = written
	if decision != nil {
		plan.Origin.Decided, plan.Origin.Failure, plan.Origin.AffinityName = true, decision.Failure, decision.AffinityName
	}
	p.Dispatcher.Set(plan)
	return nil
}

func (p *pass) newBinding() *bindings.Binding {
	b := &bindings.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: p.ref.Namespace, Name: p.freeName}}
	if p.previous == nil {
		return b
	}
	// A binding that was deleted by hand is made again, and the copies stay where they are.
	for _, cluster := range slices.Sorted(maps.Keys(p.previous.Targets)) {
		if target := p.previous.Targets[cluster]; !target.Leaving() {
			b.Spec.Clusters = append(b.Spec.Clusters, workv1alpha2.TargetCluster{Name: cluster, Replicas: target.Share})
		}
	}
	return b
}

// describe copies what the template and its policy say into the binding.
func (p *pass) describe(b *bindings.Binding, chosen *policy.Policy, totals render.Share) {
	controllerutil.AddFinalizer(b, finalizerOf(b))
	metav1.SetMetaDataLabel(&b.ObjectMeta, idLabelOf(b), policy.PermanentID(b.Labels[idLabelOf(b)], p.template.GetUID()))
	// An owner is set only once, because its removal is how an orphaning delete asks for the copies to stay.
	if b.Spec.Resource.UID != p.template.GetUID() {
		b.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(p.template, p.kind.GVK)}
	}
	resource := workv1alpha2.ObjectReference{
		APIVersion: p.template.GetAPIVersion(), Kind: p.template.GetKind(), Namespace: p.ref.Namespace, Name: p.ref.Name,
		UID: p.template.GetUID(), ResourceVersion: b.Spec.Resource.ResourceVersion,
	}
	if content := render.ContentHash(p.template); content != b.Annotations[contentAnnotation] {
		annotate(b, contentAnnotation, content)
		resource.ResourceVersion = p.template.GetResourceVersion()
	}

	from, spec := chosen.Spec.DeepCopy(), &b.Spec
	spec.Resource, spec.Replicas, spec.ReplicaRequirements = resource, ptr.Deref(totals.Replicas, 0), nil
	if totals.Replicas != nil {
		spec.ReplicaRequirements = render.Requirements(p.template)
	}
	spec.Placement, spec.Failover, spec.PropagateDeps = &from.Placement, from.Failover, from.PropagateDeps
	spec.PreserveResourcesOnDeletion = from.PreserveResourcesOnDeletion
	spec.SchedulerName = cmp.Or(from.SchedulerName, policyv1alpha1.DefaultScheduler)
	spec.ConflictResolution = cmp.Or(from.ConflictResolution, policyv1alpha1.ConflictAbort)

	suspension := ptr.Deref(spec.Suspension, workv1alpha2.Suspension{})
	suspension.Suspension, spec.Suspension = ptr.Deref(from.Suspension, policyv1alpha1.Suspension{}), nil
	if suspension != (workv1alpha2.Suspension{}) {
		spec.Suspension = &suspension
	}
}

// place returns nil if the binding's clusters are someone else's to choose.
func (p *pass) place(b *bindings.Binding, totals render.Share) *placement.Decision {
	if b.Spec.SchedulerName != policyv1alpha1.DefaultScheduler || b.Spec.Suspension != nil && ptr.Deref(b.Spec.Suspension.Scheduling, false) {
		return nil
	}
	asked := b.Spec.RescheduleTriggeredAt
	var kept map[string]int32
	if render.Retains(p.template) {
		kept = replicas.ReadRecord(p.template.GetAnnotations()).Members
	}
	decision := placement.Place(placement.Input{
		UID: p.template.GetUID(), GVK: p.kind.GVK, Replicas: totals.Replicas, Placement: *b.Spec.Placement,
		Clusters: slices.Collect(maps.Values(p.fleet)), Kept: kept,
		Current: b.Spec.Clusters, Applied: appliedPlacement(b), AffinityName: b.Annotations[bindings.AffinityAnnotation],
		Fresh: asked != nil && (b.Status.LastScheduledTime == nil || b.Status.LastScheduledTime.Before(asked)),
	})
	if decision.Failure == nil {
		applied, _ := json.Marshal(b.Spec.Placement) // it was decoded from JSON
		annotate(b, workv1alpha2.AppliedPlacementAnnotation, string(applied))
		annotate(b, bindings.AffinityAnnotation, decision.AffinityName)
	}
	return &decision
}
