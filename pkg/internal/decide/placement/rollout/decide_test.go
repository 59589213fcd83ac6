package rollout

import (
	"testing"
	"time"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
)

func TestAPercentageIsRoundedUpAndSmallerSharesGoFirst(t *testing.T) {
	f := newFleet(t, 5, "stages: [{name: all, maxConcurrent: 25%}]")
	f.in.Copies[0].Share = 9
	f.after(0).expect("Progressing: Waiting Updating+ Updating+ Waiting Waiting")
	f.report(healthy, "c3").expect("Progressing: Waiting Updating+ Passed+ Updating+ Waiting")
	f.report(healthy, "c1", "c2", "c4", "c5").expect("Complete: Current+ Current+ Current+ Current+ Current+")
}

func TestADeadlineWakesAndFails(t *testing.T) {
	f := newFleet(t, 2, "deadline: 5m").after(0)
	f.report(with(func(o *Observation) { o.Healthy, o.Cause = false, "ImagePullBackOff" }), "c1")
	if want := f.now.Add(5 * time.Minute); !f.outcome.WakeAt.Equal(want) {
		t.Errorf("it wakes at %v, want %v", f.outcome.WakeAt, want)
	}
	f.after(5*time.Minute - time.Second).expect("Progressing: Updating+ Waiting")
	f.after(time.Second).expect("Failed: Failed+ Stable").expectMessage("c1: it was not healthy within 5m0s: ImagePullBackOff")
	f.report(healthy, "c1").after(time.Hour).expect("Failed: Failed+ Stable")
}

func TestNoClusterFailsUnheard(t *testing.T) {
	f := newFleet(t, 2, "deadline: 5m").after(0).after(time.Hour).expect("Progressing: Updating+ Waiting")
	// The hub was down before it wrote the copy, which then gets its whole deadline.
	f.report(Observation{Heard: true}, "c1").after(time.Second).report(short(0, 4), "c1")
	f.after(4 * time.Minute).expect("Progressing: Updating+ Waiting")
}

func TestARefusalFailsOnlyIfItLasts(t *testing.T) {
	refused := Observation{Heard: true, Refusal: "no"}
	f := newFleet(t, 2, "").after(0).report(refused, "c1").after(grace/2).report(healthy, "c1")
	f.report(refused, "c2").after(grace - time.Second).expect("Progressing: Passed+ Updating+")
	f.after(time.Second).expect("Failed: Passed+ Failed+").expectMessage("c2: it refuses the copy: no")
}

func TestWhatASoakTolerates(t *testing.T) {
	uncounted := func(healthy bool, wanted int32) Observation {
		return with(func(o *Observation) { o.Counted, o.Healthy, o.Wanted, o.Ready = false, healthy, wanted, 0 })
	}
	const soaks, fails = "Soaking: Soaking+", "Failed: Failed+"
	for name, c := range map[string]struct {
		reports []Observation
		want    string
	}{
		"a quarter of the pods down":        {[]Observation{healthy, short(3, 4)}, soaks},
		"more than that":                    {[]Observation{healthy, short(2, 4)}, fails},
		"a rise of the count":               {[]Observation{healthy, short(4, 40)}, soaks},
		"a fall and a rise":                 {[]Observation{healthy, {Counted: true, Wanted: 1}, short(1, 4)}, soaks},
		"a loss after a rise":               {[]Observation{healthy, with(func(o *Observation) { o.Wanted, o.Ready = 40, 40 }), short(4, 40)}, fails},
		"a script's verdict":                {[]Observation{uncounted(true, 4), uncounted(false, 4)}, fails},
		"a script's verdict during a scale": {[]Observation{uncounted(true, 4), uncounted(false, 8)}, soaks},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 1, "stages: [{name: all, soak: 10m}]").after(0)
			for _, seen := range c.reports {
				f.report(seen, "c1").after(time.Minute)
			}
			f.expect(c.want)
		})
	}
}

func TestASoakEndsOnlyInHealth(t *testing.T) {
	f := newFleet(t, 1, "{deadline: 20m, stages: [{name: all, soak: 10m}]}").after(0).report(healthy, "c1")
	f.report(short(3, 4), "c1").after(15 * time.Minute).expect("Soaking: Soaking+")
	f.after(5 * time.Minute).expect("Failed: Failed+").expectMessage("not healthy for 20m0s during the soak")
}

func TestAConditionMustBeAboutTheCandidate(t *testing.T) {
	tested := func(c Condition) Observation {
		c.Type, c.True = "SmokeTested", true
		return with(func(o *Observation) { o.Conditions = []Condition{c} })
	}
	for name, c := range map[string]struct{ before, after Condition }{
		"by its text":       {Condition{Fingerprint: "a"}, Condition{Fingerprint: "b"}},
		"by its generation": {Condition{Generation: 1}, Condition{Generation: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 1, "stages: [{name: all, conditions: [SmokeTested]}]")
			f.report(tested(c.before), "c1").expect("Progressing: Updating+").expectMessage("SmokeTested has not been set since the update")
			f.report(tested(c.after), "c1").expect("Complete: Current+")
		})
	}
}

func TestMaxFailed(t *testing.T) {
	const strategy = "{maxFailed: 1, deadline: 1m, onFailure: Rollback}"
	oneHasFailed := func(clusters int) *fleet {
		return newFleet(t, clusters, strategy).after(0).report(short(0, 4), "c1").after(time.Minute)
	}
	oneHasFailed(3).expect("Progressing: Failed+ Updating+ Waiting").report(healthy, "c2", "c3").expect("Complete: Current+ Current+ Current+")
	oneHasFailed(3).report(short(0, 4), "c2").after(time.Minute).expect("RolledBack: Failed Failed Stable")
	oneHasFailed(1).expect("RolledBack: Failed")
}

