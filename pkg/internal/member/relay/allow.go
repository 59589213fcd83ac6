package relay

import (
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
)

const (
	pods = `/api/v1/namespaces/[^/]+/pods`
	// workloads leaves out the core group, which has the Secrets, but for its one kind that can be scaled.
	workloads = `(/apis/[^/]+/[^/]+/namespaces/[^/]+/[^/]+|/api/v1/namespaces/[^/]+/replicationcontrollers)`
)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join(patterns, "|") + `)$`)
}

var (
	readable = anyOf(
		`/version`, `/livez`, `/api/v1`, `/apis/[^/]+/[^/]+`, `/api/v1/nodes`, pods+`(/[^/]+)?`, workloads+`(/[^/]+(/scale)?)?`,
		`/api/v1/namespaces/[^/]+/events`, `/apis/custom\.metrics\.k8s\.io/[^/]+/namespaces/.+`,
	)
	patchable = anyOf(workloads + `/[^/]+`)
	podProxy  = anyOf(pods + `/[^/]+/proxy(/.*)?`)

	requestHeaders  = []string{"Accept", "Content-Type", "X-Cluster"}
	responseHeaders = []string{"Content-Type", "Date"}
)

// allowed is true for the requests that autoscaling, drains, holds, Watchdogs and the search for causes make, and for the proxy's probe.
func allowed(call agentv1alpha1.CallSpec) bool {
	if slices.Contains(strings.Split(call.Path, "/"), "..") {
		return false
	}
	clean := path.Clean(call.Path) == call.Path
	switch call.Method {
	case http.MethodGet:
		return clean && readable.MatchString(call.Path)
	case http.MethodPatch:
		return clean && patchable.MatchString(call.Path) && call.Header["Content-Type"] == string(types.MergePatchType)
	case http.MethodPost, http.MethodDelete:
		return podProxy.MatchString(call.Path)
	}
	return false
}

func notAllowed(call agentv1alpha1.CallSpec) *apierrors.StatusError {
	return apierrors.NewBadRequest(fmt.Sprintf("the agent does not relay %s %s", call.Method, call.Path))
}

// Screen holds a request that came through a tunnel to the same rules as a Call. It returns the headers that may be sent.
func Screen(request *http.Request) (http.Header, *apierrors.StatusError) {
	call := specOf(request)
	if !allowed(call) {
		return nil, notAllowed(call)
	}
	header := headerOf(call.Header, requestHeaders)
	header["Accept-Encoding"] = request.Header["Accept-Encoding"]
	return header, nil
}

// specOf leaves out the body.
func specOf(request *http.Request) agentv1alpha1.CallSpec {
	return agentv1alpha1.CallSpec{Method: request.Method, Path: request.URL.Path, Query: request.URL.RawQuery, Header: pick(request.Header, requestHeaders)}
}

func pick(header http.Header, keys []string) map[string]string {
	picked := map[string]string{}
	for _, key := range keys {
		if value := header.Get(key); value != "" {
			picked[key] = value
		}
	}
	return picked
}

func headerOf(values map[string]string, keys []string) http.Header {
	header := http.Header{}
	for _, key := range keys {
		if value := values[key]; value != "" {
			header.Set(key, value)
		}
	}
	return header
}
