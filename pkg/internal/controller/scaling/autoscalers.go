package scaling

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/member/samples"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const ambiguous = "AmbiguousSelector"

func aboutAutoscaler(object *autoscalingv1alpha1.FederatedHPA) corev1.ObjectReference {
	return model.About(autoscalingv1alpha1.GroupVersion.WithKind(autoscalingv1alpha1.FederatedHPAKind), object)
}

// consultAutoscalers makes the target's FederatedHPA its owner, unless something stands in the way, and evaluates it
// when its samples have come.
func (p *pass) consultAutoscalers(ctx context.Context) error {
	if len(p.autoscalers) == 0 {
		return nil
	}
	object, count := &p.autoscalers[0], p.running(ctx)
	e := &autoscale.Evaluation{Count: count, Now: p.in.Now}
	if e.Problem = p.obstacle(ctx, object); e.Problem == nil {
		owner := &replicas.Owner{Name: object.Name, Memory: autoscale.Memory(object.Spec)}
		least, greatest := autoscale.Bounds(object.Spec)
		owner.Min, owner.Max = p.window.Awake().Clamp(least), p.window.Awake().Clamp(greatest)
		p.bounded = object.Spec
		p.bounded.MinReplicas, p.bounded.MaxReplicas = &owner.Min, owner.Max
		if p.in.Owner = owner; count <= 0 || p.window.Sleep {
			e.Problem = autoscale.Inactive(autoscale.Disabled, "the workload is at zero; scale it up to switch autoscaling on")
			if by := p.target.instance().HeldBy; by != "" && count <= 0 {
				e.Problem.Message = replicas.Holders(by) + " holds the workload at zero"
			} else if p.window.Sleep {
				e.Problem.Message = "the workload is asleep, by " + p.window.Source()
			}
		} else if p.window.Min > 0 && p.in.Base() <= 0 {
			e.Problem = autoscale.Inactive(autoscale.Disabled,
				"the workload's own count is zero, so it stays at the floor of "+p.window.Source()+"; give it another count to switch autoscaling on")
		}
	}
	if e.Problem != nil {
		if p.evaluation = e; p.failure != nil {
			p.sampler.interrupt(p.ref)
		} else {
			p.sampler.pause(p.ref)
		}
		p.wakeAt(p.in.Now.Add(p.Autoscaling.Period))
		return nil
	}
	if e.Recommendation = autoscale.Correction(p.bounded, count); e.Recommendation != nil {
		p.evaluation = e
		p.wakeAt(p.in.Now.Add(p.Autoscaling.Period))
		return nil
	}

	sites, problem := p.sample(ctx, object, count)
	if e.Problem = problem; sites != nil {
		if err := p.evaluate(ctx, object, sites, e); err != nil {
			return err
		}
	}
	if problem != nil || sites != nil {
		p.evaluation = e
	}
	return nil
}

// obstacle returns what a user must change before a FederatedHPA may write anything.
func (p *pass) obstacle(ctx context.Context, object *autoscalingv1alpha1.FederatedHPA) *autoscale.Problem {
	switch {
	case p.problem != nil:
		return autoscale.Unable("FailedGetScale", p.problem.Message)
	case p.failure != nil:
		return autoscale.Unable("FailedGetScale", p.failure.Error())
	case targets.HasBounds(p.ref.GroupKind):
		return autoscale.Unable("FailedGetScale", fmt.Sprintf("spec.scaleTargetRef: "+noScale, p.ref.GroupKind))
	}
	var hpas autoscalingv2.HorizontalPodAutoscalerList
	if err := sources.Find(ctx, p.cache, p.ref, &hpas); err != nil {
		return autoscale.Unable("FailedGetScale", err.Error())
	}
	var claimants []string
	for _, other := range p.autoscalers {
		claimants = append(claimants, "FederatedHPA "+other.Name)
	}
	for _, hpa := range hpas.Items {
		// On a hub, one that is not propagated does nothing.
		if p.Dispatcher == nil || policy.ClaimOn(&hpa) != (policy.Claim{}) {
			claimants = append(claimants, "HorizontalPodAutoscaler "+hpa.Name)
		}
	}
	slices.Sort(claimants)
	switch problems := autoscale.Validate(object.Spec); {
	case p.in.Lead != nil:
		return autoscale.Inactive(autoscalingv1alpha1.ReasonOverruled, p.in.Overruling())
	case len(claimants) > 1:
		return autoscale.Inactive(ambiguous, fmt.Sprintf("%s is claimed by %s; keep one of them", p.ref, strings.Join(claimants, " and ")))
	case p.agreement != nil:
		return autoscale.Inactive(ambiguous, fmt.Sprintf("the members keep their own counts of %s; remove its label %s", p.ref, workv1alpha2.RetainReplicasLabel))
	case len(problems) > 0:
		return autoscale.Inactive("InvalidMetricSourceType", problems.ToAggregate().Error())
	}
	return nil
}

