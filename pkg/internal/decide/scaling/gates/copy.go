package gates

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// CopySnapshot is a template's copy in one member.
type CopySnapshot struct {
	Workload
	Kind model.Kind
	// Template and Plan are nil if there is none.
	Template  *unstructured.Unstructured
	Plan      *delivery.Plan
	Report    delivery.Report
	Connected bool
	// Shown are the waits of the last decision. They only keep Events from being repeated, and stand in while it is Undecided.
	Shown model.Waits
	Observed
	// WriteFailure is why the write that this same snapshot led to has failed.
	WriteFailure error
}

// CopyAction is what a copy needs.
type CopyAction int

const (
	// Wait is for a copy that cannot be seen. What was prepared stays so, and a notice follows when its member is back.
	Wait CopyAction = iota
	// Forget is for a copy that is gone, or whose count is no longer decided here.
	Forget
	// Allow is for all others. The rest of the CopyOutcome is set only with it.
	Allow
)

// CopyOutcome is what to do about a copy, in the order of its fields.
type CopyOutcome struct {
	Action CopyAction
	// Gates may hold a Request, and then nothing below is set.
	Gates Outcome
	// Departure is to be recorded on the hub's other zones in the member, as mirror.DepartedAnnotation. It is set if the
	// copy's last pods go, since its own time of decrease will go with it.
	Departure string
	Allowance delivery.Allowance
	// Events follow once the Allowance has been carried out.
	Events []model.Event
	// Refusal is to be remembered, and Failure is worth a retry.
	Refusal Refusal
	Failure error
}

// Writes is false if the Allowance has only waits to show.
func (o CopyOutcome) Writes() bool { return o.Allowance.ResourceVersion != "" }

// DecideCopy brings a member's copy as near to its share as the holds and gates allow.
func DecideCopy(s CopySnapshot, now time.Time) CopyOutcome {
	if s.Plan == nil {
		return CopyOutcome{Action: Forget}
	}
	target, targeted := s.Plan.Targets[s.Cluster]
	held := s.Report.Copy
	switch {
	case targeted && (!s.Report.Known || !s.Connected):
		return CopyOutcome{Action: Wait}
	case !targeted || s.Template == nil || held == nil || held.Count == nil || target.LetsGo():
		return CopyOutcome{Action: Forget}
	case !target.Guarded && held.HeldBy == "":
		return CopyOutcome{Action: Forget}
	}

	settings := s.settings(target)
	gates := Decide(Snapshot{
		Ref: s.Ref, Instance: held.Instance, Settings: settings, Base: baseOf(target, held), Window: target.Window.Asleep(), Observed: s.Observed,
	}, now)
	o := CopyOutcome{Action: Allow, Gates: gates}
	if gates.Request != nil {
		return o
	}

	about := model.About(s.Kind.GVK, s.Template)
	o.Allowance = delivery.Allowance{Share: target.Share, Waits: gates.Waits}
	if gates.Undecided {
		o.Allowance.Waits = s.Shown
	}
	switch {
	case gates.Failure != nil:
		o.Failure = gates.Failure
	case apierrors.IsNotFound(s.WriteFailure): // it has just been deleted
	case s.WriteFailure != nil:
		o.Failure = s.WriteFailure
		if gates.Count < *held.Count {
			o.Refusal = RefusalOf(s.WriteFailure, now)
		}
	case gates.Count != *held.Count || gates.Marks != nil:
		o.Allowance.ResourceVersion = held.ResourceVersion
		o.Allowance.Count = gates.Count
		o.Allowance.Marks = gates.Marks
		o.Allowance.KeepClaims = s.Plan.MustKeepClaims(s.Cluster, s.Template)
		o.Events = gates.Written(s.Cluster, about)
		if target.Leaving() && gates.Count == 0 && *held.Count > 0 && settings.Group != "" {
			o.Departure = settings.Departure(s.Ref.Name, now)
		}
	}
	if o.Failure != nil {
		o.Allowance.Waits = model.Waits{cannotSet(o.Failure)}
	}
	o.Events = append(o.Events, WaitEvents(s.Cluster, s.Shown, o.Allowance.Waits, about)...)
	return o
}

// settings are the template's, unless an override has changed them for this member.
func (s CopySnapshot) settings(target delivery.Target) mirror.Settings {
	if target.Manifest != nil && target.Manifest.Overridden != nil {
		return *target.Manifest.Overridden
	}
	return mirror.Read(s.Template)
}

// baseOf is the share, unless the hub does not set the copy's count. Then only a hold is made or undone.
func baseOf(target delivery.Target, held *delivery.Copy) int32 {
	if target.Own || target.Action == delivery.Freeze || target.Leaving() && !target.Guarded {
		return held.Own(target.Share)
	}
	if m := target.Manifest; m != nil && m.Lowers && !held.Lowered && held.Hash != m.Hash {
		// A window has lowered the share, and the copy does not say yet what to restore.
		return max(target.Share, held.Own(target.Share))
	}
	return target.Share
}

// ChangeIsOnItsWay says whether a member's copy has yet to get a change that its template has. A later zone waits for that.
func ChangeIsOnItsWay(template *unstructured.Unstructured, plan *delivery.Plan, cluster string, report delivery.Report) bool {
	if template == nil || plan == nil || report.Copy == nil || plan.Targets[cluster].Action == delivery.Freeze {
		return false
	}
	return plan.Origin.Generation < template.GetGeneration() || report.State == delivery.Pending
}
