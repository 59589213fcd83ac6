package fanout

import (
	"net/http"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
)

// OnBehalfOf returns members whose audit logs show, for each question, the address and the program of the request that caused it.
func OnBehalfOf(origin *http.Request, members api.Members) api.Members {
	return withOrigin{Members: members, origin: origin.Header}
}

type withOrigin struct {
	api.Members
	origin http.Header
}

func (m withOrigin) Send(cluster string, request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for _, name := range []string{"User-Agent", "X-Forwarded-For"} {
		for _, value := range m.origin.Values(name) {
			request.Header.Add(name, value)
		}
	}
	return m.Members.Send(cluster, request)
}
