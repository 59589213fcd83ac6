package scenarios

import (
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

// rollBack is kubectl rollout undo for a Deployment. It puts back the previous pod template, and replaces all annotations
// with those of that template's ReplicaSet, which has every one that the Deployment had while that template was current.
func (s scope) rollBack(c *cluster, object string) {
	s.Helper()
	type replicaSet struct {
		template    any
		annotations map[string]string
	}
	ref := s.ref(c, object)
	var previous, current replicaSet
	for _, seen := range s.fleet.Trace {
		if seen.Server != c.name || seen.New == nil || seen.New.Ref != ref {
			continue
		}
		template := seen.New.Field("spec", "template")
		if !reflect.DeepEqual(template, current.template) {
			previous, current = current, replicaSet{template, map[string]string{}}
		}
		maps.Copy(current.annotations, seen.New.Unstructured().GetAnnotations())
	}
	if previous.template == nil {
		s.Fatalf("%s has had only one pod template", object)
	}
	rolledBack := s.server(c).Get(ref).Unstructured().DeepCopy()
	rolledBack.SetAnnotations(previous.annotations)
	s.must(unstructured.SetNestedField(rolledBack.Object, previous.template, "spec", "template"))
	_, err := s.user(c).Update(rolledBack)
	s.must(err)
}

// applyAs is apply for a user with a field manager of their own, such as a pipeline.
func (s scope) applyAs(manager string, c *cluster, document string) {
	s.Helper()
	object := &unstructured.Unstructured{}
	s.must(yaml.Unmarshal([]byte(strings.ReplaceAll(document, "\t", "  ")), object))
	object.SetNamespace(s.namespace)
	objects := s.server(c).Connect(fleet.UserName, nil).ControllerRuntime(nil)
	s.must(objects.Apply(s.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(manager), client.ForceOwnership))
}
