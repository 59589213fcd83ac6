package replicas

import (
	"slices"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// What a count can wait for. Each is also an Event's reason and a metric's label. The message of a wait stays the same
// for as long as its cause does.
const (
	WaitDrain    model.Reason = "Draining"
	WaitZone     model.Reason = "WaitingForZone"
	WaitHold     model.Reason = "Held"
	WaitFreeze   model.Reason = "Frozen"
	WaitOperator model.Reason = "LeftToRolloutOperator"
	WaitRival    model.Reason = "CountReverted"
	WaitPod      model.Reason = "DrainFailed"
	WaitInvalid  model.Reason = "InvalidScalingSettings"
)

// EndsByItself is false for a wait that needs a person.
func EndsByItself(wait model.Wait) bool {
	return wait.Reason == WaitDrain || wait.Reason == WaitZone || wait.Reason == WaitHold || wait.Reason == WaitFreeze
}

// SameWait leaves Until out, which a record of version 1 lacks and which the message states too.
func SameWait(a, b model.Wait) bool {
	return a.Reason == b.Reason && a.Cluster == b.Cluster && a.Message == b.Message
}

// SameWaits is SameWait for lists.
func SameWaits(a, b []model.Wait) bool { return slices.EqualFunc(a, b, SameWait) }

// Deadline rounds a time up to the second, in UTC.
func Deadline(t time.Time) time.Time { return t.Add(time.Second - 1).Truncate(time.Second).UTC() }

// Stamp writes a Deadline.
func Stamp(t time.Time) string { return Deadline(t).Format(time.RFC3339) }
