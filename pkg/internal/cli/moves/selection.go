package moves

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Selection says what to rebalance.
type Selection struct {
	// Names are KIND/NAME. Without any, it is all that the Selector matches.
	Names []string
	// Namespace is empty for all, and for the objects that are in none.
	Namespace string
	// Selector is over the templates' labels.
	Selector string
}

// find returns the bindings to rebalance, and the workloads that a selector matches and that are left alone.
func (s Selection) find(ctx context.Context, h *Hub) (chosen []*bindings.Binding, skipped []Workload, err error) {
	if len(s.Names) > 0 {
		chosen, err = s.findNamed(ctx, h)
		return chosen, nil, err
	}
	selector, err := labels.Parse(s.Selector)
	if err != nil {
		return nil, nil, fmt.Errorf("--selector: %w", err)
	}
	all, err := h.listBindings(ctx, s.Namespace)
	if err != nil {
		return nil, nil, err
	}
	matching := map[schema.GroupVersionKind]map[model.Ref]*unstructured.Unstructured{}
	for _, b := range all {
		if b.Spec.Placement == nil || b.DeletionTimestamp != nil || bindings.IsTemporary(b) {
			continue
		}
		kind := schema.FromAPIVersionAndKind(b.Spec.Resource.APIVersion, b.Spec.Resource.Kind)
		if matching[kind] == nil {
			if matching[kind], err = h.listTemplates(ctx, kind, s.Namespace, selector); err != nil {
				return nil, nil, err
			}
		}
		template := matching[kind][bindings.Ref(b)]
		if template == nil {
			continue
		}
		if why := whySkipped(b, template); why.Reason != "" {
			w := workloadOf(b)
			w.Reason, w.Message = why.Reason, why.Message
			skipped = append(skipped, w)
		} else {
			chosen = append(chosen, b)
		}
	}
	if len(chosen)+len(skipped) == 0 {
		return nil, nil, s.nothingMatches()
	}
	return chosen, skipped, nil
}

func (s Selection) nothingMatches() error {
	text := "nothing that a policy has placed"
	if s.Selector != "" {
		text += fmt.Sprintf(" matches %q", s.Selector)
	} else {
		text += " was found"
	}
	if s.Namespace != "" {
		text += " in namespace " + s.Namespace
	}
	return errors.New(text)
}

// findNamed fails unless every one can be rebalanced.
func (s Selection) findNamed(ctx context.Context, h *Hub) (found []*bindings.Binding, err error) {
	seen := map[model.Ref]bool{}
	for _, name := range s.Names {
		object, err := lookup.Find(ctx, h.config, s.Namespace, name)
		if err != nil {
			return nil, err
		}
		ref := model.RefOf(object.Unstructured)
		b, _, err := bindingclient.Find(ctx, h.client, ref)
		switch {
		case err != nil:
			return nil, fmt.Errorf("reading the binding of %s: %w", name, err)
		case b == nil || b.Spec.Placement == nil:
			return nil, fmt.Errorf("no policy has placed %s; 'tidectl why' says more", name)
		case isScheduledByOthers(b):
			return nil, fmt.Errorf("%s cannot be rebalanced: %s", name, scheduledByOthers)
		case !seen[ref]:
			seen[ref] = true
			found = append(found, b)
		}
	}
	return found, nil
}

const scheduledByOthers = "its scheduling is suspended, or is another scheduler's"

func isScheduledByOthers(b *bindings.Binding) bool {
	return b.Spec.SchedulerName != policyv1alpha1.DefaultScheduler || b.Spec.Suspension != nil && ptr.Deref(b.Spec.Suspension.Scheduling, false)
}

// whySkipped has no reason for a template that a move cannot harm.
func whySkipped(b *bindings.Binding, template *unstructured.Unstructured) bindings.Obstacle {
	const byName = "; to move it all the same, name it"
	kind := bindings.Ref(b).GroupKind
	switch {
	case isScheduledByOthers(b):
		return bindings.Obstacle{Reason: bindings.ObstacleSuspended, Message: scheduledByOthers}
	case podspec.ClaimsOf(template).Any() || departure.HoldsData(kind):
		return bindings.Obstacle{Reason: bindings.ObstacleVolumeClaims, Message: "its data would stay behind" + byName}
	case placement.IsJobOrPod(kind):
		return bindings.Obstacle{Reason: bindings.ObstacleRunning, Message: "it could start over" + byName}
	case bindings.ForbidsOverlap(b):
		return bindings.Obstacle{Reason: bindings.ObstacleNoOverlap, Message: "purgeMode Directly forbids it to run twice" + byName}
	}
	return bindings.Obstacle{}
}

// listTemplates finds none of a kind that the hub no longer serves.
func (h *Hub) listTemplates(ctx context.Context, kind schema.GroupVersionKind, namespace string, selector labels.Selector) (map[model.Ref]*unstructured.Unstructured, error) {
	found := map[model.Ref]*unstructured.Unstructured{}
	for next := ""; ; {
		page := &unstructured.UnstructuredList{}
		page.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		err := h.client.List(ctx, page, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}, client.Limit(500), client.Continue(next))
		if meta.IsNoMatchError(err) {
			return found, nil
		} else if err != nil {
			return nil, fmt.Errorf("listing the objects of kind %s: %w", kind.Kind, err)
		}
		for i := range page.Items {
			found[model.RefOf(&page.Items[i])] = &page.Items[i]
		}
		if next = page.GetContinue(); next == "" {
			return found, nil
		}
	}
}
