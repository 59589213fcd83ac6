package registration

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
	"github.com/tideway-io/tideway/pkg/internal/setup/register"
)

const (
	// publishEvery is how soon a new authority in the hub's CA file is published.
	publishEvery = 5 * time.Minute

	managedByLabel, manager = "app.kubernetes.io/managed-by", "tideway"
)

// publish lets anybody read the hub's certificate authorities, and the holders of bootstrap tokens register. A
// cluster-info that somebody else wrote stays as it is.
func (r *reconciler) publish(ctx context.Context) error {
	config := &rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: r.config.CAData, CAFile: r.config.CAFile}}
	if err := rest.LoadTLSFiles(config); err != nil {
		return fmt.Errorf("reading the hub's certificate authorities: %w", err)
	}
	text, err := clientcmd.Write(clientcmdapi.Config{Clusters: map[string]*clientcmdapi.Cluster{"": {CertificateAuthorityData: config.CAData}}})
	if err != nil {
		return err
	}
	group := func(name string) rbacv1.Subject {
		return rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: name}
	}
	info := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespacePublic, Name: bootstrapapi.ConfigMapClusterInfo}}
	read := rule("", "configmaps", info.Name, "get")
	return errors.Join(
		r.ensure(ctx, info, func() {
			if info.ResourceVersion == "" || info.Labels[managedByLabel] == manager {
				metav1.SetMetaDataLabel(&info.ObjectMeta, managedByLabel, manager)
				info.Data = map[string]string{bootstrapapi.KubeConfigKey: string(text)}
			}
		}),
		r.allow(ctx, role{name: "tideway:discovery", subject: group("system:unauthenticated")}, info.Namespace, read),
		r.allow(ctx, role{name: "tideway:authorities", subject: group("system:authenticated")}, info.Namespace, read),
		// Without list, an applicant reads only the Registration whose random name it chose.
		r.allow(ctx, role{name: "tideway:register", subject: group(register.BootstrapGroup)}, install.ClusterNamespace,
			rule(agentv1alpha1.GroupVersion.Group, "registrations", "", "create", "get")),
	)
}
