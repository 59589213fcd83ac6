// Package policy reports whether each propagation policy is in effect, starts the watches that it needs, and sends
// the templates that it may concern to the binding controller.
package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/clock"

	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/policyclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// Options connects the controller to the rest of the hub.
type Options struct {
	Store *templates.Store
	Skip  policy.Skip
	// Revisit asks for templates to be matched again.
	Revisit func(queue.Priority, ...model.Ref)
}

type reconciler struct {
	Options
	client client.Client
	cache  client.Reader
	clock  clock.PassiveClock
	queue  *queue.Queue[types.NamespacedName]
	// known holds the name of every policy.
	known queue.Names
	notes *notes
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr process.Manager, options Options) error {
	r := &reconciler{Options: options, client: mgr.Client(), cache: mgr.Cache(), clock: mgr, queue: queue.New[types.NamespacedName](ctx, mgr, "policy"), notes: newNotes()}
	onChange := func(change queue.Change[client.Object]) {
		name := client.ObjectKeyFromObject(change.Object)
		r.known.Add(name)
		r.notes.take(name, unscoped(change.Old), unscoped(change.New))
		r.queue.Push(change.Priority, name)
	}
	r.Store.SubscribeKinds(func() { r.queue.Push(queue.Recheck, r.known.Sorted(metav1.NamespaceAll)...) })
	onReference := func(change queue.Change[client.Object]) {
		if change.Edited() {
			r.queue.Push(change.Priority, r.notes.referringTo(client.ObjectKeyFromObject(change.Object))...)
		}
	}
	return errors.Join(
		mgr.IndexField(ctx, &workv1alpha2.ResourceBinding{}, claimIndex, claimKeys),
		mgr.IndexField(ctx, &workv1alpha2.ClusterResourceBinding{}, claimIndex, claimKeys),
		queue.Watch[client.Object](ctx, mgr, &policyv1alpha1.OverridePolicy{}, onReference),
		queue.Watch[client.Object](ctx, mgr, &policyv1alpha1.ClusterOverridePolicy{}, onReference),
		queue.Watch[client.Object](ctx, mgr, &schedulingv1.PriorityClass{}, onReference),
		queue.Watch[client.Object](ctx, mgr, &rolloutv1alpha1.RolloutStrategy{}, onReference),
		queue.Watch[client.Object](ctx, mgr, &rolloutv1alpha1.ClusterRolloutStrategy{}, onReference),
		queue.Watch[client.Object](ctx, mgr, &policyv1alpha1.PropagationPolicy{}, onChange),
		queue.Watch[client.Object](ctx, mgr, &policyv1alpha1.ClusterPropagationPolicy{}, onChange),
		r.queue.Serve(mgr, 4, r.reconcile),
	)
}

// claimIndex finds bindings by the policy that holds them.
const claimIndex = "claim"

func claimKeys(binding client.Object) []string {
	return []string{policy.ClaimOn(binding).Policy.String()}
}

// unscoped is the reverse of scoped, and takes nil too.
func unscoped(object client.Object) *policy.Policy {
	if clusterWide, is := object.(*policyv1alpha1.ClusterPropagationPolicy); is {
		return (*policy.Policy)(clusterWide)
	}
	namespaced, _ := object.(*policy.Policy)
	return namespaced
}

// scoped casts a policy to the type that a client needs, without a copy, and returns it with that kind's finalizer.
func scoped(p *policy.Policy) (object client.Object, finalizer string) {
	if p.Namespace == "" {
		return (*policyv1alpha1.ClusterPropagationPolicy)(p), policyv1alpha1.ClusterPropagationPolicyFinalizer
	}
	return p, policyv1alpha1.PropagationPolicyFinalizer
}

