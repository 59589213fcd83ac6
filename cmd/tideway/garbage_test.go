package main

import "testing"

func TestMemoryStaysUnderAGibibyteUntilCollectionsWouldBeTooFrequent(t *testing.T) {
	const stacks = 70
	for live, want := range map[uint64]int64{0: 1000, 600: 1000, 700: 1050, 4000: 5670} {
		if got := memoryLimitFor(live<<20, stacks<<20) >> 20; got != want {
			t.Errorf("with %d MiB in use the limit is %d MiB, want %d", live, got, want)
		}
	}
}
