package quota

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
)

// UsageWriter brings enforced quotas up to date before a placement reaches the members. It is safe for concurrent use.
type UsageWriter struct{ reconciler *reconciler }

// Write counts a binding that has just been stored, which the cache may not have yet. It does not modify the quotas. If a
// write fails, or a burst has used up a quota's writes, that quota's next pass makes up for it.
func (w UsageWriter) Write(ctx context.Context, quotas []policyv1alpha1.FederatedResourceQuota, stored *workv1alpha2.ResourceBinding) {
	for i := range quotas {
		if err := w.write(ctx, &quotas[i], stored); err != nil {
			ctrl.LoggerFrom(ctx).V(1).Info("Cannot write a quota's usage", "quota", quotas[i].Name, "err", err)
		}
	}
}

func (w UsageWriter) write(ctx context.Context, quota *policyv1alpha1.FederatedResourceQuota, stored *workv1alpha2.ResourceBinding) error {
	r := w.reconciler
	limiter := r.remember(client.ObjectKeyFromObject(quota))
	if limiter.TokensAt(r.clock.Now()) < 1 {
		return nil
	}
	all, err := bindingclient.List(ctx, r.cache, quota.Namespace, bindingclient.UsingQuota())
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(all, func(b *workv1alpha2.ResourceBinding) bool { return b.Name == stored.Name })
	next := quota.DeepCopy()
	next.Status.OverallUsed = usageOf(append(others, stored)...).Within(quota.Spec.Overall)
	if equality.Semantic.DeepEqual(quota.Status, next.Status) || !limiter.AllowN(r.clock.Now(), 1) {
		return nil
	}
	return r.client.Status().Patch(ctx, next, client.MergeFrom(quota))
}
