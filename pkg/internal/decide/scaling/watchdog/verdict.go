package watchdog

import (
	"fmt"
	"math"

	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// Verdict is the result of one probe, or of several in a row.
type Verdict int

const (
	// Unknown changes nothing, in either direction.
	Unknown Verdict = iota
	// Passing restores the dependents.
	Passing
	// Failing stops them.
	Failing
	// Off restores them all at once, because there is nothing to probe any more.
	Off
)

// Finding is what one probe found.
type Finding struct {
	Verdict Verdict
	Message string
	// Broken is true if the probe could not be made.
	Broken bool
}

// Broken is the Finding of a probe that could not be made.
func Broken(format string, args ...any) Finding {
	return Finding{Message: conditions.Shorten(fmt.Sprintf(format, args...)), Broken: true}
}

// Streak is the hysteresis: it counts equal verdicts in a row.
type Streak struct {
	last  Verdict
	count int32
}

// Add takes in a probe's verdict.
func (s *Streak) Add(v Verdict) {
	if v != s.last {
		*s = Streak{last: v}
	}
	s.count = min(s.count, math.MaxInt32-1) + 1
}

// Verdict is Unknown until enough probes agree.
func (s Streak) Verdict(settings Settings) Verdict {
	if s.last == Failing && s.count < settings.Failures || s.last == Passing && s.count < settings.Successes {
		return Unknown
	}
	return s.last
}
