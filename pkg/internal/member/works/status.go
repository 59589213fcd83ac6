package works

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	workv1alpha1 "github.com/tideway-io/tideway/apis/work/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/copystate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// UpdateStatus brings a Work's status up to what the agent knows of its order. It returns false, and changes nothing,
// while the stored one says more, as after a start, and while an apply is under way, which spares the hub a write.
func UpdateStatus(status *workv1alpha1.WorkStatus, state *copystate.State, seen copystate.Observation, now time.Time) bool {
	order, stored := state.Order(), status.Report
	target, held, applied := order.Target(), seen.Copy, state.IsApplied(seen)
	report := workv1alpha1.Report{
		ObservedGeneration: order.Origin.Generation, Failure: state.Problem(seen).Message, Removed: state.Report(seen).State == delivery.Removed,
		Known: seen.Known, EverKnown: seen.Known || stored.EverKnown, Fresh: seen.Fresh,
	}
	// An agent that was never allowed to see the kind has applied nothing that it would have to remove.
	if target.Leaving() && seen.Forbidden && !report.EverKnown {
		report.Removed = true
	}
	current := stored.ObservedGeneration == report.ObservedGeneration
	switch {
	case current && stored.Removed && report.Removed && !seen.Known:
		return false
	case report.Removed:
		report.Failure, held = "", nil
	case report.Failure != "":
	case !seen.Known:
		return false
	case current && stored.Removed && held == nil:
		return false
	case current && stored.Failure != "" && !state.Settled():
		return false
	case !current && target.Action == delivery.Apply && !applied:
		return false
	}

	status.ManifestStatuses = nil
	if held != nil {
		report.Copy = describe(held, order.ReportWhole)
		status.ManifestStatuses = []workv1alpha1.ManifestStatus{{Identifier: workv1alpha1.ResourceIdentifier{
			Group: order.GVK.Group, Version: order.GVK.Version, Kind: order.GVK.Kind, Resource: seen.Resource, Namespace: order.Ref.Namespace, Name: order.Ref.Name,
		}}}
		if held.Status != nil {
			status.ManifestStatuses[0].Status = &runtime.RawExtension{Raw: canonical(held.Status)}
		}
	}
	status.Report = report
	conditions.Set(&status.Conditions, report.ObservedGeneration, now, workConditions(report, target, applied)...)
	return true
}

// canonical spells JSON with sorted keys and without nulls. That comes back from the hub as it was sent, so a status
// which has not changed compares as equal.
func canonical(text []byte) []byte {
	var fields map[string]any
	if json.Unmarshal(text, &fields) != nil {
		return text
	}
	dropNulls(fields)
	sorted, _ := json.Marshal(fields) // it has just been decoded
	return sorted
}

func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if item == nil {
				delete(value, key)
			}
			dropNulls(item)
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}

func workConditions(report workv1alpha1.Report, target delivery.Target, applied bool) []metav1.Condition {
	reason, message := "Applying", "the order is being carried out"
	dispatching := conditions.Of(workv1alpha1.ConditionDispatching, true, "Dispatching", "the agent follows this Work")
	if target.Action == delivery.Freeze {
		reason, message = "SuspendDispatching", "the copy is left as it is; its binding says why"
		dispatching = conditions.Of(workv1alpha1.ConditionDispatching, false, reason, message)
	}
	if target.Action == delivery.Keep {
		reason, message = "Kept", "the copy is no longer wanted, and is not deleted"
	}
	switch {
	case report.Removed && target.Action == delivery.Restore:
		reason, message = "Restored", "the copy has back what the hub had lowered"
	case report.Removed:
		reason, message = "Removed", "the member holds no copy of the hub's"
	case report.Failure != "":
		reason, message = "AppliedFailed", report.Failure
	case applied:
		reason, message = "AppliedSuccessful", "the copy has the manifest's content"
	}
	return []metav1.Condition{conditions.Of(workv1alpha1.ConditionApplied, applied && report.Failure == "", reason, message), dispatching}
}

// describe leaves out the version of a copy that the hub never patches, since each new one would be a write.
func describe(c *delivery.Copy, whole bool) *workv1alpha1.Copy {
	described := &workv1alpha1.Copy{
		UID: c.UID, Generation: c.Generation, Hash: c.Hash.String(), Membership: c.Membership,
		Replicas: c.Count, FirstOrdinal: c.FirstOrdinal, HeldBy: c.HeldBy, SavedReplicas: c.Saved, IgnoresWatchdogs: c.Ignored, Lowered: c.Lowered,
	}
	if c.Count != nil {
		described.ResourceVersion = c.ResourceVersion
	}
	if whole && c.Whole != nil {
		described.Object = &runtime.RawExtension{Raw: c.Whole}
	}
	return described
}

// ReportedCopy is the reverse of describe, and nil if the member has no copy.
func ReportedCopy(status workv1alpha1.WorkStatus, hub string) *delivery.Copy {
	r := status.Report.Copy
	if r == nil {
		return nil
	}
	c := &delivery.Copy{Generation: r.Generation, Hub: hub, Labelled: true, Lowered: r.Lowered, Membership: r.Membership, Hash: render.ParseHash(r.Hash), Instance: replicas.Instance{
		UID: r.UID, ResourceVersion: r.ResourceVersion, Count: r.Replicas, FirstOrdinal: r.FirstOrdinal, HeldBy: r.HeldBy, Saved: r.SavedReplicas, Ignored: r.IgnoresWatchdogs,
	}}
	if r.Object != nil {
		c.Whole = r.Object.Raw
	}
	if len(status.ManifestStatuses) > 0 && status.ManifestStatuses[0].Status != nil {
		c.Status = status.ManifestStatuses[0].Status.Raw
	}
	return c
}
