package forecast

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/kube/manifests"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// add takes in an object of any kind. Those that Tideway defines are read strictly, so that a misspelt field is an error.
func (o *Objects) add(object *unstructured.Unstructured, strict bool) error {
	into := func(typed any) error {
		err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, strict)
		if err == nil {
			return nil
		}
		// The converter does not say which field has the wrong type.
		text, _ := object.MarshalJSON() // it was read from JSON
		if wrong, is := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(text, typed)); is {
			return fmt.Errorf("%s: a %s is of the wrong type here; check its quotes and brackets", strings.ReplaceAll(wrong.Field, ".Bounds.", "."), wrong.Value)
		}
		return err
	}
	ref := model.RefOf(object)
	switch ref.GroupKind.String() {
	case "ScalingPlan.scaling.tideway.io":
		o.Plans = append(o.Plans, windows.Plan{})
		return cmp.Or(checkTimes(object), into(&o.Plans[len(o.Plans)-1]))
	case "Calendar.scaling.tideway.io":
		o.Calendars = append(o.Calendars, scalingv1alpha1.Calendar{})
		return into(&o.Calendars[len(o.Calendars)-1])
	case "Cluster.cluster.karmada.io":
		o.Clusters = append(o.Clusters, &clusterv1alpha1.Cluster{})
		return into(o.Clusters[len(o.Clusters)-1])
	case "CronFederatedHPA.autoscaling.karmada.io":
		o.Crons = append(o.Crons, &autoscalingv1alpha1.CronFederatedHPA{})
		return into(o.Crons[len(o.Crons)-1])
	case "CronHPA.extensions.tkestack.io":
		var tke extensionsv1.CronHPA
		err := into(&tke)
		o.Crons = append(o.Crons, rules.FromCronHPA(&tke, ""))
		return err
	case targets.FederatedHPA.String(), targets.HPA.String():
		named, _, _ := unstructured.NestedStringMap(object.Object, "spec", "scaleTargetRef")
		greatest, _, err1 := unstructured.NestedInt64(object.Object, "spec", "maxReplicas")
		least, _, err2 := unstructured.NestedInt64(object.Object, "spec", "minReplicas")
		if err1 != nil || err2 != nil {
			return errors.New("spec.minReplicas and spec.maxReplicas must be whole numbers")
		}
		target := model.NewRef(named["apiVersion"], named["kind"], ref.Namespace, named["name"])
		o.Autoscalers = append(o.Autoscalers, AutoscalerOf(ref, target, object.GetAnnotations(), int32(least), int32(greatest)))
		return nil
	}
	// A plan that was taken for a workload would go unchecked.
	for _, kind := range []string{scalingv1alpha1.ScalingPlanKind, scalingv1alpha1.CalendarKind} {
		if strings.EqualFold(ref.GroupKind.Kind, kind) && strings.Contains(strings.ToLower(object.GetAPIVersion()), "tideway") {
			return fmt.Errorf("write apiVersion: %s and kind: %s", scalingv1alpha1.GroupVersion, kind)
		}
	}
	count, found, err := unstructured.NestedInt64(object.Object, "spec", "replicas")
	if err != nil {
		return errors.New("spec.replicas must be a whole number")
	} else if !found {
		count = 1
	}
	o.Workloads = append(o.Workloads, WorkloadOf(object, int32(count)))
	return nil
}

// checkTimes names the field of a plan's time that cannot be read, which the decoder does not.
func checkTimes(plan *unstructured.Unstructured) (err error) {
	check := func(holder any, path, field string) {
		fields, _ := holder.(map[string]any)
		if text, set := fields[field].(string); set {
			if _, bad := time.Parse(time.RFC3339, text); bad != nil {
				err = cmp.Or(err, fmt.Errorf("%s.%s: %q is no time such as 2026-12-24T18:00:00+01:00", path, field, text))
			}
		}
	}
	check(plan.Object["spec"], "spec", "pausedUntil")
	list, _, _ := unstructured.NestedSlice(plan.Object, "spec", "windows")
	for i, window := range list {
		check(window, fmt.Sprintf("spec.windows[%d]", i), "from")
		check(window, fmt.Sprintf("spec.windows[%d]", i), "until")
	}
	return err
}

// AutoscalerOf takes an autoscaler's annotations and its present bounds, which a window may have changed.
func AutoscalerOf(ref, target model.Ref, annotations map[string]string, least, greatest int32) Autoscaler {
	record, err := replicas.ReadRecord(annotations)
	present := replicas.Values{replicas.Min: max(least, 1), replicas.Max: max(greatest, least, 1)}
	return Autoscaler{Ref: ref, Target: target, Bounds: record.OwnBounds(present), Frozen: err}
}

