package replicas

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Limit is the bounds of an open window, or of a pin. The zero value is none.
type Limit struct {
	Plan, Window string
	// Pin names a ScalingPin, in place of Plan and Window.
	Pin string
	// ClusterPlan is the ClusterScalingPlan that Plan is kept for, if any.
	ClusterPlan string
	// Max is zero if there is none.
	Min, Max int32
	Sleep    bool
	// RaisesOnly is true for bounds that are in force outside their window's time. They raise those of a lesser plan, and
	// do not replace them.
	RaisesOnly bool
}

// InForce is false for no limit. One that is in force may have no bounds.
func (l Limit) InForce() bool { return l.Window != "" || l.Pin != "" }

// Clamp brings a count within the limit.
func (l Limit) Clamp(count int32) int32 {
	if l.Sleep {
		return 0
	}
	return min(max(count, l.Min), cmp.Or(l.Max, math.MaxInt32))
}

// Awake is the limit for an autoscaler, which a sleep leaves as it is.
func (l Limit) Awake() Limit {
	if l.Sleep {
		return Limit{}
	}
	return l
}

// Asleep is the limit for a workload whose own autoscaler has the bounds.
func (l Limit) Asleep() Limit {
	if !l.Sleep {
		return Limit{}
	}
	return l
}

// BesideHPA is the limit for a standalone cluster's workload whose HorizontalPodAutoscaler has the bounds. A pin does not
// wait for that.
func (l Limit) BesideHPA() Limit {
	if l.Pin != "" {
		return l
	}
	return l.Asleep()
}

// Holder is how a limit that sleeps is named in HeldByAnnotation.
func (l Limit) Holder() string {
	if l.Pin != "" {
		return pinPrefix + l.Pin
	}
	if l.ClusterPlan != "" {
		return clusterPlanPrefix + l.ClusterPlan
	}
	return SleepPrefix + l.Plan
}

// Bounds says what the limit is, as in "10 to 50".
func (l Limit) Bounds() string {
	switch {
	case l.Pin != "":
		return fmt.Sprint("pinned at ", l.Min)
	case l.Sleep:
		return "asleep"
	case l.Min > 0 && l.Max > 0:
		return fmt.Sprintf("%d to %d", l.Min, l.Max)
	case l.Min > 0:
		return fmt.Sprint("at least ", l.Min)
	case l.Max > 0:
		return fmt.Sprint("at most ", l.Max)
	}
	return "no bounds"
}

// Source names the pin, or the window and its plan.
func (l Limit) Source() string {
	if l.Pin != "" {
		return "ScalingPin " + l.Pin
	}
	return "window " + l.Window + " of " + l.PlanTitle()
}

// PlanTitle is the kind and the name of the plan in which somebody wrote the window.
func (l Limit) PlanTitle() string {
	if l.ClusterPlan != "" {
		return "ClusterScalingPlan " + l.ClusterPlan
	}
	return "ScalingPlan " + l.Plan
}

// Rival is somebody who has put a count back after a window changed it.
type Rival struct {
	// Source is the window's, and Count the one that keeps coming back.
	Source  string `json:"source"`
	Count   int32  `json:"count"`
	Times   int32  `json:"times"`
	Manager string `json:"manager,omitempty"`
}

// Conceded is true once the writer has stopped rewriting the count. That lasts until the window or the count changes.
func (r *Rival) Conceded() bool { return r != nil && r.Times >= 3 }

// Rival returns the next record of one, or nil. reverted is true if it has just struck again.
func (in Input) Rival(limit Limit) (rival *Rival, reverted bool) {
	live, base := in.Live[Count], in.Base()
	if known := in.Record.Rival; known != nil && known.Source == limit.Source() && known.Count == base {
		rival = new(*known)
	}
	if !in.Record.Pending() || *in.Record.Base != live || limit.Clamp(live) == live {
		return rival, false
	}
	rival = cmp.Or(rival, &Rival{Source: limit.Source(), Count: live})
	rival.Times++
	return rival, true
}

// Managers are the field managers that own an object's count.
func Managers(object metav1.Object) (names []string) {
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "scale" || entry.Subresource == "" && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:replicas"`)) {
			names = append(names, entry.Manager)
		}
	}
	return names
}

// Narrowed is what a window has done to an autoscaler's bounds.
type Narrowed struct {
	Own     Values `json:"own"`
	Written Values `json:"written"`
}

// OwnBounds are those that an autoscaler would have without a window. One that somebody has set since is theirs, and
// takes the other along as far as it must.
func (r Record) OwnBounds(live Values) Values {
	own := maps.Clone(live)
	if r.Narrowed == nil {
		return own
	}
	for field, written := range r.Narrowed.Written {
		if live[field] == written {
			own[field] = r.Narrowed.Own[field]
		}
	}
	switch {
	case !contradictory(own):
	case own[Min] == live[Min]:
		own[Max] = own[Min]
	default:
		own[Min] = own[Max]
	}
	return own
}

// Narrow is Limit for an autoscaler's bounds.
func (d *Decision) Narrow(in Input, limit Limit) (write bool) {
	return d.narrow(in, func(_ Field, own int32) int32 { return limit.Awake().Clamp(own) })
}

// KeepBounds is Narrow for an autoscaler on a hub. A rule's change that the freeze, which may be nil, does not allow waits for its end.
func (d *Decision) KeepBounds(in Input, freeze *Freeze) (write bool) {
	return d.narrow(in, func(field Field, own int32) int32 {
		if live, known := in.Live[field]; known && !freeze.Allows(live, own) {
			return live
		}
		return own
	})
}

func (d *Decision) narrow(in Input, allow func(field Field, own int32) int32) (write bool) {
	own, decided := in.Record.OwnBounds(in.Live), d.Write != nil
	maps.Copy(own, d.Write)
	d.Write, d.Record.Narrowed = nil, nil
	narrowed := Narrowed{Own: Values{}, Written: Values{}}
	for field, value := range own {
		allowed := allow(field, value)
		if allowed != value {
			narrowed.Own[field], narrowed.Written[field], d.Record.Narrowed = value, allowed, &narrowed
		}
		if live, known := in.Live[field]; !known || live != allowed {
			d.Write = maps.Collect(maps.All(d.Write))
			d.Write[field] = allowed
		}
	}
	return decided || d.Write != nil || !reflect.DeepEqual(in.Record.Narrowed, d.Record.Narrowed)
}
