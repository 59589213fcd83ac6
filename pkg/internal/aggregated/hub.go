package aggregated

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
)

// hubAsCaller makes requests of the hub's API server as the caller, so that its authorization, admission and audit log see
// that caller. Of a request's URL, only the path and the query count.
type hubAsCaller struct {
	server      *url.URL
	connections http.RoundTripper
}

func newHubAsCaller(config *rest.Config) (h hubAsCaller, err error) {
	config = rest.CopyConfig(config)
	if config.Dial == nil {
		// A dialer of its own gives it a connection that the controllers do not share.
		config.Dial = (&net.Dialer{}).DialContext
	}
	if h.server, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return h, err
	}
	h.connections, err = rest.TransportFor(config)
	return h, err
}

// RoundTrip implements http.RoundTripper.
func (h hubAsCaller) RoundTrip(request *http.Request) (*http.Response, error) {
	caller, known := apirequest.UserFrom(request.Context())
	if !known || caller.GetName() == "" {
		return nil, errors.New("the request has no caller")
	}
	request = request.Clone(request.Context())
	request.Host, request.RequestURI = "", ""
	request.URL = &url.URL{
		Scheme: h.server.Scheme, Host: h.server.Host,
		Path: strings.TrimSuffix(h.server.Path, "/") + request.URL.Path, RawQuery: request.URL.RawQuery,
	}
	api.RemoveCredentials(request.Header)
	if request.UserAgent() == "" {
		request.Header.Set("User-Agent", "unknown") // it names the field manager, which must not become the hub's
	}
	identity := transport.ImpersonationConfig{UserName: caller.GetName(), UID: caller.GetUID(), Groups: caller.GetGroups(), Extra: caller.GetExtra()}
	response, err := transport.NewImpersonatingRoundTripper(identity, h.connections).RoundTrip(request)
	if err != nil {
		return nil, apierrors.NewServiceUnavailable("tideway hub cannot reach the API server: " + err.Error())
	}
	if response.StatusCode == http.StatusUnauthorized {
		_ = response.Body.Close()
		return nil, apierrors.NewServiceUnavailable("the API server refuses the credentials of tideway hub")
	}
	return response, nil
}

// ServeHTTP implements api.Hub.
func (h hubAsCaller) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	api.Forward(w, request, h.RoundTrip)
}