func TestAClusterThatGoesSilentWithTheCandidateKeepsItsSlot(t *testing.T) {
	f := newFleet(t, 2, "deadline: 5m").after(0).report(short(0, 4), "c1")
	f.setAvailable(false, "c1").after(time.Hour).expect("Progressing: Skipped+ Waiting")
	f.setAvailable(true, "c1").after(0).after(4 * time.Minute).expect("Progressing: Updating+ Waiting")

	f = newFleet(t, 2, "maxSkipped: 1").after(0)
	f.setAvailable(false, "c1").after(0).expect("Progressing: Skipped+ Updating+")
}

func TestSkippingMakesNothingStableThatNoClusterHasTested(t *testing.T) {
	f := newFleet(t, 2, "maxSkipped: 2").setAvailable(false, "c1", "c2")
	f.after(time.Hour).expect("Progressing: Skipped Skipped").expectMessage("no cluster that the revision changes has tested it")
	f.setAvailable(true, "c2").report(healthy, "c2").expect("Complete: Skipped+ Current+")
}

func TestDependenciesGoAheadOfTheCopy(t *testing.T) {
	f := newFleet(t, 1, "deadline: 5m")
	f.arrivals["c1"] = Arrival{Message: "shared", Shared: true}
	f.after(0).after(time.Hour).expect("Progressing: Updating")
	f.arrivals["c1"] = Arrival{Message: "on its way"}
	f.after(0).after(time.Minute).expect("Progressing: Updating")
	delete(f.arrivals, "c1")
	f.after(0).expect("Progressing: Updating+")

	// A rollback waits for one that is on its way, and for no other.
	f.arrivals["c1"], f.in.Requests.Abort = Arrival{Message: "on its way"}, next
	f.after(0).expect("RolledBack: Updating+")
	f.arrivals["c1"] = Arrival{Message: "refused", Refused: true}
	f.after(0).expect("RolledBack: Stable")
}

func TestSomeKindsOnlyPause(t *testing.T) {
	f := newFleet(t, 2, "{onFailure: Rollback, deadline: 1m}")
	f.in.CanRollBack = false
	f.after(0).report(short(0, 4), "c1").after(time.Minute).expect("Failed: Failed+ Stable").expectMessage("it is not rolled back, because")
	f.in.Requests.Abort = next
	f.after(0).expect("Failed: Failed+ Stable")
}

func TestARequestStaysUntilItsEffectIsStored(t *testing.T) {
	f := newFleet(t, 2, "").after(0)
	for _, request := range []rolloutv1alpha1.StagedRolloutSpec{{Abort: next}, {Retry: next}, {Undo: &rolloutv1alpha1.Undo{Revision: next, To: old}}} {
		f.in.Requests = request
		if left := Decide(f.in, f.now).Requests; left.Abort != request.Abort || left.Retry != request.Retry || (left.Undo == nil) != (request.Undo == nil) {
			t.Errorf("%+v is dropped before its effect is stored", request)
		}
		if left := f.after(0).in.Requests; left.Abort+left.Retry != "" || left.Undo != nil {
			t.Errorf("%+v is left over", left)
		}
	}
	f.expect("RolledBack: Stable Stable")
}

func TestAFirstReleaseIsProtectedOnceItHasBeenHealthyAnywhere(t *testing.T) {
	first := func() *fleet {
		f := newFleet(t, 2, "")
		f.in.Progress = FirstRelease(Revision{Name: old}, f.now)
		return f
	}
	first().after(0).expect("Progressing: Updating Updating") // the edit waits until the members are heard
	first().report(short(0, 4), "c1", "c2").expect("Progressing: Updating+ Updating+")
	f := first()
	f.reports["c2"] = healthy
	f.report(short(0, 4), "c1").expect("Progressing: Updating+ Waiting")
}

func TestAProgressThatTheHubCannotHaveWrittenIsRefused(t *testing.T) {
	listed := []Revision{{Name: old}}
	for name, p := range map[string]Progress{
		"empty":                      {},
		"an unknown stable":          {Stable: Unknown},
		"not listed":                 {Stable: next, Revisions: listed},
		"a name that is a path":      {Stable: "../a", Revisions: []Revision{{Name: "../a"}}},
		"first without a candidate":  {Stable: old, First: true, Revisions: listed},
		"rolled back to nothing":     {Candidate: old, Failure: &Failure{RolledBack: true}, Revisions: listed},
		"a cluster with no revision": {Stable: old, Clusters: map[string]Cluster{"c1": {}}, Revisions: listed},
	} {
		if p.Check() == nil {
			t.Errorf("%s: it is accepted", name)
		}
	}
}

func BenchmarkDecideForAThousandClusters(b *testing.B) {
	f := newFleet(b, 1000, "stages: [{name: canary, clusters: {clusterNames: [c1]}}, {name: others, maxConcurrent: 25%}]")
	f.after(0).report(healthy, "c1")
	for b.Loop() {
		Decide(f.in, f.now)
	}
}

func TestAClusterThatHasPassedAndThenBreaksHoldsTheRestBack(t *testing.T) {
	broken := func() *fleet {
		f := newFleet(t, 3, "deadline: 5m").after(0).report(healthy, "c1").report(short(0, 4), "c1")
		return f.report(healthy, "c2").after(4 * time.Minute).expect("Progressing: Passed+ Passed+ Waiting").expectMessage("had passed to be available again, c1")
	}
	broken().report(healthy, "c1").expect("Progressing: Passed+ Passed+ Updating+")
	broken().after(time.Minute).expect("Failed: Failed+ Passed+ Stable")
}
