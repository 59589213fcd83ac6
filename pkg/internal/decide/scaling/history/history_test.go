package history

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

var (
	noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

	night   = replicas.Limit{Plan: "shop", Window: "night", Sleep: true}
	day     = replicas.Limit{Plan: "shop", Window: "day", Min: 9, Max: 15}
	evening = replicas.Limit{Plan: "cluster.all", ClusterPlan: "all", Window: "evening", Max: 8}
	pinned  = replicas.Pin{Name: "web", Replicas: 50}.Limit()
)

func edited(count int32, manager string) Observation {
	return Observation{Count: count, Live: count, Writer: Writer{Manager: manager}}
}

// written is a count that Tideway has written for a base.
func written(count, base int32) Observation {
	o := edited(count, "tideway")
	o.Record = replicas.Record{Base: &base, Written: &count}
	return o
}

func (o Observation) under(limit replicas.Limit) Observation {
	o.Limit = limit
	return o
}

// bounded is as a binding sees a template that has yet to get the window's count.
func (o Observation) bounded(limit replicas.Limit) Observation {
	o.Limit, o.Count = limit, limit.Clamp(o.Live)
	return o
}

func (o Observation) by(source replicas.Source, name, why string, at time.Time) Observation {
	o.Record.By = &replicas.Author{Source: source, Name: name, Why: why, At: at}
	return o
}

func (o Observation) fired(at time.Time) Observation {
	o.Record.Fired = map[replicas.Field]replicas.Fired{replicas.Count: {Source: "hours", Rule: "open", At: at}}
	return o
}

func (o Observation) after(ended replicas.Ended) Observation {
	ended.At = noon.Add(time.Second)
	o.Record.Ended = &ended
	return o
}

func (o Observation) held() Observation {
	o.Watchdogs = []string{"guard"}
	return o
}

func (o Observation) writtenBy(manager string) Observation {
	o.Writer.Manager = manager
	return o
}

func lines(h History) (all []string) {
	for _, c := range h.Changes {
		all = append(all, fmt.Sprintf("%d>%d %s", c.From, c.To, c.Why()))
	}
	return all
}

// reread is the History as the next write finds it.
func reread(t *testing.T, h History) History {
	t.Helper()
	read, err := Read(h.String(), h.UID)
	if err != nil || len(h.Changes) > 0 && !cmp.Equal(h, read, cmp.AllowUnexported(History{})) {
		t.Fatalf("%s is read as %+v, with the error %v", h, read, err)
	}
	return read
}

