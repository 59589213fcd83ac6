package binding

import (
	"strings"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
)

func scalingWithFullHistory(t testingT) *Snapshot {
	h := fleetOf(t, 100).policy(web, amongTen).create(web, fourPods).scale(web, 200).settle()
	for i := range 2 * history.MostChanges {
		h.after(2*time.Hour).scale(web, 201+i).settle()
	}
	return h.scale(web, 300).snapshot(web, Answers{})
}

func TestAFullHistoryGoesWithTheOneWriteOfAScale(t *testing.T) {
	s := scalingWithFullHistory(t)
	o := Decide(s, noon)
	if len(o.Writes) != 1 || !o.Final {
		t.Fatalf("the outcome is %+v", o)
	}
	h, err := history.Read(o.Writes[0].Binding.Annotations[history.Annotation], s.Template.GetUID())
	if err != nil || len(h.Changes) != history.MostChanges || h.Changes[history.MostChanges-1].To != 300 {
		t.Errorf("the history is %+v, with the error %v", h.Changes, err)
	}
}

func TestATemplatesOwnHistoryIsNoEditAndReachesNoMember(t *testing.T) {
	h := fleetOf(t, 2).policy(web, evenly).create(web, fourPods).settle()
	h.edit(web, `{"metadata":{"annotations":{"tideway.io/history":"{}","tideway.io/savings":"{}"}}}`)
	o := Decide(h.snapshot(web, Answers{}), noon)
	if manifest := string(o.Plan.Targets["m0"].Manifest.JSON()); len(o.Writes) > 0 || strings.Contains(manifest, "history") || strings.Contains(manifest, "savings") {
		t.Errorf("there are %d writes, and the manifest is %s", len(o.Writes), manifest)
	}
}

func BenchmarkScaleWithFullHistory(b *testing.B) {
	s := scalingWithFullHistory(b)
	for b.Loop() {
		Decide(s, noon)
	}
}
