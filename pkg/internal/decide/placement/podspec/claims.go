package podspec

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Claims are the volume claims of a workload.
type Claims struct {
	// Shared are those that its pods name, and Templates those of which each replica gets its own.
	Shared, Templates []string

	// byOperator is true for a custom kind's single template, whose claims its operator names.
	byOperator   bool
	workload     string
	firstOrdinal int64
}

// ClaimsOf looks at any depth of the spec, since custom kinds use Kubernetes' field names in places of their own. An
// ephemeral volume goes with its pod, and does not count.
func ClaimsOf(object *unstructured.Unstructured) Claims {
	c := Claims{workload: object.GetName()}
	c.firstOrdinal, _, _ = unstructured.NestedInt64(object.Object, "spec", "ordinals", "start")
	c.search(object.Object["spec"])
	slices.Sort(c.Shared)
	slices.Sort(c.Templates)
	return c
}

func (c *Claims) search(value any) {
	if list, isList := value.([]any); isList {
		for _, item := range list {
			c.search(item)
		}
	}
	fields, _ := value.(map[string]any)
	for key, field := range fields {
		switch key {
		case "ephemeral", "containers", "initContainers":
		case "persistentVolumeClaim":
			c.Shared = appendText(c.Shared, field, "claimName")
		case "volumeClaimTemplates":
			list, _ := field.([]any)
			for _, template := range list {
				c.Templates = appendText(c.Templates, template, "metadata", "name")
			}
		case "volumeClaimTemplate":
			c.byOperator = true
		default:
			c.search(field)
		}
	}
}

func appendText(list []string, object any, path ...string) []string {
	fields, _ := object.(map[string]any)
	if text, _, _ := unstructured.NestedString(fields, path...); text != "" {
		return append(list, text)
	}
	return list
}

// Any says whether there is a claim.
func (c Claims) Any() bool { return len(c.Shared)+len(c.Templates) > 0 || c.byOperator }

// Of names the claims that only some replicas in one cluster use: those from from up to, but not including, to.
func (c Claims) Of(from, to int32) (names []string) {
	if from == 0 {
		names = slices.Clone(c.Shared)
	}
	if c.byOperator {
		names = append(names, "those made from its volumeClaimTemplate")
	}
	for _, template := range c.Templates {
		name := func(replica int32) string {
			return fmt.Sprintf("%s-%s-%d", template, c.workload, c.firstOrdinal+int64(replica))
		}
		switch to - from {
		case 0:
			names = append(names, fmt.Sprintf("%s-%s-*", template, c.workload)) // it is at zero, and its count is not known
		case 1:
			names = append(names, name(from))
		case 2:
			names = append(names, name(from), name(from+1))
		default:
			names = append(names, name(from)+" to "+name(to-1))
		}
	}
	return names
}

// The fields of a StatefulSet's persistentVolumeClaimRetentionPolicy.
var (
	WhenDeleted = []string{"spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"}
	WhenScaled  = []string{"spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"}
)

// KeepClaimsWhenScaled sets whenScaled to Retain in a workload, or in a merge patch for one.
func KeepClaimsWhenScaled(object *unstructured.Unstructured) error {
	return unstructured.SetNestedField(object.Object, string(appsv1.RetainPersistentVolumeClaimRetentionPolicyType), WhenScaled...)
}

// DeletesClaims says whether one of those fields has a workload's controller delete its claims.
func DeletesClaims(workload *unstructured.Unstructured, field []string) bool {
	policy, _, _ := unstructured.NestedString(workload.Object, field...)
	return policy == string(appsv1.DeletePersistentVolumeClaimRetentionPolicyType)
}
