package templates

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
)

var (
	// ErrNotServed means that the hub has no such kind.
	ErrNotServed = errors.New("the hub does not serve this kind")
	// ErrNotWatchable means that a kind cannot be listed, watched and deleted, and so is not managed.
	ErrNotWatchable = errors.New("the kind cannot be listed, watched and deleted")
)

// Kind is what the hub says about a kind. Its slices are shared and must not be modified.
type Kind struct {
	// GVK and Resource are at the preferred version, which is the one that the Store holds.
	GVK      schema.GroupVersionKind
	Resource schema.GroupVersionResource
	// Versions are all the served versions, the preferred one first.
	Versions   []string
	Namespaced bool
	// Scalable is true if the kind has a /scale subresource.
	Scalable bool
	// ReplicasPath is the field behind /scale. It is nil if there is none, or if only the server knows.
	ReplicasPath []string
	// Custom is true for a kind that a CRD defines. StatusReplicasPath is then the status field behind its /scale, if
	// the kind has a status subresource.
	Custom             bool
	StatusReplicasPath []string
	// SelectorPath is the field from which a custom kind's /scale has its selector, if any.
	SelectorPath []string
	// HasStatus is true if the kind has a /status subresource.
	HasStatus bool
	// CountsReady is true if the kind's status is known to have readyReplicas.
	CountsReady bool
}

// Ready returns how many of a workload's replicas are, and whether its status is about its present generation. Without
// readyReplicas it goes by a Ready or Available condition, and without that by the count in the status.
func (k Kind) Ready(status map[string]any, generation int64) (ready int32, current bool) {
	observed, tracked, _ := unstructured.NestedInt64(status, "observedGeneration")
	current = observed >= generation || !tracked && k.Custom
	count, counted, _ := unstructured.NestedInt64(status, "readyReplicas")
	if counted || k.CountsReady {
		return int32(count), current
	}
	count = k.replicas(status)
	conditions, _ := status["conditions"].([]any)
	for _, item := range conditions {
		if c, _ := item.(map[string]any); (c["type"] == "Ready" || c["type"] == "Available") && c["status"] != "True" {
			count = 0
		}
	}
	return int32(count), current
}

// HasPods says whether a workload's status shows so many pods, ready or not. A Job needs only to have begun.
func (k Kind) HasPods(status map[string]any, count int32) bool {
	if k.GVK.GroupKind() == (schema.GroupKind{Group: "batch", Kind: "Job"}) {
		return slices.ContainsFunc([]string{"active", "succeeded", "failed"}, func(field string) bool {
			pods, _, _ := unstructured.NestedInt64(status, field)
			return pods > 0
		})
	}
	return k.replicas(status) >= int64(count)
}

func (k Kind) replicas(status map[string]any) int64 {
	path := []string{"status", "replicas"}
	if k.StatusReplicasPath != nil {
		path = k.StatusReplicasPath
	}
	count, _, _ := unstructured.NestedInt64(status, path[1:]...)
	return count
}

// builtinScalable are the kinds of Kubernetes itself that have /scale, all of it at spec.replicas.
var builtinScalable = []schema.GroupKind{
	{Group: "apps", Kind: "Deployment"},
	{Group: "apps", Kind: "ReplicaSet"},
	{Group: "apps", Kind: "StatefulSet"},
	{Kind: "ReplicationController"},
}

// kindFromCRD returns a Kind with no versions for a definition that serves nothing.
func kindFromCRD(object *unstructured.Unstructured) *Kind {
	versions, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "versions")
	list, _ := versions.([]any)
	countsReady := map[any]bool{}
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			_, declared, _ := unstructured.NestedFieldNoCopy(fields, "schema", "openAPIV3Schema", "properties", "status", "properties", "readyReplicas")
			countsReady[fields["name"]] = declared
			delete(fields, "schema") // by far the largest part, and not needed
		}
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
		return &Kind{}
	}
	established := slices.ContainsFunc(crd.Status.Conditions, func(c apiextensionsv1.CustomResourceDefinitionCondition) bool {
		return c.Type == apiextensionsv1.Established && c.Status == apiextensionsv1.ConditionTrue
	})
	served := slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Served })
	if !established || len(served) == 0 {
		return &Kind{GVK: schema.GroupVersionKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}}
	}
	slices.SortFunc(served, func(a, b apiextensionsv1.CustomResourceDefinitionVersion) int {
		return version.CompareKubeAwareVersionStrings(b.Name, a.Name)
	})

	preferred := schema.GroupVersion{Group: crd.Spec.Group, Version: served[0].Name}
	kind := &Kind{
		GVK:        preferred.WithKind(crd.Status.AcceptedNames.Kind),
		Resource:   preferred.WithResource(crd.Status.AcceptedNames.Plural),
		Namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
		Custom:     true, CountsReady: countsReady[preferred.Version],
	}
	for _, v := range served {
		kind.Versions = append(kind.Versions, v.Name)
	}
	kind.HasStatus = served[0].Subresources != nil && served[0].Subresources.Status != nil
	if subresources := served[0].Subresources; subresources != nil && subresources.Scale != nil {
		kind.Scalable = true
		kind.ReplicasPath = strings.Split(strings.TrimPrefix(subresources.Scale.SpecReplicasPath, "."), ".")
		if path := subresources.Scale.LabelSelectorPath; path != nil {
			kind.SelectorPath = strings.Split(strings.TrimPrefix(*path, "."), ".")
		}
		if kind.HasStatus {
			kind.StatusReplicasPath = strings.Split(strings.TrimPrefix(subresources.Scale.StatusReplicasPath, "."), ".")
		}
	}
	return kind
}

