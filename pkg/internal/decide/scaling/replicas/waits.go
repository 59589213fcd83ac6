package replicas

import (
	"fmt"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// WaitReason is a kind of Wait. It is an Event's reason and a metric's label.
type WaitReason string

// What a count can wait for. Only the last three need a person.
const (
	WaitDrain    WaitReason = "Draining"
	WaitZone     WaitReason = "WaitingForZone"
	WaitHold     WaitReason = "Held"
	WaitOperator WaitReason = "LeftToRolloutOperator"
	WaitRival    WaitReason = "CountReverted"
	WaitPod      WaitReason = "DrainFailed"
	WaitInvalid  WaitReason = "InvalidScalingSettings"
)

// Wait is something that keeps a workload from the count that it should have, or that needs mending. Its message stays
// the same for as long as its cause does.
type Wait struct {
	Reason  WaitReason `json:"reason"`
	Message string     `json:"message"`
}

// Waitf formats a Wait.
func Waitf(reason WaitReason, format string, args ...any) Wait {
	return Wait{reason, conditions.Shorten(fmt.Sprintf(format, args...))}
}

// Stamp writes a deadline, rounded up to the second.
func Stamp(t time.Time) string {
	return t.Add(time.Second - 1).UTC().Format(time.RFC3339)
}
