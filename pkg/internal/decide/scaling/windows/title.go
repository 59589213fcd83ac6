package windows

import "github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"

// Title is the kind and the name of the object in which somebody wrote a plan's windows.
func Title(plan *Plan) string {
	return replicas.Limit{Plan: plan.Name, ClusterPlan: plan.ClusterPlanName()}.PlanTitle()
}
