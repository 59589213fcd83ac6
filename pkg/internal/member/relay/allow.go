package relay

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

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
		`/version`, `/api/v1`, `/apis/[^/]+/[^/]+`, `/api/v1/nodes`, pods+`(/[^/]+)?`, workloads+`(/[^/]+(/scale)?)?`,
		`/apis/custom\.metrics\.k8s\.io/[^/]+/namespaces/.+`,
	)
	patchable = anyOf(workloads + `/[^/]+`)
	podProxy  = anyOf(pods + `/[^/]+/proxy(/.*)?`)

	requestHeaders  = []string{"Accept", "Content-Type", "X-Cluster"}
	responseHeaders = []string{"Content-Type", "Date"}
)

// allowed is true for the requests that autoscaling, drains, holds and Watchdogs make.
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
