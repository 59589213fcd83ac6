package realserver

import (
	"errors"
	"os"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/tideway-io/tideway/pkg/pki"
)

const (
	authorityCert   = "ca.crt"
	serverCert      = "server.crt"
	serverKey       = "server.key"
	tokenKey        = "service-account.key"
	adminKubeconfig = "admin.kubeconfig"
)

// writeCredentials also sets Config.
func (s *Server) writeCredentials(address string) error {
	authority, err := pki.NewAuthority(pki.Subject{Name: "test"}, time.Now().AddDate(0, 0, 1))
	if err != nil {
		return err
	}
	server, serverErr := authority.Issue(pki.Subject{Name: "test", Hosts: []string{"127.0.0.1"}})
	admin, adminErr := authority.Issue(pki.Subject{Name: "admin", Groups: []string{"system:masters"}})
	signingKey, keyErr := keyutil.MakeEllipticPrivateKeyPEM()
	kubeconfig, configErr := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: "test",
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "admin"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: address, CertificateAuthorityData: authority.Cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"admin": {ClientCertificateData: admin.Cert, ClientKeyData: admin.Key}},
	})
	if err := errors.Join(serverErr, adminErr, keyErr, configErr); err != nil {
		return err
	}
	files := map[string][]byte{authorityCert: authority.Cert, serverCert: server.Cert, serverKey: server.Key, tokenKey: signingKey, adminKubeconfig: kubeconfig}
	for name, content := range files {
		if err := os.WriteFile(s.file(name), content, 0o600); err != nil {
			return err
		}
	}
	s.Config = &rest.Config{
		Host: address, QPS: -1, WarningHandler: rest.NoWarnings{},
		TLSClientConfig: rest.TLSClientConfig{CAData: authority.Cert, CertData: admin.Cert, KeyData: admin.Key},
	}
	return nil
}
