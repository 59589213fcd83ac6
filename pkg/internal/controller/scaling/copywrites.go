package scaling

import (
	"sync"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

// passesPerMember keeps a slow member from taking all the workers.
const passesPerMember = 4

// copyWrites knows which copies have a pass or an Allowance under way. A restart ends both. It is safe for concurrent use.
type copyWrites struct {
	mu sync.Mutex
	// passes are by member.
	passes map[string]int
	// unanswered has the copies whose Allowance has had no answer yet: true if a pass was skipped for that.
	unanswered map[gates.Workload]bool
	// backoff is the last delay of each copy whose writes are failing.
	backoff map[gates.Workload]time.Duration
}

func newCopyWrites() *copyWrites {
	return &copyWrites{passes: map[string]int{}, unanswered: map[gates.Workload]bool{}, backoff: map[gates.Workload]time.Duration{}}
}

// admission says whether a pass may begin.
type admission int

const (
	admitted admission = iota
	// awaitingWrite is for a copy whose report may not show its last Allowance yet.
	awaitingWrite
	memberBusy
)

// beginPass must be followed by endPass if the pass is admitted.
func (w *copyWrites) beginPass(key gates.Workload) admission {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, waiting := w.unanswered[key]; waiting {
		w.unanswered[key] = true
		return awaitingWrite
	}
	if w.passes[key.Cluster] >= passesPerMember {
		return memberBusy
	}
	w.passes[key.Cluster]++
	return admitted
}

func (w *copyWrites) endPass(key gates.Workload) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.passes[key.Cluster]--
	if w.passes[key.Cluster] == 0 {
		delete(w.passes, key.Cluster)
	}
}

func (w *copyWrites) beginWrite(key gates.Workload) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unanswered[key] = false
}

// endWrite says whether a pass was skipped meanwhile.
func (w *copyWrites) endWrite(key gates.Workload) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	skipped := w.unanswered[key]
	delete(w.unanswered, key)
	return skipped
}

// failed returns when to try again. The queue cannot back off by itself, since the pass has ended before its write does.
func (w *copyWrites) failed(key gates.Workload) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.backoff[key] = min(max(2*w.backoff[key], process.FirstBackoff), process.LongestBackoff)
	return w.backoff[key]
}

func (w *copyWrites) succeeded(key gates.Workload) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.backoff, key)
}
