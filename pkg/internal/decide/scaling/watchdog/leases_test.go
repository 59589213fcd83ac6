package watchdog

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func second(n int) time.Time { return noon.Add(time.Duration(n) * time.Second) }

func TestJudge(t *testing.T) {
	// A probe is its time and each node's last renewal, in seconds. One without nodes could not be made.
	type probe struct {
		at      int
		renewed []int
		want    Verdict
	}
	for name, probes := range map[string][]probe{
		"three of five, at three quarters of the grace": {{0, []int{0, 0, 0, 0, 0}, Passing}, {29, []int{0, 0, 0, 29, 29}, Passing}, {30, []int{0, 0, 0, 29, 29}, Failing}},
		"two of four":                      {{0, []int{0, 0, 0, 0}, Passing}, {30, []int{0, 0, 30, 30}, Passing}},
		"a single node stops nothing":      {{0, []int{0}, Passing}, {30, []int{0}, Unknown}, {900, []int{0}, Unknown}, {910, []int{910}, Passing}},
		"nor does the last one left":       {{0, []int{0, 0}, Passing}, {30, []int{0, 0}, Failing}, {40, []int{0}, Unknown}},
		"no node":                          {{0, []int{}, Passing}},
		"a start in an outage frees none":  {{0, []int{-99, -99}, Unknown}, {10, []int{-99, -99}, Failing}},
		"slow clocks that still advance":   {{0, []int{-900, -900}, Unknown}, {10, []int{-890, -890}, Passing}, {39, []int{-890, -890}, Passing}, {40, []int{-890, -890}, Failing}},
		"one grace after the server's own": {{0, []int{0, 0}, Passing}, {10, nil, Unknown}, {500, []int{0, 0}, Unknown}, {539, []int{0, 0}, Unknown}, {540, []int{0, 0}, Failing}},
	} {
		var leases Leases
		for _, p := range probes {
			if p.renewed == nil {
				leases.Unreachable()
				continue
			}
			renewed := map[string]time.Time{}
			for i, at := range p.renewed {
				renewed[fmt.Sprint(i)] = second(at)
			}
			if got := leases.Judge(renewed, SettingsOf(scalingv1alpha1.WatchdogSpec{}), second(p.at)); got.Verdict != p.want {
				t.Errorf("%s, at %d s: got %+v, want %v", name, p.at, got, p.want)
			}
		}
	}
}

func TestFlappingChangesNothing(t *testing.T) {
	var streak Streak
	var got []Verdict
	for _, v := range []Verdict{Failing, Passing, Failing, Unknown, Failing, Failing, Failing, Passing, Passing, Passing} {
		streak.Add(v)
		got = append(got, streak.Verdict(SettingsOf(scalingv1alpha1.WatchdogSpec{SuccessThreshold: 3})))
	}
	if diff := cmp.Diff([]Verdict{5: Failing, 6: Failing, 9: Passing}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhichNodesCount(t *testing.T) {
	machine := func(node, phase string) *unstructured.Unstructured {
		return build.Object(fmt.Sprintf("{metadata: {labels: {node: %s}}, status: {currentStatus: {phase: %s}}}", node, phase))
	}
	gardened, err := SiteOf([]*unstructured.Unstructured{machine("a", "Running"), machine("b", "Failed")}, build.Object(`{spec: {shoot: {
		spec: {kubernetes: {kubeControllerManager: {nodeMonitorGracePeriod: 2m}}, provider: {workers: [{name: own, machineControllerManager: {nodeConditions: [Hot]}}]}},
		status: {lastOperation: {type: Reconcile, state: Error}}}}}`))
	if err != nil || gardened.Grace != 2*time.Minute || gardened.Resting != "" {
		t.Fatalf("got %+v, %v", gardened, err)
	}
	const pool = "labels: {worker.gardener.cloud/pool: own}"
	for _, c := range []struct {
		site                Site
		metadata, condition string
		want                bool
	}{
		{Site{}, "name: c", `type: Ready, status: "Unknown"`, true},
		{Site{}, `annotations: {node.machine.sapcloud.io/not-managed-by-mcm: ""}`, "", false},
		{Site{}, "", `type: DiskPressure, status: "True"`, false},
		{Site{}, "", `type: DiskPressure, status: "False"`, true},
		{Site{}, "", "type: InPlaceUpdate, reason: UpdateFailed", false},
		{gardened, "name: a", "", true},
		{gardened, "name: b", "", false},
		{gardened, "name: c", "", false},
		{gardened, "name: a, " + pool, `type: DiskPressure, status: "True"`, true},
		{gardened, "name: a, " + pool, `type: Hot, status: "True"`, false},
	} {
		node := build.YAML[corev1.Node](fmt.Sprintf("{metadata: {%s}, status: {conditions: [{%s}]}}", c.metadata, c.condition))
		if got := c.site.Counts(&node); got != c.want {
			t.Errorf("{%s} with {%s}: got %v", c.metadata, c.condition, got)
		}
	}
}

func TestShootsThatAreNotProbed(t *testing.T) {
	const workers = "provider: {workers: [{}]}"
	for shoot, want := range map[string]string{
		`metadata: {deletionTimestamp: "2027-01-01T00:00:00Z"}`:                              "the Shoot is being deleted",
		"spec: {hibernation: {enabled: true}}":                                               "the Shoot is hibernated",
		"status: {lastOperation: {type: Migrate}}":                                           "the Shoot is migrating",
		"status: {lastOperation: {type: Reconcile}}":                                         "the Shoot has no workers",
		"spec: {" + workers + "}, status: {lastOperation: {type: Create}}":                   "the Shoot is not up yet",
		"spec: {" + workers + "}, status: {lastOperation: {type: Create, state: Succeeded}}": "",
	} {
		if site, err := SiteOf(nil, build.Object("{spec: {shoot: {"+shoot+"}}}")); err != nil || site.Resting != want {
			t.Errorf("%s: got %q, %v, want %q", shoot, site.Resting, err, want)
		}
	}
}
