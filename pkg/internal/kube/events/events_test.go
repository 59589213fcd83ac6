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

	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

type line struct{ atomic.Int64 }

func (l *line) Len() int { return int(l.Load()) }

func TestSuccessesGiveWayToARushAndWarningsDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		changes, rush, sink := &line{}, &queue.Rush{}, record.NewFakeRecorder(10)
		changes.Store(100)
		rush.Add(changes)
		s := &sender{warnings: make(chan *model.Event, 10), normals: make(chan *model.Event, 10)}
		r := &Recorder{Sink: s.offer}
		for _, reason := range []string{"first", "second", "third"} {
			r.Normal(reason, "", corev1.ObjectReference{})
		}
		began := time.Now()
		go s.drain(t.Context(), sink, rush)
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
