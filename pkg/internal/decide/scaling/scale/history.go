package scale

import (
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// patchWithHistory is the target's patch. That also has its history and its savings, unless its binding keeps those.
func (s Snapshot) patchWithHistory(in replicas.Input, l limited) *Patch {
	live, counted := in.Live[replicas.Count]
	if !counted || !s.Target.KeepsRecord() {
		return s.Target.patchFor(l.decision, l.marks)
	}
	writer := history.WriterOf(s.Target.Object, s.Target.Kind.ReplicasPath)
	l.decision.Record = withAuthors(in, l, writer)
	if !s.keepsOwnHistory() {
		return s.Target.patchFor(l.decision, l.marks)
	}

	marks, observed, uid := replicas.Marks{}, s.observe(live, l), s.Target.Object.GetUID()
	changes, changesErr := history.Read(s.Target.annotation(history.Annotation), uid)
	missed := changes.CatchUp(live, writer, in.Now)
	if differs := changes.Observe(live, observed, in.Now); changesErr == nil && (differs || missed != nil) {
		marks[history.Annotation] = new(changes.String())
	}
	savings, savingsErr := history.ReadSavings(s.Target.annotation(history.SavingsAnnotation), uid)
	ended := endRate(&savings, writer, missed)
	if differs := savings.SetRate(s.rateOfSavings(observed), in.Now); savingsErr == nil && (differs || ended) {
		marks[history.SavingsAnnotation] = new(savings.String())
	}

	patch := s.Target.patchFor(l.decision, l.marks.With(marks))
	patch.unrecorded = errors.Join(changesErr, savingsErr)
	return patch
}

// withAuthors returns the decision's Record with what only this decision can tell: whose edit the base is, and the pin or the
// freeze that ends.
func withAuthors(in replicas.Input, l limited, writer history.Writer) replicas.Record {
	before, after, live := in.Record, l.decision.Record, in.Live[replicas.Count]
	if by := after.By; by != nil && by != before.By && by.Source == replicas.Edit && writer.Manager != model.FieldManager {
		after.By = &replicas.Author{Source: replicas.Edit, Name: writer.Manager, Why: writer.Subresource, At: by.At}
	}
	_, changesCount := l.decision.Write[replicas.Count]
	goal := history.Observation{Live: live, Record: after, Limit: l.window}.Goal()
	moves := before.Stands(live) && (changesCount || goal != live)
	switch {
	case moves && before.Pin != nil && after.Pin == nil:
		after.Ended = &replicas.Ended{Pin: before.Pin.Name, At: in.Now}
	case moves && before.Frozen != nil && after.Frozen == nil && ptr.Equal(before.Base, after.Base):
		after.Ended = &replicas.Ended{Freeze: before.Frozen.Source, At: in.Now}
	case after.By != before.By || !ptr.Equal(before.Base, after.Base):
		after.Ended = nil
	}
	return after
}

// keepsOwnHistory is false for a template that is propagated, and for a hub's copy.
func (s Snapshot) keepsOwnHistory() bool {
	if s.Standalone {
		return !IsCopy(s.Target.Object, true)
	}
	return policy.ClaimOn(s.Target.Object) == policy.Claim{}
}

func (s Snapshot) observe(live int32, l limited) history.Observation {
	count, written := l.decision.Write[replicas.Count]
	if !written {
		count = live
	}
	o := history.Observation{Count: count, Live: count, Record: l.decision.Record, Limit: l.window, Writer: history.Writer{Manager: model.FieldManager}}
	if l.gates != nil && l.gates.Held && !s.Target.instance().Ignored {
		o.Watchdogs = s.Gates.Watchdogs
	}
	return o
}

// rateOfSavings is nothing on a hub, where a template that is not propagated has no pods.
func (s Snapshot) rateOfSavings(o history.Observation) history.Rate {
	fewer := int64(o.WithoutWindows()) - int64(o.Count)
	if !s.Standalone || fewer == 0 {
		return history.Rate{}
	}
	return history.RateOf(fewer, podspec.Requirements(podspec.Of(s.Target.Object)))
}

// endRate ends the stored rate at a change that was missed, which may be nil. If a rollback has brought an old rate back,
// nothing says how long that held, and it counts for nothing.
func endRate(savings *history.Savings, writer history.Writer, missed *history.Change) (ended bool) {
	switch {
	case writer.SavingsRestored:
		return savings.SetRate(history.Rate{}, time.Unix(savings.At, 0))
	case missed != nil:
		return savings.SetRate(history.Rate{}, missed.At)
	}
	return false
}

// savingsAreOutdated is true if a window saves at another rate than is stored, as after an edit of the pods' requests,
// or if a rollback has brought an old rate back.
func (s Snapshot) savingsAreOutdated(t target, l limited) bool {
	live, counted := t.live[replicas.Count]
	if !s.Standalone || !counted || !s.Target.KeepsRecord() || !s.keepsOwnHistory() {
		return false
	}
	savings, err := history.ReadSavings(s.Target.annotation(history.SavingsAnnotation), s.Target.Object.GetUID())
	if err != nil || savings.Began == 0 {
		return false
	}
	isOldRate := savings.Rate != history.Rate{} && history.WriterOf(s.Target.Object, s.Target.Kind.ReplicasPath).SavingsRestored
	return isOldRate || savings.Rate != s.rateOfSavings(s.observe(live, l))
}

// reportHistory adds an Event if the patch cannot be recorded.
func (s Snapshot) reportHistory(o *Outcome) {
	if o.Patch != nil && o.Patch.unrecorded != nil {
		o.Events = append(o.Events, history.Unreadable(o.Patch.unrecorded, s.Target.About()))
	}
}

func (w Workload) annotation(key string) string {
	text, _, _ := unstructured.NestedString(w.Object.Object, "metadata", "annotations", key)
	return text
}
