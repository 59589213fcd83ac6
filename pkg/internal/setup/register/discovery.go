package register

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	certutil "k8s.io/client-go/util/cert"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
)

var hashForm = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// hashOf is the form that kubeadm uses too.
func hashOf(authority *x509.Certificate) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(authority.RawSubjectPublicKeyInfo))
}

// Authorities returns the certificate authorities that a hub publishes, as PEM and parsed.
func Authorities(ctx context.Context, hub kubernetes.Interface) ([]byte, []*x509.Certificate, error) {
	info, err := hub.CoreV1().ConfigMaps(metav1.NamespacePublic).Get(ctx, bootstrapapi.ConfigMapClusterInfo, metav1.GetOptions{})
	if err != nil {
		return nil, nil, fmt.Errorf("reading the ConfigMap kube-public/cluster-info, which tideway hub publishes: %w", err)
	}
	if config, err := clientcmd.Load([]byte(info.Data[bootstrapapi.KubeConfigKey])); err == nil && len(config.Clusters) == 1 {
		for _, cluster := range config.Clusters {
			if parsed, err := certutil.ParseCertsPEM(cluster.CertificateAuthorityData); err == nil {
				return cluster.CertificateAuthorityData, parsed, nil
			}
		}
	}
	return nil, nil, errors.New("the ConfigMap kube-public/cluster-info names no certificate authority; give tideway hub a kubeconfig that has one")
}

func serverOf(endpoint string) (string, error) {
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	server, err := url.Parse(endpoint)
	if err != nil || server.Scheme != "https" || server.Hostname() == "" || server.User != nil || server.RawQuery != "" || server.Fragment != "" {
		return "", errors.New("the hub's address must be HOST:PORT or an https URL, without a user or a query")
	}
	return strings.TrimSuffix(server.String(), "/"), nil
}

// discover returns the hub's authorities, once it has proved to have a certificate from one whose hash is given. With no
// hashes it believes whoever answers. It sends no credentials.
func discover(ctx context.Context, server string, hashes []string) ([]byte, error) {
	fetch := func(tls rest.TLSClientConfig) ([]byte, []*x509.Certificate, error) {
		hub, err := clientFor(&rest.Config{Host: server, TLSClientConfig: tls})
		if err != nil {
			return nil, nil, err
		}
		return Authorities(ctx, hub)
	}
	_, offered, err := fetch(rest.TLSClientConfig{Insecure: true})
	if apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("%s does not let anonymous clients read kube-public/cluster-info; check that it is a hub, that tideway hub runs there, "+
			"and that its API server admits anonymous requests for that path", server)
	} else if err != nil {
		return nil, fmt.Errorf("cannot use the hub at %s; check the address and that it is up: %w", server, err)
	}
	pinned := slices.DeleteFunc(offered, func(authority *x509.Certificate) bool {
		return len(hashes) > 0 && !slices.Contains(hashes, hashOf(authority))
	})
	if len(pinned) == 0 {
		return nil, fmt.Errorf("the certificate authority of %s does not match --discovery-token-ca-cert-hash, so the token was not sent; "+
			"check the address, and copy the hash from 'tidectl token create --print-register-command'", server)
	}
	trusted, err := certutil.EncodeCertificates(pinned...)
	if err != nil {
		return nil, err
	}
	bundle, _, err := fetch(rest.TLSClientConfig{CAData: trusted})
	if err != nil {
		return nil, fmt.Errorf("cannot verify the hub at %s, so the token was not sent; use an address that its certificate names: %w", server, err)
	}
	return bundle, nil
}
