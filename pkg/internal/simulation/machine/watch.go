package machine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// The delay before a failed list or watch is tried again doubles from the first to the longest, as in process.System.
const firstRetry, longestRetry = 200 * time.Millisecond, 5 * time.Second

// Watch keeps one store current, as a reflector does: it lists, watches from the list's version, resumes when the stream
// breaks, and lists again when it cannot resume.
type Watch struct {
	process  *Process
	label    string
	lifetime context.Context
	feed     feed

	// version is where to resume. It is empty if a list is needed.
	version string
	stream  *apiserver.Watcher
	retryAt time.Duration
	backoff time.Duration
	held    bool
	busy    bool
}

// feed is the source and the store of a Watch.
type feed interface {
	// list replaces the store's content. It and deliver return the version that the store has come to.
	list(context.Context) (string, error)
	open(ctx context.Context, version string) (*apiserver.Watcher, error)
	deliver(*apiserver.Watcher) (string, error)
}

// Watch implements process.Runtime. The source must return the watch.Interface of an apiserver.Client as it is.
func (p *Process) Watch(ctx context.Context, w process.Watch) {
	p.addWatch(ctx, w.Name, reflectorFeed(w))
}

func (p *Process) addWatch(ctx context.Context, name string, f feed) *Watch {
	w := &Watch{process: p, label: name, lifetime: ctx, feed: f}
	p.watches = insertSorted(p.watches, w, func(other *Watch) bool { return other.label > name })
	return w
}

// Watches returns the process's watches, with those of its Manager's cache, sorted by name.
func (p *Process) Watches() []*Watch {
	p.dropEnded()
	return slices.Clone(p.watches)
}

// Name is that of its process.Watch. For a Manager's cache it is "cache of " and the kind.
func (w *Watch) Name() string { return w.label }

// Hold makes the watch late: until Release it has no steps, even for Await, and its process notices nothing.
func (w *Watch) Hold() { w.held = true }

// Release ends Hold.
func (w *Watch) Release() { w.held = false }

// Held is true from Hold to Release.
func (w *Watch) Held() bool { return w.held }

// Break closes the stream. The watch resumes where it was, and misses nothing.
func (w *Watch) Break() { w.disconnect() }

// Expire is Break with a version that is too old to resume from. The watch lists again, and never sees the states in between.
func (w *Watch) Expire() {
	w.disconnect()
	w.version = ""
}

func (w *Watch) disconnect() {
	if w.stream != nil {
		w.stream.Stop()
		w.stream = nil
	}
}

func (w *Watch) isConnected() bool { return w.stream != nil && !w.stream.Ended() }

// retryWithin makes a retry due now if it would be within some time. It returns false if it would not.
func (w *Watch) retryWithin(timeout time.Duration) bool {
	m := w.process.machine
	if w.retryAt > m.after(timeout) {
		return false
	}
	w.retryAt = m.now
	return true
}

func (w *Watch) step() Step {
	if w.isConnected() {
		return Step{Kind: Deliver, Process: w.process, action: w}
	}
	return Step{Kind: Connect, Process: w.process, action: w}
}

func (w *Watch) possible() bool {
	if w.held || w.busy {
		return false
	}
	if w.isConnected() {
		return w.stream.Pending() && w.lifetime.Err() == nil
	}
	return w.retryAt <= w.process.machine.now && w.lifetime.Err() == nil
}

func (w *Watch) run(Step) {
	w.busy = true
	defer func() { w.busy = false }()
	if w.isConnected() {
		w.deliver()
		return
	}
	w.disconnect()
	if err := w.connect(); err != nil {
		w.backoff = min(max(2*w.backoff, firstRetry), longestRetry)
		w.retryAt = w.process.machine.after(w.backoff)
		return
	}
	w.backoff = 0
}

func (w *Watch) deliver() {
	version, err := w.feed.deliver(w.stream)
	if err != nil {
		panic(fmt.Sprintf("the store of %s refused an event: %v", w.label, err))
	}
	if w.version != "" { // unless it expired meanwhile
		w.version = version
	}
}

func (w *Watch) connect() error {
	if w.version == "" {
		version, err := w.feed.list(w.lifetime)
		if err != nil {
			return err
		}
		w.version = version
	}
	stream, err := w.feed.open(w.lifetime, w.version)
	if err != nil && !utilnet.IsConnectionRefused(err) && !apierrors.IsTooManyRequests(err) {
		w.version = ""
	}
	w.stream = stream
	if w.version == "" {
		w.disconnect()
	}
	return err
}

func (w *Watch) name() string { return w.label }

func (w *Watch) describe() string {
	switch {
	case w.isConnected() && w.stream.Pending():
		eventType, o := w.stream.Peek()
		return fmt.Sprintf("%s sees %v %s at version %d", w.label, o.Ref, strings.ToLower(string(eventType)), o.Version)
	case w.version == "":
		return w.label + " lists"
	}
	return w.label + " watches from version " + w.version
}

// reflectorFeed is the feed of a process.Watch.
type reflectorFeed process.Watch

func (f reflectorFeed) list(ctx context.Context) (string, error) {
	list, err := f.Source.ListWithContext(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	listMeta, metaErr := meta.ListAccessor(list)
	objects, itemsErr := meta.ExtractList(list)
	if err := errors.Join(metaErr, itemsErr); err != nil {
		return "", err
	}
	items := make([]any, len(objects))
	for i, object := range objects {
		items[i] = object
	}
	return listMeta.GetResourceVersion(), f.Store.Replace(items, listMeta.GetResourceVersion())
}

func (f reflectorFeed) open(ctx context.Context, version string) (*apiserver.Watcher, error) {
	stream, err := f.Source.WatchWithContext(ctx, metav1.ListOptions{ResourceVersion: version, Watch: true})
	if err != nil {
		return nil, err
	}
	return stream.(*apiserver.Watcher), nil
}

func (f reflectorFeed) deliver(stream *apiserver.Watcher) (string, error) {
	event := stream.Next()
	version := event.Object.(metav1.Object).GetResourceVersion()
	var err error
	switch event.Type {
	case watch.Added:
		err = f.Store.Add(event.Object)
	case watch.Modified:
		err = f.Store.Update(event.Object)
	default:
		err = f.Store.Delete(event.Object)
	}
	if updater, wantsVersions := f.Store.(cache.ResourceVersionUpdater); wantsVersions {
		updater.UpdateResourceVersion(version)
	}
	return version, err
}
