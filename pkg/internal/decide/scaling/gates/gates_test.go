package gates

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

var (
	noon    = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	db      = model.NewRef("apps/v1", "StatefulSet", "shop", "db")
	address = &mirror.Address{Scheme: "http", Port: 70, Path: "/"}
	sleep   = replicas.Limit{Plan: "hours", Window: "night", Sleep: true}
)

// cluster answers requests. Without an answer of its own, pods agree at once, there is no other zone, and a turn is free.
type cluster struct {
	Answers
	asked []string
}

func (c *cluster) answer(into *Answers, request Request) {
	or := func(given *Verdict, fallback Verdict) *Verdict {
		if given != nil {
			return given
		}
		return &fallback
	}
	switch request := request.(type) {
	case CallPods:
		if request.Order.Hook {
			c.asked = append(c.asked, fmt.Sprint("hook to ", request.Order.Keep))
			into.Hook = or(c.Hook, Verdict{Count: request.Order.Keep})
		} else {
			c.asked = append(c.asked, fmt.Sprint("drain to ", request.Order.Keep))
			into.Drain = or(c.Drain, Verdict{Count: request.Order.Keep})
		}
	case RecallHook:
		into.LastHook = or(c.LastHook, Verdict{})
	case ReadZones:
		c.asked = append(c.asked, "zones")
		into.Zones = &Zones{}
		if c.Zones != nil {
			into.Zones = c.Zones
		}
	case TakeTurn:
		c.asked = append(c.asked, "turn")
		into.Turn = &Turn{Granted: true, At: noon}
		if c.Turn != nil {
			into.Turn = c.Turn
		}
	}
}

func (c *cluster) decide(s Snapshot) Outcome {
	o := Decide(s, noon)
	for o.Request != nil {
		c.answer(&s.Answers, o.Request)
		o = Decide(s, noon)
	}
	return o
}

// summary is an Outcome in short.
type summary struct {
	Count                      int32
	Asked, Waits, Marks, Event string
	Undecided, InLine, Fails   bool
	Again                      time.Duration
}

func reasons(waits model.Waits) string {
	var all []string
	for _, wait := range waits {
		all = append(all, string(wait.Reason))
	}
	return strings.Join(all, " ")
}

func summarize(o Outcome, asked []string) summary {
	s := summary{Count: o.Count, Asked: strings.Join(asked, ", "), Waits: reasons(o.Waits), Undecided: o.Undecided, InLine: o.InLine, Fails: o.Failure != nil}
	var marks []string
	if saved, marked := o.Marks[replicas.HeldLabel]; marked && saved != nil {
		marks = append(marks, "held "+*saved)
	} else if marked {
		marks = append(marks, "released")
	}
	if o.Marks[mirror.LastDownscaleAnnotation] != nil {
		marks = append(marks, "decreased")
	}
	s.Marks = strings.Join(marks, ", ")
	if o.Event != nil {
		s.Event = o.Event.Reason
	}
	if !o.LookAgain.IsZero() {
		s.Again = o.LookAgain.Sub(noon)
	}
	return s
}

func zones(metadata ...string) *Zones {
	var found Zones
	for _, fields := range metadata {
		found.Workloads = append(found.Workloads, *build.Object("{metadata: {" + fields + "}, spec: {replicas: 1}}"))
	}
	return &found
}

