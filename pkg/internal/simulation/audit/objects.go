package audit

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	deploymentKind  = "Deployment"
	statefulSetKind = "StatefulSet"
	configMapKind   = "ConfigMap"
	claimKind       = "PersistentVolumeClaim"

	hubNamespace = "tideway-system"

	managedLabel = "karmada.io/managed"
	retainLabel  = "resourcetemplate.karmada.io/retain-replicas"
)

// key names an object in any cluster.
type key struct{ kind, namespace, name string }

func keyOf(object *unstructured.Unstructured) key {
	return key{object.GetKind(), object.GetNamespace(), object.GetName()}
}

func (k key) String() string { return k.kind + " " + strings.TrimPrefix(k.namespace+"/"+k.name, "/") }

// isWorkload is true for the kinds whose counts and pods are judged.
func (k key) isWorkload() bool { return k.kind == deploymentKind || k.kind == statefulSetKind }

func isLive(object *unstructured.Unstructured) bool {
	return object != nil && field(object, "metadata", "deletionTimestamp") == nil
}

// field returns nil for an object or a field that is missing.
func field(object *unstructured.Unstructured, path ...string) any {
	if object == nil {
		return nil
	}
	return within(object.Object, path...)
}

func within(value any, path ...string) any {
	for _, name := range path {
		fields, _ := value.(map[string]any)
		value = fields[name]
	}
	return value
}

func textOf(value any) string {
	text, _ := value.(string)
	return text
}

func numberOf(value any) int {
	number, _ := value.(int64)
	return int(number)
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}

func label(object *unstructured.Unstructured, name string) string {
	return textOf(field(object, "metadata", "labels", name))
}

func annotation(object *unstructured.Unstructured, name string) string {
	return textOf(field(object, "metadata", "annotations", name))
}

func replicasOf(object *unstructured.Unstructured) int {
	return numberOf(field(object, "spec", "replicas"))
}

// readyOf leaves out the ready pods that are about to go.
func readyOf(object *unstructured.Unstructured) int {
	if !isLive(object) {
		return 0
	}
	return min(numberOf(field(object, "status", "readyReplicas")), replicasOf(object))
}

func conditionOf(object *unstructured.Unstructured, conditionType string) any {
	for _, condition := range listOf(field(object, "status", "conditions")) {
		if within(condition, "type") == conditionType {
			return condition
		}
	}
	return nil
}

// differ says whether a change touches a field.
func (c Change) differ(path ...string) bool {
	return !reflect.DeepEqual(field(c.Old, path...), field(c.New, path...))
}

// decode returns nil for nil.
func decode[T any](object *unstructured.Unstructured) *T {
	if object == nil {
		return nil
	}
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		panic(err) // the API server has accepted it
	}
	return typed
}

// imagesOf tells one version of a workload's pods from another.
func imagesOf(object *unstructured.Unstructured) string {
	var images string
	for _, container := range listOf(field(object, "spec", "template", "spec", "containers")) {
		images += textOf(within(container, "image")) + " "
	}
	return strings.TrimSpace(images)
}

// withTag replaces that of an image.
func withTag(image, tag string) string {
	name, _, _ := strings.Cut(image, ":")
	return name + ":" + tag
}

// volumesOf returns the ConfigMaps, Secrets and claims that a workload's pods mount.
func volumesOf(object *unstructured.Unstructured) []key {
	var keys []key
	for _, volume := range listOf(field(object, "spec", "template", "spec", "volumes")) {
		for _, named := range []key{
			{configMapKind, object.GetNamespace(), textOf(within(volume, "configMap", "name"))},
			{"Secret", object.GetNamespace(), textOf(within(volume, "secret", "secretName"))},
			{claimKind, object.GetNamespace(), textOf(within(volume, "persistentVolumeClaim", "claimName"))},
		} {
			if named.name != "" {
				keys = append(keys, named)
			}
		}
	}
	return keys
}

// isMarkedLowered is true for a copy that says that it has something to get back.
func isMarkedLowered(object *unstructured.Unstructured) bool {
	return label(object, "tideway.io/held") != "" || annotation(object, "tideway.io/lowered") != ""
}
