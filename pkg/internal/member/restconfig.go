package member

import (
	"errors"
	"net/http"

	"k8s.io/client-go/rest"
)

// RESTConfig is for libraries that make their own clients. As with a Connection, no redirect is followed.
func (a Access) RESTConfig() (*rest.Config, error) {
	config, err := a.config()
	if err == nil {
		config.Wrap(func(inner http.RoundTripper) http.RoundTripper { return noRedirects{inner} })
	}
	return config, err
}

func (a Access) config() (*rest.Config, error) {
	config := &rest.Config{Host: a.Endpoint, BearerToken: a.Token, QPS: -1}
	config.Insecure, config.ServerName = a.Insecure, a.ServerName
	if !a.Insecure {
		config.CAData = []byte(a.CABundle)
	}
	if a.Proxy != "" {
		if err := useProxy(config, a); err != nil {
			return nil, err
		}
	}
	return config, nil
}

type noRedirects struct{ inner http.RoundTripper }

func (n noRedirects) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := n.inner.RoundTrip(request)
	if err == nil && response.StatusCode/100 == 3 && response.Header.Get("Location") != "" {
		_ = response.Body.Close()
		return nil, errors.New("the member answers with a redirect, which its token must not follow; check spec.apiEndpoint")
	}
	return response, err
}

// WrappedRoundTripper lets client-go find the transport's TLS settings and dialer.
func (n noRedirects) WrappedRoundTripper() http.RoundTripper { return n.inner }
