package oncall

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fleetview"
)

// Thaw deletes the freezes of the session's namespace, or those of the fleet, and names those of the other kind that remain.
func (s Session) Thaw(ctx context.Context) error {
	if err := s.checkNamespace(ctx); err != nil {
		return err
	}
	own, err := s.ownFreezes(ctx)
	if err != nil {
		return failure("listing the freezes", err)
	}
	ended := s.inEffect(own)
	for _, f := range ended {
		if err := client.IgnoreNotFound(s.client.Delete(ctx, f.Object)); err != nil {
			return failure("deleting "+f.title(), err)
		}
		s.say("Ended %s%s.", f.title(), inBrackets(f.spec.Reason))
	}
	s.prune(ctx, own)
	if len(ended) == 0 {
		s.say("%s has no freeze of its own.", s.subject())
	}

	var others []freeze
	if s.Namespace == "" {
		others, err = s.namespacedFreezes(ctx)
	} else {
		others, err = s.fleetFreezes(ctx)
	}
	others = s.inEffect(others)
	for _, f := range others {
		s.say("Still frozen: %s. To end that: tidectl thaw %s", f.describe(), scopeFlag(f.GetNamespace()))
	}
	switch {
	case err != nil:
		s.say("Whether another freeze still holds is not known: %v.", err)
	case len(ended) > 0 && len(others) == 0:
		s.say("%s is no longer frozen, and each workload goes to what is due now.", s.subject())
	}
	return nil
}

// ownFreezes are those of the kind that the session writes, also if they have expired.
func (s Session) ownFreezes(ctx context.Context) ([]freeze, error) {
	if s.Namespace != "" {
		return s.namespacedFreezes(ctx)
	}
	var list scalingv1alpha1.ClusterScalingFreezeList
	err := s.client.List(ctx, &list)
	return ofFleet(list.Items), err
}

// namespacedFreezes are those of every namespace if the session has none.
func (s Session) namespacedFreezes(ctx context.Context) (all []freeze, err error) {
	var list scalingv1alpha1.ScalingFreezeList
	err = s.client.List(ctx, &list, client.InNamespace(s.Namespace))
	for i := range list.Items {
		object := &list.Items[i]
		all = append(all, freeze{object, &object.Spec, &object.Status})
	}
	return all, err
}

// fleetFreezes are what a team can know of them.
func (s Session) fleetFreezes(ctx context.Context) ([]freeze, error) {
	objects, err := fleetview.Freezes(ctx, s.Config, s.client, s.Namespace)
	return ofFleet(objects), err
}

func ofFleet(objects []scalingv1alpha1.ClusterScalingFreeze) (all []freeze) {
	for i := range objects {
		object := &objects[i]
		all = append(all, freeze{object, &object.Spec, &object.Status})
	}
	return all
}
