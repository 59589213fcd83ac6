package clusterplan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// ClusterPlan is a ClusterScalingPlan.
type ClusterPlan = scalingv1alpha1.ClusterScalingPlan

var (
	kind = scalingv1alpha1.GroupVersion.WithKind(scalingv1alpha1.ClusterScalingPlanKind)
	// The flags of a hub are left out, so that a forecast from files agrees with every hub.
	reserved = policy.DefaultSkip()
)

// Selector says which namespaces a ClusterScalingPlan is for.
type Selector struct{ labels labels.Selector }

// SelectorOf returns one that matches nothing if it fails.
func SelectorOf(parent *ClusterPlan) (Selector, error) {
	if parent.Spec.NamespaceSelector == nil {
		return Selector{labels.Nothing()}, errors.New("it is required; select namespaces by their labels, or write {} for all")
	}
	parsed, err := metav1.LabelSelectorAsSelector(parent.Spec.NamespaceSelector)
	if err == nil {
		return Selector{parsed}, nil
	}
	return Selector{labels.Nothing()}, firstMistake(parent.Spec.NamespaceSelector, err)
}

// firstMistake gives the same error each time for a selector with several bad labels, which are read in no fixed order.
func firstMistake(selector *metav1.LabelSelector, fallback error) error {
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		if _, err := labels.NewRequirement(key, selection.Equals, []string{selector.MatchLabels[key]}); err != nil {
			return err
		}
	}
	return fallback
}

// Matches is false for the namespaces of Kubernetes and of Tideway, whatever their labels.
func (s Selector) Matches(namespace string, has map[string]string) bool {
	return s.labels.Matches(labels.Set(has)) && !reserved.Namespace(namespace)
}

// Template is the plan that every namespace gets, but for its namespace and perhaps its name. It is invalid if its parent is.
func Template(parent *ClusterPlan) *windows.Plan {
	spec := parent.Spec.DeepCopy()
	source := &scalingv1alpha1.ClusterPlanSource{Name: parent.Name, PausedUntil: spec.PausedUntil}
	if _, err := SelectorOf(parent); err != nil {
		source.SelectorProblem = conditions.Shorten(err.Error())
	}
	owner := metav1.OwnerReference{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Name: parent.Name, UID: parent.UID, Controller: new(true)}
	return &windows.Plan{
		ObjectMeta: metav1.ObjectMeta{Name: "cluster." + parent.Name, OwnerReferences: []metav1.OwnerReference{owner}},
		Spec: scalingv1alpha1.ScalingPlanSpec{
			TimeZone: spec.TimeZone, Targets: spec.Targets, Windows: spec.Windows, Priority: spec.Priority, Suspend: spec.Suspend, ClusterPlan: source,
		},
	}
}

// NewPlan is a template's plan for a namespace, under a name that none of the plans there has.
func NewPlan(template *windows.Plan, namespace string, others []*windows.Plan) *windows.Plan {
	plan := template.DeepCopy()
	plan.Namespace = namespace
	hasName := func(other *windows.Plan) bool { return other.Name == plan.Name }
	for n := 2; slices.ContainsFunc(others, hasName); n++ {
		plan.Name = fmt.Sprintf("%s.%d", template.Name, n)
	}
	return plan
}

// Updated is a stored plan with a template's spec and owner. It keeps its own pause.
func Updated(stored, template *windows.Plan) *windows.Plan {
	plan, wanted := stored.DeepCopy(), template.DeepCopy()
	wanted.Spec.PausedUntil = plan.Spec.PausedUntil
	plan.Spec, plan.OwnerReferences = wanted.Spec, wanted.OwnerReferences
	return plan
}

// Follows is true for a stored plan that has a template's spec and owner.
func Follows(stored, template *windows.Plan) bool {
	spec, wanted := stored.Spec, template.Spec
	spec.PausedUntil, wanted.PausedUntil = nil, nil
	if !equality.Semantic.DeepEqual(stored.OwnerReferences, template.OwnerReferences) {
		return false
	}
	// The specs are compared as they are stored, where a time has no fraction of a second.
	has, err1 := json.Marshal(spec)
	wants, err2 := json.Marshal(wanted)
	return err1 == nil && err2 == nil && bytes.Equal(has, wants)
}
