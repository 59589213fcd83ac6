package gates

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// mostPodWaits is how many pods a Verdict names.
const mostPodWaits = 3

// Order says which of a StatefulSet's pods depart, and how they are told.
type Order struct {
	Namespace, Name string
	UID             types.UID
	Address         mirror.Address
	// Hook is true for the last-moment call, for which any success will do, but every pod's is needed.
	Hook          bool
	Delay, GiveUp time.Duration
	// The set runs Count pods, numbered from First. All but the first Keep depart.
	First, Count, Keep int32
}

// PodName names the pod with an ordinal.
func (o Order) PodName(ordinal int32) string { return fmt.Sprintf("%s-%d", o.Name, ordinal) }

// Progress is what a departing pod last said.
type Progress struct {
	// Pod and Timestamp are from its reply. The timestamp is when it began to prepare, by its own clock.
	Pod       types.UID
	Timestamp int64
	// Began is the same moment by our clock. With a Failure, it is when the failures began.
	Began   time.Time
	Failure string
}

// Verdict is how far a decrease may go.
type Verdict struct {
	// Undecided is true while pods are being called.
	Undecided bool
	// Count is the lowest that is safe, and Waits what stands in the way of less.
	Count int32
	Waits model.Waits
	// GivenUp names the pods above Count that go without having answered.
	GivenUp []string
	// Again is when to ask next, or zero.
	Again time.Time
}

// Judge removes pods from the top for as long as each had been draining for the delay when it was last asked.
func (o Order) Judge(pods map[int32]Progress, asked time.Time) Verdict {
	v := Verdict{Count: o.Count}
	for ; v.Count > o.Keep; v.Count-- {
		ordinal := o.First + v.Count - 1
		wait, end := o.waitFor(ordinal, pods[ordinal], asked)
		if !wait.IsZero() {
			v.Waits, v.Again = model.Waits{wait}, end
			break
		}
		if pods[ordinal].Failure != "" {
			v.GivenUp = append(v.GivenUp, o.PodName(ordinal))
		}
	}
	if o.Hook {
		if v.Count > o.Keep {
			v.Count, v.GivenUp = o.Count, nil
		}
		return v
	}
	// A pod further down will be in the way next, and can be mended meanwhile.
	for ordinal := o.First + v.Count - 2; ordinal >= o.First+o.Keep && len(v.Waits) < mostPodWaits; ordinal-- {
		if failure := pods[ordinal].Failure; failure != "" {
			v.Waits = append(v.Waits, model.Waitf(replicas.WaitPod, "pod %s cannot be prepared: %s", o.PodName(ordinal), failure))
		}
	}
	return v
}

// waitFor returns why a pod may not go yet, and when that ends by itself.
func (o Order) waitFor(ordinal int32, pod Progress, asked time.Time) (model.Wait, time.Time) {
	name := o.PodName(ordinal)
	if pod.Failure == "" {
		end := pod.Began.Add(o.Delay)
		if o.Hook || !end.After(asked) {
			return model.Wait{}, time.Time{}
		}
		wait := model.Waitf(replicas.WaitDrain, "on the way to %d, pod %s drains until %s", o.Keep, name, replicas.Stamp(end))
		return wait.Ending(replicas.Deadline(end)), end
	}
	if o.GiveUp <= 0 {
		return model.Waitf(replicas.WaitPod, "pod %s cannot be prepared, so the decrease to %d stops at it: %s; mend the pod, or set %s",
			name, o.Keep, pod.Failure, mirror.GiveUpAnnotation), time.Time{}
	}
	end := pod.Began.Add(max(o.Delay, o.GiveUp))
	if !end.After(asked) {
		return model.Wait{}, time.Time{}
	}
	wait := model.Waitf(replicas.WaitPod, "pod %s cannot be prepared, so the decrease to %d stops at it until %s: %s", name, o.Keep, replicas.Stamp(end), pod.Failure)
	return wait.Ending(replicas.Deadline(end)), end
}
