package gates

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// refusalPause is how long a decrease that was turned down rests. Without it the pods would be called again and again.
const refusalPause = 30 * time.Second

// Refusal is a decrease that the API server has turned down. The zero value is none.
type Refusal struct {
	Wait model.Wait
	// Until is when it may be tried again.
	Until time.Time
}

// RefusalOf returns none for a write that may merely not have reached the API server.
func RefusalOf(err error, now time.Time) Refusal {
	if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
		return Refusal{}
	}
	return Refusal{Wait: cannotSet(err), Until: now.Add(refusalPause)}
}

func cannotSet(err error) model.Wait {
	return model.Waitf(replicas.WaitInvalid, "the count cannot be set: %v", err)
}

// NoDownscale is the wait of a decrease that the workload's label forbids.
func NoDownscale(count int32) model.Wait {
	return model.Waitf(replicas.WaitInvalid, "the label %s forbids the decrease to %d", mirror.NoDownscaleLabel, count)
}

// WaitEvents returns an Event for each wait that is new. It is a warning if the wait needs a person.
func WaitEvents(cluster string, before, waits model.Waits, about corev1.ObjectReference) []model.Event {
	var events []model.Event
	for _, wait := range waits {
		if slices.ContainsFunc(before, func(known model.Wait) bool { return replicas.SameWait(known, wait) }) {
			continue
		}
		event := model.Warning
		if replicas.EndsByItself(wait) {
			event = model.Normal
		}
		events = append(events, event(string(wait.Reason), wait.In(cluster).String(), about))
	}
	return events
}

// Written returns the Events that follow the Outcome's write.
func (o Outcome) Written(cluster string, about corev1.ObjectReference) []model.Event {
	if o.Event == nil {
		return nil
	}
	event := *o.Event
	event.About = []corev1.ObjectReference{about}
	if cluster != "" {
		event.Message = cluster + ": " + event.Message
	}
	return []model.Event{event}
}

func (s Snapshot) writeEvent(o Outcome, byWatchdog bool, givenUp []string) *model.Event {
	live := *s.Instance.Count
	lowers := o.Count < live
	switch {
	case lowers && byWatchdog && s.Settings.Drain != nil:
		return new(model.Warning("DrainSkipped", "a Watchdog's hold does not wait for "+mirror.DelayAnnotation))
	case !o.Held && s.Instance.HeldBy != "":
		return new(model.Normal("Released", fmt.Sprintf("%s has restored %d", replicas.Holders(s.Instance.HeldBy), o.Count)))
	case lowers && len(givenUp) > 0:
		pods := strings.Join(slices.Compact(slices.Sorted(slices.Values(givenUp))), ", ")
		return new(model.Warning("DrainSkipped", fmt.Sprintf("the count went from %d to %d, without %s having answered within %s", live, o.Count, pods, mirror.GiveUpAnnotation)))
	case lowers && (s.Settings.Drain != nil || s.Settings.Hook != nil):
		return new(model.Normal("Drained", fmt.Sprintf("the count went from %d to %d", live, o.Count)))
	}
	return nil
}
