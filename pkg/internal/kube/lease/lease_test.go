package lease

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
	clocktesting "k8s.io/utils/clock/testing"
)

// stored counts the writes that reach the Lease.
type stored struct {
	resourcelock.Interface
	writes int
	during func() error
	holder string
}

func (s *stored) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return &resourcelock.LeaderElectionRecord{HolderIdentity: s.holder}, nil, nil
}

func (s *stored) Identity() string { return "me" }

func (s *stored) Update(context.Context, resourcelock.LeaderElectionRecord) error {
	s.writes++
	return s.during()
}

func atOnce(context.Context) error { return nil }

func TestLockFencesFromTheMomentThatAnotherMayLead(t *testing.T) {
	var arrived []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { arrived = append(arrived, r.Method+r.URL.Path) }))
	defer server.Close()
	clock, lease := clocktesting.NewFakeClock(time.Now()), &stored{during: func() error { return nil }}
	var cause error
	lock := &Lock{Interface: lease, clock: clock, ready: atOnce, stop: func(err error) { cause = err }}
	send := func(method, path string) {
		request, _ := http.NewRequestWithContext(lock.Into(t.Context()), method, server.URL+path, nil)
		if response, err := Fence(http.DefaultTransport).RoundTrip(request); err == nil {
			response.Body.Close()
		}
	}
	renew := func() error { return lock.Update(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: "me"}) }

	clock.Step(time.Hour)
	send(http.MethodPut, "/standby")
	if err := errors.Join(renew(), renew()); err != nil || lease.writes != 1 {
		t.Errorf("two renewals at once made %d writes (%v), want 1", lease.writes, err)
	}

	// A renewal counts from when it was sent, and one that fails counts for nothing.
	clock.Step(renewEvery)
	lease.during = func() error { clock.Step(4 * time.Second); return nil }
	_ = renew()
	lease.during = func() error { return errors.New("refused") }
	_ = renew()
	clock.Step(valid - 4*time.Second)
	send(http.MethodPatch, "/in-time")
	if cause != nil {
		t.Errorf("stopped early: %v", cause)
	}
	clock.Step(time.Millisecond)
	send(http.MethodPatch, "/late")
	send(http.MethodGet, "/read")

	lease.during = func() error { return nil }
	if err := renew(); !errors.Is(err, ErrLost) || !errors.Is(cause, ErrLost) {
		t.Errorf("a late renewal gave %v, and the process was stopped with %v", err, cause)
	}
	send(http.MethodDelete, "/after")
	if want := []string{"PUT/standby", "PATCH/in-time", "GET/read"}; !slices.Equal(arrived, want) {
		t.Errorf("the server got %v, want %v", arrived, want)
	}
}

func TestOnlyItsHolderGivesALeaseUp(t *testing.T) {
	for name, c := range map[string]struct {
		paused time.Duration
		holder string
		want   error
	}{
		"a leader":                        {time.Second, "me", nil},
		"one that was paused":             {duration, "me", ErrLost},
		"one whose lease was taken early": {time.Second, "another", ErrLost},
	} {
		clock, lease := clocktesting.NewFakeClock(time.Now()), &stored{during: func() error { return nil }, holder: "the last"}
		lock := &Lock{Interface: lease, clock: clock, ready: atOnce, stop: func(error) {}}
		_, _, err := lock.Get(t.Context())
		if err = errors.Join(err, lock.Update(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: "me"})); err != nil {
			t.Fatalf("a standby cannot take over: %v", err)
		}
		clock.Step(c.paused)
		lease.holder, lease.writes = c.holder, 0
		_, _, _ = lock.Get(t.Context())
		if err := lock.Update(t.Context(), resourcelock.LeaderElectionRecord{}); !errors.Is(err, c.want) || (lease.writes == 1) != (c.want == nil) {
			t.Errorf("%s gave it up with %d writes and the error %v, want %v", name, lease.writes, err, c.want)
		}
	}
}

func TestOnlyAProcessThatIsReadyTakesTheLease(t *testing.T) {
	clock, lease, behind := clocktesting.NewFakeClock(time.Now()), &stored{during: func() error { return nil }}, barrier.ErrBehind
	lock := &Lock{Interface: lease, clock: clock, stop: func(error) {}, ready: func(context.Context) error {
		clock.Step(duration)
		return behind
	}}
	take := func() error { return lock.Update(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: "me"}) }
	if err := take(); !errors.Is(err, barrier.ErrBehind) || lease.writes != 0 {
		t.Errorf("one that is behind made %d writes, with the error %v", lease.writes, err)
	}
	behind = nil
	if err := errors.Join(take(), lock.Check()); err != nil || lease.writes != 1 {
		t.Errorf("one that was slow to catch up made %d writes, with the error %v", lease.writes, err)
	}
	behind = barrier.ErrBehind
	clock.Step(renewEvery)
	if take() != nil || lease.writes != 2 {
		t.Error("a renewal has waited for the caches")
	}
}
