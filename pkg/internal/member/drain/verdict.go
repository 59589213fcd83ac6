package drain

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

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

func (o Order) podName(ordinal int32) string { return fmt.Sprintf("%s-%d", o.Name, ordinal) }

// progress is what a departing pod last said. With a failure, began is when the failures did.
type progress struct {
	reply
	failure string
}

// Verdict is how far a decrease may go.
type Verdict struct {
	// Undecided is true while pods are being called. The Drainer says when they have been.
	Undecided bool
	// Count is the lowest that is safe, and Waits what stands in the way of less.
	Count int32
	Waits []model.Wait
	// GivenUp names the pods above Count that go without having answered.
	GivenUp []string
	// Again is when to ask next, or zero.
	Again time.Time
}

// judge removes pods from the top for as long as each had been draining for the delay when it was last asked.
func (o Order) judge(pods map[int32]progress, asked time.Time) Verdict {
	v := Verdict{Count: o.Count}
	for ; v.Count > o.Keep; v.Count-- {
		name, pod := o.podName(o.First+v.Count-1), pods[o.First+v.Count-1]
		end := pod.began.Add(o.Delay)
		if pod.failure != "" {
			end = pod.began.Add(max(o.Delay, o.GiveUp))
		}
		switch {
		case pod.failure != "" && o.GiveUp <= 0:
			v.Waits = append(v.Waits, model.Waitf(replicas.WaitPod, "pod %s cannot be prepared, so the decrease to %d stops at it: %s; mend the pod, or set %s",
				name, o.Keep, pod.failure, mirror.GiveUpAnnotation))
		case pod.failure != "" && end.After(asked):
			v.Again, v.Waits = end, append(v.Waits, model.Waitf(replicas.WaitPod, "pod %s cannot be prepared, so the decrease to %d stops at it until %s: %s",
				name, o.Keep, replicas.Stamp(end), pod.failure).Ending(replicas.Deadline(end)))
		case pod.failure != "":
			v.GivenUp = append(v.GivenUp, name)
			continue
		case !o.Hook && end.After(asked):
			v.Again, v.Waits = end, append(v.Waits, model.Waitf(replicas.WaitDrain, "on the way to %d, pod %s drains until %s", o.Keep, name, replicas.Stamp(end)).Ending(replicas.Deadline(end)))
		default:
			continue
		}
		break
	}
	if o.Hook && v.Count > o.Keep {
		v.Count, v.GivenUp = o.Count, nil
	}
	// A pod further down will be in the way next, and can be mended meanwhile.
	for ordinal := o.First + v.Count - 2; !o.Hook && ordinal >= o.First+o.Keep && len(v.Waits) < 3; ordinal-- {
		if failure := pods[ordinal].failure; failure != "" {
			v.Waits = append(v.Waits, model.Waitf(replicas.WaitPod, "pod %s cannot be prepared: %s", o.podName(ordinal), failure))
		}
	}
	return v
}
