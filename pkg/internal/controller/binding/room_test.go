package binding

import (
	"errors"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestWhoKeepsAPlaceInLine(t *testing.T) {
	ref, tried, conflict := model.NewRef("apps/v1", "Deployment", "shop", "web"), time.Unix(0, 0), errors.New("conflict")
	for name, c := range map[string]struct {
		fits  bool
		err   error
		after time.Duration
		keeps bool
	}{
		"one that still does not fit":        {false, nil, time.Hour, true},
		"one that was placed":                {true, nil, time.Second, false},
		"one whose binding was not stored":   {true, conflict, retryEvery, true},
		"one whose binding cannot be stored": {true, conflict, 3 * retryEvery, false},
	} {
		p := &pass{Controller: &Controller{room: room{waiting: map[model.Ref]waiter{ref: {tried: tried}}}}, ref: ref, now: tried.Add(c.after), failed: !c.fits}
		p.leaveLine(c.err)
		if _, kept := p.room.waiting[ref]; kept != c.keeps {
			t.Errorf("%s: kept its place is %t, want %t", name, kept, c.keeps)
		}
	}
}
