package telemetry

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

var (
	pins         = prometheus.NewDesc("tideway_scaling_pins", "ScalingPins that have a workload's count.", nil, nil)
	pinRemaining = prometheus.NewDesc("tideway_scaling_pin_remaining_seconds",
		"The time until a ScalingPin that has a workload's count expires.", []string{"namespace", "name", "kind", "workload"}, nil)
	freezes         = prometheus.NewDesc("tideway_scaling_freezes", "Freezes in effect, by whether they are of a namespace or of the fleet.", []string{"scope"}, nil)
	freezeRemaining = prometheus.NewDesc("tideway_scaling_freeze_remaining_seconds",
		"The time until a freeze expires, unless another that stops as much lasts longer.", []string{"kind", "namespace", "name"}, nil)
)

func measurePins(all []scalingv1alpha1.ScalingPin, now time.Time, gauge gaugeFunc) {
	var inEffect int
	var expiring []namedSeries
	for i := range all {
		pin := &all[i]
		if pin.DeletionTimestamp != nil || !meta.IsStatusConditionTrue(pin.Status.Conditions, scalingv1alpha1.ConditionReady) {
			continue
		}
		inEffect++
		// One that has expired is still Ready while a freeze keeps its count.
		if until, target := pin.Spec.Until.Time, pin.Spec.ScaleTargetRef; until.After(now) {
			expiring = append(expiring, namedSeries{labels: []string{pin.Namespace, pin.Name, target.Kind, target.Name}, value: until.Sub(now).Seconds(), at: until})
		}
	}
	gauge(pins, float64(inEffect))
	serveFirst(pinRemaining, expiring, oldestFirst, gauge)
}

// namedFreeze is one in effect.
type namedFreeze struct {
	replicas.Freeze
	kind, name string
}

func measureFreezes(own []scalingv1alpha1.ScalingFreeze, fleets []scalingv1alpha1.ClusterScalingFreeze, now time.Time, gauge gaugeFunc) {
	byNamespace, counts := map[string][]namedFreeze{}, map[string]int{}
	add := func(kind string, object metav1.Object, spec scalingv1alpha1.FreezeSpec) {
		if namespace := object.GetNamespace(); object.GetDeletionTimestamp() == nil && spec.Until.After(now) {
			byNamespace[namespace] = append(byNamespace[namespace], namedFreeze{replicas.FreezeOf(object, spec), kind, object.GetName()})
			counts[kind]++
		}
	}
	for i := range own {
		add(scalingv1alpha1.ScalingFreezeKind, &own[i], own[i].Spec)
	}
	for i := range fleets {
		add(scalingv1alpha1.ClusterScalingFreezeKind, &fleets[i], fleets[i].Spec)
	}
	gauge(freezes, float64(counts[scalingv1alpha1.ScalingFreezeKind]), "namespace")
	gauge(freezes, float64(counts[scalingv1alpha1.ClusterScalingFreezeKind]), "fleet")

	var expiring []namedSeries
	for namespace, list := range byNamespace {
		for _, f := range list {
			outlasts := func(other namedFreeze) bool { return other.Until.After(f.Until) && (other.All || !f.All) }
			if !slices.ContainsFunc(list, outlasts) && !slices.ContainsFunc(byNamespace[""], outlasts) {
				expiring = append(expiring, namedSeries{labels: []string{f.kind, namespace, f.name}, value: f.Until.Sub(now).Seconds(), at: f.Until})
			}
		}
	}
	serveFirst(freezeRemaining, expiring, oldestFirst, gauge)
}