func TestEachChangeHasItsAuthor(t *testing.T) {
	const rule, asleep, awake = "rule open of CronFederatedHPA hours", "6>0 window night of ScalingPlan shop", "the end of window night of ScalingPlan shop"
	for name, c := range map[string]struct {
		observed []Observation
		want     []string
	}{
		"no change": {[]Observation{edited(6, "helm"), edited(6, "helm").under(evening)}, nil},
		"edits": {
			[]Observation{edited(8, "helm"), edited(2, "")},
			[]string{"6>8 an edit by helm", "8>2 an edit, whose field manager Kubernetes did not record"},
		},
		"a rule":                           {[]Observation{written(8, 8).fired(noon)}, []string{"6>8 " + rule}},
		"a rule whose count has no owner":  {[]Observation{written(8, 8).fired(noon).writtenBy("")}, []string{"6>8 " + rule}},
		"a firing from before the history": {[]Observation{written(8, 8).fired(noon.Add(-time.Hour))}, []string{"6>8 Tideway, for a reason that was not recorded"}},
		"an edit back to a rule's count": {
			[]Observation{written(8, 8).fired(noon), edited(3, "helm"), written(8, 8).fired(noon).writtenBy("")},
			[]string{"6>8 " + rule, "8>3 an edit by helm", "3>8 an edit, whose field manager Kubernetes did not record"},
		},
		"sources that act all the time": {
			[]Observation{
				written(7, 7).by(replicas.Autoscaler, "web", "cpu is high", noon),
				written(8, 8).by(replicas.Mirror, "ReplicaTemplate size", "it mirrors that", noon.Add(time.Second)),
				written(9, 9).by(replicas.SyncBack, "", "a=4, b=5", noon.Add(2*time.Second)),
			},
			[]string{"6>7 FederatedHPA web: cpu is high", "7>8 ReplicaTemplate size: it mirrors that", "8>9 sync-back: a=4, b=5"},
		},
		"a sleep": {[]Observation{written(0, 6).under(night), written(6, 6)}, []string{asleep, "0>6 " + awake}},
		"a sleep that the binding sees first": {
			[]Observation{edited(6, "helm").bounded(night), written(0, 6).under(night), written(0, 6), written(6, 6)},
			[]string{asleep, "0>6 " + awake},
		},
		"a rule during a sleep": {
			[]Observation{written(0, 6).under(night), written(0, 4).under(night).fired(noon), written(4, 4).fired(noon)},
			[]string{asleep, "0>4 " + awake},
		},
		"one window after another": {
			[]Observation{written(0, 6).under(night), written(9, 6).under(day), written(9, 6).bounded(evening), written(6, 6).under(evening)},
			[]string{asleep, "0>9 window day of ScalingPlan shop", "9>8 the end of window day of ScalingPlan shop", "8>6 the end of window day of ScalingPlan shop"},
		},
		"an edit beyond a ceiling": {
			[]Observation{written(8, 50).under(evening).by(replicas.Edit, "kubectl", "scale", noon), edited(7, "helm").under(evening)},
			[]string{"6>8 an edit by kubectl, through /scale; limited by window evening of ClusterScalingPlan all", "8>7 an edit by helm"},
		},
		"a floor that moves an autoscaler": {
			[]Observation{written(9, 9).under(day).by(replicas.Autoscaler, "web", "6 is outside its bounds", noon)},
			[]string{"6>9 window day of ScalingPlan shop"},
		},
		"a pin that ends in a window": {
			[]Observation{written(50, 6).under(pinned), written(9, 6).under(day).after(replicas.Ended{Pin: "web"})},
			[]string{"6>50 ScalingPin web", "50>9 the end of ScalingPin web; limited by window day of ScalingPlan shop"},
		},
		"a freeze that ends": {
			[]Observation{written(2, 2).fired(noon).after(replicas.Ended{Freeze: "ScalingFreeze incident"})},
			[]string{"6>2 the end of ScalingFreeze incident"},
		},
		"a hold": {
			[]Observation{written(0, 6).held(), written(6, 6)},
			[]string{"6>0 a hold of Watchdog guard", "0>6 the end of a hold of Watchdog guard"},
		},
		"the steps of a drain": {
			[]Observation{written(6, 4).fired(noon), written(5, 4).fired(noon), written(4, 4).fired(noon)},
			[]string{"6>5 " + rule, "5>4 " + rule},
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := History{UID: "web"}
			for _, o := range c.observed {
				h.Observe(6, o, noon)
				h = reread(t, h)
				if h.Observe(6, o, noon.Add(time.Hour)) {
					t.Errorf("the same observation changes the history again, to %s", h)
				}
			}
			if diff := cmp.Diff(c.want, lines(h)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOnlyAWindowsPartOfTheDifferenceIsItsDoing(t *testing.T) {
	frozen := written(0, 2).under(night)
	frozen.Record.Frozen = &replicas.Frozen{Base: 6}
	for name, c := range map[string]struct {
		observed Observation
		want     int32
	}{
		"a sleep":                   {written(0, 6).under(night), 6},
		"a sleep that still drains": {written(4, 6).under(night), 6},
		"a floor":                   {written(9, 6).under(day), 6},
		"a drain above the ceiling": {written(20, 10).under(evening), 20},
		"a pin":                     {written(50, 6).under(pinned), 50},
		"a hold during a sleep":     {written(0, 6).under(night).held(), 0},
		"a sleep during a freeze":   {frozen, 6},
	} {
		if got := c.observed.WithoutWindows(); got != c.want {
			t.Errorf("%s: without windows it would have %d, want %d", name, got, c.want)
		}
	}
}

// sleepAndThen has a night's sleep, and then a step each minute for a week.
func sleepAndThen(t *testing.T, step func(minute int, at time.Time) Observation) History {
	h := History{UID: "0f8fad5b-d9cb-469f-a165-70867728950e"}
	h.Observe(6, written(0, 6).under(night), noon.Add(-time.Hour))
	h.Observe(6, written(6, 6), noon)
	for minute := 1; minute <= 7*24*60; minute++ {
		at := noon.Add(time.Duration(minute) * time.Minute)
		h.Observe(6, step(minute, at), at)
	}
	return reread(t, h)
}

func autoscaled(minute int, at time.Time) Observation {
	count := int32(10 + minute%7)
	return written(count, count).by(replicas.Autoscaler, "web", fmt.Sprintf("cpu is %d%% of its request, with a target of 80%%", 50+minute%100), at)
}

func TestStepsEachMinutePushNoSleepOut(t *testing.T) {
	for want, step := range map[Kind]func(int, time.Time) Observation{
		Autoscaler: autoscaled,
		Several: func(minute int, at time.Time) Observation {
			if minute%2 == 0 {
				return edited(7, "argocd-controller")
			}
			return autoscaled(minute, at)
		},
	} {
		h := sleepAndThen(t, step)
		var steps int32
		for i, c := range h.Changes[2:] {
			steps += c.asRun().Steps
			if before := h.Changes[i+1]; before.To != c.From {
				t.Errorf("a change to %d is followed by one from %d", before.To, c.From)
			}
		}
		run := h.Changes[2]
		if h.Dropped || len(h.Changes) != MostChanges || h.Changes[0].By.Kind != Window || h.Changes[1].By.Kind != WindowEnded ||
			run.By.Kind != want || run.Run.Lowest != 6 || run.Run.Highest != 16 || steps != 7*24*60 {
			t.Errorf("with %d steps, the history is %q", steps, lines(h))
		}
	}
}

func TestAFullHistoryIsSmall(t *testing.T) {
	nightly, longest := History{UID: "0f8fad5b-d9cb-469f-a165-70867728950e"}, History{UID: "web"}
	for i := range 100 {
		at := noon.Add(time.Duration(i) * Day)
		nightly.Observe(6, written(0, 6).under(night), at)
		nightly.Observe(6, written(6, 6), at.Add(8*time.Hour))
		text := fmt.Sprint(i, strings.Repeat("é", 5000))
		longest.Observe(6, written(int32(i), int32(i)).by(replicas.Mirror, "a"+text, "b"+text, at), at)
	}
	if last := nightly.Changes[MostChanges-1]; !nightly.Dropped || !last.At.Equal(noon.Add(99*Day+8*time.Hour)) {
		t.Errorf("it has dropped some: %t, and ends with %+v", nightly.Dropped, last)
	}
	for most, h := range map[int]History{1200: nightly, 3000: sleepAndThen(t, autoscaled), 10000: longest} {
		text := reread(t, h).String()
		t.Logf("%d bytes", len(text))
		if len(text) > most || !utf8.ValidString(text) {
			t.Errorf("it has %d bytes, want at most %d of UTF-8", len(text), most)
		}
	}
}

func TestAMissedEditIsNotedWithTheLatestTimeThatItCanHave(t *testing.T) {
	now := noon.Add(time.Hour)
	for managed, want := range map[time.Time]time.Time{{}: now, noon.Add(time.Minute): noon.Add(time.Minute), noon.Add(-Day): now, noon.Add(Day): now} {
		h := History{UID: "web"}
		h.Observe(6, written(8, 8).fired(noon), noon)
		writer := Writer{Manager: "helm", At: managed}
		wanted := &Change{At: want, AtTheLatest: true, From: 8, To: 3, By: Author{Kind: Edit, Name: "helm"}}
		if diff := cmp.Diff(wanted, h.CatchUp(3, writer, now)); diff != "" || h.CatchUp(3, writer, now) != nil {
			t.Errorf("with the time %s: %s%q", managed, diff, lines(h))
		}
		reread(t, h)
	}
}

func TestABindingAdoptsWhatItsTemplateHasRecordedOnce(t *testing.T) {
	binding, template := History{UID: "web"}, History{UID: "web"}
	template.Observe(6, edited(7, "before"), noon)
	binding.Adopt(reread(t, template))
	binding.Observe(7, edited(8, "claimed"), noon.Add(time.Hour))
	template.CatchUp(8, Writer{Manager: "claimed"}, noon.Add(2*time.Hour))
	template.Observe(8, edited(9, "after"), noon.Add(2*time.Hour))
	if first, second := binding.Adopt(template), binding.Adopt(template); !first || second {
		t.Errorf("it adopted something the first time: %t, and the second: %t", first, second)
	}
	if diff := cmp.Diff([]string{"6>7 an edit by before", "7>8 an edit by claimed", "8>9 an edit by after"}, lines(binding)); diff != "" {
		t.Error(diff)
	}
}

func TestAHistoryThatCannotBeUsedIsAnErrorAndAnothersIsEmpty(t *testing.T) {
	const head = `{"version":1,"uid":"web","last":{"count":1},"texts":["Edit"],"changes":`
	for _, text := range []string{
		`{`, `{}`, `{"version":2,"uid":"web","last":{}}`, `{"uid":"web"}`, head + `[[1,1,2,2]]}`, head + `[[1,1,2,-1]]}`, head + `[[-1]]}`,
		head + `[[999999999999]]}`, head + `[[1,4294967296]]}`, head + `[` + strings.Repeat(`[1],`, MostChanges) + `[1]]}`,
	} {
		if _, err := Read(text, "web"); !errors.As(err, new(*record.Error)) {
			t.Errorf("%s gives the error %v", text, err)
		}
	}
	if h, err := Read(head+`[[1,1,2,1]]}`, "another"); err != nil || h.String() != "" || h.UID != "another" {
		t.Errorf("another object has the history %+v, with the error %v", h, err)
	}
}

func TestTheWriterOutlastsTheManagedFields(t *testing.T) {
	const (
		count   = `fieldsV1: {"f:spec": {"f:size": {}}}`
		applier = `{manager: helm, operation: Apply, time: "2027-01-04T12:00:00Z", ` + count + `}`
		status  = `{manager: operator, operation: Update, subresource: status, fieldsV1: {"f:status": {"f:size": {}}}}`
	)
	for entries, want := range map[string]Writer{
		status:                  {},
		applier + ", " + status: {Manager: "helm", At: noon},
		applier + ", {manager: kubectl, operation: Update, subresource: scale, " + count + "}": {Manager: "kubectl", Subresource: "scale"},
	} {
		object, path := build.Object("{apiVersion: v1, kind: Widget, metadata: {name: one, managedFields: ["+entries+"]}}"), []string{"spec", "size"}
		whole := WriterOf(object, path)
		NoteWriter(object, path)
		object.SetManagedFields(nil)
		if cached := WriterOf(object.DeepCopy(), path); whole != want || cached != want {
			t.Errorf("%s gives %+v, and then %+v, want %+v", entries, whole, cached, want)
		}
	}
}