// discoverKind asks the server about a kind that no CRD defines.
func discoverKind(ctx context.Context, client rest.Interface, groupKind schema.GroupKind) (Kind, error) {
	versions, err := discoverVersions(ctx, client, groupKind.Group)
	if err != nil {
		return Kind{}, err
	}
	var kind Kind
	for _, name := range versions {
		found, err := Discover(ctx, client, groupKind.WithVersion(name))
		if errors.Is(err, ErrNotServed) {
			continue
		} else if err != nil {
			return Kind{}, err
		}
		if kind.Versions == nil {
			kind = found
		} else {
			kind.Versions = append(kind.Versions, name)
		}
	}
	if kind.Versions == nil {
		return Kind{}, ErrNotServed
	}
	return kind, nil
}

// discoverVersions returns a group's versions, the preferred one first.
func discoverVersions(ctx context.Context, client rest.Interface, group string) ([]string, error) {
	if group == "" {
		return []string{"v1"}, nil
	}
	if len(validation.IsDNS1123Subdomain(group)) > 0 {
		return nil, ErrNotServed // users write group names, and this one must not become a path
	}
	var found metav1.APIGroup
	if err := getJSON(ctx, client, &found, "apis", group); err != nil {
		return nil, err
	}
	versions := []string{found.PreferredVersion.Version}
	for _, v := range found.Versions {
		if v.Version != versions[0] {
			versions = append(versions, v.Version)
		}
	}
	return versions, nil
}

// Discover asks any API server about one version of a kind. It returns ErrNotServed or ErrNotWatchable
// when that is the answer.
func Discover(ctx context.Context, client rest.Interface, gvk schema.GroupVersionKind) (Kind, error) {
	path := []string{"apis", gvk.Group, gvk.Version}
	if gvk.Group == "" {
		path = []string{"api", gvk.Version}
	}
	var list metav1.APIResourceList
	if err := getJSON(ctx, client, &list, path...); err != nil {
		return Kind{}, err
	}
	i := slices.IndexFunc(list.APIResources, func(r metav1.APIResource) bool {
		return r.Kind == gvk.Kind && !strings.Contains(r.Name, "/")
	})
	if i < 0 {
		return Kind{}, ErrNotServed
	}
	resource := list.APIResources[i]
	for _, verb := range []string{"list", "watch", "delete"} {
		if !slices.Contains(resource.Verbs, verb) {
			return Kind{}, ErrNotWatchable
		}
	}
	kind := Kind{
		GVK:        gvk,
		Resource:   gvk.GroupVersion().WithResource(resource.Name),
		Versions:   []string{gvk.Version},
		Namespaced: resource.Namespaced,
		Scalable:   slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Name+"/scale" }),
		HasStatus:  slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Name+"/status" }),
	}
	if slices.Contains(builtinScalable, gvk.GroupKind()) {
		kind.ReplicasPath, kind.CountsReady = []string{"spec", "replicas"}, true
	}
	return kind, nil
}

func getJSON(ctx context.Context, client rest.Interface, into runtime.Object, path ...string) error {
	body, err := client.Get().AbsPath(path...).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return ErrNotServed
	}
	if err == nil {
		err = json.Unmarshal(body, into)
	}
	if err != nil {
		return fmt.Errorf("discovering /%s: %w", strings.Join(path, "/"), err)
	}
	return nil
}
