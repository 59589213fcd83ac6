package cluster

import (
	"errors"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestFailuresDoubleThePauseUntilASuccess(t *testing.T) {
	var b backoff
	var got []int
	for _, attempt := range "-----+-" {
		var err error
		if attempt == '-' {
			err = errors.New("broken")
		}
		b = b.after("reading", err, time.Time{})
		got = append(got, int(b.next.Sub(time.Time{}).Seconds()))
	}
	if want := []int{20, 40, 80, 120, 120, 0, 20}; !slices.Equal(got, want) {
		t.Errorf("the pauses are %v seconds, want %v", got, want)
	}
}

func TestOnlyARefusedWatchTakesReadinessAway(t *testing.T) {
	healthy := findings{probe: new(ready()), access: new(ready()), verified: true, surveyed: true}
	for name, c := range map[string]struct {
		err              error
		ready, collected metav1.ConditionStatus
	}{
		"none fails":   {nil, "True", "True"},
		"throttled":    {apierrors.NewTooManyRequests("busy", 1), "True", "False"},
		"broken off":   {errors.New("reset"), "True", "False"},
		"forbidden":    {apierrors.NewForbidden(schema.GroupResource{Resource: "namespaces"}, "", errors.New("no role")), "False", "False"},
		"unauthorized": {apierrors.NewUnauthorized("expired"), "False", "False"},
	} {
		healthy.watchErr = c.err
		ready, collected := healthy.health(true).Status, healthy.collected().Status
		if ready != c.ready || collected != c.collected {
			t.Errorf("%s: Ready is %s and StatusCollected %s, want %s and %s", name, ready, collected, c.ready, c.collected)
		}
	}
}
