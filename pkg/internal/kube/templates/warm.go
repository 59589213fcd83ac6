package templates

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

var errBehind = errors.New("the watch has yet to catch up with what happened before this process led")

// warmed belongs to a cache that was started before this process led. Its watch may lag behind what the last leader saw,
// and acting on that would undo the leader's work. So it is kept quiet until it has caught up.
type warmed struct {
	// use closes used. Callers wait for current until late is done, whose cause they are then given at once.
	use           func()
	used, current chan struct{}
	late          context.Context
	giveUp        context.CancelCauseFunc
	// announcing keeps later changes behind the first announcement.
	announcing sync.RWMutex
}

func newWarmed() *warmed {
	w := &warmed{used: make(chan struct{}), current: make(chan struct{})}
	w.use = sync.OnceFunc(func() { close(w.used) })
	w.late, w.giveUp = context.WithCancelCause(context.Background())
	return w
}

// Warm fills a kind's cache for later. Subscribers hear nothing of it until the kind is first asked for, and then hear of
// each object as Initial.
func (s *Store) Warm(ctx context.Context, groupKind schema.GroupKind) error {
	w, err := s.answer(ctx, groupKind, true)
	if err != nil {
		return err
	}
	return w.objects.WaitForSync(ctx, time.Minute)
}

func (w *warmed) quiet() bool { return w != nil && !closed(w.current) }

func (w *warmed) unused() bool { return w != nil && !closed(w.used) }

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (w *warmed) await(ctx context.Context) error {
	if w == nil {
		return nil
	}
	select {
	case <-w.current:
	case <-w.late.Done():
	case <-ctx.Done():
	}
	if closed(w.current) {
		return nil
	}
	return cmp.Or(context.Cause(w.late), errBehind)
}

// catchUp announces a warmed kind once it is in use, and its cache has all that the server had at that moment.
func (s *Store) catchUp(ctx context.Context, groupKind schema.GroupKind, w *watched) {
	select {
	case <-ctx.Done():
		return
	case <-w.warmed.used:
	}
	defer time.AfterFunc(patience, func() { w.warmed.giveUp(errBehind) }).Stop()
	var list *metav1.PartialObjectMetadataList
	// Callers report what they are given, so a failure that passes at once is kept from them.
	failures, retries := 0, wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Steps: 6}
	if retries.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (listed bool, err error) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		if list, err = s.metadata.Resource(w.kind.Resource).List(ctx, metav1.ListOptions{}); err != nil {
			if failures++; failures > 4 {
				w.warmed.giveUp(err)
			}
		}
		return err == nil, nil
	}) != nil {
		return
	}
	at, versions := list.ResourceVersion, make(map[cache.ObjectName]string, len(list.Items))
	for i := range list.Items {
		versions[cache.MetaObjectToName(&list.Items[i])] = list.Items[i].ResourceVersion
	}
	if wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) { return w.objects.Reached(at, versions), nil }) != nil {
		return
	}

	w.warmed.announcing.Lock()
	defer w.warmed.announcing.Unlock()
	if closed(w.warmed.current) {
		return // the kind has changed meanwhile, and its other cache was first
	}
	for name, object := range w.objects.Snapshot() {
		s.publish(Change{Ref: model.Ref{GroupKind: groupKind, Namespace: name.Namespace, Name: name.Name}, New: object.object(), Initial: true})
	}
	close(w.warmed.current)
}
