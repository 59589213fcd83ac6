package queue

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type backlog struct{ atomic.Int64 }

func (b *backlog) Len() int { return int(b.Load()) }

func TestYieldEndsWithTheRushOrSoonAnyway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var changes backlog
		urgent := &Rush{}
		urgent.Add(&changes)
		yields := func(want time.Duration) {
			t.Helper()
			began := time.Now()
			if (&Rush{Behind: urgent}).Yield(t.Context()); time.Since(began) != want {
				t.Errorf("it gave way for %v, want %v", time.Since(began), want)
			}
		}
		changes.Store(crowd)
		yields(0)
		changes.Store(crowd + 1)
		yields(longestYield)
		time.AfterFunc(time.Second-time.Millisecond, func() { changes.Store(0) })
		yields(time.Second)
	})
}
