package forecast

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/clusterplan"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
)

// withKeptPlans returns the objects with the ScalingPlans that the controller would keep for the ClusterPlans.
func (o Objects) withKeptPlans() Objects {
	if o.hasKeptPlans || len(o.ClusterPlans) == 0 {
		return o
	}
	o.Plans, o.notes, o.hasKeptPlans = slices.Clone(o.Plans), slices.Clone(o.notes), true
	namespaces := o.namespaceNames()
	for i := range o.ClusterPlans {
		parent := &o.ClusterPlans[i]
		template := clusterplan.Template(parent)
		selector, invalid := clusterplan.SelectorOf(parent)
		for _, namespace := range namespaces {
			isKept := func(plan windows.Plan) bool {
				return plan.Namespace == namespace && plan.ClusterPlanName() == parent.Name && plan.DeletionTimestamp == nil
			}
			stored := slices.IndexFunc(o.Plans, isKept)
			selected := stored >= 0
			if invalid == nil {
				selected = o.selects(parent, selector, namespace)
			}
			switch {
			case !selected || parent.DeletionTimestamp != nil:
				o.Plans = slices.DeleteFunc(o.Plans, isKept)
			case stored >= 0:
				o.Plans[stored] = *clusterplan.Updated(&o.Plans[stored], template)
			default:
				o.Plans = append(o.Plans, *clusterplan.NewPlan(template, namespace, o.plansIn(namespace)))
			}
		}
		if !o.complete && !o.appliesSomewhere(parent.Name) {
			o.notef("ClusterScalingPlan %s matches no namespace in the files; those of Kubernetes and of Tideway never match", parent.Name)
		}
	}
	return o
}

// namespaceNames are those of all the objects, in order.
func (o Objects) namespaceNames() []string {
	names := sets.KeySet(o.Namespaces)
	for _, w := range o.Workloads {
		names.Insert(w.Ref.Namespace)
	}
	for _, plan := range o.Plans {
		names.Insert(plan.Namespace)
	}
	for _, object := range o.Crons {
		names.Insert(object.Namespace)
	}
	names.Delete("")
	if names.Len() == 0 {
		names.Insert(o.defaultNamespace)
	}
	return sets.List(names)
}

// selects notes what it assumes of a namespace whose labels are not known. If the files have no Namespace at all, their reader
// wants to see the plan at work, and so the namespace has the labels that the selector asks for.
func (o *Objects) selects(parent *clusterplan.ClusterPlan, selector clusterplan.Selector, namespace string) bool {
	own, known := o.Namespaces[namespace]
	has := map[string]string{}
	maps.Copy(has, own)
	has[corev1.LabelMetadataName] = namespace // an API server sets it
	if matches := selector.Matches(namespace, has); matches || known {
		return matches
	}
	wanted := labelsFor(parent.Spec.NamespaceSelector)
	maps.Copy(wanted, has)
	switch {
	case !selector.Matches(namespace, wanted):
		return false
	case len(o.Namespaces) > 0:
		o.notef("Namespace %s is not in the files, and is taken to have no labels", namespace)
		return false
	}
	o.notef("Namespace %s is not in the files, and is taken to match ClusterScalingPlan %s", namespace, parent.Name)
	return true
}

func (o Objects) plansIn(namespace string) (plans []*windows.Plan) {
	for i := range o.Plans {
		if o.Plans[i].Namespace == namespace {
			plans = append(plans, &o.Plans[i])
		}
	}
	return plans
}

func (o Objects) appliesSomewhere(clusterPlan string) bool {
	return slices.ContainsFunc(o.Plans, func(plan windows.Plan) bool { return plan.ClusterPlanName() == clusterPlan })
}

// TimeZone is that of the first plan, or empty.
func (o Objects) TimeZone() string {
	if plans := o.withKeptPlans().Plans; len(plans) > 0 {
		return plans[0].Spec.TimeZone
	}
	return ""
}
