package render

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
)

// What a migration puts on the objects that it brings to the hub.
const (
	// MigratedAnnotation is a hash of the content that the object had in Karmada.
	MigratedAnnotation = "tideway.io/migrated"
	// MigratingAnnotation keeps the hub from acting on a template until its policies, its binding and its copies are ready.
	MigratingAnnotation = "tideway.io/migrating"
)

// hubAnnotations say something about the template that is not true of a copy.
var hubAnnotations = []string{
	corev1.LastAppliedConfigAnnotation, replicas.Annotation, RetainedForAnnotation, DormantAnnotation, windows.SuspendedAnnotation,
	MigratedAnnotation, MigratingAnnotation, replicas.HeldByAnnotation, replicas.SavedAnnotation, replicas.ProtectionAnnotation,
	policyv1alpha1.AllowedClustersAnnotation, history.Annotation, history.SavingsAnnotation,
	"deployment.kubernetes.io/revision", "deployment.kubernetes.io/revision-history",
	"volume.kubernetes.io/selected-node", corev1.ServiceAccountUIDKey,
}

// bare returns a copy of an object without its status, and without the metadata that a server or a controller sets.
func bare(template *unstructured.Unstructured) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: make(map[string]any, len(template.Object))}
	for key, value := range template.Object {
		if key != "metadata" && key != "status" && value != nil {
			object.Object[key] = copyWithoutNulls(value)
		}
	}
	object.SetNamespace(template.GetNamespace())
	object.SetName(template.GetName())
	object.SetLabels(template.GetLabels())
	object.SetAnnotations(template.GetAnnotations())
	return object
}

// prune returns an object without what the hub keeps for itself whoever wrote it. A change here changes ContentHash.
func prune(shaped *unstructured.Unstructured) *unstructured.Unstructured {
	object := bare(shaped)
	object.SetLabels(without(object.GetLabels(), MarkLabels, []string{replicas.HeldLabel}))
	object.SetAnnotations(without(object.GetAnnotations(), MarkAnnotations, hubAnnotations, mirror.HubAnnotations))
	pruneByKind(object)
	return object
}

// withoutServersKeys takes off the labels and annotations that an API server sets. They are no part of prune, because
// stored values of ContentHash cover them.
func withoutServersKeys(object *unstructured.Unstructured) *unstructured.Unstructured {
	switch object.GroupVersionKind().GroupKind().String() {
	case "DaemonSet.apps":
		object.SetAnnotations(without(object.GetAnnotations(), []string{appsv1.DeprecatedTemplateGeneration}))
	case "Pod":
		object.SetAnnotations(without(object.GetAnnotations(), []string{"kubernetes.io/limit-ranger"}))
	case "Secret":
		object.SetLabels(without(object.GetLabels(), []string{"kubernetes.io/legacy-token-last-used", "kubernetes.io/legacy-token-invalid-since"}))
	}
	return object
}

func pruneByKind(object *unstructured.Unstructured) {
	text := func(path ...string) string {
		value, _, _ := unstructured.NestedString(object.Object, path...)
		return value
	}
	remove := func(parent string, keys ...string) {
		for _, key := range keys {
			unstructured.RemoveNestedField(object.Object, append(strings.Fields(parent), key)...)
		}
	}
	switch object.GroupVersionKind().GroupKind().String() {
	case "Namespace":
		remove("", "spec")
	case "Service":
		if text("spec", "clusterIP") != corev1.ClusterIPNone {
			remove("spec", "clusterIP", "clusterIPs")
		}
	case "Secret":
		if text("type") == string(corev1.SecretTypeServiceAccountToken) {
			remove("", "data")
		}
	case "ServiceAccount":
		secrets, _ := object.Object["secrets"].([]any)
		object.Object["secrets"] = slices.DeleteFunc(secrets, func(secret any) bool {
			reference, _ := secret.(map[string]any)
			name, _ := reference["name"].(string)
			return strings.HasPrefix(name, object.GetName()+"-token-")
		})
		if len(object.Object["secrets"].([]any)) == 0 {
			remove("", "secrets")
		}
	case "ClusterRole.rbac.authorization.k8s.io":
		if object.Object["aggregationRule"] != nil {
			remove("", "rules") // each cluster works them out from its own roles
		}
	case "Job.batch":
		// A member would delete a finished Job, and drift repair would run it again.
		remove("spec", "ttlSecondsAfterFinished")
		if manual, _, _ := unstructured.NestedBool(object.Object, "spec", "manualSelector"); !manual {
			generated := []string{"controller-uid", "job-name", batchv1.ControllerUidLabel, batchv1.JobNameLabel}
			remove("spec", "selector")
			remove("spec template metadata labels", generated...)
			object.SetLabels(without(object.GetLabels(), generated))
		}
	}
}

// copyWithoutNulls matters because null, in an apply, claims a field and clears it.
func copyWithoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		result := make(map[string]any, len(value))
		for key, item := range value {
			if item != nil {
				result[key] = copyWithoutNulls(item)
			}
		}
		return result
	case []any:
		result := make([]any, len(value))
		for i, item := range value {
			result[i] = copyWithoutNulls(item)
		}
		return result
	}
	return value
}

// without modifies m, and returns nil if nothing is left.
func without(m map[string]string, keys ...[]string) map[string]string {
	unwanted := slices.Concat(keys...)
	maps.DeleteFunc(m, func(key, _ string) bool { return slices.Contains(unwanted, key) })
	if len(m) == 0 {
		return nil
	}
	return m
}
