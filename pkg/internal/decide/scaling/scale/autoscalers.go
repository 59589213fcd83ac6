package scale

import (
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// The reasons of a FederatedHPA's conditions that are given for several causes.
const (
	ambiguousSelector = "AmbiguousSelector"
	failedGetScale    = "FailedGetScale"
	failedGetBinding  = "FailedGetBinding"
)

// AboutAutoscaler refers to a FederatedHPA.
func AboutAutoscaler(object *autoscalingv1alpha1.FederatedHPA) corev1.ObjectReference {
	return model.About(autoscalingv1alpha1.GroupVersion.WithKind(autoscalingv1alpha1.FederatedHPAKind), object)
}

// autoscaling is what a target's FederatedHPAs come to.
type autoscaling struct {
	// owner is nil if there is none, or if something stands in its way.
	owner *replicas.Owner
	// evaluation is nil if there is nothing new to say.
	evaluation *autoscale.Evaluation
	sampling   Sampling
	lookAgain  time.Time
}

// autoscale makes the target's FederatedHPA its owner, and evaluates it when its samples have come.
func (s Snapshot) autoscale(t target, in replicas.Input) (autoscaling, Request) {
	if len(s.Autoscalers) == 0 {
		return autoscaling{owner: formerOwner(in)}, nil
	}
	object := &s.Autoscalers[0]
	e := autoscale.Evaluation{Count: s.runningCount(t), Now: in.Now}
	nextPeriod := in.Now.Add(s.Autoscaling.Period)

	e.Problem = s.obstacle(t, in)
	history, err := autoscale.ReadHistory(object.Annotations)
	if e.Problem == nil && err != nil {
		e.Problem = autoscale.Unable(record.Reason, err.Error())
	}
	if e.Problem != nil {
		stopped := autoscaling{evaluation: &e, sampling: Sampling{Action: Pause}, lookAgain: nextPeriod}
		if t.failure != nil || t.frozen() || err != nil {
			stopped.sampling.Action = Interrupt
		}
		return stopped, nil
	}

	least, greatest := autoscale.Bounds(object.Spec)
	if !s.Target.KeepsRecord() {
		least = max(least, 1) // nothing could say whose a zero is
	}
	owner := OwnerOf(object.Name, least, greatest, t.restraint.Bound(t.window))
	if freeze := t.restraint.Freeze; freeze != nil {
		free := OwnerOf(object.Name, least, greatest, t.window)
		e.Frozen = autoscale.FrozenBounds{Source: freeze.Source, Min: owner.Min > free.Min, Max: owner.Max < free.Max}
	}
	owner.Memory, owner.HasZero = autoscale.Memory(object.Spec), in.ScaledToZero()
	spec := object.Spec
	spec.MinReplicas, spec.MaxReplicas = new(owner.Min), owner.Max

	if stopped := s.switchedOff(t, in, e.Count); stopped != nil {
		a, request := s.whileStopped(t, in, *stopped, e)
		a.owner = owner
		return a, request
	}
	e.Recommendation = autoscale.Correction(spec, e.Count)
	if e.Recommendation != nil {
		return autoscaling{owner: owner, evaluation: &e, lookAgain: nextPeriod}, nil
	}

	basis := s.basis(t, e.Count)
	if s.Samples == nil {
		return autoscaling{}, TakeSamples{Basis: basis}
	}
	if s.Samples.Sites == nil {
		a, request := s.sample(t, basis, e)
		a.owner = owner
		return a, request
	}

	a := autoscaling{owner: owner, lookAgain: s.Samples.Due}
	evaluated, next := s.evaluate(spec, history, in.Record, e)
	if next.String() != history.String() {
		if s.ProposalsStored == nil {
			return autoscaling{}, StoreProposals{History: next}
		}
		if !*s.ProposalsStored {
			return a, nil
		}
	}
	a.evaluation = &evaluated
	if evaluated.Recommendation != nil {
		owner.Wants, owner.Why = &evaluated.Recommendation.Count, evaluated.Proposal.Why
	}
	return a, nil
}

// OwnerOf returns a FederatedHPA as the owner of a count. A window overrides its bounds, and a sleep leaves them.
func OwnerOf(name string, least, greatest int32, window replicas.Limit) *replicas.Owner {
	return &replicas.Owner{Name: name, Min: window.Awake().Clamp(least), Max: window.Awake().Clamp(greatest)}
}

// obstacle returns what a user must change before a FederatedHPA may write anything.
func (s Snapshot) obstacle(t target, in replicas.Input) *autoscale.Problem {
	ref := s.Target.Ref
	switch {
	case t.frozen():
		return autoscale.Unable(record.Reason, t.problem.Message)
	case t.problem != nil:
		return autoscale.Unable(failedGetScale, t.problem.Message)
	case t.failure != nil:
		return autoscale.Unable(failedGetScale, t.failure.Error())
	case targets.HasBounds(ref.GroupKind):
		return autoscale.Unable(failedGetScale, fmt.Sprintf("spec.scaleTargetRef: "+noScale, ref.GroupKind))
	case in.Lead != nil:
		return autoscale.Inactive(autoscalingv1alpha1.ReasonOverruled, in.Overruling())
	}
	if claimants := s.claimants(); len(claimants) > 1 {
		return autoscale.Inactive(ambiguousSelector, fmt.Sprintf("%s is claimed by %s; keep one of them", ref, strings.Join(claimants, " and ")))
	}
	if t.retained {
		return autoscale.Inactive(ambiguousSelector, fmt.Sprintf("the members keep their own counts of %s; remove its label %s", ref, workv1alpha2.RetainReplicasLabel))
	}
	if problems := autoscale.Validate(s.Autoscalers[0].Spec); len(problems) > 0 {
		return autoscale.Inactive("InvalidMetricSourceType", problems.ToAggregate().Error())
	}
	return nil
}

// claimants names the autoscalers that act on the target, in order.
func (s Snapshot) claimants() []string {
	var names []string
	for i := range s.Autoscalers {
		names = append(names, "FederatedHPA "+s.Autoscalers[i].Name)
	}
	for i := range s.HPAs {
		// On a hub, one that is not propagated does nothing.
		if s.Standalone || policy.ClaimOn(&s.HPAs[i]) != (policy.Claim{}) {
			names = append(names, "HorizontalPodAutoscaler "+s.HPAs[i].Name)
		}
	}
	for i := range s.ScaledObjects {
		if policy.ClaimOn(&s.ScaledObjects[i]) != (policy.Claim{}) {
			names = append(names, "ScaledObject "+s.ScaledObjects[i].Ref.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (s Snapshot) basis(t target, count int32) Basis {
	object := &s.Autoscalers[0]
	return Basis{Autoscaler: object.UID, Generation: object.Generation, Target: s.Target.Object.GetUID(), Count: count, Window: t.restraint.Bound(t.window)}
}

func (s Snapshot) sharedMetrics() []string {
	return autoscale.Listed(s.Autoscalers[0].Annotations[autoscalingv1alpha1.SharedMetricsAnnotation])
}

func (s Snapshot) observation(spec autoscale.Spec, e autoscale.Evaluation) autoscale.Observation {
	return autoscale.Observation{
		Settings: s.Autoscaling, Spec: spec, Count: e.Count, Copies: s.copies(), Sites: s.Samples.Sites, Shared: s.sharedMetrics(), Now: e.Now,
	}
}

// evaluate turns the samples into a recommendation, and returns the history that must be stored before that acts.
func (s Snapshot) evaluate(spec autoscale.Spec, history autoscale.History, stored replicas.Record, e autoscale.Evaluation) (autoscale.Evaluation, autoscale.History) {
	if other := s.Samples.Overlap; other != "" {
		e.Problem = autoscale.Inactive(ambiguousSelector,
			fmt.Sprintf("its pods are also selected by the target of FederatedHPA %s; give the workloads selectors that do not overlap", other))
		return e, history
	}
	proposal := autoscale.Propose(s.observation(spec, e))
	e.Proposal = &proposal
	e.Problem = noAnswer(s.Samples.Sites, e.Count)

	history = history.For(s.Target.Object.GetUID(), e.Count)
	if by := stored.By; by != nil && by.Source == replicas.Edit && *spec.MinReplicas == 0 {
		history = history.AfterEdit(e.Count, by.At)
	}

	// A failure is remembered as a proposal of the present count, so that the window starts again when data returns.
	recommendation := autoscale.Recommend(autoscale.Input{
		Settings: s.Autoscaling, Spec: spec, Count: e.Count, Proposed: proposal.Count, Steps: stored.Steps, History: history, Now: e.Now,
	})
	if e.Problem == nil && proposal.Failure == nil {
		e.Recommendation = &recommendation
	}
	return e, recommendation.History
}

// noAnswer is nil if some placed cluster has answered. At zero any cluster will do.
func noAnswer(sites []autoscale.Site, count int32) *autoscale.Problem {
	switch {
	case slices.ContainsFunc(sites, func(site autoscale.Site) bool { return site.Problem == "" && (!site.Unplaced || count == 0) }):
		return nil
	case len(sites) == 0:
		return autoscale.Unable(failedGetScale, "no placed cluster answered")
	case sites[0].NoSelector:
		return autoscale.Inactive("InvalidSelector", sites[0].Problem)
	}
	return autoscale.Unable(failedGetScale, "no placed cluster answered; "+sites[0].Cluster+": "+sites[0].Problem)
}

// reportToAutoscalers sets the Outcome's Evaluation and Autoscalers, and adds the Event of a rescale.
func (s Snapshot) reportToAutoscalers(o *Outcome, r result, evaluation *autoscale.Evaluation) {
	stored := r.stored()
	if len(s.Autoscalers) == 0 && r.wroteFor(replicas.Autoscaler) {
		message := fmt.Sprintf("the count is to be %d, for FederatedHPA %s: %s", *stored.Base, stored.By.Name, stored.By.Why)
		o.Events = append(o.Events, model.Normal("Woken", message, s.Target.About()))
	}
	if evaluation == nil {
		return
	}
	o.Evaluation = evaluation
	if r.target.failure == nil && !r.target.frozen() {
		evaluation.ScaledToZero = new(stored.ScaledToZero())
	}
	if r.failure != nil {
		evaluation.WriteFailure = r.failure.Error()
	}
	if r.wroteFor(replicas.Autoscaler) && evaluation.Count != *stored.Base {
		message := fmt.Sprintf("scaled from %d to %d: %s", evaluation.Count, *stored.Base, stored.By.Why)
		o.Events = append(o.Events, model.Normal("SuccessfulRescale", message, AboutAutoscaler(&s.Autoscalers[0])))
	}
	for i := range s.Autoscalers {
		object, own := &s.Autoscalers[i], *evaluation
		if by := stored.By; by != nil && by.Source == replicas.Autoscaler && by.Name == object.Name {
			own.LastScale = by.At
		}
		status := autoscale.Status(object, own)
		if !equality.Semantic.DeepEqual(object.Status, status) {
			o.Autoscalers = append(o.Autoscalers, AutoscalerStatus{Index: i, Status: status, Events: newFailures(object, status)})
		}
	}
}

// newFailures returns a warning for each failure that is new in a status.
func newFailures(object *autoscalingv1alpha1.FederatedHPA, status autoscalingv2.HorizontalPodAutoscalerStatus) []model.Event {
	var events []model.Event
	warned := map[string]bool{autoscale.Disabled: true}
	for _, c := range status.Conditions {
		if c.Type == autoscalingv1alpha1.ConditionWorkWaiting && autoscale.Condition(object.Status, c.Type).Reason != c.Reason {
			events = append(events, model.Warning(string(c.Type), c.Message, AboutAutoscaler(object)))
		}
		isFailure := c.Status == corev1.ConditionFalse && c.Type != autoscalingv2.ScalingLimited && c.Type != autoscalingv2.ScaledToZero
		if !isFailure || warned[c.Reason] || autoscale.Condition(object.Status, c.Type).Reason == c.Reason {
			continue
		}
		warned[c.Reason] = true
		for _, reason := range eventReasons(c.Reason) {
			events = append(events, model.Warning(reason, c.Message, AboutAutoscaler(object)))
		}
	}
	return events
}

// eventReasons are those that Karmada's users expect for a condition's reason.
func eventReasons(reason string) []string {
	switch {
	case reason == failedGetBinding:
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
