package contract

import (
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// object is any object, with short ways to read it.
type object struct{ *unstructured.Unstructured }

func parse(format string, args ...any) object {
	o := object{&unstructured.Unstructured{}}
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), &o.Object); err != nil {
		panic(err)
	}
	return o
}

// at returns the value at a path such as spec.replicas, or nil.
func (o object) at(path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, strings.Split(path, ".")...)
	return value
}

// with returns a copy that has a value at a path.
func (o object) with(path string, value any) object {
	changed := object{o.DeepCopy()}
	if err := unstructured.SetNestedField(changed.Object, value, strings.Split(path, ".")...); err != nil {
		panic(err)
	}
	return changed
}

// owners returns the fields of each manager, but for writes of the status.
func (o object) owners() map[string]any {
	owners := map[string]any{}
	entries, _ := o.at("metadata.managedFields").([]any)
	for _, item := range entries {
		entry := item.(map[string]any)
		if subresource, _ := entry["subresource"].(string); subresource != "status" {
			owners[strings.TrimSpace(fmt.Sprint(entry["manager"], " ", entry["operation"], " ", subresource))] = entry["fieldsV1"]
		}
	}
	return owners
}

// comparable leaves out what differs from server to server.
func (o object) comparable() map[string]any {
	content := o.with("metadata.managedFields", o.owners()).Object
	for _, name := range []string{"uid", "resourceVersion", "creationTimestamp"} {
		unstructured.RemoveNestedField(content, "metadata", name)
	}
	return content
}

// workload returns a Deployment or a StatefulSet named web, with no count, and with containers in YAML's flow style.
func workload(kind string, containers ...string) object {
	if len(containers) == 0 {
		containers = []string{`{name: web, image: "web:1"}`}
	}
	return parse(`
apiVersion: apps/v1
kind: %s
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [%s]}`, kind, strings.Join(containers, ", "))
}

func deployment(containers ...string) object { return workload("Deployment", containers...) }

func configMap(name string) object {
	return parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}`, name)
}

// replicaTemplate is of a custom kind that has both subresources.
func replicaTemplate() object {
	return parse(`{apiVersion: rollout-operator.grafana.com/v1, kind: ReplicaTemplate, metadata: {name: web}, spec: {labelSelector: app=web}}`)
}

// scalables are one built-in and one custom object, by name.
func scalables() map[string]object {
	return map[string]object{"built-in": deployment(), "custom": replicaTemplate()}
}

// like returns the client for the objects of an object's kind, in the test's namespace.
func (c *cluster) like(o object) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
	if o.GetKind() == "Namespace" || o.GetKind() == "CustomResourceDefinition" {
		return c.dynamic.Resource(resource)
	}
	return c.dynamic.Resource(resource).Namespace(c.namespace)
}

func (c *cluster) must(u *unstructured.Unstructured, err error) object {
	c.Helper()
	c.check(err)
	return object{u}
}

func errorOf(_ *unstructured.Unstructured, err error) error { return err }

func (c *cluster) get(o object, subresource ...string) (*unstructured.Unstructured, error) {
	return c.like(o).Get(c.Context(), o.GetName(), metav1.GetOptions{}, subresource...)
}

func (c *cluster) isGone(o object) bool { return apierrors.IsNotFound(errorOf(c.get(o))) }

// Writes are by the manager "user", but for apply.

func (c *cluster) create(o object) (*unstructured.Unstructured, error) {
	return c.like(o).Create(c.Context(), o.Unstructured, metav1.CreateOptions{FieldManager: "user"})
}

func (c *cluster) update(o object, subresource ...string) (*unstructured.Unstructured, error) {
	return c.like(o).Update(c.Context(), o.Unstructured, metav1.UpdateOptions{FieldManager: "user"}, subresource...)
}

func (c *cluster) patch(o object, patch string, subresource ...string) (*unstructured.Unstructured, error) {
	return c.patchAs(types.MergePatchType, o, patch, subresource...)
}

func (c *cluster) patchAs(patchType types.PatchType, o object, patch string, subresource ...string) (*unstructured.Unstructured, error) {
	return c.like(o).Patch(c.Context(), o.GetName(), patchType, []byte(patch), metav1.PatchOptions{FieldManager: "user"}, subresource...)
}

func (c *cluster) apply(o object) (*unstructured.Unstructured, error) {
	return c.like(o).Apply(c.Context(), o.GetName(), o.Unstructured, metav1.ApplyOptions{FieldManager: model.FieldManager, Force: true})
}

func (c *cluster) delete(o object, options metav1.DeleteOptions) error {
	return c.like(o).Delete(c.Context(), o.GetName(), options)
}
