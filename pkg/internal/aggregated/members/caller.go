package members

import (
	"context"
	"errors"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/transport"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

var clusterResource = clusterv1alpha1.GroupVersion.WithResource("clusters").GroupResource()

// caller is who a member takes a request to be from.
type caller struct {
	name   string
	groups []string
}

// callerOf refuses those whom a member would take for nobody, or for the hub.
func callerOf(ctx context.Context, cluster *clusterv1alpha1.Cluster) (caller, error) {
	refuse := func(why string) (caller, error) {
		return caller{}, apierrors.NewForbidden(clusterResource, cluster.Name, errors.New(why))
	}
	who, known := apirequest.UserFrom(ctx)
	if !known || who.GetName() == "" || who.GetName() == user.Anonymous {
		return refuse("the proxy is not open to anonymous callers")
	}
	reserved := []string{install.Namespace, install.ClusterNamespace}
	if ref := cluster.Spec.SecretRef; ref != nil {
		reserved = append(reserved, ref.Namespace)
	}
	if namespace, _, err := serviceaccount.SplitUsername(who.GetName()); err == nil && slices.Contains(reserved, namespace) {
		return refuse("a ServiceAccount of the namespace " + namespace + " may not use the proxy, since the hub's own account in a member is there")
	}
	// The member adds the one of these that applies.
	implied := func(group string) bool { return group == user.AllAuthenticated || group == user.AllUnauthenticated }
	return caller{name: who.GetName(), groups: slices.DeleteFunc(slices.Clone(who.GetGroups()), implied)}, nil
}

func (c caller) impersonate(route http.RoundTripper) http.RoundTripper {
	return transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: c.name, Groups: c.groups}, route)
}
