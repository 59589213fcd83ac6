// Package dashboard serves the web page of tidectl dashboard. It only reads, and only for whoever has its URL.
package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/explain/overview"
)

//go:embed static
var files embed.FS

// policy lets the page load only its own files, and has the browser refuse to turn any string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// ParseAddress takes the value of --listen, and refuses all but loopback. No name is looked up.
func ParseAddress(text string) (netip.AddrPort, error) {
	host, port, err := net.SplitHostPort(text)
	number, badPort := strconv.ParseUint(port, 10, 16)
	if err != nil || badPort != nil {
		return netip.AddrPort{}, fmt.Errorf("--listen is %q; give an address and a port, such as 127.0.0.1:8080", text)
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	address, err := netip.ParseAddr(host)
	if err != nil || !address.IsLoopback() || address.Zone() != "" {
		return netip.AddrPort{}, fmt.Errorf("--listen is %q, which is not on loopback; the dashboard reads with your credentials, so use 127.0.0.1:%d, "+
			"and ssh -L to reach it from another machine", text, number)
	}
	return netip.AddrPortFrom(address.Unmap(), uint16(number)), nil
}

// Server is a dashboard that is listening.
type Server struct {
	listener net.Listener
	token    string
}

// Listen takes what ParseAddress returned. Port 0 is any that is free.
func Listen(address netip.AddrPort) (*Server, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port with --listen", err)
	}
	return &Server{listener, rand.Text()}, nil
}

// URL has the token.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/?token=" + s.token }

// Serve answers from the latest model until ctx ends.
func (s *Server) Serve(ctx context.Context, model func() *overview.Model) error {
	server := &http.Server{Handler: handler(s.token, model), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // it has nothing to finish
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// handler sets no cookie, which the browser would also send to every other port of this machine. The files under /static
// are the same for everybody, and need no token.
func handler(token string, model func() *overview.Model) http.Handler {
	guarded := func(serve http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			given, inHeader := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
			if !inHeader {
				given = r.URL.Query().Get("token")
			}
			if subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
				http.Error(w, "The token is missing or wrong. Open the URL that tidectl dashboard printed.", http.StatusUnauthorized)
				return
			}
			serve(w, r)
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", guarded(func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "static/page.html") }))
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("GET /api/{view}", guarded(func(w http.ResponseWriter, r *http.Request) { serveView(w, r, model()) }))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for key, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(key, value)
		}
		if !local(r.Host) {
			http.Error(w, "The dashboard answers only to localhost and loopback addresses.", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// local keeps out a site that has pointed its own name at loopback. Any port will do, since a tunnel may have another.
func local(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
