package dispatch

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/placement"
	"github.com/tideway-io/tideway/pkg/internal/render"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

// Plan says what each member should do about one template. Once it is set it must not be modified.
type Plan struct {
	Ref templates.Ref
	GVK schema.GroupVersionKind
	// ReplicasPath is where the kind keeps its count, if it has one.
	ReplicasPath []string
	// Targets are by cluster name.
	Targets map[string]Target
	Origin  Origin
	// Fresh is true if the plan follows from a change that the members cannot have yet.
	Fresh bool
}

// Frozen returns why no copy may be written, or nothing if one may.
func (p *Plan) Frozen() (why string) {
	for _, target := range p.Targets {
		if target.Action == Apply {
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
}

// Action is what happens to one copy.
type Action int

const (
	// Apply keeps the copy equal to the manifest.
	Apply Action = iota
	// Freeze only watches the copy.
	Freeze
	// Delete deletes it.
	Delete
	// Release leaves it running and takes the hub's marks off it.
	Release
)

// Target is one member's part of a plan.
type Target struct {
	Action Action
	// Manifest is what the copy should be. Apply needs one.
	Manifest *render.Manifest
	Share    int32
	// Why explains a Freeze.
	Why string
	// Guarded leaves the count to the writer of replicas, which brings it to Share as holds and gates allow. An apply then
	// echoes the count that it finds, and a deletion waits until that is zero.
	Guarded bool
	// Own is true if the count is the member's, and not Share.
	Own bool

	// serial tells this order from an equal one that was withdrawn in between.
	serial uint64
}

// Leaving is true if the copy is on its way out of the hub's care.
func (t Target) Leaving() bool { return t.Action == Delete || t.Action == Release }

func (t Target) sameOrder(other Target) bool {
	return t.Action == other.Action && t.Guarded == other.Guarded && (t.Action != Apply || t.Manifest.Hash == other.Manifest.Hash)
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
	// Removed means that the member has confirmed that it holds no copy of ours.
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
}
