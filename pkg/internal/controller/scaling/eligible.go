package scaling

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
)

// readEligible answers scale.ReadEligible from the caches.
func (r *reconciler) readEligible(ctx context.Context, w scale.Workload) *scale.Eligible {
	b, _, err := bindingclient.Find(ctx, r.mgr.Cache(), w.Ref)
	if err != nil || b == nil || b.Spec.Placement == nil {
		return &scale.Eligible{Failure: err}
	}
	record, err := bindings.ReadRecord(b)
	if err != nil {
		return &scale.Eligible{Failure: err}
	}
	var list clusterv1alpha1.ClusterList
	if err := r.mgr.Cache().List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return &scale.Eligible{Failure: err}
	}
	clusters := make([]*clusterv1alpha1.Cluster, len(list.Items))
	for i := range list.Items {
		clusters[i] = &list.Items[i]
	}
	in := binding.StoredInput(w.Object, b, record, clusters)
	in.Versions = w.Kind.Versions
	names := placement.Eligible(in)
	awaitsConnection := func(name string) bool {
		return r.Fleet.Member(name).Connection() == nil && sources.ClusterReady(ctx, r.mgr.Cache(), name)
	}
	return &scale.Eligible{Clusters: names, AwaitsConnection: slices.ContainsFunc(names, awaitsConnection)}
}
