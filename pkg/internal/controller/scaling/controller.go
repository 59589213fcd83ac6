// Package scaling is the one writer of replica counts. It observes and commits; packages scale and gates decide.
//
// One queue has targets. A pass handles a target together with all its sources, so sources never race. Holds and gates
// apply where the pods are: in a standalone cluster that is the same pass, and on a hub the other queue has each member's
// copy.
package scaling

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/kube/wakeups"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/drain"
	"github.com/tideway-io/tideway/pkg/internal/member/samples"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const workers = 32

// Options connects the controller to the rest of the process. The manager's cache must have sources.Index.
type Options struct {
	Store  *templates.Store
	Events *events.Recorder
	Fleet  member.Fleet
	Stages *queue.Stages
	// Wakeups runs the jobs that queue a target when one of its cron rules fires.
	Wakeups wakeups.Scheduler
	// Standalone is true if workloads run in the manager's own cluster. See scale.Snapshot.
	Standalone  bool
	Autoscaling autoscale.Settings
	// CronHPAZone is the zone of a CronHPA's schedules.
	CronHPAZone string
	// Operator counts only if Standalone.
	Operator mirror.Operator
}

type reconciler struct {
	Options
	lifetime context.Context
	mgr      process.Manager

	targets *queue.Queue[model.Ref]
	copies  *queue.Queue[gates.Workload]

	// All that follows is in memory only. Each type says why losing it does no harm.
	wakeups    *wakeups.Table
	firings    *distantFirings
	index      *index
	hpas       *hpaIndex
	keda       *sources.ScaledObjects
	sampler    *samples.Sampler
	drainer    *drain.Drainer
	turns      *turns
	waits      *waitTracker
	copyWrites *copyWrites
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr process.Manager, options Options) error {
	r := &reconciler{
		Options: options, lifetime: ctx, mgr: mgr,
		targets: queue.New[model.Ref](ctx, mgr, "scaling"), copies: queue.New[gates.Workload](ctx, mgr, "copies"),
		hpas: newHPAIndex(), turns: newTurns(), waits: newWaitTracker(), copyWrites: newCopyWrites(),
	}
	r.targets.JoinStages(options.Stages, queue.Changes)
	r.wakeups = wakeups.NewTable(options.Wakeups, func(due ...model.Ref) { r.targets.Push(queue.News, due...) })
	r.firings = newDistantFirings(ctx, mgr, r.targets)
	r.index = newIndex(options.Standalone)
	r.index.watchGroups(ctx, mgr, r.targets.Push)
	r.drainer = drain.New(ctx, mgr, r.onPodsCalled)
	r.sampler = samples.NewSampler(ctx, samples.Options{
		Runtime: mgr, Period: options.Autoscaling.Period, Observe: observePull,
		Connection: func(name string) *member.Connection { return options.Fleet.Member(name).Connection() },
		Served: func(name string, resource schema.GroupVersionResource) schema.GroupVersionResource {
			return sources.AsServedBy(ctx, mgr.Cache(), name, resource)
		},
		Done: func(target model.Ref) { r.targets.Push(queue.News, target) },
	})
	if options.Standalone {
		if err := r.findLeftovers(ctx); err != nil {
			return err
		}
	}
	return errors.Join(
		r.watch(ctx),
		mgr.OnLead(r.pushOverdue),
		r.targets.Serve(mgr, workers, r.reconcile),
		r.copies.Serve(mgr, workers, r.reconcileCopy),
	)
}
