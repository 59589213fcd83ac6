package scaling

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/wakeups"
	"github.com/tideway-io/tideway/pkg/internal/member/drain"
	"github.com/tideway-io/tideway/pkg/internal/member/samples"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// settable has a wall clock that can be set, which its timers do not notice.
type settable struct {
	process.System
	ahead atomic.Int64
}

func (s *settable) Now() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }

func TestADistantFiringCostsNoPassUnlessTheClockIsSet(t *testing.T) {
	for name, c := range map[string]struct {
		setBy, want time.Duration
	}{
		"the clock is left alone":         {want: time.Hour + jobGrace},
		"it is set ahead":                 {setBy: 30 * time.Minute, want: 30*time.Minute + jobGrace},
		"it is set past the firing":       {setBy: 5 * time.Hour, want: 11 * time.Minute},
		"it is set back, before a firing": {setBy: -24 * time.Hour, want: 11 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, runtime := time.Now(), &settable{}
			targets, passes := queue.New[model.Ref](t.Context(), runtime, t.Name()), make(chan time.Duration, 100)
			targets.Work(1, func(context.Context, model.Ref, queue.Priority) error {
				passes <- time.Since(began)
				return nil
			})
			newDistantFirings(t.Context(), runtime, targets).set(model.Ref{Name: "web"}, began.Add(time.Hour))
			time.Sleep(10*time.Minute + time.Second)
			runtime.ahead.Store(int64(c.setBy))
			time.Sleep(48 * time.Hour)
			var got []time.Duration
			for len(passes) > 0 {
				got = append(got, <-passes)
			}
			if !slices.Equal(got, []time.Duration{c.want}) {
				t.Errorf("%s: the passes came after %v, want one after %s", name, got, c.want)
			}
		})
	}
}

// emptyManager has no objects.
type emptyManager struct{ cachedManager }

func (emptyManager) Client() client.Client { return emptyClient{} }
func (emptyManager) Cache() client.Reader  { return emptyClient{} }

type emptyClient struct{ client.Client }

func (emptyClient) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func TestATargetWhoseRulesAreDeletedIsForgotten(t *testing.T) {
	ctx, web := t.Context(), model.NewRef("apps/v1", "Deployment", "shop", "web")
	r := &reconciler{
		mgr: emptyManager{}, index: newIndex(false), hpas: newHPAIndex(), turns: newTurns(), waits: newWaitTracker(), sampler: &samples.Sampler{},
		wakeups: wakeups.NewTable(nil, nil), drainer: drain.New(ctx, process.System{}, nil), firings: newDistantFirings(ctx, process.System{}, nil),
	}
	r.firings.next[web] = time.Time{} // its rules were suspended, so no firing would ever remove it
	if err := r.reconcile(ctx, web); err != nil || len(r.firings.next) > 0 {
		t.Errorf("the firings are %v, with the error %v", r.firings.next, err)
	}
}
