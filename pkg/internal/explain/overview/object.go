package overview

import (
	"encoding/json"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

var types = scheme.New()

// object is what is kept of one that is watched.
type object struct {
	ref        model.Ref
	conditions []metav1.Condition
	// written is when it or its status last changed, if the server has recorded that.
	written time.Time
	// Object is unstructured for a workload or a CronJob, and typed otherwise. A CronHPA has the form of a CronFederatedHPA.
	client.Object
	kind model.Kind
}

func convert(u *unstructured.Unstructured, kind model.Kind) *object {
	o := &object{ref: model.RefOf(u), Object: u, kind: kind}
	decode := func(fields map[string]any, into any) {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, into) // the server has checked the schema, and what fits is kept
	}
	var status policyv1alpha1.PolicyStatus
	fields, _ := u.Object["status"].(map[string]any)
	decode(fields, &status)
	o.conditions = status.Conditions

	// Of the largest part of the metadata, only who set the count matters, and the time of the last write.
	var managers []metav1.ManagedFieldsEntry
	o.written = lastWrite(u)
	if kind.Scalable {
		for _, name := range replicas.Managers(u) {
			managers = append(managers, metav1.ManagedFieldsEntry{Manager: name, Subresource: "scale"})
		}
	}
	u.SetManagedFields(managers)
	unstructured.RemoveNestedField(u.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)

	if typed, err := types.New(scheme.Direct(u.GroupVersionKind())); err == nil && !kind.Scalable && o.ref.GroupKind != windows.CronJobKind {
		decode(u.Object, typed)
		o.Object = typed.(client.Object)
	}
	switch typed := o.Object.(type) {
	case *extensionsv1.CronHPA:
		o.Object = rules.FromCronHPA(typed, "")
	case *workv1alpha2.ClusterResourceBinding:
		o.Object = bindings.From(typed)
	case *policyv1alpha1.ClusterPropagationPolicy:
		o.Object = (*policy.Policy)(typed)
	}
	return o
}

func lastWrite(u *unstructured.Unstructured) (last time.Time) {
	field, _, _ := unstructured.NestedFieldNoCopy(u.Object, "metadata", "managedFields")
	entries, _ := field.([]any)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		text, _ := fields["time"].(string)
		if at, err := time.Parse(time.RFC3339, text); err == nil && at.After(last) {
			last = at
		}
	}
	return last
}

// names returns the kinds that an object scales or places.
func (o *object) names() (kinds []schema.GroupKind) {
	switch typed := o.Object.(type) {
	case *autoscalingv1alpha1.CronFederatedHPA, *autoscalingv1alpha1.FederatedHPA, *autoscalingv2.HorizontalPodAutoscaler, *scalingv1alpha1.ScalingPin:
		kinds = append(kinds, targets.Of(typed).GroupKind)
	case *bindings.Binding:
		kinds = append(kinds, bindings.Ref(typed).GroupKind)
	case *windows.Plan:
		for _, target := range typed.Spec.Targets {
			kinds = append(kinds, windows.KindOf(target))
		}
	case *scalingv1alpha1.Watchdog:
		for _, ref := range targets.Dependents(typed) {
			kinds = append(kinds, ref.GroupKind)
		}
	}
	return kinds
}

// status is that of a workload.
func (o *object) status() map[string]any {
	status, _ := o.Object.(*unstructured.Unstructured).Object["status"].(map[string]any)
	return status
}

// isHealthy judges a workload's own status as the hub judges a copy's.
func (o *object) isHealthy(desired int32) bool {
	status, _ := json.Marshal(o.status()) // it was read from JSON
	return aggregate.Healthy(o.Object.(*unstructured.Unstructured), aggregate.Member{Exists: true, Desired: desired, Generation: o.GetGeneration(), Status: status})
}

// progressDeadline is how long a workload may go without progress, or zero.
func (o *object) progressDeadline() time.Duration {
	seconds, _, _ := unstructured.NestedInt64(o.Object.(*unstructured.Unstructured).Object, "spec", "progressDeadlineSeconds")
	return time.Duration(seconds) * time.Second
}
