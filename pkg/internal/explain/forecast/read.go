package forecast

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/clusterplan"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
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
	case "ClusterScalingPlan.scaling.tideway.io":
		o.ClusterPlans = append(o.ClusterPlans, clusterplan.ClusterPlan{})
		return cmp.Or(checkTimes(object), into(&o.ClusterPlans[len(o.ClusterPlans)-1]))
	case pinKind.GroupKind().String():
		var pin scalingv1alpha1.ScalingPin
		if err := cmp.Or(checkTimes(object), into(&pin)); err != nil {
			return err
		}
		return o.addPin(object, pin)
	case clusterFreezeKind.GroupKind().String():
		object.SetNamespace("")
		fallthrough // the two kinds have the same fields
	case freezeKind.GroupKind().String():
		var freeze scalingv1alpha1.ScalingFreeze
		if err := cmp.Or(checkTimes(object), into(&freeze)); err != nil {
			return err
		}
		return o.addFreeze(object, freeze.Spec)
	case "Namespace":
		labels, _, err := unstructured.NestedNullCoercingStringMap(object.Object, "metadata", "labels")
		if err != nil {
			return errors.New("metadata.labels must have only text; put quotes around a value such as true or 1")
		}
		if o.Namespaces == nil {
			o.Namespaces = map[string]map[string]string{}
		}
		o.Namespaces[ref.Name] = labels
		return nil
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
		least, hasLeast, err2 := unstructured.NestedInt64(object.Object, "spec", "minReplicas")
		if err1 != nil || err2 != nil {
			return errors.New("spec.minReplicas and spec.maxReplicas must be whole numbers")
		}
		if !hasLeast {
			least = 1
		}
		target := model.NewRef(named["apiVersion"], named["kind"], ref.Namespace, named["name"])
		o.Autoscalers = append(o.Autoscalers, AutoscalerOf(ref, target, object.GetAnnotations(), int32(least), int32(greatest)))
		return nil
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

// checkTimes names the field of a plan's, a pin's or a freeze's time that cannot be read, which the decoder does not.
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
	check(plan.Object["spec"], "spec", "until")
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
	if least == 0 && ref.GroupKind == targets.FederatedHPA {
		present[replicas.Min] = 0
	}
	return Autoscaler{Ref: ref, Target: target, Bounds: record.OwnBounds(present), Frozen: err}
}

// WorkloadOf takes an object and its present count, which for a CronJob is 1.
func WorkloadOf(object *unstructured.Unstructured, count int32) Workload {
	record, err := replicas.ReadRecord(object.GetAnnotations())
	w := Workload{Ref: model.RefOf(object), Labels: object.GetLabels(), Base: count, Frozen: err, hasScaledObject: render.RetainedForScaledObject(object)}
	if record.Stands(count) {
		w.Base, w.pin, w.kept = ptr.Deref(record.Base, count), windows.PinOn(object), record.Frozen
		w.idle = record.ScaledToZero()
	}
	if suspended, _, _ := unstructured.NestedBool(object.Object, "spec", "suspend"); suspended && object.GetAnnotations()[windows.SuspendedAnnotation] == "" {
		w.Base = 0
	}
	return w
}

// AddManifests takes YAML or JSON with any number of documents and lists. Objects without a namespace get the one given.
func (o *Objects) AddManifests(text []byte, namespace string) error {
	o.defaultNamespace = namespace
	return manifests.Each(text, func(object *unstructured.Unstructured) error {
		object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
		note, err := checkKind(object)
		if err != nil {
			return err
		}
		if note != "" {
			o.notes = append(o.notes, note)
		}
		return o.add(object, true)
	})
}

// CheckSources fails if files have nothing that a forecast could show, and says what they have instead.
func (o Objects) CheckSources() error {
	if len(o.Plans)+len(o.ClusterPlans)+len(o.Crons)+len(o.Pins)+len(o.Freezes) > 0 {
		return nil
	}
	const none = "has no ScalingPlan, CronFederatedHPA or CronHPA"
	if len(o.notes) > 0 {
		return fmt.Errorf("%s: %s", none, strings.Join(o.notes, "; "))
	}
	var others []string
	for _, w := range o.Workloads[:min(len(o.Workloads), 8)] {
		others = append(others, w.Ref.GroupKind.String()+" "+w.Ref.Name)
	}
	if len(others) > 0 {
		return fmt.Errorf("%s; it has %s", none, strings.Join(others, ", "))
	}
	return errors.New(none)
}
