package oncall

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// managedBy marks the freezes that a later command deletes once they have expired.
const managedBy, tidectl = "app.kubernetes.io/managed-by", "tidectl"

// FreezeRequest is what tidectl freeze is asked for.
type FreezeRequest struct {
	// All stops increases too.
	All bool
	Term
}

// freeze is an object of either kind, and its parts.
type freeze struct {
	client.Object
	spec   *scalingv1alpha1.FreezeSpec
	status *scalingv1alpha1.FreezeStatus
}

func (f freeze) title() string { return replicas.FreezeOf(f, *f.spec).Source }

func (f freeze) describe() string {
	stops := "decreases"
	if f.spec.Stops == scalingv1alpha1.AllChanges {
		stops = "all automatic changes"
	}
	return fmt.Sprintf("%s stops %s until %s%s", f.title(), stops, replicas.Stamp(f.spec.Until.Time), inBrackets(f.spec.Reason))
}

// freezeFor is a ClusterScalingFreeze if the session has no namespace.
func (s Session) freezeFor(request FreezeRequest) freeze {
	spec := scalingv1alpha1.FreezeSpec{Until: s.endOf(request.Term), Stops: scalingv1alpha1.Decreases, Reason: request.Reason}
	if request.All {
		spec.Stops = scalingv1alpha1.AllChanges
	}
	kind := metav1.TypeMeta{APIVersion: scalingv1alpha1.GroupVersion.String(), Kind: scalingv1alpha1.ScalingFreezeKind}
	name := metav1.ObjectMeta{Namespace: s.Namespace, Name: "freeze"}
	if s.Namespace == "" {
		kind.Kind = scalingv1alpha1.ClusterScalingFreezeKind
		object := &scalingv1alpha1.ClusterScalingFreeze{TypeMeta: kind, ObjectMeta: name, Spec: spec}
		return freeze{object, &object.Spec, &object.Status}
	}
	object := &scalingv1alpha1.ScalingFreeze{TypeMeta: kind, ObjectMeta: name, Spec: spec}
	return freeze{object, &object.Spec, &object.Status}
}

// PrintFreeze writes the freeze as YAML, and sends nothing.
func (s Session) PrintFreeze(request FreezeRequest) error {
	return s.printYAML(s.freezeFor(request).Object)
}

// Freeze adds a freeze to those that there are, so that nobody weakens or shortens a colleague's by mistake.
func (s Session) Freeze(ctx context.Context, request FreezeRequest) error {
	if err := s.checkNamespace(ctx); err != nil {
		return err
	}
	f := s.freezeFor(request)
	f.SetName(uniqueName(f.GetName()))
	f.SetLabels(map[string]string{managedBy: tidectl})
	if err := s.client.Create(ctx, f.Object); err != nil {
		return failure("storing the freeze", err)
	}
	_, err := s.await(ctx, func() (bool, error) {
		err := s.client.Get(ctx, client.ObjectKeyFromObject(f), f.Object)
		return readyOf(f, f.status.Conditions) != nil, err
	})
	switch ready := readyOf(f, f.status.Conditions); {
	case err != nil:
		return fmt.Errorf("%s was stored, but what became of it is not known: %w", f.title(), err)
	case ready == nil:
		return s.unanswered(f.title(), f.spec.Until)
	case ready.Status != metav1.ConditionTrue:
		return fmt.Errorf("nothing is frozen: by Tideway's clock %s; check this machine's, or give a longer --for", terminal.Plain(ready.Message))
	}

	s.say("%s is frozen until %s, by %s.", s.subject(), replicas.Stamp(f.spec.Until.Time), f.title())
	if request.All {
		s.say("No rule, window or autoscaler changes a count, and no Watchdog begins to stop or restore its dependents.")
	} else {
		s.say("No rule, window or autoscaler lowers a count, and no Watchdog begins to stop its dependents. Counts may still rise.")
	}
	s.say("Edits and pins still act, and failover goes on.")
	s.describeSurroundings(ctx, f)
	s.say("To end it sooner: tidectl thaw %s", scopeFlag(s.Namespace))
	return nil
}

// describeSurroundings leaves out what it cannot read, since the freeze is in effect either way.
func (s Session) describeSurroundings(ctx context.Context, made freeze) {
	others, _ := s.ownFreezes(ctx)
	s.prune(ctx, others)
	if s.Namespace != "" {
		fleets, _ := s.fleetFreezes(ctx)
		others = append(others, fleets...)
	}
	for _, other := range s.inEffect(others) {
		if other.title() != made.title() {
			s.say("Also in effect: %s.", other.describe())
		}
	}
	if s.Namespace != "" && s.hasNone(ctx, "Deployment") && s.hasNone(ctx, "StatefulSet") {
		s.say("Namespace %s has no Deployment or StatefulSet. If you meant another, use -n; for the fleet, -A.", s.Namespace)
	}
}

// hasNone is false if that is not known.
func (s Session) hasNone(ctx context.Context, kind string) bool {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(kind + "List"))
	return s.client.List(ctx, &list, client.InNamespace(s.Namespace), client.Limit(1)) == nil && len(list.Items) == 0
}

// checkNamespace passes if the caller may not read the Namespace.
func (s Session) checkNamespace(ctx context.Context) error {
	if s.Namespace != "" && apierrors.IsNotFound(s.client.Get(ctx, client.ObjectKey{Name: s.Namespace}, &corev1.Namespace{})) {
		return fmt.Errorf("there is no namespace %q; check -n", s.Namespace)
	}
	return nil
}

func (s Session) inEffect(all []freeze) []freeze {
	return slices.DeleteFunc(slices.Clone(all), func(f freeze) bool { return f.GetDeletionTimestamp() != nil || !f.spec.Until.After(s.Clock.Now()) })
}

// prune deletes the freezes that tidectl has made, and that Tideway says have expired.
func (s Session) prune(ctx context.Context, all []freeze) {
	for _, f := range all {
		if ready := readyOf(f, f.status.Conditions); f.GetLabels()[managedBy] == tidectl && ready != nil && ready.Reason == scalingv1alpha1.ReasonExpired {
			_ = s.client.Delete(ctx, f.Object, client.Preconditions{ResourceVersion: new(f.GetResourceVersion())}) // one that stays does nothing
		}
	}
}

func (s Session) subject() string {
	if s.Namespace == "" {
		return "The fleet"
	}
	return "Namespace " + s.Namespace
}

func scopeFlag(namespace string) string {
	if namespace == "" {
		return "-A"
	}
	return "-n " + namespace
}
