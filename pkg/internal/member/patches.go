package member

import (
	"net/http"
	"sync/atomic"
)

// Patches counts those that the member has accepted, applies included. While it grows, the member works, however slowly.
func (c *Connection) Patches() uint64 { return c.patches.Load() }

type patchCounter struct {
	inner    http.RoundTripper
	accepted *atomic.Uint64
}

func (p patchCounter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := p.inner.RoundTrip(request)
	if err == nil && request.Method == http.MethodPatch && response.StatusCode/100 == 2 {
		p.accepted.Add(1)
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport, to close its connections.
func (p patchCounter) WrappedRoundTripper() http.RoundTripper { return p.inner }
