package scaling

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// longestSleep bounds how late a firing can be after the host's clock is set or the host was suspended.
const longestSleep = time.Minute

// pass is one look at one target: every source has its say, the decider decides, and then each source hears the result.
type pass struct {
	*reconciler
	ref         model.Ref
	crons       []cronSource
	autoscalers []autoscalingv1alpha1.FederatedHPA
	// agreement is nil unless the members keep their own counts.
	agreement *agreement
	// concerned is true if the target may mirror, follow, be gated or be held.
	concerned bool

	// target is nil if there is a problem, which a user must mend, or a failure, which is worth a retry.
	target  *target
	problem *rules.Problem
	failure error

	in       replicas.Input
	decision replicas.Decision
	written  bool

	// plans are the namespace's, and window the one in force for the target.
	plans  []windows.Plan
	window replicas.Limit
	// recovered is true if the record was lost, and has been mended from a plan's status.
	recovered bool
	// bounded is the FederatedHPA's spec, within the window.
	bounded autoscale.Spec

	settings mirror.Settings
	followed followed
	// operatorSign is empty unless a rollout-operator sizes the target.
	operatorSign string
	// limited is true if the holds and gates have had their say. site is nil on a hub, where that is in the members.
	limited   bool
	site      *site
	allowance allowance
	waits     []model.Wait

	// evaluation is nil if the autoscalers have nothing new to say.
	evaluation *autoscale.Evaluation
	wake       time.Time
}

func (r *reconciler) reconcile(ctx context.Context, ref model.Ref) (err error) {
	heard := r.links.hear(ref)
	defer func() {
		if err == nil {
			heard()
		}
	}()
	now := r.clock.Now()
	p := &pass{reconciler: r, ref: ref, in: replicas.Input{Now: now}, wake: now.Add(longestSleep)}
	var autoscalers autoscalingv1alpha1.FederatedHPAList
	if err := sources.Find(ctx, r.client, ref, &autoscalers); err != nil {
		return err
	}
	if p.autoscalers = autoscalers.Items; len(p.autoscalers) == 0 {
		r.sampler.forget(ref)
	}
	if found, retained := r.retained.Load(ref); retained {
		p.agreement = found.(*agreement)
	}
	if p.plans, err = sources.Plans(ctx, r.cache, ref.Namespace); err != nil {
		return err
	}
	p.concerned = r.links.concerns(ref) || p.planned()
	if p.concerned && ref.GroupKind == windows.CronJobKind {
		if err := p.suspend(ctx); err != nil {
			return err
		}
	}
	cronsErr := p.findCrons(ctx)
	if !p.concerned && r.Dispatcher == nil {
		holders, err := r.holders(ctx, siteKey{Ref: ref})
		if p.concerned = len(holders) > 0; err != nil {
			return err
		}
	}
	timed := len(p.crons) > 0 || len(p.autoscalers) > 0
	if !timed && !p.concerned && p.agreement == nil {
		r.forget(siteKey{Ref: ref})
		return cronsErr
	}
	defer func() {
		if timed || !p.allowance.again.IsZero() {
			r.queue.Wake(queue.News, p.wake.Sub(r.clock.Now()), ref)
		}
	}()
	if len(p.crons) > 0 {
		defer func() { passSeconds.WithLabelValues(result(err)).Observe(r.clock.Since(now).Seconds()) }()
	}

	p.load(ctx)
	if err := p.consultPlans(ctx); err != nil {
		return err
	}
	if err := p.consultOperator(ctx); err != nil {
		return err
	}
	leadErr := p.consultLead(ctx)
	autoscalerErr := p.consultAutoscalers(ctx)
	p.observeMembers()
	p.decision = replicas.Decide(p.in)
	if p.target != nil {
		if p.write(ctx); lostRace(p.failure) {
			return p.failure
		}
	}

	p.reportSyncBack()
	p.reportLimits()
	errs := []error{cronsErr, leadErr, autoscalerErr, p.writeBack(ctx), p.reportToAutoscalers(ctx), p.reportToCrons(ctx)}
	if p.failure != nil {
		errs = append(errs, fmt.Errorf("scaling %s: %w", ref, p.failure))
	}
	return errors.Join(errs...)
}

func (p *pass) write(ctx context.Context) {
	var needed bool
	if needed, p.failure = p.limit(ctx); !needed && (!p.recovered || p.failure != nil) {
		return
	}
	p.failure = p.inTurn(p.site, p.allowance.count, func() error { return p.target.write(ctx, p.decision, p.allowance.marks) })
	if apierrors.IsNotFound(p.failure) && len(p.in.Due) == 0 {
		p.failure, p.limited = nil, false // it has just been deleted
		return
	}
	if p.written = p.failure == nil; p.written && p.decision.Write != nil {
		ctrl.LoggerFrom(ctx).Info("Scaled", "values", p.decision.Write, "by", p.author())
	}
}

func (p *pass) load(ctx context.Context) {
	if p.target, p.problem, p.failure = loadTarget(ctx, p.Store, p.ref); p.problem != nil {
		p.problem.Message = "spec.scaleTargetRef: " + p.problem.Message
	}
	// The links hear of a change a moment after the cache has it, and no gate may be missed for that.
	p.concerned = p.concerned || p.target != nil && (p.links.needsCare(p.target.object, p.links.settingsOf(p.target.object)) || len(windows.Resolve(p.plans, p.target.object)) > 0)
	// Reading the sizes may take a request, which rules that are not due have no use for.
	if p.target == nil || len(p.in.Due) == 0 && len(p.autoscalers) == 0 && p.agreement == nil && !p.concerned {
		return
	}
	// A template that sleeps on a hub has no hold to check its record against: holds are where the pods are.
	if p.target.record, p.failure = replicas.ReadRecord(p.target.object.GetAnnotations()); p.failure != nil {
		p.target = nil
		return
	}
	if p.in.Record = p.target.record; p.Dispatcher == nil {
		p.in.Record = p.in.Record.Reconcile(p.target.instance())
	}
	if p.in.Live, p.failure = p.target.values(ctx); p.failure != nil {
		p.target = nil
	}
}

func (p *pass) wakeAt(t time.Time) {
	if t.Before(p.wake) {
		p.wake = t
	}
}

// wroteFor says whether this pass changed the base for a source.
func (p *pass) wroteFor(source replicas.Source) bool {
	by := p.decision.Record.By
	return p.written && by != nil && by.Source == source && by.At.Equal(p.in.Now)
}

func (p *pass) author() string {
	if by := p.decision.Record.By; by != nil {
		return string(by.Source)
	}
	return "cron rule"
}
