package copystate

import (
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// countState is what holds and gates have allowed.
type countState struct {
	// next has yet to be begun. It is outdated if the order has changed since it was given.
	next     *delivery.Allowance
	outdated bool
	// writing is in flight.
	writing *delivery.Allowance
	// waits say why the copy is kept from share.
	share int32
	waits model.Waits
}

// CountStep is what becomes of an Allowance.
type CountStep int

const (
	// NoAllowance means that none is waiting.
	NoAllowance CountStep = iota
	// Superseded means that it was decided for another order or share, and is dropped.
	Superseded
	// Satisfied means that it needs no write. Its waits are in force.
	Satisfied
	// Write means that it is to be written.
	Write
)

// Allow replaces the Allowance that is waiting. It returns Satisfied, or Write if the worker has to see to it.
func (s *State) Allow(allowance delivery.Allowance, seen Observation) CountStep {
	// A write in flight is about to change the copy, and to bring waits of its own.
	if s.inFlight != atCount && !allowance.NeedsWrite(s.latest(seen)) {
		s.count.next, s.count.share, s.count.waits = nil, allowance.Share, allowance.Waits
		return Satisfied
	}
	s.count.next, s.count.outdated = &allowance, false
	return Write
}

// BeginCount takes the Allowance that is waiting. If it returns Write, EndCount or CancelCount must follow.
func (s *State) BeginCount(seen Observation) (delivery.Allowance, CountStep) {
	next := s.count.next
	s.count.next = nil
	switch {
	case next == nil:
		return delivery.Allowance{}, NoAllowance
	case !next.NeedsWrite(s.latest(seen)):
		s.count.share, s.count.waits = next.Share, next.Waits
		return *next, Satisfied
	case s.order.IsZero() || s.count.outdated || s.order.Target().LetsGo() || s.order.Target().Share != next.Share:
		return *next, Superseded
	}
	s.inFlight, s.count.writing = atCount, next
	return *next, Write
}

// EndCount records how the write went. answer is the copy as written, if the cache has not taken that in.
func (s *State) EndCount(answer *delivery.Copy, err error) {
	written := s.count.writing
	s.inFlight, s.count.writing = idle, nil
	switch {
	case err == nil:
		s.count.share, s.count.waits = written.Share, written.Waits
		s.noteAnswer(answer)
	case !isRefusal(err):
		s.unconfirmed.count = true
	}
}

// CancelCount takes the place of EndCount if nothing was sent, so that the copy cannot have changed.
func (s *State) CancelCount() { s.inFlight, s.count.writing = idle, nil }

// isRefusal is true if the server has said that it did not write.
func isRefusal(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	code := status.Status().Code
	return code >= http.StatusBadRequest && code < http.StatusInternalServerError && code != http.StatusRequestTimeout
}
