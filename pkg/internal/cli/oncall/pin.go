package oncall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// longestStem is how much of a workload's name goes into its pin's.
const longestStem = 40

// neverActs are the reasons of a Ready condition that no waiting changes.
var neverActs = []string{scalingv1alpha1.ReasonInvalidTarget, autoscalingv1alpha1.ReasonTargetNotFound, scalingv1alpha1.ReasonExpired}

// PinRequest is what tidectl pin is asked for.
type PinRequest struct {
	// Workload is KIND/NAME.
	Workload string
	Replicas int32
	Term
}

// PrintPin writes the pin as YAML, and stores nothing. It has its workload's name, so that a later one replaces it.
func (s Session) PrintPin(ctx context.Context, request PinRequest) error {
	pin, err := s.pinFor(ctx, request)
	if err != nil {
		return err
	}
	return s.printYAML(pin)
}

// Pin stores a pin, and removes the workload's earlier ones once the new one is known to be usable. So the count goes
// straight from one to the other, and a mistake costs no pin.
func (s Session) Pin(ctx context.Context, request PinRequest) error {
	pin, err := s.pinFor(ctx, request)
	if err != nil {
		return err
	}
	workload := targets.Of(pin)
	earlier, err := s.pinsOf(ctx, workload)
	if err != nil {
		return err
	}
	pin.Name = uniqueName(workload.Name)
	if len(earlier) > 0 {
		// A pin acts only once it has this. If Tideway is down now, it must not find the earlier ones gone and this one yet to begin.
		pin.Finalizers = []string{scale.PinFinalizer}
	}
	if err := s.client.Create(ctx, pin); err != nil {
		return failure("storing the pin", err)
	}

	ready, err := s.awaitPin(ctx, pin, func(ready *metav1.Condition) bool { return ready != nil })
	if err != nil {
		return err
	}
	if ready != nil && slices.Contains(neverActs, ready.Reason) {
		return s.withdraw(ctx, pin, ready)
	}
	if err := s.replace(ctx, earlier); err != nil {
		return err
	}
	if ready != nil && ready.Status != metav1.ConditionTrue {
		ready, err = s.awaitPin(ctx, pin, func(ready *metav1.Condition) bool { return ready != nil && ready.Status == metav1.ConditionTrue })
	}
	switch {
	case err != nil:
		return err
	case ready == nil:
		return s.unanswered("ScalingPin "+pin.Name, pin.Spec.Until)
	case ready.Status != metav1.ConditionTrue:
		return fmt.Errorf("ScalingPin %s is stored, but not in effect: %s. Tideway keeps trying until %s; to stop that: %s",
			pin.Name, terminal.Plain(ready.Message), replicas.Stamp(pin.Spec.Until.Time), why.Command("tidectl unpin", workload))
	}
	s.say("%s is pinned by ScalingPin %s: %s.", workload, pin.Name, ready.Message)
	s.describePinned(ctx, pin)
	s.say("To end it sooner: %s", why.Command("tidectl unpin", workload))
	return nil
}

func (s Session) pinFor(ctx context.Context, request PinRequest) (*scalingv1alpha1.ScalingPin, error) {
	object, err := s.findWorkload(ctx, request.Workload)
	if err != nil {
		return nil, err
	}
	return &scalingv1alpha1.ScalingPin{
		TypeMeta:   metav1.TypeMeta{APIVersion: scalingv1alpha1.GroupVersion.String(), Kind: scalingv1alpha1.ScalingPinKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()},
		Spec: scalingv1alpha1.ScalingPinSpec{
			ScaleTargetRef: scalingv1alpha1.WorkloadReference{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Name: object.GetName()},
			Replicas:       request.Replicas, Until: s.endOf(request.Term), Reason: request.Reason,
		},
	}, nil
}

