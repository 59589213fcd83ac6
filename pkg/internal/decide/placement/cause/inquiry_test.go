package cause

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
)

func TestWhenPodsAreRead(t *testing.T) {
	crash := Evidence{Pods: []corev1.Pod{podOf("a", app, container("Running", "state: "+exited))}}
	failing := Inquiry{}.Follow(oneUnready, noon)
	for range 20 {
		failing = failing.Answer(crash, failing.Due)
	}
	now := failing.Due.Add(-longestPause)
	remade, ended := oneUnready, oneUnready
	remade.UID, remade.Stored = "another", failing.Cause
	ended.Ended, ended.Stored = true, failing.Cause

	type state struct {
		Due, Since time.Time
		Cause      string
	}
	for name, test := range map[string]struct {
		got  Inquiry
		want state
	}{
		"a new shortage waits":           {Inquiry{}.Follow(oneUnready, now), state{now.Add(grace), now, ""}},
		"the same one backs off":         {failing.Follow(oneUnready, now), state{now.Add(longestPause), noon, crashing}},
		"a change is read soon":          {failing.Follow(oneMissing, now), state{now.Add(grace), noon, crashing}},
		"changes do not put a read off":  {Inquiry{}.Follow(oneMissing, now).Follow(oneUnready, now.Add(time.Second)), state{now.Add(grace), now, ""}},
		"a read that fails":              {failing.Postpone(now), state{now.Add(longestPause), noon, crashing}},
		"an ordinary start is forgotten": {Inquiry{}.Follow(oneUnready, now).Recover(now), state{}},
		"a recovery ends the cause":      {failing.Recover(now), state{now.Add(relapse), noon, ""}},
		"a relapse keeps its age":        {failing.Recover(now).Follow(oneUnready, now), state{now.Add(grace), noon, ""}},
		"another copy begins anew":       {failing.Follow(remade, now), state{now.Add(grace), now, ""}},
		"a failed Job is read once":      {failing.Follow(ended, now).Answer(crash, now), state{time.Time{}, noon, crashing}},
		"and not again after a restart":  {Inquiry{}.Follow(ended, now), state{time.Time{}, noon, crashing}},
	} {
		if diff := cmp.Diff(test.want, state{test.got.Due, test.got.Since.Time, textOf(test.got)}); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestSharedCausesAreFewAndSurviveARestart(t *testing.T) {
	causes := map[string]workv1alpha2.Cause{}
	for i := range 900 {
		causes[fmt.Sprint("c", i)] = workv1alpha2.Cause{
			Reason: "ImagePullBackOff", Message: fmt.Sprint("image ", max(i, 500)), Pod: fmt.Sprint("pod", i), Since: metav1.NewTime(noon.Add(time.Duration(i) * time.Second)),
		}
	}
	shared := Share(causes)
	if len(shared) != mostMessages+1 || shared[0].Message != "image 500" || len(shared[0].Clusters) != 501 || !shared[0].Since.Time.Equal(noon) {
		t.Fatalf("there are %d groups, of which the first is %+v", len(shared), shared[0])
	}
	restored := ByCluster(workv1alpha2.ResourceBindingStatus{MoreCauses: shared})
	if len(restored) != len(causes) {
		t.Fatalf("%d of %d clusters have a cause", len(restored), len(causes))
	}
	// The clusters are read again one by one.
	for i := 899; i >= 0; i -= 7 {
		cluster := fmt.Sprint("c", i)
		read := causes[cluster]
		read.Since = restored[cluster].Since
		restored[cluster] = read
		if diff := cmp.Diff(shared, Share(restored)); diff != "" {
			t.Fatalf("after %s was read: %s", cluster, diff)
		}
	}
}
