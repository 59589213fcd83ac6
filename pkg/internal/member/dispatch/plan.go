package dispatch

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Plan says what each member should do about one template. Once it is set it must not be modified.
type Plan struct {
	Ref model.Ref
	GVK schema.GroupVersionKind
	// ReplicasPath is where the kind keeps its count, if it has one.
	ReplicasPath []string
	// Rules interpret the copies. A plan that only removes them needs none.
	Rules interpreter.Rules
	// Targets are by cluster name.
	Targets map[string]Target
	Origin  Origin
	// Fresh is true if the plan follows from a change that the members cannot have yet.
	Fresh bool

	// whole stands in, in an agent, for the hub's scripts that read whole copies.
	whole bool
}

func (p *Plan) needsWhole() bool { return p.whole || p.Rules.NeedsWhole() }

// Frozen returns why no copy may be written, or nothing if one may.
func (p *Plan) Frozen() (why string) {
	for _, target := range p.Targets {
		if target.Action == Apply || target.Shown == Pending {
			return ""
		}
		why = max(why, target.Why)
	}
	return why
}

// Origin is what a plan was made from, so that the members' reports are read against the same.
type Origin struct {
	// Template is empty when the template is gone.
	Template   types.UID
	Generation int64
	// Binding is empty for a Namespace that has none.
	Binding           string
	BindingUID        types.UID
	BindingGeneration int64

	// Decided is true if Tideway placed this generation of the binding, and Failure says why that failed.
	Decided      bool
	Failure      *placement.Failure
	AffinityName string
	// Placed is true if the targets' shares are those of the template's count.
	Placed  bool
	Divided bool
	// Remark qualifies a placement that succeeded, and Moving says which givers wait for the receivers.
	Remark, Moving string
	// Window is the one that bounds the count.
	Window replicas.Limit
	// Quota is true for the plan of a FederatedResourceQuota, which has neither template nor binding.
	Quota bool
}

// Action is what happens to one copy.
type Action int

const (
	// Apply keeps the copy equal to the manifest.
	Apply Action = iota
	// Freeze only watches the copy.
	Freeze
	// Keep only watches for it to go. This action and those below are for departures.
	Keep
	// Release restores what the hub lowered, leaves it running, and takes the hub's marks off it.
	Release
	// Restore restores what the hub lowered, and is then done with it.
	Restore
	// remove deletes it. Only Depart gives this order.
	remove
)

var fates = map[departure.Fate]Action{departure.Keep: Keep, departure.Release: Release, departure.Restore: Restore, departure.Delete: remove}

// Depart returns the order for a copy that is no longer wanted.
func Depart(c departure.Case) Target {
	return Target{Action: fates[departure.Admit(c)], Cause: c.Cause}
}

// Target is one member's part of a plan.
type Target struct {
	Action Action
	// Cause is why a copy that is leaving is no longer wanted.
	Cause departure.Cause
	// Manifest is what the copy should be. Apply needs one.
	Manifest *render.Manifest
	Share    int32
	// Why explains a Freeze. Shown is the state to report for it, if that is not Frozen.
	Why   string
	Shown State
	// UndoWindows has a frozen copy given back what windows have lowered.
	UndoWindows bool
	// Evicted marks a copy that is kept only until its replacement is healthy.
	Evicted bool
	// Guarded leaves the count to the writer of replicas, which brings it to Share as holds and gates allow. An apply then
	// echoes the count that it finds, and a deletion waits until that is zero.
	Guarded bool
	// Window is the one that bounds the copy.
	Window replicas.Limit
	// Own is true if the count is the member's, and not Share.
	Own bool
	// Giving is true while replicas of a workload with claims go from this copy to others.
	Giving bool

	// serial tells this order from an equal one that was withdrawn in between.
	serial uint64
}

// Leaving is true if the copy is no longer wanted, and counts for nothing.
func (t Target) Leaving() bool { return t.Action != Apply && t.Action != Freeze }

// Deletes is true if the copy is to be deleted.
func (t Target) Deletes() bool { return t.Action == remove }

// KeepsClaims is true if a decrease of the copy only moves replicas, and so must delete no volume claim.
func (t Target) KeepsClaims() bool {
	return t.Giving || t.Deletes() && t.Cause != departure.TemplateDeleted
}

// LetsGo is true if the copy is to run on without the hub.
func (t Target) LetsGo() bool { return t.Action == Release || t.Action == Restore }

func (t Target) sameOrder(other Target) bool {
	return t.Action == other.Action && t.Guarded == other.Guarded && t.UndoWindows == other.UndoWindows &&
		(t.Action != Apply || t.Manifest.Hash == other.Manifest.Hash)
}

// equal goes by the manifests' hashes.
func (t Target) equal(other Target) bool {
	same := t.Manifest == other.Manifest || t.Manifest != nil && other.Manifest != nil && t.Manifest.Hash == other.Manifest.Hash
	t.Manifest, other.Manifest = nil, nil
	return same && t == other
}

// State is how far a member has come with its target.
type State int

const (
	// Disconnected means that the member is not Ready, or has not been reached since this process began.
	Disconnected State = iota
	// Syncing means that what the member holds is still being read.
	Syncing
	// Pending means that a write is on its way.
	Pending
	// Applied means that the copy has the manifest's content.
	Applied
	// Waiting means that it has the content, and that a hold or a gate keeps it from its count.
	Waiting
	// Frozen means that it lacks the content, and that the target forbids a write.
	Frozen
	// Failed writes are being retried.
	Failed
	// Removed means that the member has confirmed that it holds no copy of ours, or that it has carried out a Restore.
	Removed
)

// Report is what is known of one member's copy.
type Report struct {
	State State
	// Message explains Failed, Waiting and Frozen.
	Message string
	// Known is true if Copy can be believed, also when it is nil.
	Known bool
	// Fresh is true if the watch behind Copy is also connected now.
	Fresh bool
	Copy  *Copy

	// doubted is true if a write for an earlier order may have changed the copy since.
	doubted bool
}

// NothingToRestore is true if it is certain that the hub has lowered nothing in the copy.
func (r Report) NothingToRestore() bool {
	return r.Known && !r.doubted && r.State != Pending && !r.Copy.isLowered()
}

// Member puts a report in the terms of the status rules.
func (r Report) Member(name string, target Target) aggregate.Member {
	m := aggregate.Member{Name: name, Desired: target.Share, Silent: !r.Known && r.State != Failed, Current: r.State == Applied || r.State == Waiting}
	if r.State == Failed {
		m.Problem = r.Message
	}
	if held := r.Copy; held != nil {
		m.Exists, m.Generation, m.Count, m.Status, m.Object = true, held.Generation, held.Count, held.Status, held.whole
		if target.Own && held.Count != nil {
			m.Desired = held.Own(target.Share)
		}
	}
	return m
}
