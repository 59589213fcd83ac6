package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

// The helpers in this file do what kubectl would, under its name, and without the cost of starting it.
const fieldManager = "kubectl"

func (s scope) clientFor(c *cluster, mapping *meta.RESTMapping, namespace string) dynamic.ResourceInterface {
	if mapping.Scope == meta.RESTScopeNamespace {
		return c.dynamic.Resource(mapping.Resource).Namespace(namespace)
	}
	return c.dynamic.Resource(mapping.Resource)
}

// locate returns the client for "deployments/web" or "deployments", and the name if there is one.
func (s scope) locate(c *cluster, object string) (dynamic.ResourceInterface, string, error) {
	plural, name, _ := strings.Cut(object, "/")
	resource := schema.ParseGroupResource(plural)
	if resource.Group == "" {
		resource.Group = groups[plural]
	}
	gvk, err := c.mapper.KindFor(resource.WithVersion(""))
	if err != nil {
		return nil, "", err
	}
	mapping, err := c.mapper.RESTMapping(gvk.GroupKind())
	if err != nil {
		return nil, "", err
	}
	return s.clientFor(c, mapping, s.namespace), name, nil
}

// decode returns a document's object, and the client for it. It waits for a kind that is a moment old.
func (s scope) decode(c *cluster, document string) (dynamic.ResourceInterface, *unstructured.Unstructured) {
	s.Helper()
	object := &unstructured.Unstructured{}
	s.must(yaml.Unmarshal([]byte(s.manifests(document)), object))
	var mapping *meta.RESTMapping
	s.until("the kind "+object.GetKind()+" in "+c.name, "", func() (_ string, err error) {
		mapping, err = c.mapper.RESTMapping(object.GroupVersionKind().GroupKind(), object.GroupVersionKind().Version)
		return "", err
	})
	if mapping.Scope == meta.RESTScopeNamespace && object.GetNamespace() == "" {
		object.SetNamespace(s.namespace)
	}
	return s.clientFor(c, mapping, object.GetNamespace()), object
}

// tryApply is a forced server-side apply. Pass metav1.DryRunAll to store nothing.
func (s scope) tryApply(c *cluster, document string, dryRun ...string) error {
	s.Helper()
	objects, object := s.decode(c, document)
	_, err := objects.Apply(context.Background(), object.GetName(), object, metav1.ApplyOptions{FieldManager: fieldManager, Force: true, DryRun: dryRun})
	return err
}

// tryCreate returns the stored object. Pass metav1.DryRunAll to store nothing.
func (s scope) tryCreate(c *cluster, document string, dryRun ...string) (*unstructured.Unstructured, error) {
	s.Helper()
	objects, object := s.decode(c, document)
	return objects.Create(context.Background(), object, metav1.CreateOptions{FieldManager: fieldManager, DryRun: dryRun})
}

func (s scope) apply(c *cluster, documents ...string) {
	s.Helper()
	for _, document := range documents {
		s.must(s.tryApply(c, document))
	}
}

// applyGlobal is for cluster-scoped objects. They are deleted when the test ends.
func (s scope) applyGlobal(c *cluster, documents ...string) {
	s.Helper()
	s.apply(c, documents...)
	s.Cleanup(func() { s.unapply(c, documents...) })
}

// unapply begins to delete the documents' objects.
func (s scope) unapply(c *cluster, documents ...string) {
	s.Helper()
	for _, document := range documents {
		objects, object := s.decode(c, document)
		if err := objects.Delete(context.Background(), object.GetName(), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			s.must(err)
		}
	}
}

func (s scope) tryPatch(c *cluster, object, mergePatch string, subresource ...string) error {
	objects, name, err := s.locate(c, object)
	if err != nil {
		return err
	}
	_, err = objects.Patch(context.Background(), name, types.MergePatchType, []byte(mergePatch), metav1.PatchOptions{FieldManager: fieldManager}, subresource...)
	return err
}

func (s scope) patch(c *cluster, object, mergePatch string, subresource ...string) {
	s.Helper()
	s.must(s.tryPatch(c, object, mergePatch, subresource...))
}

func (s scope) scale(c *cluster, object string, count int) {
	s.Helper()
	s.patch(c, object, fmt.Sprintf(`{"spec":{"replicas":%d}}`, count), "scale")
}

// label takes KEY=VALUE, or KEY- to remove one.
func (s scope) label(c *cluster, object string, changes ...string) {
	s.Helper()
	s.setKeys(c, object, "labels", changes)
}

// annotate takes KEY=VALUE, or KEY- to remove one.
func (s scope) annotate(c *cluster, object string, changes ...string) {
	s.Helper()
	s.setKeys(c, object, "annotations", changes)
}

func (s scope) setKeys(c *cluster, object, field string, changes []string) {
	s.Helper()
	keys := map[string]any{}
	for _, change := range changes {
		if key, value, sets := strings.Cut(change, "="); sets {
			keys[key] = value
		} else {
			keys[strings.TrimSuffix(key, "-")] = nil
		}
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{field: keys}})
	s.must(err)
	s.patch(c, object, string(patch))
}

// tryDelete deletes an object or, given no name, all of a kind.
func (s scope) tryDelete(c *cluster, object string) error {
	objects, name, err := s.locate(c, object)
	if err != nil {
		return err
	}
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if name == "" {
		return objects.DeleteCollection(context.Background(), options, metav1.ListOptions{})
	}
	return objects.Delete(context.Background(), name, options)
}

// remove begins to delete objects, which need not exist.
func (s scope) remove(c *cluster, objects ...string) {
	s.Helper()
	for _, object := range objects {
		if err := s.tryDelete(c, object); !apierrors.IsNotFound(err) {
			s.must(err)
		}
	}
}

// removeAndAwait returns when the objects have gone.
func (s scope) removeAndAwait(c *cluster, objects ...string) {
	s.Helper()
	s.remove(c, objects...)
	for _, object := range objects {
		s.await(c, object, uid, absent)
	}
}

// tokenOf returns a new token of a ServiceAccount.
func (s scope) tokenOf(c *cluster, account string) string {
	s.Helper()
	accounts, _, err := s.locate(c, "serviceaccounts")
	s.must(err)
	request := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest"}}
	request.SetName(account)
	answer, err := accounts.Create(context.Background(), request, metav1.CreateOptions{}, "token")
	s.must(err)
	token, _, err := unstructured.NestedString(answer.Object, "status", "token")
	s.must(err)
	return token
}

// isRefusal fails unless there is an error that says something.
func (s scope) isRefusal(want string, err error) {
	s.Helper()
	refused(s.T, want)(fmt.Sprint(err), err)
}

// awaitRefusal offers an object until the server refuses it. The webhook lets one pass if it does not answer in time.
func (s scope) awaitRefusal(c *cluster, document, want string) {
	s.Helper()
	s.until("the refusal", "*"+want+"*", func() (string, error) {
		_, err := s.tryCreate(c, document, metav1.DryRunAll)
		return answerOf(err), nil
	})
}

// answerOf is "accepted", or the error's text.
func answerOf(err error) string {
	if err == nil {
		return "accepted"
	}
	return err.Error()
}
