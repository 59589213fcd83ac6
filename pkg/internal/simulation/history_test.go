package simulation

import (
	"flag"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/simulation/audit"
)

var (
	histories = flag.Int("histories", 1000, "how many histories to run")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first of them")
	oneSeed   = flag.Uint64("seed", 0, "run only this seed, and print its changes")
	withSteps = flag.Bool("steps", false, "with -seed, also print every step and request")
)

// mostReported is how many failures get their history printed. The others get a line each.
const mostReported = 3

func TestHistories(t *testing.T) {
	if *oneSeed != 0 {
		replay(t, *oneSeed)
		return
	}
	results := runAll(*firstSeed, *histories)

	var failed, steps int
	happened, checked := map[string]int{}, map[audit.Promise]int{}
	for i, result := range results {
		seed := *firstSeed + uint64(i)
		switch {
		case len(result.Violations) == 0:
		case failed < mostReported:
			t.Errorf("seed %d: %s\nTo replay it: go test ./pkg/internal/simulation -run TestHistories -v -seed %d\n%s",
				seed, result.Violations[0], seed, shortHistory(Run(seed, true).Log))
		default:
			t.Errorf("seed %d: %.300s", seed, result.Violations[0])
		}
		if len(result.Violations) > 0 {
			failed++
		}
		steps += result.Steps
		for what, count := range result.Happened {
			happened[what] += count
		}
		for _, feature := range result.Features {
			happened["a history has "+string(feature)]++
		}
		for promise, count := range result.Checked {
			checked[promise] += count
		}
	}
	t.Logf("%d of %d histories failed. They took %d steps on average.", failed, len(results), steps/len(results))
	for _, promise := range audit.Promises {
		t.Logf("%7d checks that %s", checked[promise], promise)
	}
	for _, what := range slices.Sorted(maps.Keys(happened)) {
		t.Logf("%7d times %s", happened[what], what)
	}
	if failed == 0 && len(results) >= enoughHistories {
		checkCoverage(t, happened, checked)
	}
}

// runAll uses every core.
func runAll(first uint64, count int) []Result {
	// A history leaves much garbage, and keeps little.
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	results := make([]Result, count)
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(count); i = taken.Add(1) - 1 {
				results[i] = Run(first+uint64(i), false)
			}
		})
	}
	workers.Wait()
	return results
}

func replay(t *testing.T, seed uint64) {
	result := Run(seed, true)
	for _, line := range result.Log {
		if line.Level < Detail || *withSteps {
			fmt.Println(line.Text)
		}
	}
	for _, violation := range result.Violations {
		t.Error(violation)
	}
}

// shortHistory is all that users and faults did, and the last of what came of it.
func shortHistory(log []Line) string {
	var lines []string
	effects := 25
	for _, line := range slices.Backward(log) {
		if line.Level == Effect {
			effects--
		}
		if line.Level == Cause || line.Level == Effect && effects >= 0 {
			lines = append(lines, fmt.Sprintf("%.220s", line.Text))
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

// enoughHistories is how many it takes for everything to happen.
const enoughHistories = 1000

// mustHappen has the faults, the users' actions, and the Events which show that Tideway's features were at work.
var mustHappen = []string{
	"a member does not answer", "a member has no room", "a member is cut off", "a process dies", "a process dies in a request",
	"a queue stalls", "a request fails", "a watch is late", "an answer is lost", "pods crash", "steps run inside a request",
	"the hub's API server is down", "watches must list again", "what a Watchdog watches fails", "the load changes",
	"a queue changes", "a user scales up and back to zero",
	"a member stays silent until it is not Ready", "the hub's API server fails all writes of a kind",

	"a user adds a rule", "a user adds a window with maxReplicas", "a user adds a window with minReplicas", "a user adds a window with sleep",
	"a user changes a lazy policy and its template", "a user changes a placement", "a user changes an image", "a user creates a template again",
	"a user deletes a binding", "a user deletes a plan", "a user deletes a policy", "a user deletes a template", "a user edits a dependency",
	"a user joins a member again", "a user rebalances", "a user restores a policy", "a user scales", "a user scales in a member",
	"a user switches propagateDeps", "a user taints a member NoExecute", "a user taints a member NoSchedule", "a user tampers with a copy",
	"a user undoes an edit", "a user unjoins a member", "a user unjoins a member and removes its workloads", "tidectl unjoin restores a member",
	"a user lets go during a sleep", "a user mounts a new ConfigMap", "a user scales after a firing that is not recorded", "a pipeline applies one replica",
	"an administrator changes the allowed clusters", "an administrator relabels a member",
	"a user pins", "a user unpins", "a user freezes", "a user thaws", "Event Pinned", "Event Unpinned", "Event Frozen",
	"a user drains a member", "a user undrains a member", "Event ClusterDrained", "Event ClusterUndrained",

	"a user sets an image that is missing", "a user edits a ConfigMap so that pods crash", "a user renames a ConfigMap", "a user overrides an image",
	"a user reverts an image", "a user approves a stage", "a user pauses or resumes a rollout", "a user aborts a rollout", "a user retries a rollout",
	"a user undoes a rollout", "a user edits while a member is not Ready", "a binding is lost",
	"a user deletes a StagedRollout", "a bad edit is seen to its end", "a member is compared with its revision",
	"counts are checked when a rollout is AwaitingApproval", "counts are checked when a rollout is Paused", "counts are checked when a rollout is RolledBack",

	"Event Drained", "Event DrainFailed", "Event EvictWorkloadFromClusterSucceed", "Event FiringSuperseded", "Event Held", "Event PolicyLost",
	"Event Released", "Event ReplicasOverruled", "Event ReplicasSynced", "Event RetainedCopyRemoved", "Event ReturnedToVolumeClaims",
	"Event Stopped", "Event Restored", "Event SuccessfulRescale", "Event SyncScheduleResultToDependenciesSucceed", "Event VolumeClaimsLeftBehind",
	"Event WindowApplied", "Event WindowClosed", "Event StagePassed", "Event RolloutComplete", "Event RolloutFailed", "Event RolloutRolledBack",
}

// checkCoverage fails if the histories have stopped exercising something, which would leave a check with nothing to find.
func checkCoverage(t *testing.T, happened map[string]int, checked map[audit.Promise]int) {
	const leastChecks, leastTimes = 50, 10
	for _, promise := range audit.Promises {
		if checked[promise] < leastChecks {
			t.Errorf("it was checked only %d times that %s", checked[promise], promise)
		}
	}
	expected := slices.Clone(mustHappen)
	for _, o := range odds {
		expected = append(expected, "a history has "+string(o.feature))
	}
	for _, what := range expected {
		if happened[what] < leastTimes {
			t.Errorf("it happened only %d times that %s", happened[what], what)
		}
	}
}

func TestASeedGivesTheSameHistoryTwice(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*histories/25); seed++ {
		first, second := Run(seed, true), Run(seed, true)
		for i, line := range first.Log {
			if i >= len(second.Log) || line != second.Log[i] {
				t.Fatalf("seed %d takes two courses:\n%s", seed, cmp.Diff(first.Log[max(0, i-5):i+1], second.Log[max(0, i-5):min(i+1, len(second.Log))]))
			}
		}
		if unlogged := Run(seed, false); unlogged.Steps != first.Steps {
			t.Fatalf("seed %d takes %d steps with a log, and %d without", seed, first.Steps, unlogged.Steps)
		}
	}
}
