package install

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The ClusterRoles that a hub installs and binds to nobody.
const (
	// ProxyReaderRole may send GET requests through clusters/proxy.
	ProxyReaderRole = "tideway:proxy-reader"
	// ProxyUserRole may send any request through clusters/proxy.
	ProxyUserRole = "tideway:proxy-user"
	// ClusterViewerRole may read Clusters.
	ClusterViewerRole = "tideway:cluster-viewer"
)

// installRoles must come after the admission policies, which limit what the roles allow. Tideway itself needs none of the roles,
// so it goes on without those that it may not write.
func installRoles(ctx context.Context, c client.Client, files string) error {
	roles, err := load([]string{files})
	if err != nil {
		return err
	}
	var forbidden []string
	for _, role := range roles {
		err := apply(ctx, c, role)
		if apierrors.IsForbidden(err) {
			forbidden = append(forbidden, role.GetName())
		} else if err != nil {
			return fmt.Errorf("installing ClusterRole %s: %w", role.GetName(), err)
		}
	}
	if len(forbidden) > 0 {
		klog.FromContext(ctx).Info("Going on without the roles for teams, which this process may not install; the Helm chart has its own, "+
			"and otherwise an administrator can apply them", "roles", forbidden, "files", "artifacts/"+files)
	}
	return nil
}