// evaluate turns samples into what the owner wants.
func (p *pass) evaluate(ctx context.Context, object *autoscalingv1alpha1.FederatedHPA, sites []autoscale.Site, e *autoscale.Evaluation) error {
	if other := p.sampler.rival(p.ref, sites); other != "" {
		e.Problem = autoscale.Inactive(ambiguous, fmt.Sprintf("its pods are also selected by the target of FederatedHPA %s; give the workloads selectors that do not overlap", other))
		return nil
	}
	proposal := autoscale.Propose(autoscale.Observation{
		Settings: p.Autoscaling, Spec: p.bounded, Count: e.Count, Sites: sites, Now: e.Now,
		Shared: strings.FieldsFunc(object.Annotations[autoscalingv1alpha1.SharedMetricsAnnotation], func(r rune) bool { return r == ',' || r == ' ' }),
	})
	e.Proposal = &proposal
	if first := sites[0]; !slices.ContainsFunc(sites, func(site autoscale.Site) bool { return site.Problem == "" }) {
		e.Problem = autoscale.Unable("FailedGetScale", "no placed cluster answered; "+first.Cluster+": "+first.Problem)
		if first.Problem == samples.NoSelector {
			e.Problem = autoscale.Inactive("InvalidSelector", first.Problem)
		}
	}

	stored, err := autoscale.ReadHistory(object.Annotations)
	if err != nil {
		return err
	}
	// A failure is remembered as a proposal of the present count, so that the window starts again when data returns.
	recommendation := autoscale.Recommend(autoscale.Input{
		Settings: p.Autoscaling, Spec: p.bounded, Count: e.Count, Proposed: proposal.Count, Steps: p.in.Record.Steps, Now: e.Now,
		History: stored.For(p.target.object.GetUID(), e.Count),
	})
	if history := recommendation.History.String(); history != stored.String() {
		if err := p.annotate(ctx, object, autoscale.HistoryAnnotation, history); err != nil {
			if !lostRace(err) {
				p.sampler.consume(p.ref)
			}
			return p.writeFailed("FailedUpdateStatus", aboutAutoscaler(object), err)
		}
	}
	if e.Problem == nil && proposal.Failure == nil {
		e.Recommendation, p.in.Owner.Wants, p.in.Owner.Why = &recommendation, &recommendation.Count, proposal.Why
	}
	return nil
}

func (p *pass) reportToAutoscalers(ctx context.Context) error {
	e := p.evaluation
	if e == nil {
		return nil
	}
	gathering := p.sampler.consume(p.ref)
	record := p.in.Record
	if p.written {
		record = p.decision.Record
	} else if p.failure != nil {
		e.WriteFailure = p.failure.Error()
	}
	if p.wroteFor(replicas.Autoscaler) {
		message := fmt.Sprintf("scaled from %d to %d: %s", e.Count, *record.Base, record.By.Why)
		p.Events.Normal("SuccessfulRescale", message, aboutAutoscaler(&p.autoscalers[0]))
	}
	var errs []error
	for i := range p.autoscalers {
		object, own := &p.autoscalers[i], *e
		if by := record.By; by != nil && by.Source == replicas.Autoscaler && by.Name == object.Name {
			own.LastScale = by.At
		}
		errs = append(errs, p.reportToAutoscaler(ctx, object, own))
	}
	err := errors.Join(errs...)
	observeEvaluation(e, err, gathering+p.clock.Since(e.Now))
	return err
}

// reportToAutoscaler writes the status if it changed, and then a warning for each failure that is new in it.
func (p *pass) reportToAutoscaler(ctx context.Context, object *autoscalingv1alpha1.FederatedHPA, e autoscale.Evaluation) error {
	before, about := object.DeepCopy(), aboutAutoscaler(object)
	if object.Status = autoscale.Status(object, e); equality.Semantic.DeepEqual(before.Status, object.Status) {
		return nil
	}
	// No resource version: the status has one writer, and an evaluation is not made twice.
	if err := p.client.Status().Patch(ctx, object, client.MergeFrom(before)); err != nil {
		return p.writeFailed("FailedUpdateStatus", about, err)
	}
	warned := map[string]bool{autoscale.Disabled: true}
	for _, c := range object.Status.Conditions {
		if c.Status != corev1.ConditionFalse || c.Type == autoscalingv2.ScalingLimited || warned[c.Reason] || autoscale.Condition(before.Status, c.Type).Reason == c.Reason {
			continue
		}
		warned[c.Reason] = true
		for _, reason := range warningsFor(c.Reason) {
			p.Events.Warning(reason, c.Message, about)
		}
	}
	return nil
}

// warningsFor gives the Events that Karmada's users expect for a condition's reason.
func warningsFor(reason string) []string {
	switch {
	case reason == "FailedGetBinding":
		return []string{"FailedGetBindings"}
	case reason == "FailedUpdateScale":
		return []string{"FailedRescale"}
	case reason == "InvalidSelector":
		return []string{"SelectorRequired"}
	case strings.HasSuffix(reason, "Metric"):
		return []string{reason, "FailedComputeMetricsReplicas"}
	}
	return []string{reason}
}
