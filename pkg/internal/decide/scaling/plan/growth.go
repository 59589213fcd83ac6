package plan

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// longestTimeToReady keeps one increase that was stuck from making a lead time absurd.
const longestTimeToReady = time.Hour

// timeGrowth times each target's increases until their pods are ready. A target with no pods to time has no new entry.
func timeGrowth(s Snapshot, targets []target, now time.Time) map[model.Ref]Growth {
	stored := storedTargets(s.Plan)
	next := make(map[model.Ref]Growth, len(targets))
	for _, t := range targets {
		growth, timed := s.Memory.Growth[t.ref]
		size, known := sizeOf(s, t)
		if !known {
			if timed {
				next[t.ref] = growth
			}
			continue
		}
		if !timed {
			growth = Growth{Size: size, Took: stored[t.ref].TimeToReady}
		}
		growth = growth.resized(size, now)
		if !growth.Since.IsZero() && progressOf(s, t, "").Growing.IsZero() {
			growth = growth.finished(now)
		}
		next[t.ref] = growth
	}
	return next
}

func sizeOf(s Snapshot, t target) (size int64, known bool) {
	if t.count == nil || t.Delivery == nil {
		return 0, false
	}
	size = int64(*t.count)
	if s.Standalone {
		return size, true
	}
	// A perCluster window raises a share, and leaves the hub's count alone.
	for _, order := range t.Delivery.Targets {
		size += int64(order.Window.Clamp(order.Share))
	}
	return size, true
}

// resized starts the timing at an increase, and gives it up at a decrease.
func (g Growth) resized(size int64, now time.Time) Growth {
	if size > g.Size && g.Since.IsZero() {
		g.Since = now
	}
	if size < g.Size {
		g.Since = time.Time{}
	}
	g.Size = size
	return g
}

// finished lets the result fall by at most half, since a small increase may be much quicker than the one a window brings.
func (g Growth) finished(now time.Time) Growth {
	took := max(now.Sub(g.Since), ptr.Deref(g.Took, metav1.Duration{}).Duration/2)
	took = min(took.Truncate(time.Second)+time.Second, longestTimeToReady)
	return Growth{Size: g.Size, Took: &metav1.Duration{Duration: took}}
}
