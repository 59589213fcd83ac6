package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	configv1alpha1 "github.com/tideway-io/tideway/apis/config/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

// bind handles a template that exists.
func (p *pass) bind(ctx context.Context) error {
	claimed := policy.ClaimOn(p.template) != policy.Claim{}
	chosen, err := p.claim(ctx)
	if err != nil {
		return err
	}
	p.chosen, p.skipped = chosen, chosen == nil && p.Skip.Template(p.seen())
	if err := p.retain(ctx); err != nil {
		return err
	}
	parents, err := p.parents(ctx)
	if err != nil {
		return err
	}
	priority, err := p.checkPolicy(ctx, chosen)
	if err != nil {
		return err
	}
	dormant := p.dormant(chosen)
	if isLazy(chosen) && !dormant && p.frozen == "" {
		if outdated, err := p.outdated(ctx, chosen); outdated || err != nil {
			p.wakeAt(p.now.Add(time.Second))
			return err
		}
	}
	// governed is false for a template that has no clusters of its own, and at most follows its parents.
	governed := p.governed() || p.frozen == "" && !dormant
	if p.binding == nil && !governed && (len(parents) == 0 || p.template.GetDeletionTimestamp() != nil) {
		p.rest()
		return nil
	}

	if governed && p.lostBinding(claimed) && !p.askMembers() {
		return nil
	}

	before := p.binding
	if before == nil {
		before = p.newBinding()
	}
	b := before.DeepCopy()
	var decision *placement.Decision
	p.record = bindings.ReadRecord(b)
	policy.ClaimBy(chosen).Mark(b)
	p.claims = podspec.ClaimsOf(p.template)
	p.noteCounts(b)
	p.noteLeft(b)
	p.dropClusters(b, func(cluster string) bool { return !p.fleet.isMember(cluster) })
	sizeErr, err := p.interpret(ctx)
	if err != nil {
		return err
	}
	if p.frozen == "" || p.record.Claims == nil {
		p.record.Claims = p.claims.Shared
	}
	if p.frozen == "" || !governed {
		p.identify(b, sizeErr == nil)
	} else {
		annotate(b, bindings.ContentAnnotation, p.HashKey.Rekey(p.template, b.Annotations[bindings.ContentAnnotation]))
	}
	if p.frozen == "" && !dormant {
		adopt(b, chosen, priority)
		if p.binding == nil && len(b.Spec.Clusters) > 0 {
			p.keepRecovered(b)
		}
	}
	switch {
	case p.frozen != "" || !governed:
	case sizeErr != nil:
		p.frozen, p.broken = sizeErr.Error(), true
		decision = &placement.Decision{Failure: &placement.Failure{Reason: workv1alpha2.ReasonSchedulerError, Message: sizeErr.Error()}}
	default:
		p.noteDependencies(b)
		defer p.lockNamespace(b)()
		if decision, err = p.schedule(ctx, b); errors.Is(err, errOutranked) {
			return nil
		} else if err != nil {
			return err
		}
	}
	if !governed {
		annotate(b, bindings.InheritedAnnotation, "") // it has no placement to inherit, and its migration is over
	}
	var plan *delivery.Plan
	err = p.followParents(ctx, b, parents, governed)
	if err == nil {
		p.noteDepartures(b, before)
		plan, err = p.plan(ctx, b)
	}
	if err == nil {
		plan.Fresh, err = p.store(ctx, b)
	}
	if err != nil {
		for _, undo := range p.undo {
			undo()
		}
		if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			return nil
		}
		return err
	}
	if decision != nil {
		plan.Origin.Decided, plan.Origin.Failure, plan.Origin.AffinityName = true, decision.Failure, decision.AffinityName
	}
	p.dispatch(plan, b)
	return nil
}

// governed says whether a policy has ever taken effect on the template.
func (p *pass) governed() bool {
	if p.binding == nil {
		return p.previous != nil && p.previous.Origin.Decided
	}
	return p.binding.Spec.Placement != nil
}

// checkPolicy freezes the copies unless the policy can take effect, and returns its priority.
func (p *pass) checkPolicy(ctx context.Context, chosen *policy.Policy) (priority *int32, err error) {
	switch {
	case p.template.GetDeletionTimestamp() != nil:
		p.frozen = "the template is being deleted"
	case chosen == nil:
		p.frozen = "no policy selects the template; create one, or delete the template to remove its copies"
		p.policyLost = true
	case policy.Unusable(chosen) != nil:
		p.frozen = policy.ClaimBy(chosen).String() + " is invalid; see its Ready condition"
	default:
		if priority, p.frozen, err = policy.Resolve(ctx, p.cache, chosen); p.frozen != "" {
			p.frozen = policy.ClaimBy(chosen).String() + ": " + p.frozen
		}
	}
	return priority, err
}

