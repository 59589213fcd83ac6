package probe

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// longestReply is well above a page of nodes.
const longestReply = 32 << 20

// load reads a tenant's kubeconfig, which may hold only values.
func load(kubeconfig []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, errors.New("it is not a kubeconfig")
	}
	for _, user := range file.AuthInfos {
		switch {
		case user.Exec != nil || user.AuthProvider != nil:
			return nil, errors.New("it runs a credential plugin; give it a token or a client certificate instead")
		case user.TokenFile != "" || user.ClientCertificate != "" || user.ClientKey != "":
			return nil, errors.New("it names a file; use token, client-certificate-data and client-key-data instead")
		}
	}
	for _, cluster := range file.Clusters {
		if cluster.CertificateAuthority != "" {
			return nil, errors.New("it names a file; use certificate-authority-data instead")
		}
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, errors.New("its current-context does not lead to a server and a user")
	}
	if server, err := url.Parse(config.Host); err != nil || server.Scheme != "https" || server.User != nil {
		return nil, errors.New("its server must be an https URL")
	}
	return config, nil
}

// Destination is all of a kubeconfig that decides where Connect's requests go. It changes with no credential or
// certificate. The errors are those of Connect.
func Destination(kubeconfig []byte) (string, error) {
	config, err := load(kubeconfig)
	if err != nil {
		return "", err
	}
	var via string
	if config.Proxy != nil {
		proxy, err := config.Proxy(&http.Request{})
		if err != nil {
			return "", errors.New("its proxy-url cannot be used")
		}
		via = proxy.Scheme + "://" + proxy.Host
	}
	return fmt.Sprintf("%q %q %q", config.Host, config.ServerName, via), nil
}

// Connect makes a client from a tenant's kubeconfig, which may hold only values. It follows no redirect and reuses no
// connection, so that each probe takes the way that a node would. Its errors quote nothing from the kubeconfig.
func Connect(kubeconfig []byte) (kubernetes.Interface, error) {
	config, err := load(kubeconfig)
	if err != nil {
		return nil, err
	}
	tls, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, errors.New("its certificates cannot be used")
	}
	config.UserAgent, config.QPS, config.WarningHandler = model.FieldManager, -1, rest.NoWarnings{}
	transport, err := rest.HTTPWrappersForConfig(config, capped{&http.Transport{TLSClientConfig: tls, Proxy: config.Proxy, DisableKeepAlives: true}})
	if err != nil {
		return nil, errors.New("its user has more than one kind of credential")
	}
	return kubernetes.NewForConfigAndClient(config, &http.Client{
		Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
}

type capped struct{ inner http.RoundTripper }

func (c capped) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.inner.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, longestReply)
	}
	return response, err
}
