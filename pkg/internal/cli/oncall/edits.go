package oncall

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fleetview"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// windowWork bounds the search for the end of one window, in steps of a windows.Budget.
const windowWork = 1_000_000

// surroundings are the objects that may overrule an edit of a count in one namespace.
type surroundings struct {
	hub           bool
	plans         []windows.Plan
	calendars     []scalingv1alpha1.Calendar
	federatedHPAs []autoscalingv1alpha1.FederatedHPA
	hpas          []autoscalingv2.HorizontalPodAutoscaler
}

// WarnOfEdit says what will keep each workload from a count that is about to be written to it. It goes by what the caller may read.
func (s Session) WarnOfEdit(ctx context.Context, workloads []*unstructured.Unstructured, count int32) {
	known := map[string]surroundings{}
	for _, workload := range workloads {
		namespace := workload.GetNamespace()
		if _, read := known[namespace]; !read {
			known[namespace] = s.readSurroundings(ctx, namespace)
		}
		objections := known[namespace].objections(workload, count, s.Clock.Now())
		for _, text := range objections {
			s.say("Warning: %s: %s.", model.RefOf(workload), text)
		}
		if len(objections) > 0 {
			name := terminal.Quote(strings.ToLower(workload.GetKind()) + "/" + workload.GetName())
			s.say("To have %d now: tidectl pin %s %d --for 1h -n %s", count, name, count, namespace)
		}
	}
}

// readSurroundings takes a list that fails for an empty one.
func (s Session) readSurroundings(ctx context.Context, namespace string) surroundings {
	var plans scalingv1alpha1.ScalingPlanList
	var federated autoscalingv1alpha1.FederatedHPAList
	var hpas autoscalingv2.HorizontalPodAutoscalerList
	for _, list := range []client.ObjectList{&plans, &federated, &hpas} {
		_ = s.client.List(ctx, list, client.InNamespace(namespace))
	}
	_, err := lookup.Mappings(s.client.RESTMapper(), scheme.DirectCluster.GroupKind())
	found := surroundings{hub: !meta.IsNoMatchError(err), plans: plans.Items, federatedHPAs: federated.Items, hpas: hpas.Items}
	if len(found.plans) == 0 {
		return found
	}
	var calendars scalingv1alpha1.CalendarList
	if s.client.List(ctx, &calendars) == nil {
		found.calendars = calendars.Items
	} else if view, err := fleetview.Read(ctx, s.Config, namespace); err == nil {
		found.calendars = view.Calendars
	}
	return found
}

// objections are in the order in which the decider applies them.
func (in surroundings) objections(workload *unstructured.Unstructured, count int32, now time.Time) (texts []string) {
	if pin := windows.PinOn(workload); pin != nil {
		if pin.Replicas == count {
			return nil
		}
		end := "until " + replicas.Stamp(pin.Until)
		if !pin.Until.After(now) {
			end = "until the freeze ends"
		}
		return []string{fmt.Sprintf("ScalingPin %s keeps the count at %d %s, and the %d counts only after that", pin.Name, pin.Replicas, end, count)}
	}
	if lead, _ := scale.SettingsOf(workload, !in.hub).Lead(mirror.Upstream{}, count); lead != nil {
		return []string{lead.Why + ", which undoes any other count"}
	}
	limits := windows.OfPlans(in.plans, workload)
	window := limits.Fleet()
	if scale.Retains(workload, !in.hub) && count > 0 && !window.Sleep {
		return []string{"its members keep their own counts, so sync-back undoes this, unless it adds or drops a cluster"}
	}

	autoscalers := in.autoscalersOf(model.RefOf(workload))
	if count > 0 {
		texts = autoscalers // they leave a count of zero alone
	}
	if allowed := window.Clamp(count); allowed != count {
		text := fmt.Sprintf("the count will be %d, not %d: %s, by %s%s", allowed, count, window.Bounds(), window.Source(), in.endOf(window, now))
		if len(autoscalers) == 0 {
			text += fmt.Sprintf(". It goes to %d once no window keeps it from that", count)
		}
		texts = append(texts, text)
	}
	for _, limit := range limits.InClusters() {
		text := fmt.Sprintf("the total may differ, since %s bounds the share of some clusters: %s", limit.Source(), limit.Bounds())
		if (limit.Clamp(0) > 0 || limit.Clamp(count) != count) && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

func (in surroundings) autoscalersOf(workload model.Ref) (texts []string) {
	const format = "%s %s sizes it between %d and %d, and will change the count again"
	for i := range in.federatedHPAs {
		if object := &in.federatedHPAs[i]; targets.Of(object) == workload {
			least, greatest := autoscale.Bounds(object.Spec)
			texts = append(texts, fmt.Sprintf(format, targets.FederatedHPA.Kind, object.Name, least, greatest))
		}
	}
	for i := range in.hpas {
		if object := &in.hpas[i]; !in.hub && targets.Of(object) == workload {
			texts = append(texts, fmt.Sprintf(format, targets.HPA.Kind, object.Name, ptr.Deref(object.Spec.MinReplicas, 1), object.Spec.MaxReplicas))
		}
	}
	return texts
}

// endOf is a clause, which is empty if the window is in force outside its time, as under a freeze, or has no end in sight.
func (in surroundings) endOf(window replicas.Limit, now time.Time) string {
	i := slices.IndexFunc(in.plans, func(plan windows.Plan) bool { return plan.Name == window.Plan })
	if i < 0 {
		return ""
	}
	plan := windows.Readable(&in.plans[i], in.calendars)
	timeline := windows.NewEvaluator(plan, in.calendars, windows.NewBudget(windowWork)).ForFleet(!in.hub)
	present, _ := timeline.At(now)
	if end, _ := timeline.Next(now); present.Window == window.Window && !end.IsZero() {
		return ", until " + replicas.Stamp(end)
	}
	return ""
}
