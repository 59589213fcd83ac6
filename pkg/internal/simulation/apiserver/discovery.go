package apiserver

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
)

// discoveryDocuments are the answers to the paths that name no resource. The lists of all groups are served only in the
// aggregated form: given the older one, client-go would fetch each group on a goroutine of its own.
type discoveryDocuments struct {
	// byPath encodes each when it is first asked for.
	byPath map[string]func() ([]byte, error)
}

var (
	resourceVerbs    = []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}
	subresourceVerbs = []string{"get", "patch", "update"}
)

func newDiscoveryDocuments(kinds []*kind) *discoveryDocuments {
	d := &discoveryDocuments{byPath: map[string]func() ([]byte, error){}}
	add := func(path string, document func() any) {
		d.byPath[path] = sync.OnceValues(func() ([]byte, error) { return json.Marshal(document()) })
	}
	var core, named []apiGroup
	for _, g := range groupsOf(kinds) {
		prefix := "/api/"
		if g.name == "" {
			core = append(core, g)
		} else {
			named, prefix = append(named, g), "/apis/"+g.name+"/"
			add("/apis/"+g.name, func() any { return g.document() })
		}
		for _, name := range g.versions {
			add(prefix+name, func() any { return g.resourceList(name) })
		}
	}
	add("/api", func() any { return aggregated(core) })
	add("/apis", func() any { return aggregated(named) })
	add("/version", func() any { return version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.0"} })
	for _, path := range []string{"/healthz", "/livez", "/readyz"} {
		d.byPath[path] = func() ([]byte, error) { return []byte("ok"), nil }
	}
	return d
}

func (d *discoveryDocuments) serve(w http.ResponseWriter, r *http.Request) error {
	path := strings.TrimSuffix(r.URL.Path, "/")
	if d.byPath[path] == nil {
		return errNoSuchResource()
	}
	body, err := d.byPath[path]()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	if path == "/api" || path == "/apis" {
		w.Header().Set("Content-Type", discovery.AcceptV2)
	}
	_, err = w.Write(body)
	return err
}

type apiGroup struct {
	name string
	// versions begin with the preferred one.
	versions []string
	kinds    []*kind
}

// groupsOf takes kinds that are sorted by group.
func groupsOf(kinds []*kind) []apiGroup {
	var groups []apiGroup
	for _, k := range kinds {
		if len(groups) == 0 || groups[len(groups)-1].name != k.Group {
			groups = append(groups, apiGroup{name: k.Group})
		}
		g := &groups[len(groups)-1]
		g.kinds = append(g.kinds, k)
		g.versions = append(g.versions, k.versions...)
		slices.SortFunc(g.versions, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
		g.versions = slices.Compact(g.versions)
	}
	return groups
}

func (g apiGroup) kindsIn(version string) []*kind {
	return slices.DeleteFunc(slices.Clone(g.kinds), func(k *kind) bool { return !slices.Contains(k.versions, version) })
}

func (g apiGroup) document() metav1.APIGroup {
	document := metav1.APIGroup{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}, Name: g.name}
	for _, name := range g.versions {
		document.Versions = append(document.Versions, metav1.GroupVersionForDiscovery{GroupVersion: g.name + "/" + name, Version: name})
	}
	document.PreferredVersion = document.Versions[0]
	return document
}

func (g apiGroup) resourceList(version string) metav1.APIResourceList {
	list := metav1.APIResourceList{
		TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
		GroupVersion: schema.GroupVersion{Group: g.name, Version: version}.String(),
	}
	for _, k := range g.kindsIn(version) {
		isNamespaced := k.is(namespaced)
		list.APIResources = append(list.APIResources, metav1.APIResource{Name: k.plural, ShortNames: k.shortNames, Kind: k.Kind, Namespaced: isNamespaced, Verbs: resourceVerbs})
		if k.is(hasStatus) {
			list.APIResources = append(list.APIResources, metav1.APIResource{Name: k.plural + "/status", Kind: k.Kind, Namespaced: isNamespaced, Verbs: subresourceVerbs})
		}
		if k.scale != nil {
			list.APIResources = append(list.APIResources, metav1.APIResource{
				Name: k.plural + "/scale", Group: "autoscaling", Version: "v1", Kind: "Scale", Namespaced: isNamespaced, Verbs: subresourceVerbs,
			})
		}
	}
	return list
}

func aggregated(groups []apiGroup) apidiscoveryv2.APIGroupDiscoveryList {
	list := apidiscoveryv2.APIGroupDiscoveryList{TypeMeta: metav1.TypeMeta{APIVersion: apidiscoveryv2.SchemeGroupVersion.String(), Kind: "APIGroupDiscoveryList"}}
	for _, g := range groups {
		group := apidiscoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: g.name}}
		for _, name := range g.versions {
			served := apidiscoveryv2.APIVersionDiscovery{Version: name, Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent}
			for _, k := range g.kindsIn(name) {
				served.Resources = append(served.Resources, aggregatedResource(k, name))
			}
			group.Versions = append(group.Versions, served)
		}
		list.Items = append(list.Items, group)
	}
	return list
}

func aggregatedResource(k *kind, version string) apidiscoveryv2.APIResourceDiscovery {
	resource := apidiscoveryv2.APIResourceDiscovery{
		Resource: k.plural, ShortNames: k.shortNames, ResponseKind: &metav1.GroupVersionKind{Group: k.Group, Version: version, Kind: k.Kind},
		Scope: apidiscoveryv2.ScopeCluster, SingularResource: strings.ToLower(k.Kind), Verbs: resourceVerbs,
	}
	if k.is(namespaced) {
		resource.Scope = apidiscoveryv2.ScopeNamespace
	}
	if k.is(hasStatus) {
		resource.Subresources = append(resource.Subresources, apidiscoveryv2.APISubresourceDiscovery{
			Subresource: statusSubresource, ResponseKind: resource.ResponseKind, Verbs: subresourceVerbs,
		})
	}
	if k.scale != nil {
		resource.Subresources = append(resource.Subresources, apidiscoveryv2.APISubresourceDiscovery{
			Subresource: scaleSubresource, ResponseKind: &metav1.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}, Verbs: subresourceVerbs,
		})
	}
	return resource
}
