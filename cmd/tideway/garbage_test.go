package main

import "testing"

func TestGarbageIsBoundedButCollectionsStayRare(t *testing.T) {
	for live, want := range map[uint64]int{0: 50, 500 << 20: 50, 600 << 20: 33, 4 << 30: 25} {
		if got := gcPercentFor(live); got != want {
			t.Errorf("with %d MiB in use GOGC is %d, want %d", live>>20, got, want)
		}
	}
}
