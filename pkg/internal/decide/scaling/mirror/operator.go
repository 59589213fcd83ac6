package mirror

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const operatorName = "rollout-operator"

// IsOperator is true for a Deployment that runs rollout-operator, by its name or an image's. It may be nil. One that is
// scaled to zero runs nothing.
func IsOperator(deployment *unstructured.Unstructured) bool {
	if deployment == nil {
		return false
	}
	if count, found, _ := unstructured.NestedInt64(deployment.Object, "spec", "replicas"); found && count == 0 {
		return false
	}
	value, _, _ := unstructured.NestedFieldNoCopy(deployment.Object, "spec", "template", "spec", "containers")
	containers, _ := value.([]any)
	return strings.HasSuffix(deployment.GetName(), operatorName) || slices.ContainsFunc(containers, func(item any) bool {
		container, _ := item.(map[string]any)
		image, _ := container["image"].(string)
		image, _, _ = strings.Cut(image, "@")
		repository, _, _ := strings.Cut(path.Base(image), ":")
		return repository == operatorName
	})
}

// Operator is what a standalone cluster knows of a rollout-operator.
type Operator struct {
	// TakeOver has Tideway size every set regardless.
	TakeOver bool
	// OwnsCRD is true if Tideway did not install the ReplicaTemplate CRD.
	OwnsCRD bool
}

// Sign returns what shows that a rollout-operator sizes the mirroring and following StatefulSets of a namespace, or nothing.
// It takes that namespace's Deployments.
func (o Operator) Sign(deployments []*unstructured.Unstructured) string {
	var names []string
	for _, deployment := range deployments {
		if IsOperator(deployment) {
			names = append(names, deployment.GetName())
		}
	}
	switch {
	case o.TakeOver:
		return ""
	case len(names) > 0:
		return "it runs here as Deployment " + slices.Min(names)
	case o.OwnsCRD:
		return "the ReplicaTemplate CRD is not Tideway's"
	}
	return ""
}