// WorkloadOf takes an object and its present count, which for a CronJob is 1.
func WorkloadOf(object *unstructured.Unstructured, count int32) Workload {
	record, err := replicas.ReadRecord(object.GetAnnotations())
	if record.Stands(count) {
		count = ptr.Deref(record.Base, count)
	}
	if suspended, _, _ := unstructured.NestedBool(object.Object, "spec", "suspend"); suspended && object.GetAnnotations()[windows.SuspendedAnnotation] == "" {
		count = 0
	}
	return Workload{Ref: model.RefOf(object), Labels: object.GetLabels(), Base: count, Frozen: err}
}

// AddManifests takes YAML or JSON with any number of documents and lists. Objects without a namespace get the one given.
func (o *Objects) AddManifests(text []byte, namespace string) error {
	return manifests.Each(text, func(object *unstructured.Unstructured) error {
		object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
		return o.add(object, true)
	})
}

// Read gathers a namespace's rules and plans, and the workloads that they name.
func Read(ctx context.Context, config *rest.Config, namespace string) (o Objects, err error) {
	c, err := client.New(lookup.Interactive(config), client.Options{})
	if err != nil {
		return o, err
	}
	// list returns false for a kind that the server lacks.
	list := func(kind schema.GroupKind, use func(*unstructured.Unstructured) error) bool {
		mapping, listErr := c.RESTMapper().RESTMapping(kind)
		var objects unstructured.UnstructuredList
		if listErr == nil {
			objects.SetGroupVersionKind(mapping.GroupVersionKind)
			listErr = c.List(ctx, &objects, client.InNamespace(namespace))
		}
		for i := range objects.Items {
			listErr = cmp.Or(listErr, use(&objects.Items[i]))
		}
		// A tenant may be unable to see the members, and then gets perCluster windows in the plan's zone.
		if listErr != nil && !meta.IsNoMatchError(listErr) && (kind.Kind != "Cluster" || !apierrors.IsForbidden(listErr)) {
			err = cmp.Or(err, fmt.Errorf("reading %ss: %w", kind.Kind, listErr))
		}
		return !meta.IsNoMatchError(listErr)
	}
	add := func(object *unstructured.Unstructured) error { return o.add(object, false) }
	if !list(schema.ParseGroupKind("ScalingPlan.scaling.tideway.io"), add) || err != nil {
		return o, cmp.Or(err, errors.New("this API server does not have Tideway's kinds; check the kubeconfig, or forecast a file with -f"))
	}
	for _, kind := range []string{"CronFederatedHPA.autoscaling.karmada.io", "CronHPA.extensions.tkestack.io", targets.FederatedHPA.String(), targets.HPA.String()} {
		list(schema.ParseGroupKind(kind), add)
	}
	o.complete = true
	o.Standalone = !list(schema.ParseGroupKind("Cluster.cluster.karmada.io"), add)

	kinds := sets.New[schema.GroupKind]()
	var calendars bool
	for _, plan := range o.Plans {
		for _, target := range plan.Spec.Targets {
			kinds.Insert(windows.KindOf(target))
		}
		calendars = calendars || slices.ContainsFunc(plan.Spec.Windows, func(w scalingv1alpha1.Window) bool { return w.Except != nil && len(w.Except.Calendars) > 0 })
	}
	if calendars {
		list(schema.ParseGroupKind("Calendar.scaling.tideway.io"), add)
	}
	for _, object := range o.Crons {
		kinds.Insert(targets.Of(object).GroupKind)
	}
	for _, autoscaler := range o.Autoscalers {
		kinds.Insert(autoscaler.Target.GroupKind)
	}
	for kind := range kinds.Delete(targets.FederatedHPA, targets.HPA) {
		list(kind, func(object *unstructured.Unstructured) error {
			if kind.Group == "apps" || kind == windows.CronJobKind {
				return add(object)
			}
			// Only its scale says where a custom kind has its count.
			scale := &unstructured.Unstructured{}
			scale.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
			if c.SubResource("scale").Get(ctx, object, scale) == nil {
				count, _, _ := unstructured.NestedInt64(scale.Object, "spec", "replicas")
				o.Workloads = append(o.Workloads, WorkloadOf(object, int32(count)))
			}
			return nil
		})
	}
	return o, err
}