func TestDecide(t *testing.T) {
	var (
		drains  = mirror.Settings{Drain: address, Delay: time.Hour}
		hooked  = mirror.Settings{Hook: address}
		zone    = mirror.Settings{Group: "db"}
		spaced  = mirror.Settings{Group: "db", Spacing: time.Hour}
		all     = mirror.Settings{Group: "db", Drain: address, Hook: address}
		held    = replicas.Instance{Count: new(int32(0)), HeldBy: "dog", Saved: "5"}
		dog     = []string{"dog"}
		waiting = model.Waits{{Reason: replicas.WaitDrain}}
		failing = model.Waits{{Reason: replicas.WaitPod}}
		soon    = noon.Add(5 * time.Second)
		refusal = RefusalOf(apierrors.NewBadRequest("no"), noon)
	)
	for name, c := range map[string]struct {
		// The workload runs 5 unless it has an Instance.
		Snapshot
		watchdogs []string
		refusal   Refusal
		answers   Answers
		want      summary
	}{
		"without gates the base is allowed": {Snapshot: Snapshot{Base: 2}, want: summary{Count: 2}},
		"a window bounds it":                {Snapshot: Snapshot{Base: 2, Window: replicas.Limit{Min: 4}}, want: summary{Count: 4}},

		"a hold stops it and saves the base": {Snapshot: Snapshot{Base: 7}, watchdogs: dog, want: summary{Waits: "Held", Marks: "held 7"}},
		"a hold beats a floor":               {Snapshot: Snapshot{Instance: replicas.Instance{Count: new(int32(0))}, Window: replicas.Limit{Min: 4}}, watchdogs: dog},
		"a hold that stands writes nothing":  {Snapshot: Snapshot{Instance: held, Base: 5}, watchdogs: dog, want: summary{Waits: "Held"}},
		"a new base under a hold is saved":   {Snapshot: Snapshot{Instance: held, Base: 9}, watchdogs: dog, want: summary{Waits: "Held", Marks: "held 9"}},
		"a workload may opt out of holds": {
			Snapshot: Snapshot{Instance: replicas.Instance{Count: new(int32(5)), Ignored: true}, Base: 5}, watchdogs: dog, want: summary{Count: 5},
		},
		"a release passes no gate": {
			Snapshot: Snapshot{Instance: held, Base: 5, Settings: all}, want: summary{Count: 5, Marks: "released", Event: "Released"},
		},
		"a hold skips drains and zones, but not the hook": {
			Snapshot: Snapshot{Base: 5, Settings: all}, watchdogs: dog,
			want: summary{Asked: "hook to 0", Waits: "Held", Marks: "held 5, decreased", Event: "DrainSkipped"},
		},
		"a hold that waits does not mark it as stopped": {
			Snapshot: Snapshot{Base: 5, Settings: hooked}, watchdogs: dog, answers: Answers{Hook: &Verdict{Count: 5, Undecided: true}},
			want: summary{Count: 5, Asked: "hook to 0", Undecided: true},
		},
		"a hold obeys no-downscale": {
			Snapshot: Snapshot{Base: 5, Settings: mirror.Settings{NoDownscale: true}}, watchdogs: dog, want: summary{Count: 5, Waits: "InvalidScalingSettings"},
		},
		"a sleep drains, and saves the base from the start": {
			Snapshot: Snapshot{Base: 5, Settings: drains, Window: sleep}, answers: Answers{Drain: &Verdict{Count: 5, Waits: waiting}},
			want: summary{Count: 5, Asked: "drain to 0", Waits: "Draining", Marks: "held 5"},
		},

		"pods are being called": {
			Snapshot: Snapshot{Base: 2, Settings: all}, answers: Answers{Drain: &Verdict{Count: 5, Undecided: true}},
			want: summary{Count: 5, Asked: "drain to 2", Undecided: true},
		},
		"the pods that have drained go": {
			Snapshot: Snapshot{Base: 2, Settings: drains}, answers: Answers{Drain: &Verdict{Count: 4, Waits: waiting, Again: soon}},
			want: summary{Count: 4, Asked: "drain to 2", Waits: "Draining", Event: "Drained", Again: 5 * time.Second},
		},
		"a pod that was given up is a warning": {
			Snapshot: Snapshot{Base: 4, Settings: drains}, answers: Answers{Drain: &Verdict{Count: 4, GivenUp: []string{"db-4"}}},
			want: summary{Count: 4, Asked: "drain to 4", Event: "DrainSkipped"},
		},
		"an increase tells all pods that they stay": {Snapshot: Snapshot{Base: 8, Settings: all}, want: summary{Count: 8, Asked: "drain to 5, turn, hook to 5"}},
		"the gates come in order": {
			Snapshot: Snapshot{Base: 2, Settings: all}, want: summary{Count: 2, Asked: "drain to 2, zones, turn, hook to 2", Marks: "decreased", Event: "Drained"},
		},
		"the hook is only for the pods that have drained": {
			Snapshot: Snapshot{Base: 2, Settings: all}, answers: Answers{Drain: &Verdict{Count: 4}},
			want: summary{Count: 4, Asked: "drain to 2, zones, turn, hook to 4", Marks: "decreased", Event: "Drained"},
		},
		"a hook that has failed takes no turn": {
			Snapshot: Snapshot{Base: 2, Settings: all}, answers: Answers{LastHook: &Verdict{Count: 5, Waits: failing, Again: soon}},
			want: summary{Count: 5, Asked: "drain to 2, zones", Waits: "DrainFailed", Again: 5 * time.Second},
		},
		"a pod that stays and does not answer neither blocks a decrease nor lets it skip its turn": {
			Snapshot: Snapshot{Base: 2, Settings: all}, answers: Answers{LastHook: &Verdict{Count: 2, Waits: failing, Again: soon}},
			want: summary{Count: 2, Asked: "drain to 2, zones, turn, hook to 2", Marks: "decreased", Event: "Drained"},
		},
		"faulty settings stop a decrease":   {Snapshot: Snapshot{Base: 2, Settings: mirror.Settings{Faults: []string{"x"}}}, want: summary{Count: 5, Waits: "InvalidScalingSettings"}},
		"faulty settings allow an increase": {Snapshot: Snapshot{Base: 8, Settings: mirror.Settings{Faults: []string{"x"}}}, want: summary{Count: 8}},
		"no-downscale calls a drain off": {
			Snapshot: Snapshot{Base: 2, Settings: mirror.Settings{NoDownscale: true, Drain: address}}, want: summary{Count: 5, Asked: "drain to 5", Waits: "InvalidScalingSettings"},
		},
		"a refused decrease rests": {
			Snapshot: Snapshot{Base: 2, Settings: all}, refusal: refusal, want: summary{Count: 5, Waits: "InvalidScalingSettings", Again: refusalPause},
		},
		"a refusal stops no increase": {Snapshot: Snapshot{Base: 8}, refusal: refusal, want: summary{Count: 8}},
		"a refusal ends":              {Snapshot: Snapshot{Base: 2}, refusal: Refusal{Until: noon}, want: summary{Count: 2}},

		"another zone has just shrunk": {
			Snapshot: Snapshot{Base: 2, Settings: spaced}, answers: Answers{Zones: zones("name: a, annotations: {grafana.com/last-downscale: '2027-01-01T11:00:30Z'}")},
			want: summary{Count: 5, Asked: "zones", Waits: "WaitingForZone", InLine: true, Again: 30 * time.Second},
		},
		"its own last decrease does not count": {
			Snapshot: Snapshot{Base: 2, Settings: spaced}, answers: Answers{Zones: zones("name: db, annotations: {grafana.com/last-downscale: '2027-01-01T11:59:00Z'}")},
			want: summary{Count: 2, Asked: "zones, turn", Marks: "decreased"},
		},
		"a zone that has departed still counts": {
			Snapshot: Snapshot{Base: 2, Settings: zone}, answers: Answers{Zones: zones("name: db, annotations: {tideway.io/departed-zone: 'a 2027-01-01T11:59:00Z 1h0m0s'}")},
			want: summary{Count: 5, Asked: "zones", Waits: "WaitingForZone", InLine: true, Again: time.Minute},
		},
		"with a hook, the other zones must be steady": {
			Snapshot: Snapshot{Base: 2, Settings: all}, answers: Answers{Zones: zones("name: a")},
			want: summary{Count: 5, Asked: "drain to 2, zones, hook to 5", Waits: "WaitingForZone", InLine: true, Again: zonePoll},
		},
		"zones that cannot be read are not taken for none": {
			Snapshot: Snapshot{Base: 2, Settings: zone}, answers: Answers{Zones: &Zones{Failure: errors.New("down")}},
			want: summary{Count: 5, Asked: "zones", Waits: "WaitingForZone", InLine: true, Fails: true, Again: zonePoll},
		},
		"another zone has the turn": {
			Snapshot: Snapshot{Base: 8, Settings: zone}, answers: Answers{Turn: &Turn{First: "a", Retry: soon}},
			want: summary{Count: 5, Asked: "turn", Waits: "WaitingForZone", InLine: true, Again: 5 * time.Second},
		},
		"the order of turns is open": {
			Snapshot: Snapshot{Base: 2, Settings: all}, answers: Answers{Turn: &Turn{Retry: soon}},
			want: summary{Count: 5, Asked: "drain to 2, zones, turn", Undecided: true, InLine: true, Again: 5 * time.Second},
		},
		"a zone at rest takes no turn": {Snapshot: Snapshot{Base: 5, Settings: zone}, want: summary{Count: 5}},
	} {
		s := c.Snapshot
		s.Ref, s.Watchdogs, s.Refusal = db, c.watchdogs, c.refusal
		if s.Instance.Count == nil {
			s.Instance.Count = new(int32(5))
		}
		in := &cluster{Answers: c.answers}
		o := in.decide(s)
		if diff := cmp.Diff(c.want, summarize(o, in.asked)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestCallsEndWithTheirSettings(t *testing.T) {
	for name, c := range map[string]struct {
		Snapshot
		drain, hook bool
	}{
		"both are set":             {Snapshot{Settings: mirror.Settings{Drain: address, Hook: address}}, false, false},
		"neither is":               {Snapshot{}, true, true},
		"they are being mended":    {Snapshot{Settings: mirror.Settings{Faults: []string{"x"}}}, false, true},
		"the decrease was refused": {Snapshot{Settings: mirror.Settings{Drain: address, Hook: address}, Observed: Observed{Refusal: Refusal{Until: noon.Add(time.Second)}}}, false, true},
	} {
		c.Instance.Count = new(int32(5))
		if o := new(cluster).decide(c.Snapshot); o.DropDrain != c.drain || o.DropHook != c.hook {
			t.Errorf("%s: the drain is dropped: %t, and the hook: %t", name, o.DropDrain, o.DropHook)
		}
	}
}

func TestOnlyATurnedDownWriteIsARefusal(t *testing.T) {
	for _, err := range []error{errors.New("no answer"), apierrors.NewServiceUnavailable("busy")} {
		if got := RefusalOf(err, noon); !got.Until.IsZero() {
			t.Errorf("%v: %+v", err, got)
		}
	}
}

func TestNoPodGoesBeforeItsGatesAndAWriteSettles(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		count := rapid.Int32Range(0, 6)
		maybe := func(label string) bool { return rapid.Bool().Draw(t, label) }
		object := build.Object(fmt.Sprintf("{metadata: {labels: {}, annotations: {}}, spec: {replicas: %d}}", count.Draw(t, "live")))
		var settings mirror.Settings
		if maybe("drains") {
			settings.Drain = address
		}
		if maybe("has a hook") {
			settings.Hook = address
		}
		if maybe("is a zone") {
			settings.Group = "db"
		}
		for range 4 {
			s := Snapshot{Ref: db, Settings: settings, Base: count.Draw(t, "base"), Instance: replicas.InstanceOf(object, []string{"spec", "replicas"})}
			s.Window = rapid.SampledFrom([]replicas.Limit{{}, {Min: 3}, {Max: 2}, sleep}).Draw(t, "window")
			if maybe("is held") {
				s.Watchdogs = []string{"dog"}
			}
			live := *s.Instance.Count

			drained := min(count.Draw(t, "drained"), live)
			slow := &cluster{Answers: Answers{Drain: &Verdict{Count: drained}, Turn: &Turn{Granted: maybe("has the turn"), First: "a"}}}
			o := slow.decide(s)
			if o.Count < live && settings.Hook != nil && !slices.Contains(slow.asked, fmt.Sprint("hook to ", o.Count)) {
				t.Fatalf("it goes from %d to %d after %v", live, o.Count, slow.asked)
			}
			if s.Watchdogs == nil && (settings.Drain != nil && o.Count < drained || settings.Group != "" && o.Count < live && !slow.Turn.Granted) {
				t.Fatalf("it goes from %d to %d with %d drained, and the turn %+v", live, o.Count, drained, slow.Turn)
			}

			o = new(cluster).decide(s)
			write(object, o)
			s.Instance = replicas.InstanceOf(object, []string{"spec", "replicas"})
			if again := new(cluster).decide(s); again.Count != o.Count || again.Marks != nil {
				t.Fatalf("after a write of %d, it writes %d and %v", o.Count, again.Count, slices.Collect(maps.Keys(again.Marks)))
			}
		}
	})
}

func write(object *unstructured.Unstructured, o Outcome) {
	object.Object["spec"] = map[string]any{"replicas": int64(o.Count)}
	metadata := object.Object["metadata"].(map[string]any)
	for key, value := range o.Marks {
		values := metadata["annotations"].(map[string]any)
		if key == replicas.HeldLabel {
			values = metadata["labels"].(map[string]any)
		}
		delete(values, key)
		if value != nil {
			values[key] = *value
		}
	}
}
