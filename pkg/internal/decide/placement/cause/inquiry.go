package cause

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
)

const (
	// grace is how long a copy is short before its pods are read, and the least time between two reads.
	grace = 5 * time.Second
	// longestPause is the most time between two reads, to which the pauses double while the copy's status stays the same.
	longestPause = 5 * time.Minute
	// relapse is how long a copy must have its pods for a later shortage to be a new one. A container without a readiness
	// probe is Ready for a moment between two crashes.
	relapse = 30 * time.Second
)

// Short is a copy that is short of pods.
type Short struct {
	aggregate.Shortage
	UID types.UID
	// Stored is the cause that its binding has, or nil.
	Stored *workv1alpha2.Cause
}

// Inquiry is the search for one copy's cause. The zero value is none.
type Inquiry struct {
	UID      types.UID
	Shortage aggregate.Shortage
	Since    metav1.Time
	// Cause is nil while none is known.
	Cause *workv1alpha2.Cause
	// Due is when to read the pods, or when to forget an Inquiry that is Over. It is zero if there is nothing to wait for.
	Due time.Time
	// Over is true once the copy has its pods.
	Over bool

	// changed is when Shortage last did, and pause is the time before Due.
	changed time.Time
	pause   time.Duration
}

// Follow takes in that the copy is short. A new Inquiry carries on from the stored cause, so that a restart changes nothing.
func (q Inquiry) Follow(short Short, now time.Time) Inquiry {
	isNew := q.Since.IsZero() || q.UID != short.UID
	switch {
	case q.Since.IsZero() && short.Stored != nil:
		q = Inquiry{Since: short.Stored.Since, Cause: short.Stored}
	case isNew:
		q = Inquiry{Since: metav1.NewTime(now).Rfc3339Copy()}
	case !q.Over && q.Shortage == short.Shortage:
		return q
	}
	if first := now.Add(grace); q.Over || q.Due.IsZero() || first.Before(q.Due) {
		q.Due = first
	}
	q.UID, q.Shortage, q.Over, q.changed, q.pause = short.UID, short.Shortage, false, now, grace
	if isNew && short.Ended && q.Cause != nil {
		q.Due = time.Time{} // its pods may have been cleaned up since
	}
	return q
}

// Recover takes in that the copy has its pods. It returns the zero Inquiry unless a relapse could matter.
func (q Inquiry) Recover(now time.Time) Inquiry {
	switch {
	case q.Over:
		return q
	case q.Cause == nil:
		return Inquiry{}
	}
	return Inquiry{UID: q.UID, Since: q.Since, Over: true, Due: now.Add(relapse)}
}

// Answer takes in what a read has found.
func (q Inquiry) Answer(e Evidence, now time.Time) Inquiry {
	q.Cause = q.diagnose(e, now)
	q = q.Postpone(now)
	if q.Shortage.Ended {
		q.Due = time.Time{}
	}
	return q
}

// Postpone follows a read that has failed. What is known stays.
func (q Inquiry) Postpone(now time.Time) Inquiry {
	q.pause = min(2*q.pause, longestPause)
	q.Due = now.Add(q.pause)
	return q
}

// CauseOf returns the cause, unless the copy has been made again since it was found.
func (q Inquiry) CauseOf(uid types.UID) *workv1alpha2.Cause {
	if q.UID != uid {
		return nil
	}
	return q.Cause
}

// IsOpen is true while the copy is short.
func (q Inquiry) IsOpen() bool { return !q.Since.IsZero() && !q.Over }

// CanUseAnswerTo is false if, since a read began, the copy was made again or came to need another kind of read.
func (q Inquiry) CanUseAnswerTo(asked Inquiry) bool {
	return q.UID == asked.UID && q.NeedsPods() == asked.NeedsPods() && q.Shortage.Ended == asked.Shortage.Ended
}
