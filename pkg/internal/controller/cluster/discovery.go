package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/lru"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// apiList is one discovery's result. It is shared between members, and never modified.
type apiList struct {
	served []clusterv1alpha1.APIEnablement
	// silent are the group versions that did not answer.
	silent []string
}

// document describes an answer to /api or /apis.
type document struct {
	// aggregated is true if it names every resource. Otherwise it names only groups, and says nothing of a new kind.
	aggregated bool
	etag       string
	digest     [sha256.Size]byte
	// flowSchema is the UID of the FlowSchema that took the request, if the server says. No two clusters have the same.
	flowSchema string
}

// apiCache has the lists that were last decoded, by the digests of their documents. It is safe for concurrent use.
type apiCache struct{ lists *lru.Cache }

func newAPICache() *apiCache { return &apiCache{lists: lru.New(64)} }

var copyBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// spareBodies hold whole documents. Members that were joined together are also read again together.
var spareBodies = sync.Pool{New: func() any { return &bytes.Buffer{} }}

func releaseBodies(bodies ...*bytes.Buffer) {
	for _, body := range bodies {
		body.Reset()
		spareBodies.Put(body)
	}
}

// fetch copies a discovery document to body. If the server still has the known one, it may copy nothing.
func (m *monitor) fetch(ctx context.Context, path string, known document, body io.Writer) (document, error) {
	header := http.Header{"Accept": {discovery.AcceptV2 + "," + discovery.AcceptV1}}
	if known.etag != "" {
		header.Set("If-None-Match", known.etag)
	}
	response, err := m.get(ctx, path, header)
	if err != nil {
		return document{}, err
	}
	defer response.Body.Close()
	flowSchema := response.Header.Get(flowcontrolv1.ResponseHeaderMatchedFlowSchemaUID)
	if response.StatusCode == http.StatusNotModified {
		known.flowSchema = flowSchema
		return known, nil
	}
	if response.StatusCode != http.StatusOK {
		return document{}, apierrors.NewGenericServerResponse(response.StatusCode, http.MethodGet, schema.GroupResource{}, "", "cannot get "+path, 0, false)
	}
	buffer := copyBuffers.Get().(*[16 << 10]byte)
	defer copyBuffers.Put(buffer)
	digest := sha256.New()
	if _, err := io.CopyBuffer(io.MultiWriter(digest, body), response.Body, buffer[:]); err != nil {
		return document{}, err
	}
	// A type that cannot be parsed is not the aggregated one.
	aggregated, _ := discovery.ContentTypeIsGVK(response.Header.Get("Content-Type"), apidiscoveryv2.SchemeGroupVersion.WithKind("APIGroupDiscoveryList"))
	return document{aggregated: aggregated, etag: response.Header.Get("ETag"), digest: [sha256.Size]byte(digest.Sum(nil)), flowSchema: flowSchema}, nil
}

// servesSameGroups asks whether /apis is as it was last read. It decodes nothing, and leaves errors to readAPIs.
func (m *monitor) servesSameGroups(ctx context.Context) bool {
	if !m.groups.aggregated {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	groups, err := m.fetch(ctx, "/apis", m.groups, io.Discard)
	return err == nil && groups == m.groups
}

func (m *monitor) readAPIs(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	coreBody, groupsBody := spareBodies.Get().(*bytes.Buffer), spareBodies.Get().(*bytes.Buffer)
	defer releaseBodies(coreBody, groupsBody)
	core, err := m.fetch(ctx, "/api", document{}, coreBody)
	if err != nil {
		return err
	}
	if core == m.core && m.servesSameGroups(ctx) {
		return nil // /apis is large, and need not be sent again
	}
	var groups document
	if core.aggregated {
		if groups, err = m.fetch(ctx, "/apis", document{}, groupsBody); err != nil {
			return err
		}
	}
	var apis *apiList
	if groups.aggregated {
		apis, err = m.apis.decode([2][sha256.Size]byte{core.digest, groups.digest}, coreBody.Bytes(), groupsBody.Bytes())
	} else {
		apis, err = discoverEachGroup(ctx, m.connection.Typed.Discovery())
	}
	if err != nil {
		return err
	}
	m.core, m.groups = core, groups
	m.record(func(f *findings) {
		if !reflect.DeepEqual(f.apis, apis) {
			f.apis = apis
		}
	})
	return nil
}

// decode returns the list that some aggregated documents make.
func (c *apiCache) decode(digests [2][sha256.Size]byte, bodies ...[]byte) (*apiList, error) {
	if known, found := c.lists.Get(digests); found {
		return known.(*apiList), nil
	}
	var all apidiscoveryv2.APIGroupDiscoveryList
	for _, body := range bodies {
		var part apidiscoveryv2.APIGroupDiscoveryList
		if err := json.Unmarshal(body, &part); err != nil {
			return nil, err
		}
		all.Items = append(all.Items, part.Items...)
	}
	_, lists, failed := discovery.SplitGroupsAndResources(all)
	apis := newAPIList(slices.Collect(maps.Values(lists)), failed)
	c.lists.Add(digests, apis)
	return apis, nil
}

// discoverEachGroup is for a server without aggregated discovery.
func discoverEachGroup(ctx context.Context, client discovery.DiscoveryInterfaceWithContext) (*apiList, error) {
	_, lists, err := client.ServerGroupsAndResourcesWithContext(ctx)
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		return newAPIList(lists, partial.Groups), nil
	} else if err != nil {
		return nil, err
	}
	return newAPIList(lists, nil), nil
}

func newAPIList(lists []*metav1.APIResourceList, failed map[schema.GroupVersion]error) *apiList {
	apis := &apiList{}
	for groupVersion := range failed {
		apis.silent = append(apis.silent, groupVersion.String())
	}
	slices.Sort(apis.silent)
	for _, list := range lists {
		api := clusterv1alpha1.APIEnablement{GroupVersion: list.GroupVersion}
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				api.Resources = append(api.Resources, clusterv1alpha1.APIResource{Name: resource.Name, Kind: resource.Kind})
			}
		}
		slices.SortFunc(api.Resources, func(a, b clusterv1alpha1.APIResource) int { return cmp.Compare(a.Name, b.Name) })
		if !slices.Contains(apis.silent, api.GroupVersion) {
			apis.served = append(apis.served, api)
		}
	}
	slices.SortFunc(apis.served, func(a, b clusterv1alpha1.APIEnablement) int { return cmp.Compare(a.GroupVersion, b.GroupVersion) })
	return apis
}
