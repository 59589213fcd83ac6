package simulator

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

// portless is the listener of an HTTPS server whose connections are tunnels through the egress socket.
type portless struct {
	incoming chan net.Conn
	done     <-chan struct{}
}

// servePortless serves until ctx ends.
func servePortless(ctx context.Context, handler http.Handler, certificate tls.Certificate) *portless {
	p := &portless{incoming: make(chan net.Conn), done: ctx.Done()}
	// A stopped member breaks its connections, which is not worth a log line.
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() {
		_ = server.Serve(tls.NewListener(p, &tls.Config{Certificates: []tls.Certificate{certificate}}))
	}()
	return p
}

// take accepts the CONNECT request that has been read from conn.
func (p *portless) take(conn net.Conn) {
	_, _ = io.WriteString(conn, established) // the server meets the same failure
	_ = conn.SetDeadline(time.Time{})
	select {
	case p.incoming <- conn:
	case <-p.done:
		_ = conn.Close()
	}
}

func (p *portless) Accept() (net.Conn, error) {
	select {
	case conn := <-p.incoming:
		return conn, nil
	case <-p.done:
		return nil, net.ErrClosed
	}
}

func (*portless) Close() error   { return nil }
func (*portless) Addr() net.Addr { return &net.UnixAddr{Net: "unix", Name: "egress"} }
