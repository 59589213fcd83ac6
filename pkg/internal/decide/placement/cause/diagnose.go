package cause

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// reasonForbidden is the cause of a copy whose pods the member does not let the hub read.
const reasonForbidden = "Forbidden"

// The most bytes of each field of a Cause, as in its schema.
const longestReason, longestMessage, longestPod, longestContainer = 64, 512, 253, 63

// Evidence is what has been read in a member about one copy.
type Evidence struct {
	// Pods are the copy's, or some of them if it has many.
	Pods []corev1.Pod
	// Refusals are the copy's Events with the reason FailedCreate.
	Refusals []corev1.Event
	// MinReady is how long the copy's controller waits after one pod, before it makes the next.
	MinReady time.Duration
	// Idle is true for a Job that is told to run no pods.
	Idle bool
	// Forbidden is true if the member has refused a read.
	Forbidden bool
}

// NeedsPods is false if the copy's status has the cause.
func (q Inquiry) NeedsPods() bool { return q.Shortage.Stated.Reason != workv1alpha2.CauseFailedCreate }

// NeedsRefusals is true if pods are missing, and those that are there do not explain that.
func (q Inquiry) NeedsRefusals(e Evidence, now time.Time) bool {
	return q.lacksPods(e) && len(symptomsOf(e.Pods, now)) == 0
}

func (q Inquiry) lacksPods(e Evidence) bool {
	return q.Shortage.Made < q.Shortage.Wanted && !q.Shortage.Ended && !e.Idle
}

// ShowsFailure is true if no further pod could show a weightier cause than one of these does.
func ShowsFailure(pods []corev1.Pod, now time.Time) bool {
	return slices.ContainsFunc(symptomsOf(pods, now), func(s symptom) bool { return s.weight == failing })
}

// diagnose returns the cause, or nil if the copy may only be starting. It returns the present one as long as that holds.
func (q Inquiry) diagnose(e Evidence, now time.Time) *workv1alpha2.Cause {
	found := bounded(q.find(e, now))
	if found.Reason == "" {
		return nil
	}
	if q.Cause != nil && isAlike(*q.Cause, found) {
		found.Message = q.Cause.Message
	}
	found.Since = q.Since
	return &found
}

func (q Inquiry) find(e Evidence, now time.Time) workv1alpha2.Cause {
	if !q.NeedsPods() {
		return stated(q.Shortage.Stated)
	}
	symptoms := symptomsOf(e.Pods, now)
	if len(symptoms) > 0 {
		if first := slices.MinFunc(symptoms, q.compare); first.weight > starting {
			return first.Cause
		}
	}
	unexplained := len(symptoms) == 0 && q.lacksPods(e)
	switch {
	case unexplained && len(e.Refusals) > 0 && q.hasLasted(workv1alpha2.CauseFailedCreate, grace+e.MinReady, now):
		latest := slices.MaxFunc(e.Refusals, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
		return workv1alpha2.Cause{Reason: workv1alpha2.CauseFailedCreate, Message: latest.Message}
	case !q.Shortage.Stated.IsZero():
		return stated(q.Shortage.Stated)
	case e.Forbidden:
		return workv1alpha2.Cause{Reason: reasonForbidden, Message: "pods are missing or not Ready, and the member does not let the hub read why"}
	case unexplained && q.hasLasted(workv1alpha2.CauseNoPods, patience+e.MinReady, now):
		return workv1alpha2.Cause{Reason: workv1alpha2.CauseNoPods, Message: "its controller in the member has not made the pods that it asks for"}
	}
	return workv1alpha2.Cause{}
}

func stated(wait model.Wait) workv1alpha2.Cause {
	return workv1alpha2.Cause{Reason: string(wait.Reason), Message: wait.Message}
}

// hasLasted is true if the copy's status has not changed for some time, or if a reason is the present one anyway.
func (q Inquiry) hasLasted(reason string, duration time.Duration, now time.Time) bool {
	return now.Sub(q.changed) >= duration || q.Cause != nil && q.Cause.Reason == reason
}

// compare puts the weightiest symptom first. Among equals the present cause stays, and otherwise the newest pod speaks.
func (q Inquiry) compare(a, b symptom) int {
	return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(q.likeness(b), q.likeness(a)), b.created.Compare(a.created), cmp.Compare(a.Pod, b.Pod))
}

// likeness is 2 for the present cause in its own pod, 1 for it in another pod, and otherwise 0.
func (q Inquiry) likeness(s symptom) int {
	switch {
	case q.Cause == nil || !isAlike(*q.Cause, bounded(s.Cause)):
		return 0
	case q.Cause.Pod != s.Pod:
		return 1
	}
	return 2
}

func isAlike(a, b workv1alpha2.Cause) bool { return gistOf(a) == gistOf(b) }

// gist is a cause without what changes while the cause stays.
type gist struct{ reason, message string }

// A scheduler's message counts nodes, and a refusal names a pod whose name is new each time.
var (
	numbers         = regexp.MustCompile(`\d+`)
	numbersAndNames = regexp.MustCompile(`\d+|"[^"]*"`)
)

func gistOf(c workv1alpha2.Cause) gist {
	switch c.Reason {
	case workv1alpha2.CauseUnschedulable:
		return gist{c.Reason, numbers.ReplaceAllString(c.Message, "")}
	case workv1alpha2.CauseFailedCreate:
		return gist{c.Reason, numbersAndNames.ReplaceAllString(c.Message, "")}
	}
	return gist{c.Reason, c.Message}
}

// bounded makes what a member has said fit the schema, on one line.
func bounded(c workv1alpha2.Cause) workv1alpha2.Cause {
	cut := func(text string, most int) string {
		text = terminal.Plain(text)
		return strings.ToValidUTF8(text[:min(most, len(text))], "")
	}
	c.Reason, c.Message = cut(c.Reason, longestReason), cut(c.Message, longestMessage)
	c.Pod, c.Container = cut(c.Pod, longestPod), cut(c.Container, longestContainer)
	return c
}
