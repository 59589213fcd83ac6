package reach

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
)

// WithoutClosedMembers leaves out the members that a namespace may not run in and that refuse the caller, and says so in one line.
// No grant reaches those, so they would fail every command of a team. It never leaves out all sites.
func (h Hub) WithoutClosedMembers(ctx context.Context, g Group, clusters []clusterv1alpha1.Cluster, namespace string) Group {
	var stored corev1.Namespace
	if err := h.Get(ctx, client.ObjectKey{Name: namespace}, &stored); err != nil {
		return g // every member is asked, and each refusal is shown
	}
	allowed := placement.AllowedBy(&stored)
	if allowed.Err != nil {
		return g
	}
	closed := make([]bool, len(g.Sites))
	var calls sync.WaitGroup
	for i, site := range g.Sites {
		notAllowed := slices.ContainsFunc(clusters, func(c clusterv1alpha1.Cluster) bool { return c.Name == site.Name && !allowed.Has(&c) })
		if site.Proxied && notAllowed {
			calls.Go(func() { closed[i] = g.refusesNamespace(ctx, site, namespace) })
		}
	}
	calls.Wait()

	var kept []Site
	var leftOut []string
	for i, site := range g.Sites {
		if closed[i] {
			leftOut = append(leftOut, site.Name)
		} else {
			kept = append(kept, site)
		}
	}
	if len(kept) > 0 && len(leftOut) > 0 {
		fmt.Fprintf(g.Warnings, "Leaving out what %s does not allow, since you have no rights there: %s.\n", allowed.Source(), strings.Join(leftOut, ", "))
		g.Sites = kept
	}
	return g
}

// refusesNamespace asks for what the weakest grant gives.
func (g Group) refusesNamespace(ctx context.Context, site Site, namespace string) bool {
	server, err := site.ToDiscoveryClient()
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, g.Deadline)
	defer cancel()
	return apierrors.IsForbidden(server.RESTClient().Get().AbsPath("/api/v1/namespaces", namespace).MaxRetries(0).Do(ctx).Error())
}
