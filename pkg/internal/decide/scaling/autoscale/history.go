package autoscale

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

// HistoryAnnotation holds a FederatedHPA's History, so that a restart neither shortens nor restarts its windows.
const HistoryAnnotation = "tideway.io/proposals"

// History is the proposals that can still hold a count back. It changes only when the proposal does.
type History struct {
	// Target is the workload that they were made for.
	Target types.UID `json:"target"`
	// Latest stands until another is made, also while no process runs.
	Latest  int32   `json:"latest"`
	Earlier []Entry `json:"earlier,omitempty"`
}

// Entry is a proposal, and when it was replaced.
type Entry struct {
	Count int32     `json:"count"`
	Until time.Time `json:"until"`
}

// Version 2 has the fields of version 1.
var historyFormat = record.Format[History]{Key: HistoryAnnotation, Version: 2, Check: History.check}

// ReadHistory returns the zero History if none is stored. Its error is a *record.Error, after which the FederatedHPA
// must not scale.
func ReadHistory(annotations map[string]string) (History, error) {
	return historyFormat.Read(annotations[HistoryAnnotation])
}

// For returns the History if it is a target's, and otherwise one that starts with that target's count.
func (h History) For(target types.UID, count int32) History {
	if h.Target != target {
		return History{Target: target, Latest: count}
	}
	return h
}

// AfterEdit takes a count that somebody has set at some time for the latest proposal, if the one that stood then was zero. So a
// workload that is started by hand runs for a whole scale-down window.
func (h History) AfterEdit(count int32, at time.Time) History {
	isNewer := func(e Entry) bool { return !e.Until.Before(at) }
	if h.Latest == 0 && !slices.ContainsFunc(h.Earlier, isNewer) {
		h.Latest = count
	}
	return h
}

// String is the annotation's value.
func (h History) String() string { return historyFormat.Write(h) }

func (h History) check() error {
	if h.Target == "" {
		return errors.New("it names no target")
	}
	lowest := h.Latest
	for _, entry := range h.Earlier {
		lowest = min(lowest, entry.Count)
	}
	if lowest < 0 {
		return fmt.Errorf("it has a proposal of %d", lowest)
	}
	return nil
}

func (e Entry) within(window time.Duration, now time.Time) bool {
	return e.Until.After(now.Add(-window)) && !e.Until.After(now)
}

// with returns the history after a proposal. It keeps an entry only while that is the lowest from then on in the up
// window, or the highest in the down window.
func (h History) with(proposal int32, up, down time.Duration, now time.Time) History {
	if proposal == h.Latest {
		return h
	}
	next := History{Target: h.Target, Latest: proposal}
	lowest, highest := proposal, proposal
	for _, e := range slices.Backward(append(slices.Clip(h.Earlier), Entry{h.Latest, now.UTC()})) {
		if e.Count < lowest && e.within(up, now) || e.Count > highest && e.within(down, now) {
			next.Earlier = append(next.Earlier, e)
			lowest, highest = min(lowest, e.Count), max(highest, e.Count)
		}
	}
	slices.Reverse(next.Earlier)
	return next
}

// extreme returns the proposal in a window that beats all others, and when it leaves the window. That time is zero for
// the latest.
func (h History) extreme(window time.Duration, now time.Time, beats func(a, b int32) bool) (count int32, until time.Time) {
	count = h.Latest
	for _, e := range slices.Backward(h.Earlier) {
		if e.within(window, now) && beats(e.Count, count) {
			count, until = e.Count, e.Until.Add(window)
		}
	}
	return count, until
}
