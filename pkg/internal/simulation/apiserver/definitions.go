package apiserver

import (
	"io/fs"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/artifacts"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

// installedAPI is what CRDs add to a server.
type installedAPI struct {
	catalog     *catalog
	definitions []*Object
}

// tidewayAPI reads the CRDs that a hub installs.
var tidewayAPI = sync.OnceValue(func() installedAPI {
	files, err := fs.Glob(artifacts.API, "crds/*.yaml")
	utilruntime.Must(err)
	kinds := slices.Clone(builtinCatalog().kinds)
	var definitions []*Object
	for _, file := range files {
		text, err := artifacts.API.ReadFile(file)
		utilruntime.Must(err)
		var content map[string]any
		utilruntime.Must(yaml.Unmarshal(text, &content))
		k := kindFromDefinition(content)
		if k.Group == workv1alpha2.GroupVersion.Group || k.Group == clusterv1alpha1.GroupVersion.Group {
			k.traits |= lazyOwners
		}
		kinds = append(kinds, k)
		definitions = append(definitions, installedDefinition(content))
	}
	return installedAPI{catalog: newCatalog(kinds), definitions: definitions}
})

// installedDefinition leaves out the schemas, which each process would otherwise copy at its start. It keeps that of
// ReplicaTemplate, which can be a template and has defaults.
func installedDefinition(content map[string]any) *Object {
	var versions []any
	for _, version := range asList(lookUp(content, "spec", "versions")) {
		if lookUp(content, "spec", "names", "kind") != "ReplicaTemplate" {
			version = without(asMap(version), "schema")
		}
		versions = append(versions, without(asMap(version), "additionalPrinterColumns"))
	}
	name := asString(lookUp(content, "metadata", "name"))
	content = withPath(established(content), versions, "spec", "versions")
	content["metadata"] = map[string]any{"name": name, "uid": name, "resourceVersion": formatVersion(firstVersion), "generation": int64(1)}
	return newObject(builtinCatalog().byKind[definitionKind], content, firstVersion, nil)
}

// established gives a CRD the status that a real server gives it a moment after it is stored.
func established(definition map[string]any) map[string]any {
	return with(definition, "status", map[string]any{
		"acceptedNames": lookUp(definition, "spec", "names"),
		"conditions": []any{
			map[string]any{"type": "NamesAccepted", "status": "True"},
			map[string]any{"type": "Established", "status": "True"},
		},
	})
}

func definedResource(definition map[string]any) schema.GroupResource {
	return schema.GroupResource{Group: asString(lookUp(definition, "spec", "group")), Resource: asString(lookUp(definition, "spec", "names", "plural"))}
}

func (s *Server) onDefinitionChange(change Change) {
	if change.Old != nil && change.New != nil && identical(change.Old.Content["spec"], change.New.Content["spec"]) {
		return
	}
	var defined *kind
	if change.New != nil {
		defined = kindFromDefinition(change.New.Content)
	}
	resource := definedResource(change.Object().Content)
	if previous := s.catalog.byResource[resource]; previous != nil {
		s.endWatchesOf(previous.GroupKind)
	}
	s.catalog = s.catalog.replacing(resource, defined)
}

// kindFromDefinition returns nil if no version is served. The first that is gives the schema and subresources of all.
func kindFromDefinition(definition map[string]any) *kind {
	resource := definedResource(definition)
	k := &kind{
		GroupKind: schema.GroupKind{Group: resource.Group, Kind: asString(lookUp(definition, "spec", "names", "kind"))},
		plural:    resource.Resource, traits: custom | hasGeneration,
	}
	for _, name := range asList(lookUp(definition, "spec", "names", "shortNames")) {
		k.shortNames = append(k.shortNames, asString(name))
	}
	var first any
	for _, version := range asList(lookUp(definition, "spec", "versions")) {
		if lookUp(version, "served") != true {
			continue
		}
		if first == nil {
			first = version
		}
		k.versions = append(k.versions, asString(lookUp(version, "name")))
	}
	if first == nil {
		return nil
	}
	if lookUp(definition, "spec", "scope") == "Namespaced" {
		k.traits |= namespaced
	}
	if lookUp(first, "subresources", "status") != nil {
		k.traits |= hasStatus
	}
	if scale := asMap(lookUp(first, "subresources", "scale")); scale != nil {
		k.scale = &scalePaths{spec: fieldPath(scale["specReplicasPath"]), status: fieldPath(scale["statusReplicasPath"]), selector: fieldPath(scale["labelSelectorPath"])}
	}
	k.goType = Scheme().AllKnownTypes()[scheme.Direct(k.groupVersion().WithKind(k.Kind))]
	k.shape = shapeFromSchema(asMap(lookUp(first, "schema", "openAPIV3Schema")))
	if k.shape.fields == nil {
		k.shape.fields, k.shape.keepsUnknown = map[string]field{}, true
	}
	k.shape.fields["apiVersion"], k.shape.fields["kind"], k.shape.fields["metadata"] = field{}, field{}, field{shape: metadataShape()}
	return k
}

// fieldPath splits a path such as .spec.replicas.
func fieldPath(path any) []string { return strings.Split(strings.TrimPrefix(asString(path), "."), ".") }

func shapeFromSchema(openAPI map[string]any) *shape {
	s := &shape{
		keepsUnknown: openAPI["x-kubernetes-preserve-unknown-fields"] == true,
		atomic:       openAPI["x-kubernetes-map-type"] == "atomic",
		isSet:        openAPI["x-kubernetes-list-type"] == "set",
	}
	for _, key := range asList(openAPI["x-kubernetes-list-map-keys"]) {
		s.keys = append(s.keys, asString(key))
	}
	slices.Sort(s.keys)
	for _, name := range []string{"items", "additionalProperties"} {
		if items := asMap(openAPI[name]); items != nil {
			s.items = shapeFromSchema(items)
		}
	}
	for name, property := range asMap(openAPI["properties"]) {
		if s.fields == nil {
			s.fields = map[string]field{}
		}
		s.fields[name] = field{shape: shapeFromSchema(asMap(property))}
		if value := lookUp(property, "default"); value != nil {
			s.defaults = append(s.defaults, defaultValue{name, value})
		}
	}
	return s
}
