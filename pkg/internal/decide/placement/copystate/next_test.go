package copystate

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

// scripted is a member whose answers a case chooses.
type scripted struct {
	drifted bool
	// patched is the answer to PatchCount, or nil for a failure.
	patched *delivery.Copy
}

// steps makes one attempt, as package push does.
func (m scripted) steps(s *State, held *delivery.Copy) (steps []ApplyStep) {
	attempt := s.Begin()
	for {
		step, _ := attempt.NextApply(held, hub, time.Unix(1000, 0))
		steps = append(steps, step)
		switch step {
		case Compare:
			attempt.Compared(held, !m.drifted)
			continue
		case PatchCount:
			attempt.CountPatched(m.patched)
			if m.patched != nil {
				held = m.patched
			}
			continue
		case Postpone:
			s.End(attempt, ErrPostponed)
			return steps
		case Create, Update, ReadAndApply:
			wanted := attempt.Target().Manifest
			attempt.Applied(copyAt(wanted.Hash.Content, *wanted.Count, 9))
		}
		attempt.Confirm()
		s.End(attempt, nil)
		return steps
	}
}

func TestStepsOfAnApply(t *testing.T) {
	three := copyAt("old", 3, 1)
	changed := func(c *delivery.Copy, change func(*delivery.Copy)) *delivery.Copy {
		other := *c
		change(&other)
		return &other
	}
	loseField := func(c *delivery.Copy) { c.Owned = delivery.FieldSetOf([]byte("fewer")) }
	withHash := func(text string) *delivery.Copy {
		return changed(three, func(c *delivery.Copy) { c.Hash = render.ParseHash(text) })
	}
	pass := func(m scripted, held *delivery.Copy) event { return func(h *history) { m.steps(&h.State, held) } }
	old, five := desire(apply("old", 3)), desire(apply("old", 5))
	checked := pass(scripted{}, three)
	scales := scripted{patched: copyAt("old", 5, 2)}
	for name, c := range map[string]struct {
		events []event
		held   *delivery.Copy
		member scripted
		want   []ApplyStep
	}{
		"no copy":                   {[]event{old}, nil, scripted{}, []ApplyStep{Create}},
		"no copy, after a failure":  {[]event{old, begin, fail}, nil, scripted{}, []ApplyStep{ReadAndApply}},
		"another hub's copy":        {[]event{old}, changed(three, func(c *delivery.Copy) { c.Hub = "other" }), scripted{}, []ApplyStep{ReadAndApply}},
		"one that is being deleted": {[]event{old}, changed(three, func(c *delivery.Copy) { c.Terminating = true }), scripted{}, []ApplyStep{ReadAndApply}},
		"a restart":                 {[]event{old}, three, scripted{}, []ApplyStep{Compare, Done}},
		"drift during a restart":    {[]event{old}, three, scripted{drifted: true}, []ApplyStep{Compare, Update}},
		"a re-check":                {[]event{old, checked}, three, scripted{}, []ApplyStep{Done}},
		"an edit":                   {[]event{old, checked, desire(apply("new", 3))}, three, scripted{}, []ApplyStep{Update}},
		"an edit with a scale":      {[]event{old, checked, desire(apply("new", 5))}, three, scripted{}, []ApplyStep{Update}},
		"an edit that retains":      {[]event{desire(guarded(3))}, copyAt("other", 3, 1), scripted{}, []ApplyStep{ReadAndApply}},
		"a retained count":          {[]event{desire(guarded(5))}, three, scripted{}, []ApplyStep{Compare, Done}},
		"one that no longer is":     {[]event{desire(guarded(5)), checked, five}, three, scales, []ApplyStep{PatchCount, Done}},

		"a scale":                   {[]event{old, checked, five}, three, scales, []ApplyStep{PatchCount, Done}},
		"a scale after a restart":   {[]event{five}, three, scales, []ApplyStep{Compare, PatchCount, Done}},
		"a scale that fails":        {[]event{old, checked, five}, three, scripted{}, []ApplyStep{PatchCount, Update}},
		"a scale that failed":       {[]event{old, checked, five, begin, fail}, three, scales, []ApplyStep{Update}},
		"a scale of a drifted copy": {[]event{old, checked, five}, changed(three, loseField), scripted{drifted: true}, []ApplyStep{Compare, Update}},
		"drift beside the scale": {
			[]event{old, checked, five}, three, scripted{drifted: true, patched: changed(scales.patched, loseField)}, []ApplyStep{PatchCount, Compare, Update},
		},
		"a count changed on admission is no fight": {
			[]event{five, pass(scripted{patched: copyAt("old", 4, 2)}, three)}, copyAt("old", 4, 2), scales, []ApplyStep{Done},
		},
		"somebody's scale": {[]event{old, checked}, copyAt("old", 4, 2), scripted{patched: three}, []ApplyStep{PatchCount, Done}},
		"their next one":   {[]event{old, checked, pass(scripted{patched: three}, copyAt("old", 4, 2))}, copyAt("old", 4, 4), scripted{}, []ApplyStep{Postpone}},

		"format 1, at its count":      {[]event{old}, withHash("three.marks.old"), scripted{}, []ApplyStep{Compare, Done}},
		"format 1, scaled to it":      {[]event{old}, withHash("seven.marks.old"), scripted{}, []ApplyStep{Compare, Done}},
		"format 1, to be scaled":      {[]event{five}, withHash("three.marks.old"), scales, []ApplyStep{Compare, PatchCount, Done}},
		"format 1, of other content":  {[]event{old}, withHash("three.marks.other"), scripted{}, []ApplyStep{Update}},
		"format 1, of another policy": {[]event{old}, withHash("three.other.old"), scripted{}, []ApplyStep{Update}},
	} {
		if diff := cmp.Diff(c.want, c.member.steps(&after(c.events...).State, c.held)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestStepsOfADeparture(t *testing.T) {
	deletion := delivery.Depart(departure.Case{Cause: departure.PlacementDropped})
	drain := deletion
	drain.Guarded = true
	running, foreign, unlabelled, terminating := copyAt("old", 3, 1), copyAt("old", 3, 1), copyAt("old", 3, 1), copyAt("old", 3, 1)
	foreign.Hub, unlabelled.Labelled, terminating.Terminating = "other", false, true
	for name, c := range map[string]struct {
		target delivery.Target
		live   *delivery.Copy
		want   DepartStep
	}{
		"a deletion":             {deletion, running, Delete},
		"no copy":                {deletion, nil, Gone},
		"another hub's":          {deletion, foreign, Gone},
		"one without our label":  {deletion, unlabelled, Gone},
		"one with finalizers":    {deletion, terminating, AwaitFinalizers},
		"one that drains":        {drain, running, AwaitChange},
		"one that has drained":   {drain, copyAt("old", 0, 1), Delete},
		"no cause":               {delivery.Depart(departure.Case{}), running, AwaitChange},
		"a preserved one":        {delivery.Depart(departure.Case{Cause: departure.TemplateDeleted, Preserved: true}), running, Release},
		"its member is to leave": {delivery.Depart(departure.Case{ClusterLeaves: true}), running, Restore},
	} {
		if got := NextDeparture(c.target, c.live, hub); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
