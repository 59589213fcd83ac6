package gates

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

const statefulSet = "{apiVersion: apps/v1, kind: StatefulSet}"

// copyOf is a guarded copy in east that runs 5.
func copyOf(template string, target delivery.Target) CopySnapshot {
	object := build.Object(template)
	target.Guarded = true
	return CopySnapshot{
		Workload: Workload{Cluster: "east", Ref: db}, Template: object, Connected: true,
		Plan:   &delivery.Plan{GVK: object.GroupVersionKind(), ReplicasPath: []string{"spec", "replicas"}, Targets: map[string]delivery.Target{"east": target}},
		Report: delivery.Report{Known: true, Copy: &delivery.Copy{Instance: replicas.Instance{ResourceVersion: "7", Count: new(int32(5))}}},
	}
}

func (c *cluster) decideCopy(s CopySnapshot) CopyOutcome {
	o := DecideCopy(s, noon)
	for o.Gates.Request != nil {
		c.answer(&s.Answers, o.Gates.Request)
		o = DecideCopy(s, noon)
	}
	return o
}

func TestDecideCopy(t *testing.T) {
	type summary struct {
		Action                   CopyAction
		Writes                   *int32
		Waits, Events, Departure string
		Fails, Refused           bool
	}
	type edit func(*CopySnapshot, *delivery.Target)
	set := func(settings mirror.Settings) edit {
		return func(_ *CopySnapshot, target *delivery.Target) {
			target.Manifest = &render.Manifest{Overridden: &settings}
		}
	}
	failWith := func(err error) edit { return func(s *CopySnapshot, _ *delivery.Target) { s.WriteFailure = err } }
	var (
		draining       = model.Waits{{Reason: replicas.WaitDrain, Message: "pod db-4 drains"}}
		drains         = set(mirror.Settings{Drain: address})
		shown     edit = func(s *CopySnapshot, _ *delivery.Target) { s.Shown = draining }
		unguarded edit = func(_ *CopySnapshot, target *delivery.Target) { target.Guarded = false }
		held      edit = func(s *CopySnapshot, _ *delivery.Target) {
			s.Report.Copy.Count, s.Report.Copy.HeldBy, s.Report.Copy.Saved = new(int32(0)), "dog", "4"
		}
		lowers edit = func(_ *CopySnapshot, target *delivery.Target) {
			target.Manifest = &render.Manifest{Lowers: true, Hash: render.Hash{Marks: "new"}}
		}
		leaves edit = func(_ *CopySnapshot, target *delivery.Target) {
			*target = delivery.Depart(departure.Case{Cause: departure.PlacementDropped})
			target.Guarded = true
		}
	)
	for name, c := range map[string]struct {
		// The copy runs 5, and its share is 2.
		edits   []edit
		answers Answers
		want    summary
	}{
		"it gets its share":    {want: summary{Action: Allow, Writes: new(int32(2))}},
		"it has its share":     {edits: []edit{func(_ *CopySnapshot, t *delivery.Target) { t.Share = 5 }}, want: summary{Action: Allow}},
		"its member is silent": {edits: []edit{func(s *CopySnapshot, _ *delivery.Target) { s.Report = delivery.Report{} }}, want: summary{Action: Wait}},
		"its member is down":   {edits: []edit{func(s *CopySnapshot, _ *delivery.Target) { s.Connected = false }}, want: summary{Action: Wait}},
		"it has no plan":       {edits: []edit{func(s *CopySnapshot, _ *delivery.Target) { s.Plan = nil }}, want: summary{Action: Forget}},
		"it has no template":   {edits: []edit{func(s *CopySnapshot, _ *delivery.Target) { s.Template = nil }}, want: summary{Action: Forget}},
		"it does not exist":    {edits: []edit{func(s *CopySnapshot, _ *delivery.Target) { s.Report.Copy = nil }}, want: summary{Action: Forget}},
		"it is let go":         {edits: []edit{func(_ *CopySnapshot, t *delivery.Target) { t.Action = delivery.Release }}, want: summary{Action: Forget}},
		"it is not guarded":    {edits: []edit{unguarded}, want: summary{Action: Forget}},
		"a hold outlives its Watchdog, and is undone": {
			edits: []edit{unguarded, held}, want: summary{Action: Allow, Writes: new(int32(2)), Events: "east: Watchdog dog has restored 2"},
		},
		"a member's own count is restored, not the share": {
			edits: []edit{held, func(_ *CopySnapshot, t *delivery.Target) { t.Own = true }},
			want:  summary{Action: Allow, Writes: new(int32(4)), Events: "east: Watchdog dog has restored 4"},
		},
		"a window waits until the copy says what to restore": {edits: []edit{lowers}, want: summary{Action: Allow}},
		"and then lowers it": {
			edits: []edit{lowers, func(s *CopySnapshot, _ *delivery.Target) { s.Report.Copy.Lowered = true }},
			want:  summary{Action: Allow, Writes: new(int32(2))},
		},
		"a frozen copy keeps its count": {edits: []edit{func(_ *CopySnapshot, t *delivery.Target) { t.Action = delivery.Freeze }}, want: summary{Action: Allow}},
		"only a window's sleep applies": {
			edits: []edit{func(_ *CopySnapshot, t *delivery.Target) { t.Window = replicas.Limit{Min: 9} }}, want: summary{Action: Allow, Writes: new(int32(2))},
		},
		"a new wait is announced": {
			edits: []edit{drains}, answers: Answers{Drain: &Verdict{Count: 5, Waits: draining}},
			want: summary{Action: Allow, Waits: "Draining", Events: "east: pod db-4 drains"},
		},
		"a known wait is not": {
			edits: []edit{drains, shown}, answers: Answers{Drain: &Verdict{Count: 5, Waits: draining}}, want: summary{Action: Allow, Waits: "Draining"},
		},
		"the last waits stand while pods are called": {
			edits: []edit{drains, shown}, answers: Answers{Drain: &Verdict{Count: 5, Undecided: true}}, want: summary{Action: Allow, Waits: "Draining"},
		},
		"a zone that leaves tells the others": {
			edits: []edit{leaves, set(mirror.Settings{Group: "db"})}, want: summary{Action: Allow, Writes: new(int32(0)), Departure: "db 2027-01-01T12:00:00Z 0s"},
		},
		"a write that fails is shown, and not announced as done": {
			edits: []edit{drains, failWith(errors.New("no answer"))},
			want:  summary{Action: Allow, Waits: "InvalidScalingSettings", Events: "east: the count cannot be set: no answer", Fails: true},
		},
		"a decrease that is turned down rests": {
			edits: []edit{failWith(apierrors.NewBadRequest("no"))},
			want:  summary{Action: Allow, Waits: "InvalidScalingSettings", Events: "east: the count cannot be set: no", Fails: true, Refused: true},
		},
		"a copy that has just gone is no failure": {edits: []edit{failWith(apierrors.NewNotFound(schema.GroupResource{}, "db"))}, want: summary{Action: Allow}},
	} {
		s := copyOf(statefulSet, delivery.Target{Share: 2})
		targets := s.Plan.Targets
		target := targets["east"]
		for _, edit := range c.edits {
			edit(&s, &target)
		}
		targets["east"] = target

		o := (&cluster{Answers: c.answers}).decideCopy(s)
		got := summary{Action: o.Action, Waits: reasons(o.Allowance.Waits), Departure: o.Departure, Fails: o.Failure != nil, Refused: !o.Refusal.Until.IsZero()}
		if o.Writes() {
			got.Writes = &o.Allowance.Count
		}
		var messages []string
		for _, event := range o.Events {
			messages = append(messages, event.Message)
		}
		got.Events = strings.Join(messages, "; ")
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestTheCountOfAMoveKeepsClaimsInTheSameWrite(t *testing.T) {
	const (
		custom   = "{apiVersion: example.com/v1, kind: Database}"
		deleting = "{apiVersion: example.com/v1, kind: Database, spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}"
	)
	giving := delivery.Target{Giving: true}
	for name, c := range map[string]struct {
		template string
		target   delivery.Target
		want     appsv1.PersistentVolumeClaimRetentionPolicyType
	}{
		"a decrease of the count":          {statefulSet, delivery.Target{}, ""},
		"a copy that gives replicas away":  {statefulSet, giving, "Retain"},
		"a copy that leaves its cluster":   {statefulSet, delivery.Depart(departure.Case{Cause: departure.PlacementDropped}), "Retain"},
		"a copy whose template is deleted": {statefulSet, delivery.Depart(departure.Case{Cause: departure.TemplateDeleted}), ""},
		"a custom kind with the policy":    {deleting, giving, "Retain"},
		"a custom kind without it":         {custom, giving, ""},
	} {
		c.target.Share = 2
		s := copyOf(c.template, c.target)
		body, err := new(cluster).decideCopy(s).Allowance.Patch(s.Plan.ReplicasPath)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var patch appsv1.StatefulSet
		if err := json.Unmarshal(body, &patch); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		policy := ptr.Deref(patch.Spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
		if policy.WhenScaled != c.want || ptr.Deref(patch.Spec.Replicas, 0) != 2 || patch.ResourceVersion != "7" {
			t.Errorf("%s: the patch is %s", name, body)
		}
	}
}

func TestALaterZoneWaitsForAChangeOnItsWay(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*CopySnapshot)
		want bool
	}{
		"all is applied":       {func(s *CopySnapshot) { s.Report.State = delivery.Applied }, false},
		"the plan is behind":   {func(s *CopySnapshot) { s.Template.SetGeneration(2) }, true},
		"a write is under way": {func(s *CopySnapshot) { s.Report.State = delivery.Pending }, true},
		"there is no copy":     {func(s *CopySnapshot) { s.Report = delivery.Report{State: delivery.Pending} }, false},
		"the copy is frozen": {func(s *CopySnapshot) {
			s.Template.SetGeneration(2)
			s.Plan.Targets["east"] = delivery.Target{Action: delivery.Freeze}
		}, false},
	} {
		s := copyOf(statefulSet, delivery.Target{})
		c.edit(&s)
		if got := ChangeIsOnItsWay(s.Template, s.Plan, "east", s.Report); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
