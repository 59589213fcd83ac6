package sandbox

import (
	"errors"
	"os"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/tideway-io/tideway/pkg/pki"
)

const (
	tokenKey = "service-account.key"
	// adminKubeconfig is the sandbox's own copy, which a user's 'kubectl config' cannot change.
	adminKubeconfig = "admin.kubeconfig"
)

// writeCredentials keeps the authorities and the token key, so that what was issued before stays valid. Each cluster
// has its own, so that one's credentials do not open another.
func (c cluster) writeCredentials() error {
	if err := os.MkdirAll(c.file(""), 0o700); err != nil {
		return err
	}
	if _, _, err := keyutil.LoadOrGenerateKeyFile(c.file(tokenKey)); err != nil {
		return err
	}
	ca, err := c.authority("ca")
	if err != nil {
		return err
	}
	proxyCA, err := c.authority("front-proxy-ca")
	if err != nil {
		return err
	}
	server, err1 := ca.Issue(pki.Subject{Name: c.name, Hosts: []string{"127.0.0.1", "localhost"}})
	admin, err2 := ca.Issue(pki.Subject{Name: "admin", Groups: []string{"system:masters"}})
	proxy, err3 := proxyCA.Issue(pki.Subject{Name: "front-proxy"})
	text, err4 := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: c.name,
		Contexts:       map[string]*clientcmdapi.Context{c.name: {Cluster: c.name, AuthInfo: c.name}},
		Clusters:       map[string]*clientcmdapi.Cluster{c.name: {Server: "https://" + c.address(c.name), CertificateAuthorityData: ca.Cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{c.name: {ClientCertificateData: admin.Cert, ClientKeyData: admin.Key}},
	})
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	return errors.Join(c.writePair("server", server), c.writePair("front-proxy", proxy),
		writeFile(c.file(adminKubeconfig), text), writeFile(c.Folder.Kubeconfig(c.name), text))
}

func (c cluster) authority(name string) (pair pki.Pair, err error) {
	if pair.Cert, err = os.ReadFile(c.file(name + ".crt")); err == nil {
		pair.Key, err = os.ReadFile(c.file(name + ".key"))
		return pair, err
	} else if !errors.Is(err, os.ErrNotExist) {
		return pair, err
	}
	if pair, err = pki.NewAuthority(pki.Subject{Name: c.name + "-" + name}, time.Now().AddDate(10, 0, 0)); err != nil {
		return pair, err
	}
	return pair, c.writePair(name, pair)
}

// writePair writes the certificate last, because its presence says that the pair exists.
func (c cluster) writePair(name string, pair pki.Pair) error {
	if err := writeFile(c.file(name+".key"), pair.Key); err != nil {
		return err
	}
	return writeFile(c.file(name+".crt"), pair.Cert)
}
