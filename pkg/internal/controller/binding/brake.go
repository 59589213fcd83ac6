package binding

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// evictionBurst is how many evictions begin before the rate applies.
	evictionBurst = 5
	// turnLasts keeps a turn that was not used in its time from being saved up for a later wave.
	turnLasts = 10 * time.Second
)

// brake paces the whole hub's evictions, and remembers when most members were down. After a start the pace begins anew.
type brake struct {
	mu      sync.Mutex
	limiter *rate.Limiter
	// turns are when those that have been told to wait may go.
	turns map[model.Ref]time.Time
	// members are all of them, and down those that are binding.Down.
	members, down sets.Set[string]
	outage        failover.Outage
}

// newBrake allows so many evictions a second.
func newBrake(perSecond float64) *brake {
	return &brake{
		limiter: rate.NewLimiter(rate.Limit(perSecond), evictionBurst), turns: map[model.Ref]time.Time{},
		members: sets.New[string](), down: sets.New[string](),
	}
}

// noteCluster takes nil for a cluster that has gone. It says whether an outage has begun or ended.
func (b *brake) noteCluster(name string, cluster *clusterv1alpha1.Cluster, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.members.Delete(name)
	b.down.Delete(name)
	if cluster != nil && cluster.DeletionTimestamp == nil {
		b.members.Insert(name)
		if binding.Down(cluster) {
			b.down.Insert(name)
		}
	}
	was := b.outage.Ongoing
	b.outage = b.outage.Next(len(b.members), len(b.down), now)
	return was != b.outage.Ongoing
}

func (b *brake) lastOutage() failover.Outage {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.outage
}

// turn returns when a workload may be evicted. A time that has come is used up.
func (b *brake) turn(ref model.Ref, now time.Time) time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.turns, func(_ model.Ref, turn time.Time) bool { return now.Sub(turn) > turnLasts })
	turn, queued := b.turns[ref]
	if !queued {
		turn = now.Add(b.limiter.ReserveN(now, 1).DelayFrom(now))
	}
	if turn.After(now) {
		b.turns[ref] = turn
	} else {
		delete(b.turns, ref)
	}
	return turn
}
