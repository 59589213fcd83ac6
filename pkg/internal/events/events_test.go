package events

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/tideway-io/tideway/pkg/internal/queue"
)

type line struct{ atomic.Int64 }

func (l *line) Len() int { return int(l.Load()) }

func TestSuccessesGiveWayToARushAndWarningsDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		changes, rush, sink := &line{}, &queue.Rush{}, record.NewFakeRecorder(10)
		changes.Store(100)
		rush.Add(changes)
		r := &Recorder{warnings: make(chan *event, 10), normals: make(chan *event, 10)}
		for _, reason := range []string{"first", "second", "third"} {
			r.Normal(reason, "", corev1.ObjectReference{})
		}
		began := time.Now()
		go r.drain(t.Context(), sink, rush)
		time.AfterFunc(100*time.Millisecond, func() { r.Warning("failed", "", corev1.ObjectReference{}) })
		time.AfterFunc(1500*time.Millisecond, func() { changes.Store(0) })
		var got []string
		for range 4 {
			got = append(got, fmt.Sprint(strings.Fields(<-sink.Events)[1], " at ", time.Since(began)))
		}
		if got, want := strings.Join(got, ", "), "failed at 100ms, first at 1.12s, second at 2.14s, third at 2.16s"; got != want {
			t.Errorf("the Events were %s, want %s", got, want)
		}
		time.Sleep(pace)
	})
}
