package gates

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Request is one of CallPods, RecallHook, ReadZones and TakeTurn. No answer is asked for twice.
type Request interface{ isRequest() }

// CallPods asks for an Order to be carried out in the background, and for what is known so far. The answer is
// Answers.Hook for the last-moment call, and otherwise Answers.Drain.
type CallPods struct{ Order Order }

// RecallHook asks for the verdict on the last-moment call that was last made. It calls no pod. The answer is
// Answers.LastHook.
type RecallHook struct{ Order Order }

// ReadZones asks for a group's workloads as they are now, since one may have shrunk a moment ago. The answer is
// Answers.Zones.
type ReadZones struct{ Group string }

// TakeTurn asks to be the one workload of a group that changes. The answer is Answers.Turn.
type TakeTurn struct {
	Group string
	// Lowers is true for a decrease.
	Lowers bool
}

func (CallPods) isRequest()   {}
func (RecallHook) isRequest() {}
func (ReadZones) isRequest()  {}
func (TakeTurn) isRequest()   {}

// Answers are nil until they have been asked for.
type Answers struct {
	Drain, Hook *Verdict
	// LastHook is the zero Verdict unless the call has been made, and is not yet due again.
	LastHook *Verdict
	Zones    *Zones
	Turn     *Turn
}

// Zones are the workloads of a group in one cluster, the asking one among them.
type Zones struct {
	Workloads []unstructured.Unstructured
	Failure   error
}

// Turn is the answer to TakeTurn.
type Turn struct {
	Granted bool
	// At is when it was asked for.
	At time.Time
	// First is the zone that goes first. It is empty while the order is open.
	First string
	Retry time.Time
}
