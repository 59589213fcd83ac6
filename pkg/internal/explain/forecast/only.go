package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/clusterplan"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

var shortKinds = map[string]string{
	"deploy": "deployment", "sts": "statefulset", "cj": "cronjob", "sp": "scalingplan", "plan": "scalingplan", "csp": "clusterscalingplan",
}

// selection is what the user has named, and the workloads that this leads to.
type selection struct {
	kind, name string
	workloads  []Workload
}

func newSelection(kind, name string) *selection {
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	return &selection{kind: cmp.Or(shortKinds[kind], kind), name: name}
}

// IsClusterPlan says whether a kind, as a user writes it, is ClusterScalingPlan.
func IsClusterPlan(kind string) bool { return newSelection(kind, "").names(clusterPlanKind.Kind, "") }

func (s *selection) names(kind, name string) bool {
	return name == s.name && strings.EqualFold(kind, strings.TrimSuffix(s.kind, "s"))
}

// Only limits a forecast to one workload, or to those of one plan, rule, pin or autoscaler. kind may be a plural or a short form.
func (o Objects) Only(kind, name string) (Objects, error) {
	o = o.withKeptPlans()
	only := newSelection(kind, name)
	isPlan := func(plan windows.Plan) bool {
		return only.names(planKind.Kind, plan.Name) || only.names(writtenAs(&plan))
	}
	if only.names(clusterPlanKind.Kind, name) && !o.appliesSomewhere(name) {
		if o.complete && !o.unread.Has(planKind.GroupKind()) {
			return o, fmt.Errorf("no ClusterScalingPlan %s applies in namespace %s; check the name, and give a namespace that it selects with -n", name, o.defaultNamespace)
		}
		if slices.ContainsFunc(o.ClusterPlans, func(parent clusterplan.ClusterPlan) bool { return parent.Name == name }) {
			o.only = only
			return o, nil
		}
	}
	isCron := func(object *autoscalingv1alpha1.CronFederatedHPA) bool { return only.names(object.Kind, object.Name) }
	for _, w := range o.subjects(new([]string)) {
		refs := o.refsOf(w)
		named := slices.ContainsFunc(refs, func(ref model.Ref) bool { return only.names(ref.GroupKind.Kind, ref.Name) })
		planned := slices.ContainsFunc(o.Plans, func(plan windows.Plan) bool { return isPlan(plan) && windows.Selects(&plan, w.Ref, w.Labels) != nil })
		ruled := slices.ContainsFunc(o.Crons, func(object *autoscalingv1alpha1.CronFederatedHPA) bool {
			return isCron(object) && slices.Contains(refs, targets.Of(object))
		})
		pinned := slices.ContainsFunc(o.Pins, func(pin scalingv1alpha1.ScalingPin) bool {
			return only.names(pinKind.Kind, pin.Name) && targets.Of(&pin) == w.Ref
		})
		if named || planned || ruled || pinned {
			only.workloads = append(only.workloads, w)
		}
	}
	// What could not be read may be the cause, which the notes then say.
	incomplete := o.complete && len(o.notes) > 0
	if len(only.workloads) == 0 && !slices.ContainsFunc(o.Plans, isPlan) && !slices.ContainsFunc(o.Crons, isCron) && !incomplete {
		return o, fmt.Errorf("no cron rule or ScalingPlan applies to %s/%s", only.kind, name)
	}
	o.only = only
	return o, nil
}

// refsOf are a workload and its autoscalers.
func (o Objects) refsOf(w Workload) []model.Ref {
	refs := []model.Ref{w.Ref}
	for _, a := range o.Autoscalers {
		if a.Target == w.Ref {
			refs = append(refs, a.Ref)
		}
	}
	return refs
}
