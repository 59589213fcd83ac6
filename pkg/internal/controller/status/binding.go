package status

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// bindingOf returns nil if the binding has moved on from the plan. A new plan, and with it a pass, then follows.
func (r *reconciler) bindingOf(ctx context.Context, p picture) (*bindings.Binding, error) {
	b, err := bindingclient.Get(ctx, r.client, p.Ref.Namespace, p.Origin.Binding)
	if b == nil || b.UID != p.Origin.BindingUID || b.Generation != p.Origin.BindingGeneration {
		return nil, err
	}
	return b, nil
}

func (r *reconciler) writeBinding(ctx context.Context, p picture, b *bindings.Binding, items []workv1alpha2.AggregatedStatusItem) (written bool, err error) {
	before := b.Status.DeepCopy()
	p.describe(b, items)
	if equality.Semantic.DeepEqual(*before, b.Status) {
		return false, nil
	}
	if err := bindingclient.UpdateStatus(ctx, r.client, b); err != nil {
		return false, fmt.Errorf("writing the binding's status: %w", err)
	}
	r.announce(p, *before, b)
	return true, nil
}

func (p picture) describe(b *bindings.Binding, items []workv1alpha2.AggregatedStatusItem) {
	status := &b.Status
	switch failure := p.Origin.Failure; {
	case !p.Origin.Decided:
	case failure != nil:
		conditions.Set(&status.Conditions, b.Generation, conditions.Of(workv1alpha2.ConditionScheduled, false, failure.Reason, failure.Message))
	default:
		if conditions.Set(&status.Conditions, b.Generation, conditions.Of(workv1alpha2.ConditionScheduled, true, workv1alpha2.ReasonSuccess,
			strings.TrimSuffix("the template is placed; "+p.Origin.Remark.String(), "; "))) {
			status.LastScheduledTime = &metav1.Time{Time: p.input.Now}
		}
		status.SchedulerObservedGeneration, status.SchedulerObservingAffinityName = b.Generation, p.Origin.AffinityName
	}
	conditions.Set(&status.Conditions, b.Generation, p.fullyApplied())

	f := ptr.Deref(b.Spec.Failover, policyv1alpha1.FailoverBehavior{})
	preserves := f.Cluster != nil && f.Cluster.StatePreservation != nil
	for i, item := range items {
		for _, was := range status.AggregatedStatus {
			if was.ClusterName != item.ClusterName || was.Status == nil {
				continue
			}
			// The API server writes JSON its own way, which must not count as a change. And the state that a failover is to
			// carry must outlast the cluster.
			if item.Status != nil && sameJSON(was.Status.Raw, item.Status.Raw) || preserves && !p.reports[item.ClusterName].Known {
				items[i].Status = was.Status
			}
		}
	}
	status.AggregatedStatus = items
}

// scriptError is a script's failure, with the reason of its Event.
type scriptError struct {
	reason string
	error
}

// items are whole even if a script fails, which is then the error.
func (p picture) items() (items []workv1alpha2.AggregatedStatusItem, err error) {
	// The generation is that of the plan, against which the reports were made.
	template := &unstructured.Unstructured{}
	if p.template != nil {
		template.Object = maps.Clone(p.template.Object)
	}
	template.SetGroupVersionKind(p.GVK)
	template.Object["metadata"] = map[string]any{"generation": p.Origin.Generation}
	for _, m := range slices.SortedFunc(slices.Values(slices.Concat(p.input.Members, p.evicted)), func(a, b aggregate.Member) int { return cmp.Compare(a.Name, b.Name) }) {
		item := workv1alpha2.AggregatedStatusItem{ClusterName: m.Name, Applied: m.Current || p.Targets[m.Name].Evicted && m.Exists, AppliedMessage: p.explain(m.Name)}
		raw, reflectErr := p.Rules.Reflect(template, m)
		if raw != nil {
			item.Status = &runtime.RawExtension{Raw: raw}
		}
		var healthErr error
		item.Health, healthErr = p.Rules.Health(template, m)
		if failure := cmp.Or(reflectErr, healthErr); failure != nil {
			item.AppliedMessage = cmp.Or(item.AppliedMessage, conditions.Shorten(failure.Error()))
			if err = (scriptError{"ReflectStatusFailed", failure}); reflectErr == nil {
				err = scriptError{"InterpretHealthFailed", failure}
			}
		}
		items = append(items, item)
	}
	return items, err
}

func (r *reconciler) warnAboutScripts(err error, b *bindings.Binding, s *state) {
	failure, failed := errors.AsType[scriptError](err)
	if !failed {
		s.warned = ""
	} else if failure.Error() != s.warned {
		s.warned = failure.Error()
		r.Events.Warning(failure.reason, s.warned, bindings.About(b))
	}
}

func sameJSON(a, b []byte) bool {
	var left, right any
	return json.Unmarshal(a, &left) == nil && json.Unmarshal(b, &right) == nil && reflect.DeepEqual(left, right)
}

// explain returns what keeps a member from its target, or nothing.
func (p picture) explain(cluster string) string {
	if report := p.reports[cluster]; report.State != delivery.Disconnected && report.State != delivery.Syncing {
		return report.Waits.String()
	}
	return "the cluster is not Ready, so nothing is known of its copy"
}

