// Package tunnel is the way from each hub process to a pull member. The member's agent opens a WebSocket through the
// hub's API server to every process. A process sends each request as HTTP/1.1 on a yamux stream of its own, so that a
// slow reader holds up no other request, and the agent passes it to the member's API server.
package tunnel

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/libp2p/go-yamux/v5"
)

// Subresource is where, below its Cluster, an agent opens a tunnel. kube-apiserver puts no time limit on one of this name.
const Subresource = "attach"

// protocol is the WebSocket's subprotocol. It stands for everything in this file.
const protocol = "v1.tunnel.tideway.io"

const (
	// tokenHeader repeats the agent's token, since the API server passes on neither that nor, as a rule, the account's UID.
	tokenHeader = "Tideway-Agent-Token"
	// processHeader names, in an agent's request, each process to which it has a tunnel, and in the answer the one that it reached.
	processHeader = "Tideway-Process"
	// failureHeader marks an answer whose text says why the agent could not reach the member.
	failureHeader = "Tideway-Agent-Failure"
)

// The host of a request in a tunnel says what it is for.
const (
	// callerHost is for a request that is made as one of the hub's users.
	callerHost = "caller"
	// ownHost is for one of the hub's own requests, which is made as the agent.
	ownHost = "hub"
	// processesHost is for telling the agent the processes, as JSON.
	processesHost = "processes"
)

// processes has the names of the hub's live processes, each with whether any request has reached it yet.
type processes map[string]bool

const (
	// An idle tunnel carries only the agent's pings, since they come before the hub's are due.
	agentPingsEvery, hubPingsEvery = 20 * time.Second, 30 * time.Second
	// pingTimeout also bounds one write.
	pingTimeout = 15 * time.Second
	// largestWindow is the most that is kept for a stream whose reader has stalled.
	largestWindow = 1 << 20
)

func sessionConfig(pingEvery time.Duration, incomingStreams uint32) *yamux.Config {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout = pingEvery, pingTimeout
	config.MaxIncomingStreams, config.MaxStreamWindowSize = incomingStreams, largestWindow
	config.MeasureRTTInterval = time.Hour
	config.ReadBufSize = 0 // the WebSocket has a buffer
	config.LogOutput = io.Discard
	return config
}

// socket is a WebSocket as the bytes that it carries.
type socket struct {
	net.Conn
	websocket *websocket.Conn
	// reads grows whenever the other end is heard.
	reads atomic.Uint64
}

func newSocket(conn *websocket.Conn) *socket {
	return &socket{Conn: websocket.NetConn(context.Background(), conn, websocket.MessageBinary), websocket: conn}
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	s.reads.Add(1)
	return n, err
}

// Write has a time limit of its own, in place of a deadline. The WebSocket's deadline can fail the next write if it is
// extended just as it passes.
func (s *socket) Write(p []byte) (int, error) {
	ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
	defer cancel()
	if err := s.websocket.Write(ctx, websocket.MessageBinary, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (*socket) SetWriteDeadline(time.Time) error { return nil }

// Close does not wait for the other end, which may be dead.
func (s *socket) Close() error {
	err := s.websocket.CloseNow()
	_ = s.Conn.Close() // only stops its timers by now
	return err
}

// stream closes as a TCP connection does: the other end can read what was sent, and its writes fail. After yamux's own
// Close they would block for ever.
type stream struct{ *yamux.Stream }

func (s stream) Close() error {
	_ = s.CloseWrite() // it fails only if the stream has ended
	return s.Reset()
}

// listener yields the streams that the hub opens.
type listener struct{ *yamux.Session }

func (l listener) Accept() (net.Conn, error) {
	accepted, err := l.AcceptStream()
	if err != nil {
		return nil, err
	}
	return stream{accepted}, nil
}
