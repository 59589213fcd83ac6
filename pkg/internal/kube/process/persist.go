package process

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
)

// Persist has the leader repeat a task until it succeeds, and log each failure. It is for a task whose failure must not
// end the process.
func Persist(mgr Manager, failure string, task func(context.Context) error) error {
	return mgr.OnLead(func(ctx context.Context) error {
		_ = wait.PollUntilContextCancel(ctx, 10*time.Second, true, func(ctx context.Context) (bool, error) {
			err := task(ctx)
			if err != nil && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, failure)
			}
			return err == nil, nil
		})
		return nil
	})
}
