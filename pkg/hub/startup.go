package hub

import (
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"
)

// startAttempts bounds the tries at one read, so that a server that is down still gives a clear error soon.
const startAttempts = 12

// retryReadsAtStart repeats the reads that a server fails while the process starts. A start takes dozens in a row, and would
// never get through a spell in which some of them fail. Afterwards the controllers retry by themselves.
type retryReadsAtStart struct {
	inner   http.RoundTripper
	clock   clock.Clock
	started *atomic.Bool
}

func (r retryReadsAtStart) RoundTrip(request *http.Request) (*http.Response, error) {
	for attempt := 1; ; attempt++ {
		response, err := r.inner.RoundTrip(request)
		if err != nil || response.StatusCode < http.StatusInternalServerError || request.Method != http.MethodGet || r.started.Load() || attempt == startAttempts {
			return response, err
		}
		_ = response.Body.Close()
		select {
		case <-request.Context().Done():
			return nil, request.Context().Err()
		case <-r.clock.After(time.Duration(attempt) * 20 * time.Millisecond):
		}
	}
}

// WrappedRoundTripper lets client-go reach the transport.
func (r retryReadsAtStart) WrappedRoundTripper() http.RoundTripper { return r.inner }
