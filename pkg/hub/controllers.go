package hub

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/controller/binding"
	"github.com/tideway-io/tideway/pkg/internal/controller/cluster"
	"github.com/tideway-io/tideway/pkg/internal/controller/plan"
	policycontroller "github.com/tideway-io/tideway/pkg/internal/controller/policy"
	"github.com/tideway-io/tideway/pkg/internal/controller/quota"
	"github.com/tideway-io/tideway/pkg/internal/controller/rebalancer"
	"github.com/tideway-io/tideway/pkg/internal/controller/registration"
	"github.com/tideway-io/tideway/pkg/internal/controller/scaling"
	"github.com/tideway-io/tideway/pkg/internal/controller/status"
	"github.com/tideway-io/tideway/pkg/internal/controller/telemetry"
	"github.com/tideway-io/tideway/pkg/internal/controller/validity"
	"github.com/tideway-io/tideway/pkg/internal/controller/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/member/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
	"github.com/tideway-io/tideway/pkg/internal/setup/webhook"
)

// shared is what the controllers share in either mode.
type shared struct {
	settings
	mgr *process.Real
	// live reads past the manager's cache.
	live   client.Client
	store  *templates.Store
	events *events.Recorder
	// In a rush, changes go first, then the status of workloads, then the history of rules and Events.
	changes, reports *queue.Rush
}

func newShared(ctx context.Context, mgr *process.Real, s settings) (shared, error) {
	p := shared{settings: s, mgr: mgr, live: mgr.Uncached(), changes: &queue.Rush{}, store: templates.NewStore(ctx, mgr)}
	p.reports = &queue.Rush{Behind: p.changes}
	p.events = events.NewRecorder(ctx, mgr.Typed().CoreV1(), p.reports)
	return p, sources.Index(ctx, mgr)
}

func (p shared) setupScaling(ctx context.Context, members *dispatch.Dispatcher) error {
	return errors.Join(
		scaling.Setup(ctx, p.mgr, scaling.Options{
			Store: p.store, Events: p.events, Dispatcher: members, Autoscaling: p.autoscaling, CronHPAZone: p.cronHPAZone,
			Operator: p.operator,
			Changes:  p.changes, Reports: p.reports,
		}),
		watchdog.Setup(ctx, p.mgr, watchdog.Options{Store: p.store, Events: p.events, Dispatcher: members}),
		plan.Setup(ctx, p.mgr, plan.Options{Store: p.store, Events: p.events, Dispatcher: members}),
		validity.SetupScaling(ctx, p.mgr),
	)
}

func setupStandalone(ctx context.Context, p shared) error {
	if err := webhook.Setup(ctx, p.mgr, p.live, p.webhook, true); err != nil {
		return err
	}
	return p.setupScaling(ctx, nil)
}

func setupHub(ctx context.Context, p shared) error {
	if err := webhook.Setup(ctx, p.mgr, p.live, p.webhook, false); err != nil {
		return err
	}
	identity, err := install.Identity(ctx, p.live)
	if err != nil {
		return err
	}
	hashKey, err := install.HashKey(ctx, p.live)
	if err != nil {
		return err
	}
	dispatcher := dispatch.New(ctx, p.mgr, identity)
	bindings, err := binding.Setup(ctx, p.mgr, binding.Options{
		Store: p.store, Live: p.live, Dispatcher: dispatcher, Events: p.events, Skip: p.skip, EvictionRate: p.evictionRate, EnforceQuotas: p.enforceQuotas,
		Changes: p.changes, HashKey: hashKey,
	})
	if err != nil {
		return err
	}
	return errors.Join(
		cluster.Setup(ctx, p.mgr, cluster.Options{
			Live: p.live, Events: p.events, Use: dispatcher.Use, UseAgent: dispatcher.UseAgent,
			Surveyed: bindings.Surveyed, InUse: bindings.InUse,
		}),
		registration.Setup(ctx, p.mgr, registration.Options{Live: p.live, Events: p.events, Hub: identity}),
		quota.Setup(ctx, p.mgr, quota.Options{Dispatcher: dispatcher, Enforced: p.enforceQuotas}),
		p.setupMembership(ctx),
		p.setupWarmer(),
		telemetry.Setup(p.mgr, dispatcher),
		rebalancer.Setup(ctx, p.mgr),
		validity.Setup(ctx, p.mgr),
		policycontroller.Setup(ctx, p.mgr, policycontroller.Options{Store: p.store, Skip: p.skip, Revisit: bindings.Revisit}),
		status.Setup(ctx, p.mgr, status.Options{Store: p.store, Dispatcher: dispatcher, Events: p.events, Live: p.live, Changes: p.changes, Reports: p.reports}),
		p.setupScaling(ctx, dispatcher),
	)
}
