package policy

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
)

// StrategyOf names the rollout strategy of a policy, which may be nil. It is in the policy's own scope.
func StrategyOf(p *Policy) string {
	if p == nil {
		return ""
	}
	return p.Annotations[rolloutv1alpha1.StrategyAnnotation]
}

// StrategyKind is that of the strategies which a policy in a namespace, or in none, can name.
func StrategyKind(policyNamespace string) string {
	if policyNamespace == "" {
		return rolloutv1alpha1.ClusterRolloutStrategyKind
	}
	return rolloutv1alpha1.RolloutStrategyKind
}

// ValidateStrategy finds the mistakes that the schema cannot: those inside label selectors.
func ValidateStrategy(strategy *rolloutv1alpha1.StrategySpec) (problems field.ErrorList) {
	for i, stage := range strategy.Stages {
		problems = append(problems, placement.ValidateAffinity(stage.Clusters, spec.Child("stages").Index(i).Child("clusters"))...)
	}
	return problems
}

// MissingStrategy says why the strategy that a policy names cannot be used, or nothing. That holds back first releases and
// edits. The workloads that the policy has placed are still scaled.
func MissingStrategy(p *Policy, found References) string {
	name, kind := StrategyOf(p), StrategyKind(p.Namespace)
	switch {
	case name == "":
		return ""
	case found.Strategy == nil:
		return fmt.Sprintf("the annotation %s: there is no %s %s; create it, or correct the name", rolloutv1alpha1.StrategyAnnotation, kind, name)
	case len(ValidateStrategy(found.Strategy)) > 0:
		return fmt.Sprintf("the annotation %s: %s %s is invalid; see its Ready condition", rolloutv1alpha1.StrategyAnnotation, kind, name)
	}
	return ""
}
