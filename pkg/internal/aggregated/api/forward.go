package api

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strings"
)

// RoundTripper is a function that is an http.RoundTripper.
type RoundTripper func(*http.Request) (*http.Response, error)

// RoundTrip implements http.RoundTripper.
func (r RoundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

// Forward writes what send answers to w as it arrives, and follows an upgrade of the connection. send may change the
// request that it is given. Its error is written as a Status.
func Forward(w http.ResponseWriter, request *http.Request, send RoundTripper) {
	// The hub's API server sends such a body without waiting. net/http resets the connection if it is left unread, and a refusal
	// is then lost: here, and in the member.
	if request.Header.Get("Expect") != "" {
		defer discard(request.Body)
		request = request.Clone(request.Context())
		request.Body = io.NopCloser(request.Body)
		request.Header.Del("Expect")
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.RawQuery = r.In.URL.RawQuery
			r.Out.Header["X-Forwarded-For"] = r.In.Header["X-Forwarded-For"] // an audit log takes the caller's address from it
		},
		Transport:     send,
		FlushInterval: -1,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { WriteError(w, err) },
		ErrorLog:      log.New(io.Discard, "", 0), // it tells only of streams that were broken off, which their callers see
	}
	proxy.ServeHTTP(w, request)
}

// discard reads the rest of a body, up to a little more than an API server takes.
func discard(body io.Reader) {
	_, _ = io.CopyN(io.Discard, body, 4<<20) // the answer has been written
}

// RemoveCredentials deletes every header by which a server could take a request for somebody's.
func RemoveCredentials(header http.Header) {
	header.Del("Authorization")
	header.Del("Proxy-Authorization")
	header.Del("Cookie")
	for key := range header {
		if strings.HasPrefix(key, "Impersonate-") || strings.HasPrefix(key, "X-Remote-") {
			delete(header, key)
		}
	}

	// A browser's WebSocket cannot set headers, so it sends its token as one of its protocols.
	const protocolHeader, tokenPrefix = "Sec-Websocket-Protocol", "base64url.bearer.authorization.k8s.io."
	var protocols []string
	for _, value := range header[protocolHeader] {
		for protocol := range strings.SplitSeq(value, ",") {
			if protocol = strings.TrimSpace(protocol); !strings.HasPrefix(protocol, tokenPrefix) {
				protocols = append(protocols, protocol)
			}
		}
	}
	header.Del(protocolHeader)
	if len(protocols) > 0 {
		header.Set(protocolHeader, strings.Join(protocols, ", "))
	}
}
