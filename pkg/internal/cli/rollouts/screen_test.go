package rollouts

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func updatingCanary() state {
	return state{
		object: new(build.YAML[rolloutv1alpha1.StagedRollout](`{status: {workload: {apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web},
			stable: aaa, candidate: bbb, phase: Progressing, stage: canary, message: "stage canary waits for east",
			stages: [{name: canary, phase: Progressing}, {name: others, phase: Pending, approval: true}],
			clusters: [{name: east, stage: canary, revision: bbb, state: Updating, until: "2030-01-01T12:01:30Z"}, {name: west, stage: others, revision: aaa, state: Waiting}],
			revisions: [{name: aaa, number: 1, images: ["app:1"]}, {name: bbb, number: 2, images: ["app:2"], changes: [Deployment web]}],
			conditions: [{type: Complete, status: "False"}, {type: Ready, status: "True"}, {type: FullyTested, status: "False", message: it restarts no pod}]}}`)),
		binding: new(build.YAML[bindings.Binding](`{status: {aggregatedStatus: [
			{clusterName: east, cause: {reason: ImagePullBackOff, message: "no\u001b[2Jimage", pod: web-1}}]}}`)),
	}
}

func viewOfState(s state) View { return viewOf(rollout.WorkloadOf(s.object), s, "") }

func TestALogHasTheWholeViewAndThenOnlyWhatChanges(t *testing.T) {
	var out strings.Builder
	log, s := &Log{Out: &out}, updatingCanary()
	show := func(after time.Duration) {
		if err := log.Show(viewOfState(s), noon.Add(after), false); err != nil {
			t.Fatal(err)
		}
	}
	show(0)
	show(time.Second)
	s.binding = nil
	s.object.Status.Clusters[0].State, s.object.Status.Phase, s.object.Status.Message = rolloutv1alpha1.StateSoaking, rolloutv1alpha1.PhaseSoaking, "stage canary soaks"
	show(time.Minute)

	const want = `Deployment shop/web: Progressing in stage canary
  stage canary waits for east
  stable:    aaa (number 1), with app:1
  candidate: bbb (number 2), with app:2; it changes Deployment web

STAGE               CLUSTER   REVISION   STATE      TIME LEFT
canary              east      bbb        Updating   90s
    ImagePullBackOff: no [2Jimage
    to see more: tidectl describe pod/web-1 -n shop -C east
others (approval)   west      aaa        Waiting    -

FullyTested is False: it restarts no pod
  canary, east: Soaking at revision bbb (30s left)
Soaking in stage canary: stage canary soaks
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestAThousandClustersTakeAFewRows(t *testing.T) {
	var stage Stage
	for state, count := range map[rolloutv1alpha1.ClusterState]int{
		rolloutv1alpha1.StatePassed: 400, rolloutv1alpha1.StateWaiting: 499, rolloutv1alpha1.StateUpdating: 100, rolloutv1alpha1.StateFailed: 1,
	} {
		for i := range count {
			c := rolloutv1alpha1.ClusterStatus{Name: fmt.Sprint("c", i), State: state}
			if state == rolloutv1alpha1.StateUpdating {
				c.Until = &metav1.Time{Time: noon.Add(time.Duration(i) * time.Second)}
			}
			stage.Clusters = append(stage.Clusters, Cluster{ClusterStatus: c})
		}
	}
	var got []string
	for _, r := range rowsOf(stage) {
		got = append(got, r.clusters+" "+r.state+" "+r.left(noon))
	}
	want := []string{"c0 Failed -", "c0 Updating 0s", "c1 Updating 1s", "c2 Updating 2s", "and 97 more Updating 99s", "400 clusters Passed -", "499 clusters Waiting -"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestATerminalErasesExactlyWhatItDrew(t *testing.T) {
	const width, height = 30, 12
	var out strings.Builder
	screen, v := &Terminal{Out: &out, Size: func() (int, int) { return width, height }}, viewOfState(updatingCanary())
	if err := screen.Show(v, noon, false); err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
	for _, row := range rows {
		if len(row) > width || len(rows) >= height {
			t.Fatalf("this does not fit:\n%s", &out)
		}
	}
	out.Reset()
	if err := screen.Show(v, noon, true); err != nil {
		t.Fatal(err)
	}
	if want := fmt.Sprintf("\x1b[%dA\r\x1b[J%s\n", len(rows), strings.Join(v.lines(noon), "\n")); out.String() != want {
		t.Errorf("the last view is %q, want %q", &out, want)
	}
}
