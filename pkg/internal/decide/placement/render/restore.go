package render

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Restore completes a manifest that was rendered in another process, given its decoded JSON and the hooks of its kind.
func Restore(m Manifest, object *unstructured.Unstructured, replicasPath []string, hooks Hooks) *Manifest {
	m.Count = count(object, replicasPath...)
	m.Own = Retains(object)
	m.Lowers = object.GetAnnotations()[LoweredAnnotation] != ""
	m.retain = hooks.Retain
	if m.retain == nil {
		m.retain = builtinRetention(object)
	}
	m.CountApart = m.keepsCountApart(object)
	return &m
}
