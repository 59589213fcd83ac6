package apiserver

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

var (
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	podKind        = schema.GroupKind{Kind: "Pod"}
	deploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	jobKind        = schema.GroupKind{Group: "batch", Kind: "Job"}
	definitionKind = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}
)

// kind is how a server treats one kind. It never changes.
type kind struct {
	schema.GroupKind
	// versions are those that are served. Objects are stored in the first.
	versions   []string
	plural     string
	shortNames []string
	traits     traits
	// scale is nil without that subresource.
	scale *scalePaths
	shape *shape
	// goType may be nil.
	goType reflect.Type
	// blank is what a built-in object holds before anything is set. Nobody comes to own those fields.
	blank map[string]any
	// immutable are the fields of the spec that an update cannot change.
	immutable []string
	// selectable are the fields that a selector can name, besides the name and namespace.
	selectable []string
}

type traits int

const (
	namespaced traits = 1 << iota
	hasStatus
	hasGeneration
	// custom kinds are defined by a CRD.
	custom
	// lazyOwners have no managedFields until they are first applied, which saves time where nobody reads them.
	lazyOwners

	workload = namespaced | hasStatus | hasGeneration
)

type scalePaths struct{ spec, status, selector []string }

func (k *kind) is(t traits) bool { return k.traits&t != 0 }

func (k *kind) groupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: k.Group, Version: k.versions[0]}
}

func (k *kind) resource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.plural}
}

var builtinScale = &scalePaths{spec: []string{"spec", "replicas"}, status: []string{"status", "replicas"}, selector: []string{"spec", "selector"}}

// builtinKinds are by group and version, and then by name.
var builtinKinds = map[string]map[string]kind{
	"v1": {
		"ConfigMap":             {traits: namespaced},
		"Endpoints":             {traits: namespaced},
		"Event":                 {traits: namespaced | lazyOwners, selectable: []string{"reason", "type", "involvedObject.name", "involvedObject.uid"}},
		"LimitRange":            {traits: namespaced},
		"Namespace":             {traits: hasStatus, selectable: []string{"status.phase"}},
		"Node":                  {traits: hasStatus | lazyOwners},
		"PersistentVolume":      {traits: hasStatus},
		"PersistentVolumeClaim": {traits: namespaced | hasStatus, immutable: []string{"accessModes", "volumeMode"}},
		"Pod":                   {traits: workload | lazyOwners, selectable: []string{"spec.nodeName", "status.phase"}},
		"ResourceQuota":         {traits: namespaced | hasStatus},
		"Secret":                {traits: namespaced, selectable: []string{"type"}},
		"Service":               {traits: namespaced | hasStatus},
		"ServiceAccount":        {traits: namespaced},
	},
	"admissionregistration.k8s.io/v1": {
		"MutatingWebhookConfiguration":     {traits: hasGeneration},
		"ValidatingAdmissionPolicy":        {traits: hasGeneration | hasStatus},
		"ValidatingAdmissionPolicyBinding": {traits: hasGeneration},
		"ValidatingWebhookConfiguration":   {traits: hasGeneration},
	},
	"apiextensions.k8s.io/v1": {"CustomResourceDefinition": {traits: hasGeneration | hasStatus}},
	"apps/v1": {
		"ControllerRevision": {traits: namespaced},
		"DaemonSet":          {traits: workload, immutable: []string{"selector"}},
		"Deployment":         {traits: workload, scale: builtinScale, immutable: []string{"selector"}},
		"ReplicaSet":         {traits: workload, scale: builtinScale, immutable: []string{"selector"}},
		"StatefulSet":        {traits: workload, scale: builtinScale, immutable: []string{"selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates"}},
	},
	"autoscaling/v2": {"HorizontalPodAutoscaler": {traits: namespaced | hasStatus, shortNames: []string{"hpa"}}},
	"batch/v1": {
		"CronJob": {traits: workload},
		"Job":     {traits: workload, immutable: []string{"selector", "template", "completionMode"}},
	},
	"coordination.k8s.io/v1": {"Lease": {traits: namespaced | lazyOwners}},
	"discovery.k8s.io/v1":    {"EndpointSlice": {traits: namespaced | hasGeneration}},
	"networking.k8s.io/v1": {
		"Ingress":       {traits: workload},
		"NetworkPolicy": {traits: namespaced | hasGeneration},
	},
	"policy/v1": {"PodDisruptionBudget": {traits: workload}},
	"rbac.authorization.k8s.io/v1": {
		"ClusterRole":        {},
		"ClusterRoleBinding": {},
		"Role":               {traits: namespaced},
		"RoleBinding":        {traits: namespaced},
	},
	"scheduling.k8s.io/v1": {"PriorityClass": {traits: hasGeneration}},
	"storage.k8s.io/v1":    {"StorageClass": {}},
}

