package aggregate

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"pgregory.net/rapid"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

// member should run two pods, has seen the current generation, and has pods of which some are updated and some ready.
func member(pods, updated, ready int32) Member {
	status, _ := json.Marshal(progress{ObservedGeneration: 1, Replicas: pods, Updated: updated, Ready: ready, Available: ready})
	return Member{Name: "m", Desired: 2, Exists: true, Current: true, Generation: 1, Status: status}
}

func (m Member) stale() Member {
	m.Current = false
	return m
}

// clamped has been given a share of zero, and held only that count. Their pods have yet to go.
func (m Member) clamped() Member {
	m.Desired = 0
	return m.held()
}

func (m Member) held() Member {
	m.Count = new(int32(0))
	return m
}

func (m Member) with(fields string) Member {
	status := build.YAML[map[string]any](string(m.Status))
	maps.Copy(status, build.YAML[map[string]any](fields))
	m.Status, _ = json.Marshal(status)
	return m
}

var silent = Member{Name: "m", Desired: 2, Silent: true}

// template is at generation 2.
func template[T any](count int32, observed int, annotations string) *T {
	return new(build.YAML[T](fmt.Sprintf("{metadata: {generation: 2, annotations: {%s}}, spec: {replicas: %d}, status: {observedGeneration: %d}}", annotations, count, observed)))
}

