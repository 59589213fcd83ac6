package member

import (
	"fmt"
	"net"
	"net/http"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

// Transport returns connections to the member that carry no token, and that no controller shares. They speak HTTP/1.1, so
// that each request has one to itself and can upgrade it.
func (a Access) Transport() (*http.Transport, error) {
	config, err := a.config()
	if err != nil {
		return nil, err
	}
	// A stream from a member that has vanished ends after half a minute.
	dialer := &net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 3}}
	transport := &http.Transport{
		DialContext: dialer.DialContext, Proxy: utilnet.NewProxierWithNoProxyCIDR(http.ProxyFromEnvironment),
		TLSHandshakeTimeout: 10 * time.Second, IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: 16, DisableCompression: true,
	}
	dialer.Timeout = transport.TLSHandshakeTimeout
	if transport.TLSClientConfig, err = rest.TLSConfigFor(config); err != nil {
		return nil, fmt.Errorf("using the Secret's caBundle: %w", err)
	}
	if a.Proxy != "" {
		proxy, header, err := a.proxy()
		if err != nil {
			return nil, err
		}
		transport.Proxy, transport.ProxyConnectHeader = http.ProxyURL(proxy), header
	}
	return transport, nil
}