// Scheme has the Go types of the kinds that a server knows. It is shared, and must not be added to.
func Scheme() *runtime.Scheme { return sharedScheme() }

var sharedScheme = sync.OnceValue(func() *runtime.Scheme {
	types := scheme.New()
	utilruntime.Must(apiextensionsv1.AddToScheme(types))
	return types
})

var metadataShape = sync.OnceValue(func() *shape { return shapesByType{}.of(reflect.TypeFor[metav1.ObjectMeta]()) })

// scaleKind is that of the scale subresource. It is in no catalog.
var scaleKind = sync.OnceValue(func() *kind {
	return &kind{GroupKind: schema.GroupKind{Group: "autoscaling", Kind: "Scale"}, versions: []string{"v1"}, goType: reflect.TypeFor[autoscalingv1.Scale]()}
})

var builtinCatalog = sync.OnceValue(func() *catalog {
	shapes := shapesByType{}
	var kinds []*kind
	for apiVersion, byName := range builtinKinds {
		for name, k := range byName {
			gvk := schema.FromAPIVersionAndKind(apiVersion, name)
			resource, _ := meta.UnsafeGuessKindToResource(gvk)
			k.GroupKind, k.versions, k.plural = gvk.GroupKind(), []string{gvk.Version}, resource.Resource
			k.goType = Scheme().AllKnownTypes()[gvk]
			k.shape, k.blank = shapes.of(k.goType), blankOf(k.goType)
			kinds = append(kinds, &k)
		}
	}
	return newCatalog(kinds)
})

// catalog is the kinds that a server serves. It never changes: a CRD gives its server a new one.
type catalog struct {
	// kinds are sorted.
	kinds      []*kind
	byKind     map[schema.GroupKind]*kind
	byResource map[schema.GroupResource]*kind
	byType     map[reflect.Type]*kind
	discovery  func() *discoveryDocuments
}

func newCatalog(kinds []*kind) *catalog {
	slices.SortFunc(kinds, func(a, b *kind) int {
		if a.Group != b.Group {
			return strings.Compare(a.Group, b.Group)
		}
		return strings.Compare(a.plural, b.plural)
	})
	c := &catalog{
		kinds: kinds, byKind: make(map[schema.GroupKind]*kind, len(kinds)),
		byResource: make(map[schema.GroupResource]*kind, len(kinds)), byType: make(map[reflect.Type]*kind, len(kinds)),
	}
	for _, k := range kinds {
		c.byKind[k.GroupKind], c.byResource[k.resource()] = k, k
		if k.goType != nil {
			c.byType[k.goType] = k
		}
	}
	c.discovery = sync.OnceValue(func() *discoveryDocuments { return newDiscoveryDocuments(kinds) })
	return c
}

// replacing returns a catalog with another kind in place of the one of this resource. A nil kind removes that.
func (c *catalog) replacing(resource schema.GroupResource, k *kind) *catalog {
	kinds := slices.DeleteFunc(slices.Clone(c.kinds), func(other *kind) bool { return other.resource() == resource })
	if k != nil {
		kinds = append(kinds, k)
	}
	return newCatalog(kinds)
}
