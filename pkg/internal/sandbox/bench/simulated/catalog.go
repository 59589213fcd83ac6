package simulated

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// The paths that list the kinds which a member treats specially.
const (
	namespacesPath  = "/api/v1/namespaces"
	nodesPath       = "/api/v1/nodes"
	podsPath        = "/api/v1/pods"
	deploymentsPath = "/apis/apps/v1/deployments"
)

// Catalog is the version, the discovery documents and the kinds that members serve. Any number of them can share one.
type Catalog struct {
	// plain and aggregated hold the two forms of discovery, by path.
	plain, aggregated map[string][]byte
	// etags has the ETag of each aggregated document.
	etags map[string]string
	// kinds are by the path that lists them.
	kinds map[string]*kind
}

type kind struct {
	schema.GroupVersionKind
	resource schema.GroupResource
	// managers are Kubernetes' own code for managedFields, by subresource.
	managers map[string]*managedfields.FieldManager
}

// CopyCatalog reads a real API server's discovery, so that a member's has its true size.
func CopyCatalog(ctx context.Context, server rest.Interface) (*Catalog, error) {
	c := &Catalog{plain: map[string][]byte{}, aggregated: map[string][]byte{}, etags: map[string]string{}, kinds: map[string]*kind{}}
	copyTo := func(documents map[string][]byte, path, accept string) (err error) {
		documents[path], err = server.Get().AbsPath(path).SetHeader("Accept", accept).DoRaw(ctx)
		if err != nil {
			return fmt.Errorf("reading %s: %w", path, err)
		}
		return nil
	}
	for _, path := range []string{"/api", "/apis"} {
		if err := copyTo(c.aggregated, path, discovery.AcceptV2); err != nil {
			return nil, err
		}
		c.etags[path] = fmt.Sprintf(`"%X"`, sha256.Sum256(c.aggregated[path]))
	}
	for _, path := range []string{"/version", "/api", "/apis"} {
		if err := copyTo(c.plain, path, runtime.ContentTypeJSON); err != nil {
			return nil, err
		}
	}

	var groups metav1.APIGroupList
	if err := json.Unmarshal(c.plain["/apis"], &groups); err != nil {
		return nil, fmt.Errorf("reading /apis: %w", err)
	}
	paths := []string{"/api/v1"}
	for _, version := range metav1.ExtractGroupVersions(&groups) {
		paths = append(paths, "/apis/"+version)
	}
	converter := applyconfigurations.NewTypeConverter(scheme.Scheme)
	for _, path := range paths {
		if err := copyTo(c.plain, path, runtime.ContentTypeJSON); err != nil {
			return nil, err
		}
		if err := c.addKinds(path, converter); err != nil {
			return nil, fmt.Errorf("serving the kinds of %s: %w", path, err)
		}
	}
	return c, nil
}

// addKinds takes from one group version's document the kinds that client-go has a type for.
func (c *Catalog) addKinds(path string, converter managedfields.TypeConverter) error {
	var list metav1.APIResourceList
	if err := json.Unmarshal(c.plain[path], &list); err != nil {
		return err
	}
	version, err := schema.ParseGroupVersion(list.GroupVersion)
	if err != nil {
		return err
	}
	for _, resource := range list.APIResources {
		gvk := version.WithKind(resource.Kind)
		if strings.Contains(resource.Name, "/") || !scheme.Scheme.Recognizes(gvk) {
			continue
		}
		k := &kind{GroupVersionKind: gvk, resource: version.WithResource(resource.Name).GroupResource(), managers: map[string]*managedfields.FieldManager{}}
		for _, subresource := range []string{"", "status"} {
			k.managers[subresource], err = managedfields.NewDefaultFieldManager(converter, scheme.Scheme, scheme.Scheme, scheme.Scheme, gvk, version, subresource, nil)
			if err != nil {
				return err
			}
		}
		c.kinds[path+"/"+resource.Name] = k
	}
	return nil
}

// serveDocument answers a request for one of the plain documents' paths. Only the aggregated form has an ETag.
func (c *Catalog) serveDocument(w http.ResponseWriter, r *http.Request) {
	path := r.URL.Path
	document, contentType := c.plain[path], runtime.ContentTypeJSON
	if c.aggregated[path] != nil && strings.Contains(r.Header.Get("Accept"), discovery.AcceptV2) {
		document, contentType = c.aggregated[path], discovery.AcceptV2
		w.Header().Set("ETag", c.etags[path])
		if r.Header.Get("If-None-Match") == c.etags[path] {
			w.WriteHeader(http.StatusNotModified)
			return
		}
	}
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(document) // it fails only if the client has gone
}

// blank returns an empty object of the kind.
func (k *kind) blank() (object, error) {
	created, err := scheme.Scheme.New(k.GroupVersionKind)
	if err != nil {
		return nil, err
	}
	o, hasMetadata := created.(object)
	if !hasMetadata {
		return nil, fmt.Errorf("a %s cannot be stored", k.Kind)
	}
	o.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	return o, nil
}
