package members

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// A member that is dead fails a request within probeAfter + probeTimeout. One that is only slow may take as long as it needs.
const (
	probeAfter   = time.Second
	probeTimeout = 4 * time.Second
)

var errSilent = fmt.Errorf("it gave no answer in %s", probeAfter+probeTimeout)

// whileAlive sends a request, and waits for the start of its answer for as long as the member answers probes.
func (m *Members) whileAlive(cluster string, route http.RoundTripper, request *http.Request) (*http.Response, error) {
	ctx, giveUp := context.WithCancelCause(request.Context())
	answered := make(chan struct{})
	defer close(answered)
	go func() {
		for {
			select {
			case <-answered:
				return
			case <-time.After(probeAfter):
			}
			select {
			case <-answered:
				return
			case probe := <-m.probes.DoChan(cluster, func() (any, error) { return nil, probe(route) }):
				if probe.Err != nil {
					giveUp(probe.Err)
					return
				}
			}
		}
	}()
	response, err := route.RoundTrip(request.WithContext(ctx))
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return response, err
}

// probe fails only if the member is silent. A server that is shutting down refuses new connections, and still finishes its
// requests. API Priority and Fairness never queues this path.
func probe(route http.RoundTripper) error {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout) // several requests share it
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "/livez", nil)
	if err != nil {
		return err
	}
	if response, err := route.RoundTrip(request); err == nil {
		_ = response.Body.Close()
	} else if ctx.Err() != nil {
		return errSilent
	}
	return nil
}