// interpret finds the kind's rules and the template's size. A script that fails at that is tried again later.
func (p *pass) interpret(ctx context.Context) (sizeErr, err error) {
	var all configv1alpha1.ResourceInterpreterCustomizationList
	if err := p.cache.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing customizations: %w", err)
	}
	p.rules = interpreter.For(p.kind, all.Items, p.scripts)
	if p.size, sizeErr = p.rules.Size(p.template); sizeErr != nil {
		p.scriptFailed(sizeErr, map[bool]string{true: "GetComponentsFailed", false: "GetReplicasFailed"}[strings.Contains(sizeErr.Error(), string(interpreter.GetComponents))])
	}
	return sizeErr, p.consultPlans(ctx)
}

func (p *pass) scriptFailed(err error, reason string) {
	p.Events.Warning(reason, err.Error(), p.about())
	p.wakeAt(p.now.Add(30 * time.Second))
}

func (p *pass) newBinding() *bindings.Binding {
	b := &bindings.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: p.ref.Namespace, Name: p.freeName}}
	b.Spec.Clusters = p.recoveredClusters()
	return b
}

// identify copies what the template says into the binding.
func (p *pass) identify(b *bindings.Binding, sized bool) {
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
	content, edited := p.HashKey.Fingerprint(p.template, b.Annotations[bindings.ContentAnnotation])
	annotate(b, bindings.ContentAnnotation, content)
	if edited || p.binding == nil {
		resource.ResourceVersion = p.template.GetResourceVersion()
	}
	if b.Spec.Resource = resource; !sized {
		return
	}
	b.Spec.Replicas, b.Spec.ReplicaRequirements, b.Spec.Components = ptr.Deref(p.size.Replicas, 0), p.size.Requirements, p.size.Components
	if p.binding == nil && p.size.Components != nil {
		p.afterwards(func() { p.Events.Normal("GetComponentsSucceed", "the components are known", p.about()) })
	} else if p.binding == nil && p.rules.Has(interpreter.GetReplicas) {
		p.afterwards(func() { p.Events.Normal("GetReplicasSucceed", "the count is known", p.about()) })
	}
}

// adopt copies what the policy says into the binding.
func adopt(b *bindings.Binding, chosen *policy.Policy, priority *int32) {
	from, spec := chosen.Spec.DeepCopy(), &b.Spec
	spec.Placement, spec.Failover, spec.PropagateDeps = &from.Placement, from.Failover, from.PropagateDeps
	spec.PreserveResourcesOnDeletion = from.PreserveResourcesOnDeletion
	spec.SchedulerName = cmp.Or(from.SchedulerName, policyv1alpha1.DefaultScheduler)
	spec.ConflictResolution = cmp.Or(from.ConflictResolution, policyv1alpha1.ConflictAbort)
	if spec.SchedulePriority = nil; priority != nil {
		spec.SchedulePriority = &workv1alpha2.SchedulePriority{Priority: *priority}
	}

	suspension := ptr.Deref(spec.Suspension, workv1alpha2.Suspension{})
	suspension.Suspension, spec.Suspension = ptr.Deref(from.Suspension, policyv1alpha1.Suspension{}), nil
	if suspension != (workv1alpha2.Suspension{}) {
		spec.Suspension = &suspension
	}
}

// store is save for a binding whose template exists.
func (p *pass) store(ctx context.Context, b *bindings.Binding) (written bool, err error) {
	if written, err = p.save(ctx, b); err != nil {
		if !apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			p.Events.Warning("ApplyPolicyFailed", err.Error(), p.about())
		}
		return false, err
	}
	for _, fn := range p.stored {
		fn()
	}
	if written {
		ctrl.LoggerFrom(ctx).V(1).Info("Wrote the binding", "shares", b.Annotations[sharesAnnotation], "departing", bindings.Departing(b))
		if len(p.limits) > 0 && render.Retains(p.template) {
			p.recheckHPAs(p.ref.Namespace)
		}
		if p.binding != nil && render.Retains(p.template) {
			p.warnOfLostCounts(b)
		}
	}
	return written, nil
}
