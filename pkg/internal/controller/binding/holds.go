package binding

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

func (l *lookup) HeldIn(workload model.Ref) (clusters []string) {
	var watchdogs scalingv1alpha1.WatchdogList
	l.keep(sources.Find(l.ctx, l.controller.manager.Cache(), workload, &watchdogs, client.UnsafeDisableDeepCopy))
	for i := range watchdogs.Items {
		clusters = append(clusters, watchdog.HeldIn(&watchdogs.Items[i], workload)...)
	}
	return clusters
}

// onWatchdog queues the dependents after an edit, and their ScaledObjects when a hold begins or ends.
func (c *Controller) onWatchdog(change queue.Change[*scalingv1alpha1.Watchdog]) {
	dependents := slices.Concat(targets.Dependents(change.Old), targets.Dependents(change.New))
	if change.Edited() {
		c.queue.Push(change.Priority, dependents...)
	}
	for _, dependent := range dependents {
		if change.Edited() || !slices.Equal(watchdog.HeldIn(change.Old, dependent), watchdog.HeldIn(change.New, dependent)) {
			c.queue.Push(change.Priority, c.scaledObjects.Naming(dependent)...)
		}
	}
}
