package hub

import (
	"context"
	"errors"

	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/tideway-io/tideway/pkg/internal/member/downscale"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

// setupBesideOperator settles what a standalone cluster shares with rollout-operator, and then sets the controllers up.
func setupBesideOperator(ctx context.Context, p shared) (err error) {
	p.Operator.OwnsCRD, err = install.ReplicaTemplates(ctx, p.live, p.Operator.TakeOver)
	if err != nil {
		return err
	}
	if p.Operator.OwnsCRD {
		klog.FromContext(ctx).Info("Leaving the ReplicaTemplate CRD and the mirrored StatefulSets to rollout-operator; if that is gone, pass --take-over-from-rollout-operator")
	}
	guard := manager.RunnableFunc(func(ctx context.Context) error {
		downscale.Cluster{Name: "this cluster", Runtime: p.mgr, Typed: p.mgr.Typed(), Dynamic: p.mgr.Dynamic()}.Guard(ctx)
		return nil
	})
	return errors.Join(p.mgr.Add(guard), setupStandalone(ctx, p))
}