// findWorkload refuses what has no count. If the caller may not read the scale, Tideway is the judge of that.
func (s Session) findWorkload(ctx context.Context, argument string) (*unstructured.Unstructured, error) {
	object, err := lookup.Find(ctx, s.Config, s.Namespace, argument)
	scaleIsHidden := object.Unstructured != nil && apierrors.IsForbidden(err)
	if err != nil && !scaleIsHidden {
		return nil, err
	}
	switch ref := model.RefOf(object.Unstructured); {
	case targets.HasBounds(ref.GroupKind):
		target, _, _ := unstructured.NestedStringMap(object.Object, "spec", "scaleTargetRef")
		return nil, fmt.Errorf("%s is an autoscaler; name its workload, %s", ref, terminal.Plain(strings.ToLower(target["kind"])+"/"+target["name"]))
	case ref.Namespace == "" || object.Scale == nil && !scaleIsHidden:
		return nil, fmt.Errorf("%s has no replica count that can be pinned; name a workload, such as a Deployment", ref)
	}
	return object.Unstructured, nil
}

// pinsOf includes those that have expired, and those that are being deleted.
func (s Session) pinsOf(ctx context.Context, workload model.Ref) ([]scalingv1alpha1.ScalingPin, error) {
	var all scalingv1alpha1.ScalingPinList
	if err := s.client.List(ctx, &all, client.InNamespace(workload.Namespace)); err != nil {
		return nil, failure("listing the pins", err)
	}
	return slices.DeleteFunc(all.Items, func(pin scalingv1alpha1.ScalingPin) bool { return targets.Of(&pin) != workload }), nil
}

// uniqueName is valid for any valid stem.
func uniqueName(stem string) string {
	return strings.TrimRight(stem[:min(len(stem), longestStem)], "-.") + "-" + rand.String(suffixLength)
}

// awaitPin keeps the pin up to date, and returns its last Ready condition, or nil.
func (s Session) awaitPin(ctx context.Context, pin *scalingv1alpha1.ScalingPin, done func(ready *metav1.Condition) bool) (*metav1.Condition, error) {
	_, err := s.await(ctx, func() (bool, error) {
		err := s.client.Get(ctx, client.ObjectKeyFromObject(pin), pin)
		return done(readyOf(pin, pin.Status.Conditions)), err
	})
	if err != nil {
		return nil, fmt.Errorf("ScalingPin %s was stored, but what became of it is not known: %w", pin.Name, err)
	}
	return readyOf(pin, pin.Status.Conditions), nil
}

// withdraw deletes a pin that can never act, and returns why.
func (s Session) withdraw(ctx context.Context, pin *scalingv1alpha1.ScalingPin, ready *metav1.Condition) error {
	cause := terminal.Plain(ready.Message)
	if ready.Reason == scalingv1alpha1.ReasonExpired {
		cause += " by Tideway's clock; check this machine's, or give a longer --for"
	}
	refusal := errors.New("nothing was pinned: " + cause)
	if err := client.IgnoreNotFound(s.client.Delete(ctx, pin)); err != nil {
		return fmt.Errorf("%w; and ScalingPin %s could not be removed again: %w", refusal, pin.Name, err)
	}
	return refusal
}

// replace deletes a workload's earlier pins, and names those that had not expired.
func (s Session) replace(ctx context.Context, earlier []scalingv1alpha1.ScalingPin) error {
	for i := range earlier {
		pin := &earlier[i]
		if err := client.IgnoreNotFound(s.client.Delete(ctx, pin)); err != nil {
			return fmt.Errorf("the new pin is stored, but the earlier ScalingPin %s remains, and the highest wins: %w", pin.Name, err)
		}
		if pin.DeletionTimestamp == nil && pin.Spec.Until.After(s.Clock.Now()) {
			s.say("Replacing %s.", describePin(pin))
		}
	}
	return nil
}

func describePin(pin *scalingv1alpha1.ScalingPin) string {
	return fmt.Sprintf("ScalingPin %s, of %d until %s%s", pin.Name, pin.Spec.Replicas, replicas.Stamp(pin.Spec.Until.Time), inBrackets(pin.Spec.Reason))
}

func inBrackets(reason string) string {
	if reason == "" {
		return ""
	}
	return " (" + reason + ")"
}
