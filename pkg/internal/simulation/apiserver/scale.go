package apiserver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// scaleOf returns an object's scale subresource.
func scaleOf(o *Object) *Object {
	paths := o.kind.scale
	metadata := map[string]any{}
	for _, name := range []string{"namespace", "name", "uid", "resourceVersion", "creationTimestamp"} {
		setOrDelete(metadata, name, o.metadata()[name])
	}
	spec := map[string]any{}
	if count := o.Int(paths.spec...); count != 0 {
		spec["replicas"] = count
	}
	status := map[string]any{"replicas": o.Int(paths.status...)}
	switch selector := o.Field(paths.selector...).(type) {
	case string:
		status["selector"] = selector
	case map[string]any:
		var typed metav1.LabelSelector
		if decode(selector, &typed) == nil {
			status["selector"] = metav1.FormatLabelSelector(&typed)
		}
	}
	content := map[string]any{"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": metadata, "spec": spec, "status": status}
	return newObject(scaleKind(), content, o.Version, nil)
}

// withScale returns an object's content with the count of a scale subresource.
func withScale(o *Object, scale map[string]any) map[string]any {
	count := lookUp(scale, "spec", "replicas")
	if count == nil {
		count = int64(0)
	}
	return withPath(o.Content, count, o.kind.scale.spec...)
}
