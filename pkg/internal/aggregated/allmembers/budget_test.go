package allmembers

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/fanout"
	fake "github.com/tideway-io/tideway/pkg/internal/aggregated/fanout/fanouttest"
)

// listing is one caller, who takes a while to read the answer.
type listing struct {
	*httptest.ResponseRecorder
	process  *process
	takes    time.Duration
	deadline time.Time
	done     atomic.Bool
}

func (l *listing) SetWriteDeadline(deadline time.Time) error {
	l.deadline = deadline
	return nil
}

func (l *listing) Write(body []byte) (int, error) {
	if l.Code != http.StatusOK {
		return l.ResponseRecorder.Write(body)
	}
	l.process.pages.Add(1)
	defer l.process.pages.Add(-1)
	if left := time.Until(l.deadline); !l.deadline.IsZero() && left < l.takes {
		time.Sleep(left)
		return 0, os.ErrDeadlineExceeded
	}
	time.Sleep(l.takes)
	return l.ResponseRecorder.Write(body)
}

// process has the member a, which refuses, and b, whose list has as many MiB as the query says.
type process struct {
	http.Handler
	// pages counts those that are being written.
	pages atomic.Int32
}

func newProcess() *process {
	mebibyte := strings.Repeat(" ", 1<<20)
	return &process{Handler: New(fake.Members{"a": refusing, "b": streaming(func(r *http.Request) io.Reader {
		parts := []io.Reader{strings.NewReader(`{"apiVersion":"v1","kind":"PodList","items":[{"metadata":{"name":"web"}}]}`)}
		for range r.URL.Query().Get("size") {
			parts = append(parts, strings.NewReader(mebibyte))
		}
		return io.MultiReader(parts...)
	})}, nil, allowAll, fanout.NewBudget())}
}

// list returns once the caller has an answer, or waits.
func (p *process) list(t *testing.T, name string, mebibytes int, takes time.Duration) *listing {
	ctx := request.WithRequestInfo(request.WithUser(t.Context(), &user.DefaultInfo{Name: name}), &request.RequestInfo{})
	r := httptest.NewRequestWithContext(ctx, http.MethodGet, podsPath+"?size="+strings.Repeat("M", mebibytes), nil)
	l := &listing{ResponseRecorder: httptest.NewRecorder(), process: p, takes: takes}
	go func() {
		p.ServeHTTP(l, r)
		l.done.Store(true)
	}()
	synctest.Wait()
	return l
}

func pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

var wholeList = outcome{Code: 200, Pods: []string{"b/web"}, Warnings: []string{"left out a: not for you"}}

func TestManyListsAtOnceTakeTurns(t *testing.T) {
	for _, c := range []struct{ callers, mebibytes, atOnce int }{
		{callers: 5, mebibytes: 9, atOnce: 2},
		{callers: 13, mebibytes: 7, atOnce: 64/7 + 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := newProcess()
			var all []*listing
			for i := range c.callers {
				all = append(all, p.list(t, fmt.Sprint(i), c.mebibytes, time.Second))
			}
			if got := int(p.pages.Load()); got != c.atOnce {
				t.Errorf("%d pages of %d MiB are held at once, want %d", got, c.mebibytes, c.atOnce)
			}
			pass(3 * time.Second)
			for _, l := range all {
				expect(t, l.ResponseRecorder, wholeList)
			}
		})
	}
}

func TestAStalledListHoldsUpOnlyItsOwnUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProcess()
		stalled, second := p.list(t, "ana", 9, time.Hour), p.list(t, "ana", 9, 0)
		expect(t, p.list(t, "bob", 9, 0).ResponseRecorder, wholeList)
		expect(t, p.list(t, "ana", 1, 0).ResponseRecorder, wholeList)

		pass(30 * time.Second)
		if second.Code != http.StatusTooManyRequests || second.Header().Get("Retry-After") != "1" || second.Header().Get("Warning") != "" {
			t.Errorf("her second large list got %d %v", second.Code, second.Header())
		}
		pass(30 * time.Second)
		if !stalled.done.Load() {
			t.Error("the stalled list is still held after a minute")
		}
		expect(t, p.list(t, "ana", 9, 0).ResponseRecorder, wholeList)
		pass(time.Hour)
	})
}
