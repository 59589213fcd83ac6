// Package taints changes a Cluster's taints as a command line says.
package taints

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// Change adds or removes one taint. A removal without an effect is for every taint with the key.
type Change struct {
	corev1.Taint
	Remove bool
}

// Parse takes KEY[=VALUE]:EFFECT, or KEY[=VALUE][:EFFECT]- for a removal.
func Parse(text string) (Change, error) {
	rest, remove := strings.CutSuffix(text, "-")
	rest, effect, _ := strings.Cut(rest, ":")
	key, value, _ := strings.Cut(rest, "=")
	c := Change{corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}, remove}
	switch problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); {
	case len(problems) > 0:
		return c, fmt.Errorf("%q is no taint such as maintenance=true:NoSchedule: %s", text, problems[0])
	case c.Effect != corev1.TaintEffectNoSchedule && c.Effect != corev1.TaintEffectNoExecute && (!remove || effect != ""):
		return c, fmt.Errorf("the taint %q must end in :NoSchedule or :NoExecute", text)
	case (key == clusterv1alpha1.TaintNotReady || key == clusterv1alpha1.TaintUnreachable) && c.Effect == corev1.TaintEffectNoSchedule:
		return c, fmt.Errorf("the hub sets and removes %s:NoSchedule by the cluster's health; use 'tidectl cordon', or a key of your own", key)
	}
	return c, nil
}

func (c Change) concerns(taint corev1.Taint) bool {
	return taint.Key == c.Key && (c.Effect == "" || taint.Effect == c.Effect)
}

// Edit is what one command does to a Cluster.
type Edit struct {
	Changes []Change
	// Overwrite allows giving a taint another value.
	Overwrite bool
	// Lenient allows removing a taint that is not there.
	Lenient bool
	DryRun  bool
}

// apply does not modify its argument. A taint that stays keeps its timeAdded, from which tolerations count.
func (e Edit) apply(taints []corev1.Taint) ([]corev1.Taint, error) {
	taints = slices.Clone(taints)
	for _, c := range e.Changes {
		switch i := slices.IndexFunc(taints, c.concerns); {
		case c.Remove && i < 0 && !e.Lenient:
			return nil, fmt.Errorf("it has no taint %s", strings.TrimSuffix(c.Key+":"+string(c.Effect), ":"))
		case c.Remove:
			taints = slices.DeleteFunc(taints, c.concerns)
		case i < 0:
			taints = append(taints, c.Taint)
		case taints[i].Value != c.Value && !e.Overwrite:
			return nil, fmt.Errorf("it has the taint %s; to replace that, pass --overwrite", taints[i].ToString())
		default:
			taints[i].Value = c.Value
		}
	}
	return taints, nil
}

// Store makes all the changes or none, and says whether there was anything to change.
func (e Edit) Store(ctx context.Context, hub client.Client, name string) (changed bool, err error) {
	if e.DryRun {
		hub = client.NewDryRunClient(hub)
	}
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		var before clusterv1alpha1.Cluster
		if err := hub.Get(ctx, client.ObjectKey{Name: name}, &before); err != nil {
			return err
		}
		after := before.DeepCopy()
		if after.Spec.Taints, err = e.apply(before.Spec.Taints); err != nil {
			return err
		}
		if changed = !equality.Semantic.DeepEqual(before.Spec.Taints, after.Spec.Taints); !changed {
			return nil
		}
		return hub.Patch(ctx, after, client.MergeFromWithOptions(&before, client.MergeFromWithOptimisticLock{}))
	})
	if err != nil {
		return false, fmt.Errorf("cluster %s: %w", name, err)
	}
	return changed, nil
}
