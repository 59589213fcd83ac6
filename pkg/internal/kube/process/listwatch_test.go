package process

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// answer is a server's to one request: a page, a stream that ends after a time, or an error.
type answer struct {
	page   *corev1.PodList
	events []watch.Event
	lasts  time.Duration
	err    error
}

// scripted is a server and a store, and notes what both are asked. When its answers have run out, a request hangs.
type scripted struct {
	mu      sync.Mutex
	answers []answer
	notes   []string
}

func (s *scripted) note(format string, args ...any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, strings.TrimSpace(fmt.Sprintf(format, args...)))
	return nil
}

func (s *scripted) next(ctx context.Context) answer {
	if len(s.answers) == 0 {
		<-ctx.Done()
		return answer{err: ctx.Err()}
	}
	next := s.answers[0]
	s.answers = s.answers[1:]
	return next
}

func (s *scripted) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	_ = s.note("list %s%s", options.ResourceVersion, options.Continue)
	next := s.next(ctx)
	return next.page, next.err
}

func (s *scripted) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	_ = s.note("watch from %s", options.ResourceVersion)
	next := s.next(ctx)
	stream := watch.NewRaceFreeFake()
	for _, event := range next.events {
		stream.Action(event.Type, event.Object)
	}
	time.AfterFunc(next.lasts, stream.Stop)
	return stream, next.err
}

func (s *scripted) Add(item any) error    { return s.note("add %s", item.(*corev1.Pod).Name) }
func (s *scripted) Update(item any) error { return s.note("update %s", item.(*corev1.Pod).Name) }
func (s *scripted) Delete(item any) error { return s.note("delete %s", item.(*corev1.Pod).Name) }
func (s *scripted) Resync() error         { return s.note("resync") }

func (s *scripted) Replace(items []any, version string) error {
	return s.note("replace %v at %s", items, version)
}

func (s *scripted) Transformer() cache.TransformFunc {
	return func(item any) (any, error) { return item.(*corev1.Pod).Name, nil }
}

func pod(name, version string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}}
}

func page(name, version, more string) answer {
	return answer{page: &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: version, Continue: more}, Items: []corev1.Pod{*pod(name, "1")}}}
}

func (s *scripted) runFor(t *testing.T, duration time.Duration) []string {
	ctx, stop := context.WithTimeout(t.Context(), duration)
	defer stop()
	(&listWatch{Watch: Watch{Example: &corev1.Pod{}, Store: s, Source: &cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}}}).run(ctx)
	return s.notes
}

func TestAWatchResumesOnlyWhereItMissesNothing(t *testing.T) {
	listed := []string{"list", "replace [a] at 5", "watch from 5"}
	for name, c := range map[string]struct {
		second answer
		want   []string
	}{
		"a stream ends after some events": {
			answer{events: []watch.Event{{Type: watch.Added, Object: pod("b", "6")}, {Type: watch.Modified, Object: pod("b", "7")}, {Type: watch.Deleted, Object: pod("a", "8")}}},
			[]string{"add b", "update b", "delete a", "watch from 8"},
		},
		"a bookmark moves the version":               {answer{events: []watch.Event{{Type: watch.Bookmark, Object: pod("", "9")}}}, []string{"watch from 9"}},
		"a quiet stream ends":                        {answer{lasts: time.Minute}, []string{"watch from 5"}},
		"the server is down":                         {answer{err: syscall.ECONNREFUSED}, []string{"watch from 5"}},
		"the server is busy":                         {answer{err: apierrors.NewTooManyRequests("", 1)}, []string{"watch from 5"}},
		"a stream ends at once":                      {answer{}, []string{"list"}},
		"the watch is refused":                       {answer{err: apierrors.NewUnauthorized("")}, []string{"list"}},
		"the version is too old":                     {answer{events: []watch.Event{{Type: watch.Error, Object: &apierrors.NewResourceExpired("").ErrStatus}}}, []string{"list"}},
		"the server sends an object of another kind": {answer{events: []watch.Event{{Type: watch.Added, Object: &corev1.Node{}}}}, []string{"list"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &scripted{answers: []answer{page("a", "5", ""), c.second}}
			if diff := cmp.Diff(append(listed[:3:3], c.want...), s.runFor(t, 2*time.Minute)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		})
	}
}

func TestAStoreGetsAWholeListOrNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &scripted{answers: []answer{page("a", "5", "p2"), {err: apierrors.NewResourceExpired("")}, page("b", "6", "p2"), page("c", "6", "")}}
		want := []string{"list", "list p2", "list", "list p2", "replace [b c] at 6", "watch from 6"}
		if diff := cmp.Diff(want, s.runFor(t, time.Minute)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}

func TestAWatchThatFailsBacksOffButNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &scripted{}
		for range 1000 {
			s.answers = append(s.answers, answer{err: errors.New("failed")})
		}
		// Five short pauses, and then one of 5 to 7.5 s each.
		if tries := len(s.runFor(t, 5*time.Minute)); tries < 43 || tries > 65 {
			t.Errorf("it has tried %d times in five minutes", tries)
		}
	})
}

func TestARequestThatHangsIsMadeAgain(t *testing.T) {
	for name, c := range map[string]struct {
		answers []answer
		within  time.Duration
		want    []string
	}{
		"a list":   {nil, longestPage, []string{"list", "list"}},
		"a stream": {[]answer{page("a", "5", ""), {lasts: time.Hour}}, 2*shortestStream + streamGrace, []string{"list", "replace [a] at 5", "watch from 5", "watch from 5"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &scripted{answers: c.answers}
			if diff := cmp.Diff(c.want, s.runFor(t, c.within+time.Second)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		})
	}
}
