package member

import (
	"errors"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Why an Allowance was not written. Neither is worth a retry: a Notice follows when there is something new to decide on.
var (
	// ErrSuperseded means that a later Allowance or plan came first.
	ErrSuperseded = errors.New("a later decision has replaced this one")
	// ErrUnreachable means that the member is not Ready, or has left.
	ErrUnreachable = errors.New("the cluster is not Ready")
)

// Fleet is the clusters in which workloads run: a hub's members, or in standalone mode the one cluster, whose name is
// empty. It is safe for concurrent use.
type Fleet interface {
	// Reports returns a template's plan, or nil, and a report for each of its targets. Neither may be modified.
	Reports(ref model.Ref) (*delivery.Plan, map[string]delivery.Report)
	// Report is Reports for one member, in time that does not depend on the others. The report is zero if the plan does not
	// mention that member.
	Report(ref model.Ref, cluster string) (*delivery.Plan, delivery.Report)
	// Member never returns nil. A name that is no member's gives one that is unreachable.
	Member(name string) Member
	// Subscribe calls fn, which must not block, with every later notice.
	Subscribe(fn func(Notice))
	// Guarded names, in order, those of a notice's members whose copy needs an Allowance: its target is guarded, or it is
	// still held.
	Guarded(notice Notice) []string
	// Hub is the identity that copies carry. It is empty in standalone mode.
	Hub() string
}

// Member is one cluster of a Fleet, however it is reached. It is safe for concurrent use.
type Member interface {
	Name() string
	// Connection is nil while the member is unreachable.
	Connection() *Connection
	// Allow hands a copy's writer what holds and gates allow it, in place of any Allowance that is yet to be written.
	//
	// done is called exactly once, with no lock held, perhaps before Allow returns, and must not block. It gets nil if
	// the Allowance was written or needed no write; reports then show the copy as written, and the Allowance's waits.
	// Otherwise it gets the API server's error, ErrSuperseded or ErrUnreachable, and the earlier waits stand. A write
	// that fails is not repeated, and may have taken effect.
	Allow(ref model.Ref, allowance delivery.Allowance, done func(error))
}

// Notice says that the reports on a template may have changed.
type Notice struct {
	Ref      model.Ref
	Priority queue.Priority
	// Removed is true if a member has confirmed a removal.
	Removed bool
	// Stray is true if a member holds a Namespace of ours that the plan, if there is one, does not mention.
	Stray bool
	// Cluster is the member that it is about, or empty if it may be any.
	Cluster string
}

// Unreachable is a Member, by its name, to which there is no connection.
type Unreachable string

// Name implements Member.
func (u Unreachable) Name() string { return string(u) }

// Connection implements Member.
func (Unreachable) Connection() *Connection { return nil }

// Allow implements Member.
func (Unreachable) Allow(_ model.Ref, _ delivery.Allowance, done func(error)) { done(ErrUnreachable) }