func TestDeployment(t *testing.T) {
	const helm = "meta.helm.sh/release-name: a"
	const timedOut = "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]"
	done := member(2, 2, 2)
	for name, c := range map[string]struct {
		divided, unplaced bool
		observed          int
		annotations       string
		members           []Member
		want              string // observed generation, pods/updated/ready, Available, Progressing
	}{
		"finished":                        {divided: true, members: []Member{done, done}, want: "2 4/4/4 True NewReplicaSetAvailable"},
		"one member is rolling":           {divided: true, members: []Member{done, member(3, 1, 2)}, want: "2 5/3/4 True ReplicaSetUpdated"},
		"one has the old content":         {divided: true, members: []Member{done, done.stale()}, want: "0 4/4/4 True ReplicaSetUpdated"},
		"one has not looked yet":          {divided: true, members: []Member{done, done.with("observedGeneration: 0")}, want: "0 4/4/4 True ReplicaSetUpdated"},
		"the count is not placed":         {divided: true, unplaced: true, members: []Member{done}, want: "0 2/2/2 False ReplicaSetUpdated"},
		"one has timed out":               {divided: true, members: []Member{done, member(2, 2, 0).with(timedOut)}, want: "2 4/4/2 False ProgressDeadlineExceeded"},
		"an old timeout does not count":   {divided: true, members: []Member{done, done.with(timedOut).stale()}, want: "0 4/4/4 True ReplicaSetUpdated"},
		"one dies after the rollout":      {divided: true, observed: 2, members: []Member{done, silent}, want: "2 4/4/2 False ReplicaSetUpdated"},
		"one is dead during it":           {divided: true, members: []Member{done, silent}, want: "0 4/2/2 False ReplicaSetUpdated"},
		"a window takes the pods away":    {divided: true, members: []Member{done.clamped(), done.clamped()}, want: "2 4/4/0 True ReplicaSetUpdated"},
		"a hold takes some":               {divided: true, members: []Member{done, done.held()}, want: "2 4/4/2 True ReplicaSetUpdated"},
		"nor do they stand in for others": {divided: true, members: []Member{member(2, 2, 0), done.held()}, want: "2 4/4/0 False ReplicaSetUpdated"},
		"a hold takes a whole copy":       {members: []Member{done, done.held()}, want: "2 4/4/2 True ReplicaSetUpdated"},
		"a sum that misleads is held":     {members: []Member{done, member(1, 1, 1)}, want: "0 3/3/3 False ReplicaSetUpdated"},
		"or padded, if that is too late":  {observed: 2, members: []Member{done, member(1, 1, 1)}, want: "2 4/3/3 False ReplicaSetUpdated"},
		"Helm sees the slowest":           {annotations: helm, members: []Member{done, member(3, 1, 2)}, want: "2 3/1/2 True ReplicaSetUpdated"},
		"unless the user wants sums":      {annotations: helm + ", tideway.io/status: sum", members: []Member{done, done}, want: "2 4/4/4 True NewReplicaSetAvailable"},
	} {
		t.Run(name, func(t *testing.T) {
			count := map[bool]int32{true: 4, false: 2}[c.divided]
			s, _ := Deployment(template[appsv1.Deployment](count, c.observed, c.annotations), Input{Members: c.members, Divided: c.divided, Placed: !c.unplaced})
			got := fmt.Sprintf("%d %d/%d/%d %s %s", s.ObservedGeneration, s.Replicas, s.UpdatedReplicas, s.ReadyReplicas, s.Conditions[0].Status, s.Conditions[1].Reason)
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestKubectlSaysDoneExactlyWhenEveryMemberIs(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		in := Input{Placed: true, Divided: rapid.Bool().Draw(t, "divided"), Now: time.Unix(1, 0)}
		var total int32
		allDone := true
		for range rapid.IntRange(1, 3).Draw(t, "members") {
			// No member runs more new pods than it was given.
			updated := rapid.SampledFrom([]int32{2, 2, 1, 0}).Draw(t, "updated")
			pods := updated + rapid.SampledFrom([]int32{0, 0, 1}).Draw(t, "old")
			ready := max(0, pods-rapid.SampledFrom([]int32{0, 0, 1}).Draw(t, "unready"))
			m := member(pods, updated, ready)
			m = rapid.SampledFrom([]Member{m, m, m, m.stale(), silent}).Draw(t, "state")
			in.Members, total = append(in.Members, m), total+2
			allDone = allDone && m.Current && updated == 2 && pods == 2 && ready == 2
		}
		if !in.Divided {
			total = 2
		}
		d := template[appsv1.Deployment](total, rapid.IntRange(1, 2).Draw(t, "observed"), rapid.SampledFrom([]string{"", "tideway.io/status: per-cluster"}).Draw(t, "mode"))
		d.Status, _ = Deployment(d, in)
		s := d.Status
		if done := s.ObservedGeneration == 2 && s.UpdatedReplicas >= total && s.Replicas <= s.UpdatedReplicas && s.AvailableReplicas >= s.UpdatedReplicas; done != allDone {
			t.Fatalf("kubectl would say %v of %+v", done, s)
		}
		if s.UpdatedReplicas > s.Replicas || s.ReadyReplicas > s.Replicas || s.AvailableReplicas > s.ReadyReplicas {
			t.Fatalf("the API server would refuse %+v", s)
		}
		in.Now = in.Now.Add(time.Hour)
		if again, _ := Deployment(d, in); !cmp.Equal(s, again) {
			t.Fatalf("our own write causes another:\n%s", cmp.Diff(s, again))
		}
	})
}

func TestStatefulSet(t *testing.T) {
	done := member(2, 2, 2).with("{currentRevision: b, updateRevision: b}")
	rolling := member(2, 1, 1).with("{currentRevision: a, updateRevision: b}")
	for name, c := range map[string]struct {
		divided bool
		second  Member
		want    string // observed generation, updated/ready, revisions
	}{
		"finished":                     {true, done, "2 4/4 b>b"},
		"revisions are named per site": {true, done.with("{currentRevision: x, updateRevision: x}"), "2 4/4 b>b"},
		"rolling":                      {true, rolling, "2 3/3 a>b"},
		"whole copies wait for all":    {false, rolling, "1 3/3 a>b"},
		"old content":                  {true, done.stale(), "1 4/4 >"},
		"a hold takes some pods away":  {true, done.held(), "2 4/2 b>b"},
		"a dead member":                {true, silent, "1 2/2 >"},
	} {
		count := map[bool]int32{true: 4, false: 2}[c.divided]
		s, _ := StatefulSet(template[appsv1.StatefulSet](count, 1, ""), Input{Members: []Member{done, c.second}, Divided: c.divided, Placed: true})
		if got := fmt.Sprintf("%d %d/%d %s>%s", s.ObservedGeneration, s.UpdatedReplicas, s.ReadyReplicas, s.CurrentRevision, s.UpdateRevision); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
