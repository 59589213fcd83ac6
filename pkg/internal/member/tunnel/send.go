package tunnel

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/libp2p/go-yamux/v5"
	"k8s.io/utils/clock"

	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

const (
	// longestSilence is how long an agent may take to acknowledge a stream, which it does before it asks the member.
	longestSilence = 4 * time.Second
	longestHeader  = 1 << 20
	longestFailure = 4 << 10
)

var errSilent = fmt.Errorf("its agent has not answered for %s; the member may be down or cut off", longestSilence)

// tunnel is the hub's end of one connection from an agent.
type tunnel struct {
	admission admission
	clock     clock.WithDelayedExecution
	socket    *socket
	session   *yamux.Session
}

// send makes a request on a new stream, and never repeats it.
func (t *tunnel) send(host string, request *http.Request) (*http.Response, error) {
	reads := t.socket.reads.Load()
	// Only this request gives up on a silent agent. The others may outlast a short outage of the network.
	opening, giveUp := context.WithCancelCause(request.Context())
	defer giveUp(nil)
	silence := t.clock.AfterFunc(longestSilence, func() {
		if t.socket.reads.Load() == reads {
			giveUp(errSilent)
		}
	})
	defer silence.Stop()
	explain := func(err error) error {
		if cause := context.Cause(opening); cause != nil {
			return cause
		}
		if t.session.IsClosed() {
			return errors.New("the tunnel from its agent was closed before the answer came")
		}
		return fmt.Errorf("sending through its agent's tunnel: %w", err)
	}

	opened, err := t.session.OpenStream(opening)
	if err != nil {
		closeBody(request)
		return nil, explain(err)
	}
	keepOpen := context.AfterFunc(opening, func() { _ = opened.Reset() })
	response, err := exchange(stream{opened}, host, request)
	if err != nil {
		return nil, explain(err)
	}
	keepOpen()
	if response.Header.Get(failureHeader) != "" {
		defer response.Body.Close()
		why, _ := io.ReadAll(io.LimitReader(response.Body, longestFailure)) // a part of it is better than none
		return nil, errors.New("its agent cannot reach the member's API server: " + conditions.Shorten(string(why)))
	}
	return response, nil
}

// exchange has a connection carry one request. The answer's body closes it.
func exchange(conn net.Conn, host string, request *http.Request) (*http.Response, error) {
	if request.Body != nil && request.Body != http.NoBody {
		conn = unfailingWrites{conn}
	}
	transport := &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		DisableKeepAlives: true, MaxResponseHeaderBytes: longestHeader,
		// A caller gets the encoding that it has asked for.
		DisableCompression: host == callerHost,
	}
	inner := request.Clone(request.Context())
	inner.URL.Scheme, inner.URL.Host, inner.Host = "http", host, host
	response, err := transport.RoundTrip(inner)
	if err == nil {
		response.Request = request
	}
	return response, err
}

// unfailingWrites is for a request that may be refused before its body is read. net/http would drop that answer as soon as a
// write fails. If the connection has ended without an answer, a read says so.
type unfailingWrites struct{ net.Conn }

func (c unfailingWrites) Write(p []byte) (int, error) {
	_, _ = c.Conn.Write(p)
	return len(p), nil
}

// announce tells the agent to which processes it should have tunnels.
func (t *tunnel) announce(ctx context.Context, live processes) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	body, _ := json.Marshal(live) // it has only text and booleans
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, "/", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := t.send(processesHost, request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
