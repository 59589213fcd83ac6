// Package simulated serves member clusters from memory, cheaply enough for a thousand to share a process.
//
// A member speaks Kubernetes' API over TLS and HTTP/2, in JSON and protobuf. It has no admission, validation, defaulting,
// finalizers, custom resources or controllers, except that a Deployment turns ready as soon as it is written.
package simulated

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/tideway-io/tideway/pkg/pki"
)

// Options describes a member.
type Options struct {
	Name    string
	Catalog *Catalog
	Clock   clock.WithTicker
	// Pods is how many running pods it starts with.
	Pods int
}

// Member is one API server, with its own port, certificate and token. It is safe for concurrent use.
type Member struct {
	Name, URL, Token string
	// Certificate is the PEM that a client must trust.
	Certificate []byte
	// ID is the UID of the namespace kube-system.
	ID types.UID

	catalog *Catalog
	clock   clock.WithTicker
	server  *http.Server
	latency atomic.Int64

	mu          sync.Mutex
	version     int
	tables      map[*kind]*table
	requests    map[string]float64
	connections map[net.Conn]bool
	down        bool
}

// Start serves a member on loopback until it is closed.
func Start(options Options) (*Member, error) {
	const host = "127.0.0.1"
	pair, err := pki.NewAuthority(pki.Subject{Name: options.Name, Hosts: []string{host}}, time.Now().AddDate(0, 1, 0))
	if err != nil {
		return nil, err
	}
	certificate, err := pair.TLS()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", host+":0")
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", options.Name, err)
	}
	m := &Member{
		Name: options.Name, URL: "https://" + listener.Addr().String(), Token: rand.Text(), Certificate: pair.Cert,
		catalog: options.Catalog, clock: options.Clock,
		tables: map[*kind]*table{}, requests: map[string]float64{}, connections: map[net.Conn]bool{},
	}
	m.populate(options.Pods)
	m.server = &http.Server{
		Handler: http.HandlerFunc(m.serve), ConnState: m.track,
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}},
		ErrorLog:  log.New(io.Discard, "", 0), // it would log each connection that an outage drops
	}
	go func() { _ = m.server.ServeTLS(listener, "", "") }() // it ends with Close
	return m, nil
}

// Close frees the port and drops every connection.
func (m *Member) Close() error { return m.server.Close() }

// SetLatency makes each request wait that long before it is handled, and each watch event before it is sent.
// Waits overlap, as on a long network path.
func (m *Member) SetLatency(latency time.Duration) { m.latency.Store(int64(latency)) }

// remainingDelay is how much of the latency is left for something that happened at a moment.
func (m *Member) remainingDelay(since time.Time) time.Duration {
	return time.Duration(m.latency.Load()) - m.clock.Since(since)
}

// delay waits until the latency has passed since a moment. It returns false if ctx ends first.
func (m *Member) delay(ctx context.Context, since time.Time) bool {
	remaining := m.remainingDelay(since)
	if remaining <= 0 {
		return true
	}
	timer := m.clock.NewTimer(remaining)
	defer timer.Stop()
	select {
	case <-timer.C():
		return true
	case <-ctx.Done():
		return false
	}
}

// SetDown has the member drop every connection, or stop doing so. It keeps its port and its objects.
func (m *Member) SetDown(down bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.down = down
	if down {
		for connection := range m.connections {
			drop(connection)
		}
	}
}

// drop closes a connection without TLS's closing message, as a crash would.
func drop(connection net.Conn) { _ = connection.(*tls.Conn).NetConn().Close() }

func (m *Member) track(connection net.Conn, state http.ConnState) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case state == http.StateNew && m.down:
		m.requests["refused"]++
		drop(connection)
	case state == http.StateNew:
		m.requests["connect"]++
		m.connections[connection] = true
	case state == http.StateClosed:
		delete(m.connections, connection)
	}
}

// Requests counts what the member has been asked so far: each verb, and connect, refused, health, discovery and failed.
func (m *Member) Requests() map[string]float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.requests)
}

func (m *Member) count(what string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests[what]++
}

func (m *Member) serve(w http.ResponseWriter, r *http.Request) {
	if !m.delay(r.Context(), m.clock.Now()) {
		return
	}
	switch path := r.URL.Path; {
	case r.Header.Get("Authorization") != "Bearer "+m.Token:
		http.Error(w, "Unauthorized", http.StatusUnauthorized)
	case path == "/readyz" || path == "/healthz" || path == "/livez":
		m.count("health")
		fmt.Fprint(w, "ok")
	case m.catalog.plain[path] != nil:
		m.count("discovery")
		m.catalog.serveDocument(w, r)
	default:
		m.serveObjects(w, r)
	}
}
