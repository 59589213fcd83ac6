package tunnel

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/kube/lease"
	"github.com/tideway-io/tideway/pkg/internal/member/relay"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	memberDialTimeout = 3 * time.Second
	// mostRequests is how many requests one user may have open, so that nobody uses up the agent's memory.
	mostRequests = 500
)

// Member passes what comes through an agent's tunnels to the member's API server. It is safe for concurrent use.
type Member struct {
	server    *url.URL
	transport http.RoundTripper
	rights    *rights

	mu sync.Mutex
	// open counts the requests of each user who has any.
	open map[string]int
}

// NewMember takes the agent's own configuration, with which it shares no connection. It sends nothing.
func NewMember(config *rest.Config) (*Member, error) {
	config = rest.CopyConfig(config)
	config.UserAgent, config.WarningHandler, config.QPS = model.FieldManager, rest.NoWarnings{}, -1
	config.Wrap(lease.Fence)
	client, server, err := plainClient(config, memberDialTimeout)
	if err != nil {
		return nil, err
	}
	typed, err := kubernetes.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	return &Member{server: server, transport: client.Transport, rights: newRights(typed), open: map[string]int{}}, nil
}

// serveOwn makes one of the hub's own requests, as the agent.
func (m *Member) serveOwn(w http.ResponseWriter, r *http.Request) {
	header, refusal := relay.Screen(r)
	if refusal != nil {
		writeStatus(w, refusal)
		return
	}
	m.pass(w, r, nil, func(out *http.Request) {
		out.Header, out.URL.RawPath = header, ""
	})
}

// serveCaller makes a request as the user whom it names.
func (m *Member) serveCaller(w http.ResponseWriter, r *http.Request) {
	user := r.Header.Get(authenticationv1.ImpersonateUserHeader)
	if user == "" {
		writeStatus(w, apierrors.NewBadRequest("the agent passes on no request that does not name its caller"))
		return
	}
	if slices.Contains(strings.Split(r.URL.Path, "/"), "..") {
		writeStatus(w, apierrors.NewBadRequest("the agent passes on no path with .. in it"))
		return
	}
	defer m.count(user, -1)
	if m.count(user, 1) > mostRequests {
		writeStatus(w, apierrors.NewTooManyRequests(fmt.Sprintf("%s has %d requests open in this member, which is the most for one user", user, mostRequests), 1))
		return
	}
	groups, leftOut, err := m.rights.check(r.Context(), user, r.Header.Values(authenticationv1.ImpersonateGroupHeader))
	if refusal, isRefusal := errors.AsType[*apierrors.StatusError](err); isRefusal {
		writeStatus(w, refusal)
		return
	} else if err != nil {
		writeFailure(w, r, err)
		return
	}
	m.pass(w, r, leftOut, func(out *http.Request) {
		// This comes after the headers that Connection names have been removed, so none of these can be.
		for key := range out.Header {
			if key == "Authorization" || strings.HasPrefix(key, "Impersonate-") {
				delete(out.Header, key)
			}
		}
		out.Header.Set(authenticationv1.ImpersonateUserHeader, user)
		out.Header[authenticationv1.ImpersonateGroupHeader] = groups
		out.Header["X-Forwarded-For"] = r.Header["X-Forwarded-For"] // for the member's audit log
	})
}

func (m *Member) count(user string, change int) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.open[user] += change
	if m.open[user] == 0 {
		delete(m.open, user)
	}
	return m.open[user]
}

// pass sends a request as prepare leaves it, and streams the answer. leftOut are groups that the caller lacks in the member.
func (m *Member) pass(w http.ResponseWriter, r *http.Request, leftOut []string, prepare func(out *http.Request)) {
	proxy := &httputil.ReverseProxy{
		Transport: m.transport, FlushInterval: -1, ErrorLog: quiet, ErrorHandler: writeFailure,
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL.RawQuery = r.URL.RawQuery // ReverseProxy drops what it cannot parse
			prepare(request.Out)
			request.SetURL(m.server)
		},
		ModifyResponse: func(response *http.Response) error {
			response.Header.Del(failureHeader) // a pod must not speak for the agent
			if response.StatusCode != http.StatusForbidden || len(leftOut) == 0 {
				return nil
			}
			if warning, err := utilnet.NewWarningHeader(299, "-", groupsLeftOut(leftOut)); err == nil {
				response.Header.Add("Warning", warning)
			}
			return nil
		},
	}
	proxy.ServeHTTP(w, r)
}

// writeFailure has the hub's end return an error.
func writeFailure(w http.ResponseWriter, _ *http.Request, err error) {
	w.Header().Set(failureHeader, "true")
	w.WriteHeader(http.StatusServiceUnavailable)
	_, _ = io.WriteString(w, err.Error()) // it fails only if the caller has gone
}
