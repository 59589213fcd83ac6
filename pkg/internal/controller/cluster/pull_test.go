package cluster

import (
	"testing"
	"time"
)

func TestPulse(t *testing.T) {
	type look struct{ at, renewed int }
	every5 := func(until, renewed int) (looks []look) {
		for at := 0; at <= until; at += 5 {
			looks = append(looks, look{at, renewed})
		}
		return looks
	}
	for name, c := range map[string]struct {
		looks []look
		left  time.Duration
	}{
		"a first look trusts an old renewal":      {[]look{{0, -9000}}, 35 * time.Second},
		"silence adds up":                         {every5(30, 1), 5 * time.Second},
		"silence runs out":                        {every5(35, 1), 0},
		"a renewal ends it":                       {append(every5(60, 1), look{65, 64}), 35 * time.Second},
		"so does one from a clock that went back": {append(every5(60, 1), look{65, -9000}), 35 * time.Second},
		"the hub's own outage hardly counts":      {[]look{{0, 1}, {600, 1}}, 25 * time.Second},
	} {
		var p pulse
		var left time.Duration
		for _, l := range c.looks {
			left = p.take(time.Unix(int64(l.renewed), 0), time.Unix(int64(l.at), 0))
		}
		if left != c.left {
			t.Errorf("%s: %s are left, want %s", name, left, c.left)
		}
	}
	if left := new(pulse).take(time.Time{}, time.Unix(0, 0)); left != 0 {
		t.Errorf("an agent that never renewed has %s left", left)
	}
}
