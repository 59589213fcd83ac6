package webhook

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/clusterplan"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
)

// reviewPlan refuses a plan that is invalid or takes too much work, and warns of one-off windows that will be overridden.
func (r reviewer) reviewPlan(ctx context.Context, request admission.Request, now time.Time) admission.Response {
	var plan, old windows.Plan
	if json.Unmarshal(request.Object.Raw, &plan) != nil {
		return admission.Allowed("")
	}
	// A pause is how somebody gets their workloads back, also from a plan that got in and should not have.
	if json.Unmarshal(request.OldObject.Raw, &old) == nil {
		old.Spec.Suspend, old.Spec.PausedUntil = plan.Spec.Suspend, plan.Spec.PausedUntil
		if equality.Semantic.DeepEqual(old.Spec, plan.Spec) {
			return admission.Allowed("")
		}
	}
	return r.judge(ctx, &plan, request.Namespace, now)
}

// reviewClusterPlan is reviewPlan for a ClusterScalingPlan. It also warns of a selector that matches nothing.
func (r reviewer) reviewClusterPlan(ctx context.Context, request admission.Request, now time.Time) admission.Response {
	var parent, old clusterplan.ClusterPlan
	if json.Unmarshal(request.Object.Raw, &parent) != nil {
		return admission.Allowed("")
	}
	if json.Unmarshal(request.OldObject.Raw, &old) == nil {
		old.Spec.Suspend, old.Spec.PausedUntil = parent.Spec.Suspend, parent.Spec.PausedUntil
		if equality.Semantic.DeepEqual(old.Spec, parent.Spec) {
			return admission.Allowed("")
		}
	}
	response := r.judge(ctx, clusterplan.Template(&parent), "", now)
	var namespaces corev1.NamespaceList
	if response.Allowed && r.live.List(ctx, &namespaces) == nil && len(clusterplan.Matching(&parent, namespaces.Items)) == 0 {
		return response.WithWarnings(clusterplan.NoNamespaces)
	}
	return response
}

// judge compares a plan with the others of its namespace, unless that is empty.
func (r reviewer) judge(ctx context.Context, plan *windows.Plan, namespace string, now time.Time) admission.Response {
	if problems := windows.CheckSpec(plan); len(problems) > 0 {
		return admission.Denied(problems.ToAggregate().Error())
	}

	in, others, err := r.surroundings(ctx, plan, namespace)
	if err != nil {
		return admission.Allowed("") // like the webhook as a whole, this fails open
	}
	// A Calendar may be applied after its plan, and until then has no dates.
	in.Plan = windows.Readable(plan, in.Calendars)
	if _, problem := windows.Evaluate(in, now); problem != nil {
		return admission.Denied(problem.Error())
	}
	var warnings []string
	for _, override := range windows.Overrides(in, others, now) {
		warnings = append(warnings, override.String())
	}
	return admission.Allowed("").WithWarnings(warnings...)
}

// surroundings reads what a plan's windows depend on, and the other plans that share a workload with it.
func (r reviewer) surroundings(ctx context.Context, plan *windows.Plan, namespace string) (in windows.Input, others []*windows.Plan, err error) {
	var plans scalingv1alpha1.ScalingPlanList
	if namespace != "" {
		if err := r.live.List(ctx, &plans, client.InNamespace(namespace)); err != nil {
			return in, nil, err
		}
	}
	for i := range plans.Items {
		if other := &plans.Items[i]; other.Name != plan.Name && (namesTargetOf(plan, other) || namesTargetOf(other, plan)) {
			others = append(others, other)
		}
	}
	if namesCalendar(plan) || slices.ContainsFunc(others, namesCalendar) {
		var calendars scalingv1alpha1.CalendarList
		if err := r.live.List(ctx, &calendars); err != nil {
			return in, nil, err
		}
		in.Calendars = calendars.Items
	}
	if windows.HasPerCluster(plan) {
		var clusters clusterv1alpha1.ClusterList
		err := r.live.List(ctx, &clusters)
		in.Standalone = meta.IsNoMatchError(err)
		if err != nil && !in.Standalone {
			return in, nil, err
		}
		for i := range clusters.Items {
			in.Clusters = append(in.Clusters, &clusters.Items[i])
		}
	}
	return in, others, nil
}

func namesCalendar(plan *windows.Plan) bool {
	return slices.ContainsFunc(plan.Spec.Windows, func(w scalingv1alpha1.Window) bool { return w.Except != nil && len(w.Except.Calendars) > 0 })
}

// namesTargetOf is true if a plan is sure to select a target of another, whatever the workloads' labels are.
func namesTargetOf(plan, other *windows.Plan) bool {
	for _, own := range plan.Spec.Targets {
		everything := equality.Semantic.DeepEqual(own.Selector, &metav1.LabelSelector{})
		inSpec := func(target scalingv1alpha1.Target) bool {
			return windows.KindOf(target) == windows.KindOf(own) && (everything || target.Name == own.Name && equality.Semantic.DeepEqual(target.Selector, own.Selector))
		}
		inStatus := func(target scalingv1alpha1.TargetStatus) bool {
			return target.Name == own.Name && windows.RefOf(other, target).GroupKind == windows.KindOf(own)
		}
		if slices.ContainsFunc(other.Spec.Targets, inSpec) || slices.ContainsFunc(other.Status.Targets, inStatus) {
			return true
		}
	}
	return false
}
