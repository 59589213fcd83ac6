package failover

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	burst = 5
	// afterOutage gives the members that are still away after most were time to come back too.
	afterOutage = 45 * time.Second
)

// Brake paces the whole hub's evictions. It is safe for concurrent use.
type Brake struct {
	mu      sync.Mutex
	limiter *rate.Limiter
	// turns are when those that have been told to wait may go.
	turns    map[model.Ref]time.Time
	outage   bool
	recovery time.Time
}

// NewBrake allows so many evictions a second, after a first few.
func NewBrake(perSecond float64) *Brake {
	return &Brake{limiter: rate.NewLimiter(rate.Limit(perSecond), burst), turns: map[model.Ref]time.Time{}}
}

// Observe takes in how many members there are, and how many are not Ready. If that is most, the hub suspects itself.
func (b *Brake) Observe(members, down int, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	was := b.outage
	if b.outage = 2*down > members; was && !b.outage {
		b.recovery = now.Add(afterOutage)
	}
}

// Stopped says why nothing may be evicted or purged now, if so, and when that ends by itself.
func (b *Brake) Stopped(now time.Time) (why string, until time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.outage {
		return "failover has stopped, because most members look down and the fault may be the hub's", until
	} else if now.Before(b.recovery) {
		return "failover resumes at " + replicas.Stamp(b.recovery) + ", because most members looked down a moment ago", b.recovery
	}
	return "", until
}

// Turn returns when a workload may be evicted. A time that has come is used up.
func (b *Brake) Turn(ref model.Ref, now time.Time) time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	turn, queued := b.turns[ref]
	// One that was not used in its time must not be saved up for a later wave.
	if !queued || now.Sub(turn) > 10*time.Second {
		turn = now.Add(b.limiter.ReserveN(now, 1).DelayFrom(now))
	}
	if b.turns[ref] = turn; !turn.After(now) {
		delete(b.turns, ref)
	}
	return turn
}
