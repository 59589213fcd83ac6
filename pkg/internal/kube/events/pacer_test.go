package events

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	dto "github.com/prometheus/client_model/go"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

// timedSink notes each Event as "reason at time".
type timedSink struct {
	record.EventRecorder
	began time.Time
	mu    sync.Mutex
	notes []string
}

func (s *timedSink) Event(_ runtime.Object, _, reason, _ string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, reason+" at "+time.Since(s.began).String())
}

func (s *timedSink) sent() []string {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.notes)
}

func newPaced(ctx context.Context) (*Recorder, *timedSink) {
	sink := &timedSink{began: time.Now()}
	paced := &pacer{lifetime: ctx, runtime: process.System{}, sink: sink}
	return &Recorder{Sink: paced.add}, sink
}

var object corev1.ObjectReference

func TestEventsArePacedWithWarningsFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorder, sink := newPaced(t.Context())
		recorder.Normal("first", "", object)
		recorder.Normal("onTwoObjects", "", object, object)
		recorder.Normal("onNoObject", "")
		recorder.Warning("failed", "", object)
		time.Sleep(time.Minute)
		recorder.Normal("lone", "", object)
		want := []string{"first at 0s", "failed at 20ms", "onTwoObjects at 40ms", "onTwoObjects at 60ms", "lone at 1m0s"}
		if diff := cmp.Diff(want, sink.sent()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestSuccessesWaitForABurstToEndAndWarningsDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorder, sink := newPaced(t.Context())
		for range mostHeld {
			recorder.Normal("scaled", "", object)
			time.Sleep(10 * time.Millisecond)
		}
		if during := len(sink.sent()); during > burstSize {
			t.Errorf("%d Events were sent during a burst of five seconds, want at most %d", during, burstSize)
		}
		recorder.Warning("failed", "", object)
		if sent := sink.sent(); sent[len(sent)-1] != "failed at 5s" {
			t.Errorf("the last Event is %q, want the warning at once", sent[len(sent)-1])
		}
		time.Sleep(2*burstWindow + mostHeld*interval)
		if sent := len(sink.sent()); sent != mostHeld+1 {
			t.Errorf("%d Events were sent in the end, want all %d", sent, mostHeld+1)
		}
	})
}

func TestAQuietHubSendsAllOfAWorkloadsEventsPromptly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorder, sink := newPaced(t.Context())
		for round := 1; round <= 100; round++ {
			for range 4 {
				recorder.Normal("created", "", object, object)
			}
			time.Sleep(200 * time.Millisecond)
			if sent := len(sink.sent()); sent != 8*round {
				t.Fatalf("%d Events were sent for %d workloads", sent, round)
			}
			time.Sleep(300 * time.Millisecond)
		}
	})
}

func TestABacklogShedsItsOldestSuccessesAndDelaysNoLaterEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const successes, warnings = 8000, 2 * mostHeld
		droppedSoFar := func() int {
			var metric dto.Metric
			if err := dropped.WithLabelValues(corev1.EventTypeNormal).Write(&metric); err != nil {
				t.Fatal(err)
			}
			return int(metric.GetCounter().GetValue())
		}
		droppedBefore := droppedSoFar()
		recorder, sink := newPaced(t.Context())
		count := func(prefix string) int {
			return len(slices.DeleteFunc(sink.sent(), func(note string) bool { return !strings.HasPrefix(note, prefix) }))
		}
		for range warnings {
			recorder.Warning("failed", "", object)
		}
		for range successes - 1 {
			recorder.Normal("created", "", object)
		}
		recorder.Normal("createdLast", "", object)

		time.Sleep(warnings*interval + time.Second)
		recorder.Normal("later", "", object)
		time.Sleep(interval)
		if count("later") != 1 {
			t.Error("an Event from after the burst waits behind those of the burst")
		}
		time.Sleep(mostHeld * interval)
		got := []int{count("failed"), count("created"), count("createdLast"), droppedSoFar() - droppedBefore}
		if diff := cmp.Diff([]int{warnings, mostHeld, 1, successes - mostHeld}, got); diff != "" {
			t.Errorf("the warnings, the successes, the last of those, and the dropped: %s", diff)
		}
	})
}

func TestNothingIsSentOnceTheProcessEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, end := context.WithCancel(t.Context())
		recorder, sink := newPaced(ctx)
		recorder.Normal("scaled", "", object, object)
		end()
		time.Sleep(time.Minute)
		if diff := cmp.Diff([]string{"scaled at 0s"}, sink.sent()); diff != "" {
			t.Error(diff)
		}
	})
}
