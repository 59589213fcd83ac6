package telemetry

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
)

func (s scraped) check(t *testing.T, want scraped) {
	t.Helper()
	for desc, series := range want {
		if diff := cmp.Diff(series, s[desc]); diff != "" {
			t.Errorf("%v (-want +got):\n%s", desc, diff)
		}
	}
}

func inShop(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "shop", Name: name} }

func readyIs(status metav1.ConditionStatus, reason string) []metav1.Condition {
	return []metav1.Condition{{Type: scalingv1alpha1.ConditionReady, Status: status, Reason: reason}}
}

func TestOpenWindowsAndInvalidPlansAreNamedOnce(t *testing.T) {
	type level = scalingv1alpha1.LevelStatus
	plan := func(name, reason string, levels ...level) scalingv1alpha1.ScalingPlan {
		return scalingv1alpha1.ScalingPlan{ObjectMeta: inShop(name), Status: scalingv1alpha1.ScalingPlanStatus{Conditions: readyIs("False", reason), Levels: levels}}
	}
	kept := plan("cluster.staging", "InvalidSpec")
	kept.Spec.ClusterPlan = &scalingv1alpha1.ClusterPlanSource{Name: "staging"}
	parent := scalingv1alpha1.ClusterScalingPlan{ObjectMeta: metav1.ObjectMeta{Name: "staging"}}
	parent.Status.Conditions = readyIs("False", "InvalidSpec")
	plans := []scalingv1alpha1.ScalingPlan{
		plan("hours", "InEffect", level{Window: "day"}, level{Level: 1, Window: "day", Since: ago(5)}, level{Cluster: "east", Window: "lunch"}, level{Cluster: "west"}),
		plan("paused", "Suspended"), plan("typo", "InvalidTarget"), kept, {ObjectMeta: inShop("new")},
	}

	got := scraped{}
	measureWindows(plans, got.gauge)
	measureInvalidPlans(plans, []scalingv1alpha1.ClusterScalingPlan{parent}, got.gauge)
	got.check(t, scraped{
		openWindows: {"": 2}, windowOpen: {"shop hours day": 1, "shop hours lunch": 1},
		invalidPlans: {"": 2}, planInvalid: {"ScalingPlan shop typo InvalidTarget": 1, "ClusterScalingPlan  staging InvalidSpec": 1},
	})
}

func TestOnlyAnAutoscalerThatItsMaximumLimitsIsNamed(t *testing.T) {
	evaluated := func(name string, count int32) autoscalingv1alpha1.FederatedHPA {
		object := autoscalingv1alpha1.FederatedHPA{ObjectMeta: inShop(name), Spec: autoscalingv1alpha1.FederatedHPASpec{MinReplicas: new(int32(2)), MaxReplicas: 9}}
		object.Status = autoscale.Status(&object, autoscale.Evaluation{Count: count, Recommendation: autoscale.Correction(object.Spec, count), Now: noon})
		return object
	}
	got := scraped{}
	measureAutoscalers([]autoscalingv1alpha1.FederatedHPA{evaluated("busy", 20), evaluated("idle", 1), evaluated("fine", 5)}, got.gauge)
	got.check(t, scraped{autoscalersAtMaximum: {"": 1}, autoscalerAtMaximum: {"shop busy": 1}})
}

func pinFor(name string, seconds int, ready metav1.ConditionStatus) scalingv1alpha1.ScalingPin {
	return scalingv1alpha1.ScalingPin{
		ObjectMeta: inShop(name), Status: scalingv1alpha1.ScalingPinStatus{Conditions: readyIs(ready, "Some")},
		Spec: scalingv1alpha1.ScalingPinSpec{ScaleTargetRef: scalingv1alpha1.WorkloadReference{Kind: "Deployment", Name: "web"}, Until: *ago(-seconds)},
	}
}

func TestOnlyPinsThatHaveACountAreMeasured(t *testing.T) {
	deleted := pinFor("deleted", 60, "True")
	deleted.DeletionTimestamp = ago(1)
	got := scraped{}
	measurePins([]scalingv1alpha1.ScalingPin{
		pinFor("launch", 600, "True"), pinFor("beaten", 60, "False"), pinFor("expired", -60, "False"), pinFor("kept-by-a-freeze", -60, "True"), deleted,
	}, noon, got.gauge)
	got.check(t, scraped{pins: {"": 2}, pinRemaining: {"shop launch Deployment web": 600}})
}

func TestACrowdOfPinsHasFewSeriesAndHidesNotTheNextToExpire(t *testing.T) {
	var all []scalingv1alpha1.ScalingPin
	for i := range 10_000 {
		all = append(all, pinFor(fmt.Sprint("p", i), 7200, "True"))
	}
	got := scraped{}
	measurePins(append(all, pinFor("soon", 30, "True")), noon, got.gauge)
	if named := got[pinRemaining]; len(named) != mostNamed || named["shop soon Deployment web"] != 30 || got[pins][""] != 10_001 {
		t.Errorf("of %v pins, these are named: %v", got[pins], named)
	}
}

func TestAFreezeIsNamedOnlyIfItsEndMakesADifference(t *testing.T) {
	spec := func(stops scalingv1alpha1.Changes, seconds int) scalingv1alpha1.FreezeSpec {
		return scalingv1alpha1.FreezeSpec{Stops: stops, Until: *ago(-seconds)}
	}
	got := scraped{}
	measureFreezes([]scalingv1alpha1.ScalingFreeze{
		{ObjectMeta: inShop("expired"), Spec: spec("All", -1)},
		{ObjectMeta: inShop("strict"), Spec: spec("All", 60)},
		{ObjectMeta: inShop("extended"), Spec: spec("Decreases", 2000)},
		{ObjectMeta: inShop("longest"), Spec: spec("Decreases", 3000)},
		{ObjectMeta: metav1.ObjectMeta{Namespace: "search", Name: "within-the-fleets"}, Spec: spec("Decreases", 500)},
	}, []scalingv1alpha1.ClusterScalingFreeze{{ObjectMeta: metav1.ObjectMeta{Name: "outage"}, Spec: spec("Decreases", 1000)}}, noon, got.gauge)
	got.check(t, scraped{
		freezes:         {"namespace": 4, "fleet": 1},
		freezeRemaining: {"ScalingFreeze shop strict": 60, "ScalingFreeze shop longest": 3000, "ClusterScalingFreeze  outage": 1000},
	})
}