// obstacles lists what keeps the members in one of some states from their targets.
func (p picture) obstacles(states ...delivery.State) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(p.reports)) {
		// A copy that cannot be removed yet matters only if nothing else is left to do.
		if slices.Contains(states, p.reports[name].State) && !p.Targets[name].Evicted &&
			(!p.Targets[name].Leaving() || len(p.input.Members) == 0 || p.reports[name].State == delivery.Waiting) {
			parts = append(parts, name+": "+p.explain(name))
		}
	}
	return strings.Join(parts, "; ")
}

func (p picture) fullyApplied() metav1.Condition {
	reason, message := workv1alpha2.ReasonApplying, "a change is on its way to the members"
	switch failed, frozen := p.obstacles(delivery.Failed, delivery.Disconnected, delivery.Syncing), p.obstacles(delivery.Frozen); {
	case failed != "":
		reason, message = workv1alpha2.ReasonFullyAppliedFailed, failed
	case frozen != "":
		reason, message = workv1alpha2.ReasonFrozen, frozen
	case p.obstacles(delivery.Waiting) != "":
		reason, message = workv1alpha2.ReasonWaiting, p.obstacles(delivery.Waiting)
	case len(p.Origin.Moving) > 0:
		reason, message = workv1alpha2.ReasonWaiting, p.Origin.Moving.String()
	case len(p.Targets) == 0:
		reason, message = workv1alpha2.ReasonFullyAppliedFailed, "the binding has no clusters"
	case p.onlyKept():
		reason, message = workv1alpha2.ReasonFrozen, "nothing sends it to any cluster, and its copies are kept; tidectl why says how to delete them"
	case p.all(delivery.Applied) && !p.Origin.Placed:
		reason, message = workv1alpha2.ReasonFrozen, "the members keep their shares of an earlier count, because the new one is not placed"
	case p.all(delivery.Applied):
		reason, message = workv1alpha2.ReasonFullyAppliedSuccess, "every member holds the current template"
	}
	return conditions.Of(workv1alpha2.ConditionFullyApplied, reason == workv1alpha2.ReasonFullyAppliedSuccess, reason, message)
}

func (p picture) onlyKept() bool {
	for _, target := range p.Targets {
		if target.Action != delivery.Keep {
			return false
		}
	}
	return true
}

func (p picture) aboutTemplate() corev1.ObjectReference {
	return corev1.ObjectReference{
		APIVersion: p.GVK.GroupVersion().String(), Kind: p.GVK.Kind, Namespace: p.Ref.Namespace, Name: p.Ref.Name, UID: p.Origin.Template,
	}
}

// announce emits a warning when a failure begins or changes, and a success the first time and after a failure.
func (r *reconciler) announce(p picture, before workv1alpha2.ResourceBindingStatus, b *bindings.Binding) {
	template, binding := p.aboutTemplate(), bindings.About(b)
	compare := func(conditionType string) (was metav1.Condition, now metav1.Condition, changed bool) {
		was = ptr.Deref(meta.FindStatusCondition(before.Conditions, conditionType), metav1.Condition{})
		now = ptr.Deref(meta.FindStatusCondition(b.Status.Conditions, conditionType), metav1.Condition{})
		return was, now, was.Reason != now.Reason || was.Message != now.Message
	}
	if was, now, changed := compare(workv1alpha2.ConditionScheduled); now.Status == metav1.ConditionTrue && was.Status != now.Status {
		r.Events.Normal("ScheduleBindingSucceed", now.Message, template, binding)
	} else if changed && now.Status != metav1.ConditionTrue {
		r.Events.Warning("ScheduleBindingFailed", now.Message, template, binding)
	}

	switch was, now, changed := compare(workv1alpha2.ConditionFullyApplied); {
	case !changed:
	case now.Reason == workv1alpha2.ReasonFullyAppliedFailed && len(p.input.Members) > 0:
		r.Events.Warning("SyncWorkFailed", now.Message, binding)
		r.Events.Warning("SyncFailed", now.Message, template)
	case now.Reason == workv1alpha2.ReasonFullyAppliedFailed && len(p.Targets) > 0:
		r.Events.Warning("CleanupWorkFailed", now.Message, binding)
	case now.Status == metav1.ConditionTrue && (was.Reason == "" || was.Reason == workv1alpha2.ReasonFullyAppliedFailed || b.Generation == 1):
		r.Events.Normal("SyncWorkSucceed", now.Message, template, binding)
		r.Events.Normal("SyncSucceed", now.Message, template)
	}
	if len(before.AggregatedStatus) == 0 && len(b.Status.AggregatedStatus) > 0 {
		r.Events.Normal("AggregateStatusSucceed", "the members' status is collected", template, binding)
	}
}

// warnAboutNamespace is the only report on a Namespace, which has no binding.
func (r *reconciler) warnAboutNamespace(p picture, s *state) {
	failed := p.obstacles(delivery.Failed)
	if failed != "" && failed != s.warned && p.Origin.Template != "" {
		r.Events.Warning("SyncFailed", failed, p.aboutTemplate())
	}
	s.warned = failed
}
