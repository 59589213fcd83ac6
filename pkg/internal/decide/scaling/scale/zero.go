package scale

import (
	"fmt"
	"math"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// A FederatedHPA wakes a workload only from a zero that it has set itself. The target's record says which that is.

// reviewZero corrects what the record says about that. The correction is stored even if the count stays.
func (s Snapshot) reviewZero(t target, now time.Time) target {
	live, counted := t.live[replicas.Count]
	if !t.usable() || !counted {
		return t
	}
	if by := s.lostZero(t); by != nil {
		t.record.Base, t.record.Written, t.record.By = &live, &live, by
		t.recovered = true
	}
	if t.record.ScaledToZero() && (!t.record.Stands(live) || live == 0 && s.countIsAnothers()) {
		t.record.By = &replicas.Author{Source: replicas.Edit, At: now}
		t.recovered = true
	}
	return t
}

// countIsAnothers is true if somebody else is known to have set the count last, though perhaps back to what it was.
func (s Snapshot) countIsAnothers() bool {
	manager := history.WriterOf(s.Target.Object, s.Target.Kind.ReplicasPath).Manager
	return manager != "" && manager != model.FieldManager
}

// lostZero returns the author of a zero whose record a rollback has removed or replaced, by the FederatedHPA's status. It is nil
// if nothing is lost.
func (s Snapshot) lostZero(t target) *replicas.Author {
	in := replicas.Input{Live: t.live, Record: t.record}
	if len(s.Autoscalers) != 1 || t.live[replicas.Count] != 0 || in.Base() != 0 || t.record.ScaledToZero() {
		return nil
	}
	object := &s.Autoscalers[0]
	stopped := autoscale.Condition(object.Status, autoscalingv2.ScaledToZero)
	if stopped.Status != corev1.ConditionTrue {
		return nil
	}
	proposals, err := autoscale.ReadHistory(object.Annotations)
	if err != nil || proposals.Target != s.Target.Object.GetUID() {
		return nil
	}
	recorded := t.record.Fired[replicas.Count].At
	if t.record.By != nil {
		recorded = t.record.By.At
	}
	since := stopped.LastTransitionTime.UTC()
	if !recorded.Before(since) {
		return nil // it is the status that is behind
	}
	return &replicas.Author{Source: replicas.Autoscaler, Name: object.Name, At: since, Why: "the metrics showed no work", ToZero: true}
}

// formerOwner is for a target that has no FederatedHPA. If one has left it at zero, nothing would wake it, so it gets a replica.
func formerOwner(in replicas.Input) *replicas.Owner {
	if !in.ScaledToZero() {
		return nil
	}
	return &replicas.Owner{Name: in.Record.By.Name, Min: 1, Max: math.MaxInt32, HasZero: true, Gone: true}
}

// stop is why a FederatedHPA leaves its workload alone.
type stop struct {
	// cause says what holds the count, and remedy what ends that.
	cause, remedy string
	// waiting is the reason of the WorkWaiting condition. It is empty if the metrics are not to be read meanwhile.
	waiting string
}

// switchedOff is nil unless the workload is pinned, is held, is asleep, or is at a zero that the autoscaler may not end.
func (s Snapshot) switchedOff(t target, in replicas.Input, count int32) *stop {
	const switchOn = "scale it up to switch autoscaling on"
	pin, freeze := t.restraint.Pin, t.restraint.Freeze
	fired, hasFired := in.Record.Fired[replicas.Count]
	switch heldBy := s.Target.instance().HeldBy; {
	case pin != nil:
		return &stop{cause: fmt.Sprintf("ScalingPin %s has the workload at %d", pin.Name, pin.Replicas)}
	case count <= 0 && heldBy != "":
		return &stop{cause: replicas.Holders(heldBy) + " holds the workload at zero"}
	case t.window.Sleep:
		return &stop{cause: "the workload is asleep, by " + t.window.Source()}
	case count <= 0 && freeze.StopsIncreases() && (in.ScaledToZero() || in.Base() > 0):
		cause := fmt.Sprintf("%s keeps the workload at zero until %s", freeze.Source, replicas.Stamp(freeze.Until))
		return &stop{cause: cause, remedy: "tidectl thaw ends that", waiting: autoscalingv1alpha1.ReasonFrozen}
	case in.ScaledToZero():
		return nil
	case count <= 0 && hasFired && in.Record.By == nil && in.Record.Stands(0):
		cause := fmt.Sprintf("the workload is at zero, by rule %s of %s", fired.Rule, fired.Source)
		return &stop{cause: cause, remedy: switchOn, waiting: autoscalingv1alpha1.ReasonStoppedByRule}
	case count <= 0 && in.Base() > 0: // a pin or a sleep ends with this pass
		return &stop{cause: "the workload is on its way back from zero"}
	case count <= 0:
		return &stop{cause: "the workload is at zero", remedy: switchOn, waiting: autoscalingv1alpha1.ReasonStoppedByEdit}
	case t.window.Min > 0 && in.Base() <= 0:
		return &stop{
			cause:  "the workload's own count is zero, so it stays at the floor of " + t.window.Source(),
			remedy: "give it another count to switch autoscaling on",
		}
	case freeze != nil && in.Base() <= 0:
		return &stop{
			cause:  "the workload's own count is zero, and it returns to that after " + freeze.Source,
			remedy: "give it another count to switch autoscaling on",
		}
	}
	return nil
}

// problem takes what the metrics say of the work that waits, or nothing.
func (st stop) problem(work string) *autoscale.Problem {
	message := st.cause
	if work != "" {
		message += ", but work waits: " + work
	}
	if st.remedy != "" {
		message += "; " + st.remedy
	}
	return autoscale.Inactive(autoscale.Disabled, message)
}

// whileStopped changes no count. It goes on reading the metrics that need no pods, so that work which waits is reported.
func (s Snapshot) whileStopped(t target, in replicas.Input, st stop, e autoscale.Evaluation) (autoscaling, Request) {
	object := &s.Autoscalers[0]
	e.Problem = st.problem("")
	paused := autoscaling{evaluation: &e, sampling: Sampling{Action: Pause}, lookAgain: e.Now.Add(s.Autoscaling.Period)}
	if st.waiting == "" || !autoscale.CanWake(object.Spec) {
		return paused, nil
	}
	if len(in.Due) > 0 || autoscale.Condition(object.Status, autoscalingv2.ScalingActive).Reason != autoscale.Disabled {
		// That it is switched off, or what a rule makes of it, is said without waiting for a member.
		paused.lookAgain = e.Now.Add(min(s.Autoscaling.Period, problemPoll))
		return paused, nil
	}

	basis := s.basis(t, e.Count)
	if s.Samples == nil {
		return autoscaling{}, TakeSamples{Basis: basis}
	}
	if s.Samples.Sites == nil {
		a, request := s.sample(t, basis, e)
		if a.evaluation != nil {
			return paused, nil // that the metrics cannot be read is no failure of an autoscaler that is off
		}
		return a, request
	}
	proposal := autoscale.Propose(s.observation(object.Spec, e))
	e.Stopped = proposal.Metrics
	if proposal.Count > 0 {
		e.Problem, e.WorkWaiting = st.problem(proposal.Why), st.waiting
	}
	return autoscaling{evaluation: &e, lookAgain: s.Samples.Due}, nil
}

// ruleToZeroProblem is for the rules of a FederatedHPA. It is nil unless one sets a minReplicas of 0 that the API server will refuse.
func (s Snapshot) ruleToZeroProblem(source Cron) *rules.Problem {
	if !s.Target.Exists() {
		return nil
	}
	problem := rules.CheckMinimums(source.Rules, s.Target.Object)
	if problem == nil {
		return nil
	}
	return &rules.Problem{Reason: autoscalingv1alpha1.ReasonInvalidRule, Message: problem.Error()}
}
