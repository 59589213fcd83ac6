package bindingclient

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

const quotaIndex = "usesQuota"

// IndexQuotaUsers prepares a cache for UsingQuota.
func IndexQuotaUsers(ctx context.Context, indexer client.FieldIndexer) error {
	return indexer.IndexField(ctx, &workv1alpha2.ResourceBinding{}, quotaIndex, func(object client.Object) []string {
		if usesQuota(&object.(*workv1alpha2.ResourceBinding).Spec) {
			return []string{"true"}
		}
		return nil
	})
}

// UsingQuota has a List in a namespace leave out the bindings that have no pods, such as those of ConfigMaps and Services.
func UsingQuota() client.ListOption { return client.MatchingFields{quotaIndex: "true"} }

func usesQuota(spec *workv1alpha2.ResourceBindingSpec) bool {
	return len(spec.Components) > 0 || slices.ContainsFunc(spec.Clusters, func(target workv1alpha2.TargetCluster) bool { return target.Replicas != 0 })
}