func (r *reconciler) reconcile(ctx context.Context, name types.NamespacedName) error {
	p := &policy.Policy{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}
	object, finalizer := scoped(p)
	err := r.client.Get(ctx, name, object)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	gone := apierrors.IsNotFound(err)
	if gone {
		r.known.Remove(name)
		r.notes.takeHoldsOthers(name)
	} else {
		r.known.Add(name)
	}

	ready := meta.FindStatusCondition(p.Status.Conditions, policyv1alpha1.ConditionReady)
	priority := queue.PriorityOf(ready != nil && ready.ObservedGeneration == p.Generation)
	inUse, err := r.revisitBindings(ctx, name, priority)
	if err != nil || gone {
		return err
	}
	unserved, kindsErr := r.revisitTemplates(ctx, p, priority)

	if p.DeletionTimestamp != nil {
		if inUse {
			r.queue.Wake(queue.Recheck, 250*time.Millisecond, name)
		} else if controllerutil.RemoveFinalizer(p, finalizer) {
			return client.IgnoreNotFound(r.client.Update(ctx, object))
		}
		return nil
	}
	// A patch, because writing the whole object back would change a spec that the user wrote with empty values.
	before, _ := scoped(p.DeepCopy())
	id := policy.ClaimBy(p).ID
	noted := policy.NoteEdit(p)
	if setFinalizer(p, finalizer) || noted || p.Labels[policy.IDLabel(p.Namespace)] != id {
		metav1.SetMetaDataLabel(&p.ObjectMeta, policy.IDLabel(p.Namespace), id)
		if err := r.client.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	found, err := policyclient.References(ctx, r.cache, p)
	missing := policy.Missing(p, found)
	if err == nil && conditions.Set(&p.Status.Conditions, p.Generation, r.clock.Now(), r.readiness(p, missing, unserved, kindsErr), support(p)) {
		err = client.IgnoreNotFound(r.client.Status().Update(ctx, object))
	}
	return errors.Join(kindsErr, err)
}

// setFinalizer says whether it has changed the policy. One that is a Helm hook has no finalizer. Helm 4 deletes a hook and
// applies it again without waiting, and what it applied to a policy that is being deleted would be lost.
func setFinalizer(p *policy.Policy, finalizer string) bool {
	if policy.IsHelmHook(p) {
		return controllerutil.RemoveFinalizer(p, finalizer)
	}
	return controllerutil.AddFinalizer(p, finalizer)
}

// revisitBindings covers the templates that a policy selected before an edit. It says whether the policy still has any.
func (r *reconciler) revisitBindings(ctx context.Context, name types.NamespacedName, priority queue.Priority) (inUse bool, err error) {
	all, err := bindingclient.List(ctx, r.cache, name.Namespace, client.MatchingFields{claimIndex: name.String()})
	for _, b := range all {
		if b.DeletionTimestamp == nil {
			r.Revisit(priority, bindings.Ref(b))
			inUse = true
		}
	}
	return inUse, err
}

// revisitTemplates returns what is wrong with the selectors that can match nothing.
func (r *reconciler) revisitTemplates(ctx context.Context, p *policy.Policy, priority queue.Priority) (unserved []string, err error) {
	name, done := client.ObjectKeyFromObject(p), map[schema.GroupKind]bool{}
	holdsOthers := r.notes.takeHoldsOthers(name)
	for i, selector := range p.Spec.ResourceSelectors {
		gvk := schema.FromAPIVersionAndKind(selector.APIVersion, selector.Kind)
		kind, problem, kindErr := r.resolve(ctx, p, gvk)
		if problem != "" {
			unserved = append(unserved, fmt.Sprintf("spec.resourceSelectors[%d]: %s %s %s", i, selector.APIVersion, selector.Kind, problem))
		}
		err = errors.Join(err, kindErr)
		if problem != "" || kindErr != nil || done[gvk.GroupKind()] {
			continue
		}
		done[gvk.GroupKind()] = true
		objects, listErr := r.candidates(ctx, p, kind, holdsOthers)
		err = errors.Join(err, listErr)
		for _, object := range objects {
			if policy.Selects(p, policy.TemplateOf(object, kind)) || policy.ClaimOn(object).Policy == name {
				r.Revisit(priority, model.RefOf(object))
			}
		}
	}
	if holdsOthers && err != nil {
		r.notes.setHoldsOthers(name)
	}
	return unserved, err
}

// candidates returns the objects of a kind that a policy may select or hold.
func (r *reconciler) candidates(ctx context.Context, p *policy.Policy, kind model.Kind, holdsOthers bool) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for _, selector := range p.Spec.ResourceSelectors {
		ref := model.NewRef(selector.APIVersion, selector.Kind, cmp.Or(p.Namespace, selector.Namespace), selector.Name)
		if ref.GroupKind != kind.GVK.GroupKind() {
			continue
		}
		if holdsOthers || ref.Name == "" || kind.Namespaced && ref.Namespace == "" {
			return r.Store.List(ctx, ref.GroupKind, p.Namespace)
		}
		object, err := r.Store.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if object != nil {
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// resolve returns a kind, or the rest of a sentence that says why a policy cannot select it.
func (r *reconciler) resolve(ctx context.Context, p *policy.Policy, gvk schema.GroupVersionKind) (kind model.Kind, problem string, err error) {
	const skipped = "is never propagated; remove the selector"
	if r.Skip.Kind(gvk.GroupKind(), []string{gvk.Version}) {
		return kind, skipped, nil
	}
	kind, err = r.Store.Kind(ctx, gvk.GroupKind())
	switch {
	case errors.Is(err, model.ErrNotWatchable):
		return kind, skipped, nil
	case errors.Is(err, model.ErrNotServed) || err == nil && !slices.Contains(kind.Versions, gvk.Version):
		return kind, "is not served by the hub; check apiVersion and kind, or install its CRD", nil
	case err == nil && p.Namespace != "" && !kind.Namespaced:
		return kind, "is cluster-scoped; use a ClusterPropagationPolicy", nil
	}
	return kind, "", err
}

func (r *reconciler) readiness(p *policy.Policy, missing string, unserved []string, kindsErr error) metav1.Condition {
	reason, message := policyv1alpha1.ReasonInvalidSpec, ""
	switch problems := policy.Validate(p); {
	case len(problems) > 0:
		message = problems.ToAggregate().Error()
	case r.Skip.Namespace(p.Namespace):
		message = "metadata.namespace: nothing in " + p.Namespace + " is propagated; use another namespace"
	case missing != "":
		reason, message = policyv1alpha1.ReasonMissingReference, missing
	case len(unserved) > 0:
		reason, message = policyv1alpha1.ReasonKindNotServed, strings.Join(unserved, "; ")
	case kindsErr != nil:
		reason, message = policyv1alpha1.ReasonKindNotServed, kindsErr.Error()
	default:
		reason, message = policyv1alpha1.ReasonAccepted, "the policy is in effect"
	}
	return conditions.Of(policyv1alpha1.ConditionReady, reason == policyv1alpha1.ReasonAccepted, reason, message)
}

func support(p *policy.Policy) metav1.Condition {
	if ignored := policy.Unsupported(p); ignored != nil {
		return conditions.Of(policyv1alpha1.ConditionFullySupported, false, policyv1alpha1.ReasonUnsupportedFields, "not acted on: "+strings.Join(ignored, "; and "))
	}
	return conditions.Of(policyv1alpha1.ConditionFullySupported, true, policyv1alpha1.ReasonAllFieldsActedOn, "every field is acted on")
}
