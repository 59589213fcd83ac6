package telemetry

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// scraped has each metric's values by their labels, which are joined by spaces.
type scraped map[*prometheus.Desc]map[string]float64

func (s scraped) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	if s[desc] == nil {
		s[desc] = map[string]float64{}
	}
	s[desc][strings.Join(labels, " ")] = value
}

func ago(seconds int) *metav1.Time {
	return &metav1.Time{Time: noon.Add(-time.Duration(seconds) * time.Second)}
}

func started(name string, phase rolloutv1alpha1.Phase, secondsAgo int, clusters ...rolloutv1alpha1.ClusterStatus) rolloutv1alpha1.StagedRollout {
	return rolloutv1alpha1.StagedRollout{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
		Status:     rolloutv1alpha1.StagedRolloutStatus{Phase: phase, StartTime: ago(secondsAgo), Clusters: clusters},
	}
}

func withReady(object rolloutv1alpha1.StagedRollout, status metav1.ConditionStatus, reason string) rolloutv1alpha1.StagedRollout {
	object.Status.Conditions = []metav1.Condition{{Type: rolloutv1alpha1.ConditionReady, Status: status, Reason: reason, LastTransitionTime: *object.Status.StartTime}}
	return object
}

func TestRolloutsAreCountedAndTheUnfinishedAreNamed(t *testing.T) {
	type cluster = rolloutv1alpha1.ClusterStatus
	got := scraped{}
	measureRollouts([]rolloutv1alpha1.StagedRollout{
		withReady(started("done", "Complete", 9000), metav1.ConditionTrue, "Ready"),
		withReady(started("orphan", "Complete", 9000), metav1.ConditionFalse, "MissingReference"),
		started("updating", "Progressing", 9000, cluster{Since: ago(8000)}, cluster{Since: ago(60), Until: ago(-840)}),
		started("stuck", "Progressing", 9000, cluster{Since: ago(8000)}, cluster{}),
		started("first", "Progressing", 30),
		started("long-soak", "Soaking", 9000, cluster{Since: ago(8000), Until: ago(-80000)}),
		started("overdue", "Soaking", 9000, cluster{Since: ago(8000), Until: ago(7000)}),
		started("bad", "RolledBack", 500, cluster{Since: ago(100)}),
		{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "without-a-status"}},
	}, noon, got.gauge)

	for desc, want := range (scraped{
		rollouts: {"Complete": 2, "Progressing": 3, "Soaking": 2, "RolledBack": 1, "AwaitingApproval": 0, "Paused": 0, "Failed": 0},
		rolloutIdle: {
			"shop updating Progressing": 0, "shop stuck Progressing": 8000, "shop first Progressing": 30,
			"shop long-soak Soaking": 0, "shop overdue Soaking": 7000, "shop bad RolledBack": 100,
		},
		rolloutNotReady: {"shop orphan MissingReference": 1},
	}) {
		if diff := cmp.Diff(want, got[desc]); diff != "" {
			t.Errorf("%v (-want +got):\n%s", desc, diff)
		}
	}
}

// crowd has 10,000 rollouts, of which three have times of their own.
func crowd() (all []rolloutv1alpha1.StagedRollout) {
	for i := range 9997 {
		one := started(fmt.Sprint("w", i), phases[i%len(phases)], 600, make([]rolloutv1alpha1.ClusterStatus, 10)...)
		all = append(all, withReady(one, metav1.ConditionFalse, "MissingReference"))
	}
	return append(all, started("zz-stuck", "Progressing", 9000), started("zz-new", "Failed", 1),
		withReady(started("zz-large", "Complete", 1), metav1.ConditionFalse, "RevisionTooLarge"))
}

func TestACrowdOfRolloutsHasFewSeriesAndHidesNoNews(t *testing.T) {
	all, got, again := crowd(), scraped{}, scraped{}
	measureRollouts(all, noon, got.gauge)
	if idle, notReady := len(got[rolloutIdle]), len(got[rolloutNotReady]); idle != 6*mostNamed || notReady != mostNamed {
		t.Errorf("%d and %d rollouts are named", idle, notReady)
	}
	if got[rolloutIdle]["shop zz-stuck Progressing"] != 9000 || got[rolloutIdle]["shop zz-new Failed"] != 1 || got[rolloutNotReady]["shop zz-large RevisionTooLarge"] != 1 {
		t.Error("the one that is stuck, the latest failure or the latest that is not Ready is not named")
	}

	slices.Reverse(all)
	measureRollouts(all, noon, again.gauge)
	if diff := cmp.Diff(got[rolloutIdle], again[rolloutIdle]); diff != "" {
		t.Errorf("the order of the cache decides which are named:\n%s", diff)
	}
}

func BenchmarkMeasureRollouts(b *testing.B) {
	all := crowd()
	for b.Loop() {
		measureRollouts(all, noon, scraped{}.gauge)
	}
}
