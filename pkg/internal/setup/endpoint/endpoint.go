// Package endpoint is the HTTPS port at which the API server calls this process: for the webhook, and for a hub's
// aggregated APIs. All processes share one certificate.
package endpoint

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// ParseURL checks the value of --webhook-url.
func ParseURL(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "https" || address.Hostname() == "" || address.Port() == "" ||
		address.User != nil || address.RawQuery != "" || address.Fragment != "" {
		return nil, fmt.Errorf("the webhook URL %q must have the form https://HOST:PORT", text)
	}
	return address, nil
}

// Options says what is served, and where.
type Options struct {
	Address *url.URL
	// OtherNames are what the certificate must be valid for beside the address's host.
	OtherNames []string
	Handler    http.Handler
	// Publish gives the API server the certificates to trust. It is called before a new one is served, and every hour.
	Publish func(ctx context.Context, trusted []byte) error
}

// Serve listens at once, and serves from the manager's start, in a standby too. live must not be cached.
func Serve(ctx context.Context, mgr manager.Manager, live client.Client, o Options) error {
	// A name such as a Service's is not an address of this host.
	bind := ":" + o.Address.Port()
	if host := o.Address.Hostname(); host == "localhost" || net.ParseIP(host).IsLoopback() {
		bind = o.Address.Host
	}
	listener, err := net.Listen("tcp", bind)
	if err != nil {
		return fmt.Errorf("serving the webhook: %w", err)
	}
	// The start may yet fail. Once the server runs, that closes the listener.
	handOver := context.AfterFunc(ctx, func() { _ = listener.Close() })
	c := &certificate{client: live, hosts: append([]string{o.Address.Hostname()}, o.OtherNames...), publish: o.Publish}
	if err := c.refresh(ctx, time.Now()); err != nil {
		return err
	}
	go c.refreshPeriodically(ctx)
	return mgr.Add(&manager.Server{
		Name: "webhook", ShutdownTimeout: new(time.Second),
		// HTTP/2 is not offered. Each request then has a connection of its own, so a slow one holds up no other.
		Listener: tls.NewListener(listener, &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.serving.Load(), nil },
			ClientAuth:     tls.RequestClientCert, // a handler that needs one verifies it
		}),
		Server: &http.Server{
			Handler: o.Handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
			BaseContext: func(net.Listener) context.Context {
				handOver()
				return context.Background()
			},
		},
	})
}
