package script

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/utils/clock"
)

func TestOnlyTimeOnAProcessorCountsAgainstACall(t *testing.T) {
	for name, c := range map[string]struct {
		// percent is how much of one processor the worker gets, for the five seconds that the call takes.
		percent time.Duration
		heap    uint64
		want    string
	}{
		"an idle machine":       {percent: 100, want: "interrupted at 1s, exit 3 at 3s"},
		"a busy one":            {percent: 50, want: "interrupted at 2s"},
		"an overloaded one":     {percent: 1},
		"two processors":        {percent: 200, want: "interrupted at 1s, exit 3 at 3s"},
		"a heap that is larger": {percent: 1, heap: memoryLimit + 1, want: "exit 1 at 0s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, done := time.Now(), make(chan struct{})
			var notes []string
			noteFirst := func(what string) {
				if !slices.ContainsFunc(notes, func(note string) bool { return strings.HasPrefix(note, what) }) {
					notes = append(notes, fmt.Sprint(what, " at ", time.Since(began).Round(100*time.Millisecond)))
				}
			}
			time.AfterFunc(5*time.Second, func() { close(done) })
			limits{
				timeLimit:     timeLimit,
				clock:         clock.RealClock{},
				processorTime: func() time.Duration { return time.Hour + time.Since(began)*c.percent/100 },
				heapSize:      func() uint64 { return c.heap },
				interrupt:     func() { noteFirst("interrupted") },
				exit:          func(code int) { noteFirst(fmt.Sprint("exit ", code)) },
			}.enforce(done)
			if got := strings.Join(notes, ", "); got != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
}
