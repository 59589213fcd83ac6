package history

import (
	"math"
	"slices"
	"time"
)

const (
	// MostChanges is how many changes and runs a History keeps.
	MostChanges = 32
	// neverMerged is how many of the latest changes stay as they are.
	neverMerged = 8
	// longestPause is how far apart two steps of one run may be.
	longestPause = time.Hour
)

// shorten keeps a History to MostChanges. It merges the oldest steps that can form a run, and only then drops the oldest
// change. So a source that acts all the time takes up no more room, however long it goes on.
func (h *History) shorten() {
	for len(h.Changes) > MostChanges {
		if !h.mergeOldest(haveOneSource) && !h.mergeOldest(setTheBase) {
			h.Changes, h.Dropped = h.Changes[1:], true
		}
	}
}

// mergeOldest merges the first two neighbours that are close in time and belong together. It is false if there are none.
func (h *History) mergeOldest(belongTogether func(a, b Author) bool) bool {
	for i := 1; i < len(h.Changes)-neverMerged; i++ {
		first, second := h.Changes[i-1], h.Changes[i]
		if second.At.Sub(first.asRun().Until) <= longestPause && belongTogether(first.By, second.By) {
			h.Changes = slices.Replace(h.Changes, i-1, i+1, merged(first, second))
			return true
		}
	}
	return false
}

// haveOneSource leaves the reasons out, which differ from step to step.
func haveOneSource(a, b Author) bool {
	detailIsReason := a.Kind == Autoscaler || a.Kind == Mirror || a.Kind == SyncBack
	return a == b || detailIsReason && a.Kind == b.Kind && a.Name == b.Name
}

// setTheBase is true for sources that may take turns for ever, as an autoscaler and a pipeline do.
func setTheBase(a, b Author) bool {
	kinds := []Kind{Rule, Autoscaler, Mirror, SyncBack, Edit, Several}
	return slices.Contains(kinds, a.Kind) && slices.Contains(kinds, b.Kind)
}

func merged(first, second Change) Change {
	a, b := first.asRun(), second.asRun()
	steps := min(int64(a.Steps)+int64(b.Steps), math.MaxInt32)
	run := Change{
		At: first.At, AtTheLatest: first.AtTheLatest, From: first.From, To: second.To, By: second.By,
		Run: &Run{Steps: int32(steps), Until: b.Until, Lowest: min(a.Lowest, b.Lowest), Highest: max(a.Highest, b.Highest)},
	}
	if !haveOneSource(first.By, second.By) {
		run.By = Author{Kind: Several}
	}
	return run
}
