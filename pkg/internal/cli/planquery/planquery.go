// Package planquery finds the ScalingPlans that a user means by a name, a namespace and labels.
package planquery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
)

// Query selects plans. A field that is not set selects all.
type Query struct {
	Namespace string
	// Name is a plan's own, or that of the ClusterScalingPlan that it is kept for.
	Name string
	// Selector is matched against a plan's labels, laid over those of its ClusterScalingPlan, laid over those of its namespace.
	Selector labels.Selector
}

// Find returns the plans in order, and fails if there are none. The notes say what could not be taken into account.
// For a user who may not list plans, one that is named is taken to exist, and has only its name.
func (q Query) Find(ctx context.Context, c client.Reader) (plans []windows.Plan, notes []string, err error) {
	var list scalingv1alpha1.ScalingPlanList
	err = c.List(ctx, &list, client.InNamespace(q.Namespace))
	switch {
	case apierrors.IsForbidden(err) && q.Namespace != "" && q.Name != "" && q.Selector == nil:
		return []windows.Plan{{ObjectMeta: metav1.ObjectMeta{Namespace: q.Namespace, Name: q.Name}}}, nil, nil
	case meta.IsNoMatchError(err):
		return nil, nil, errors.New("this API server does not have Tideway's kinds; check the kubeconfig")
	case err != nil:
		return nil, nil, fmt.Errorf("listing ScalingPlans: %w", err)
	}
	plans = slices.DeleteFunc(list.Items, func(plan windows.Plan) bool {
		return plan.DeletionTimestamp != nil || q.Name != "" && q.Name != plan.Name && q.Name != plan.ClusterPlanName()
	})
	if q.Selector != nil {
		plans, notes, err = q.byLabels(ctx, c, plans)
	}
	if err == nil && len(plans) == 0 {
		err = q.NothingFound()
	}
	slices.SortFunc(plans, func(a, b windows.Plan) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return plans, notes, err
}

func (q Query) byLabels(ctx context.Context, c client.Reader, plans []windows.Plan) (selected []windows.Plan, notes []string, err error) {
	ofNamespaces, err := q.namespaceLabels(ctx, c)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the labels of namespaces: %w", err)
	}
	var parents scalingv1alpha1.ClusterScalingPlanList
	if slices.ContainsFunc(plans, func(plan windows.Plan) bool { return plan.ClusterPlanName() != "" }) {
		err = c.List(ctx, &parents)
	}
	if apierrors.IsForbidden(err) {
		notes = append(notes, "You may not list ClusterScalingPlans, so their labels are not taken into account")
	} else if err != nil {
		return nil, nil, fmt.Errorf("listing ClusterScalingPlans: %w", err)
	}
	ofParents := map[string]labels.Set{}
	for _, parent := range parents.Items {
		ofParents[parent.Name] = parent.Labels
	}
	for _, plan := range plans {
		has := labels.Merge(ofNamespaces[plan.Namespace], ofParents[plan.ClusterPlanName()])
		maps.Copy(has, plan.Labels)
		if q.Selector.Matches(has) {
			selected = append(selected, plan)
		}
	}
	return selected, notes, nil
}

// namespaceLabels gets a single namespace by name, which its team may.
func (q Query) namespaceLabels(ctx context.Context, c client.Reader) (map[string]labels.Set, error) {
	if q.Namespace != "" {
		var namespace corev1.Namespace
		err := c.Get(ctx, client.ObjectKey{Name: q.Namespace}, &namespace)
		return map[string]labels.Set{q.Namespace: namespace.Labels}, client.IgnoreNotFound(err)
	}
	var list corev1.NamespaceList
	err := c.List(ctx, &list)
	all := map[string]labels.Set{}
	for _, namespace := range list.Items {
		all[namespace.Name] = namespace.Labels
	}
	return all, err
}

// NothingFound is the error of a query that selects no plan.
func (q Query) NothingFound() error {
	what, where, advice := "ScalingPlan", "in any namespace", ""
	if q.Namespace != "" {
		where, advice = "in namespace "+q.Namespace, "; check -n, or use -A"
	}
	if q.Name != "" {
		what = fmt.Sprintf("ScalingPlan %q", q.Name)
	}
	switch {
	case q.Selector != nil:
		return fmt.Errorf("no %s %s matches -l %s, by its own labels or those of its namespace or ClusterScalingPlan%s", what, where, q.Selector, advice)
	case q.Name != "":
		return fmt.Errorf("there is no %s %s, nor does a ClusterScalingPlan of that name apply there; check the name, and -n", what, where)
	}
	return fmt.Errorf("there is no %s %s, nor does a ClusterScalingPlan apply there%s", what, where, advice)
}
