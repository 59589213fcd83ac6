package scale

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
)

// Request is something that must be read or stored before the decision can go on. No answer is asked for twice.
type Request interface{ isRequest() }

// ReadEditTimes asks when the specs of some Crons last changed, which may have been while no process ran. The answer is
// each one's Edited. One that cannot be read is to be taken out of the Snapshot.
type ReadEditTimes struct {
	// Crons are indexes into Snapshot.Crons.
	Crons []int
}

// StoreStarts asks for the moments from which new or edited rules count to be made durable, before those can act. The
// answer is each Cron's Starts. One that cannot be written is to be taken out of the Snapshot.
type StoreStarts struct {
	// Starts are by index into Snapshot.Crons.
	Starts map[int]rules.Starts
}

// ReadScale asks for the target's /scale. The answer is its Scale, or its Failure.
type ReadScale struct{}

// ConfirmTarget asks for the target as the API server has it now. The answer is a new Target, or its Failure, and
// Answers.TargetConfirmed.
type ConfirmTarget struct{}

// ReadManagers asks which field managers own the target's count. The answer is Answers.Managers.
type ReadManagers struct{}

// TakeSamples asks for the samples that have come for a basis. The answer is Answers.Samples.
type TakeSamples struct{ Basis Basis }

// ReadEligible asks in which clusters a hub's workload could run. The answer is Answers.Eligible.
type ReadEligible struct{ Workload Workload }

// StoreProposals asks for the first autoscaler's history to be made durable, before the count that follows from it. The
// answer is Answers.ProposalsStored.
type StoreProposals struct{ History autoscale.History }

// AskGates passes a request of the gates on. The answer goes in Snapshot.Gates.
type AskGates struct{ Request gates.Request }

func (ReadEditTimes) isRequest()  {}
func (StoreStarts) isRequest()    {}
func (ReadScale) isRequest()      {}
func (ConfirmTarget) isRequest()  {}
func (ReadManagers) isRequest()   {}
func (TakeSamples) isRequest()    {}
func (ReadEligible) isRequest()   {}
func (StoreProposals) isRequest() {}
func (AskGates) isRequest()       {}

// Answers are zero until they have been asked for.
type Answers struct {
	TargetConfirmed bool
	Managers        *Managers
	Samples         *Samples
	Eligible        *Eligible
	ProposalsStored *bool
	// PatchFailure is why the Patch that this same snapshot led to has failed.
	PatchFailure error
}

// Managers are the field managers that own a count.
type Managers struct {
	// Known is false if they could not be read.
	Known bool
	Names []string
}

// Eligible are the clusters that could get a share of a Divided workload, in order.
type Eligible struct {
	Clusters []string
	// AwaitsConnection is true if one of them is Ready and not connected yet, as after a start.
	AwaitsConnection bool
	Failure          error
}

// Basis is what samples are taken for. They are of no use once it has changed.
type Basis struct {
	Autoscaler, Target types.UID
	Generation         int64
	Count              int32
	Window             replicas.Limit
}

// Samples is the state of a target's sampling.
type Samples struct {
	// Sites are nil unless a round has been taken for the basis, and has not been used.
	Sites []autoscale.Site
	// AwaitsOthers is true if there are sites that must wait until the namespace's other targets have been read.
	AwaitsOthers bool
	// Overlap names another FederatedHPA whose target selects some of the same pods.
	Overlap string
	// Running is true while a round is being taken. The target is queued when that ends.
	Running bool
	// Due is when the next round is. It is zero if there has been none for the basis.
	Due time.Time
	// UnsettledSince is when a round was first put off by Settle, or zero.
	UnsettledSince time.Time
	// Sharers are a few clusters that had every shared metric in the last round.
	Sharers []string
}
