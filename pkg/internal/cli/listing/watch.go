package listing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/tideway-io/tideway/pkg/internal/cli/reach"
)

const retryPause = time.Second

// source is what one site had when it was listed, and the way to watch it from there.
type source struct {
	*resource.Info
	options metav1.ListOptions
	listed  *unstructured.Unstructured
}

// list takes a named object as a list of at most one, so that it may come to a cluster later.
func (q Query) list(_ context.Context, site reach.Site) (*source, error) {
	infos, err := q.builder(site).SingleResourceType().RequireObject(false).Do().Infos()
	if err != nil {
		return nil, err
	} else if len(infos) != 1 {
		return nil, errors.New("a watch takes one kind or one object")
	}
	s := &source{Info: infos[0], options: metav1.ListOptions{LabelSelector: q.LabelSelector, FieldSelector: q.FieldSelector}}
	list := s.Object
	if s.Name != "" {
		s.options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, s.Name).String()
		if list, err = resource.NewHelper(s.Client, s.Mapping).List(s.Namespace, "", &s.options); err != nil {
			return nil, err
		}
	}
	content := list.(runtime.Unstructured).UnstructuredContent()
	s.listed = &unstructured.Unstructured{Object: content}
	s.options.ResourceVersion = s.listed.GetResourceVersion()
	return s, nil
}

// watcher prints the changes of all the sites as they come.
type watcher struct {
	Query
	group reach.Group
	// fail ends the watch.
	fail context.CancelCauseFunc

	mu          sync.Mutex
	mergedTable mergedTable
	printer     printers.ResourcePrinter
	out         interface {
		io.Writer
		Flush() error
	}
}

// watch runs until ctx ends. A site that fails is tried again.
func (q Query) watch(interrupt context.Context, g reach.Group) error {
	answers, err := reach.Ask(interrupt, g, q.list)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(interrupt)
	defer fail(nil)
	w := &watcher{Query: q, group: g, fail: fail, out: printers.GetNewTabWriter(q.Out)}
	for _, answer := range answers {
		if answer.Value != nil {
			w.write(answer.Site.Name, answer.Value, watch.Added, answer.Value.listed, q.WatchOnly)
		}
	}
	w.flush()
	for _, answer := range answers {
		if answer.Site.Err == nil {
			go w.follow(ctx, answer.Site, answer.Value)
		}
	}
	if <-ctx.Done(); interrupt.Err() != nil {
		return nil // an interrupt is how a watch ends
	}
	return context.Cause(ctx)
}

// follow begins without a source for a site that has failed already.
func (w *watcher) follow(ctx context.Context, site reach.Site, s *source) {
	for failing := s == nil; ; {
		if s != nil {
			err := w.stream(ctx, site.Name, s)
			if err == nil {
				// Servers end watches now and then, and it looks the same when they die.
				err = w.group.Reachable(ctx, site)
			}
			if err != nil {
				if s = nil; ctx.Err() == nil && !apierrors.IsResourceExpired(err) {
					w.group.Warn(site.Name, fmt.Errorf("%w; trying again", err))
					failing = true
				}
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryPause):
		}
		if s != nil {
			continue
		}
		if s = reach.Call(ctx, site, w.group.Deadline, w.list).Value; s != nil {
			if failing {
				fmt.Fprintf(w.ErrOut, "%s answers again, and is listed anew.\n", site.Name)
			}
			failing = false
			w.write(site.Name, s, watch.Added, s.listed, false)
			w.flush()
		}
	}
}

func (w *watcher) stream(ctx context.Context, cluster string, s *source) error {
	options := s.options
	events, err := resource.NewHelper(s.Client, s.Mapping).Watch(s.Namespace, "", &options)
	if err != nil {
		return err
	}
	defer events.Stop()
	defer context.AfterFunc(ctx, events.Stop)()
	for event := range events.ResultChan() {
		object, isObject := event.Object.(*unstructured.Unstructured)
		if event.Type == watch.Error || !isObject {
			return apierrors.FromObject(event.Object)
		}
		s.options.ResourceVersion = object.GetResourceVersion()
		w.write(cluster, s, event.Type, object, false)
		w.flush()
	}
	return nil
}

// write takes a list or one change. If quiet, it only learns the columns.
func (w *watcher) write(cluster string, s *source, change watch.EventType, answer *unstructured.Unstructured, quiet bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var err error
	if w.printer == nil {
		if w.printer, err = w.printerFor(s.Mapping, false); err != nil {
			w.printer = nil
			w.fail(err)
			return
		}
	}
	var objects []runtime.Object
	if w.IsHumanReadablePrinter {
		err = w.mergedTable.add(cluster, answer)
		objects = append(objects, w.mergedTable.take())
	} else {
		for _, item := range itemsOf(answer) {
			objects = append(objects, marked(&item, cluster))
		}
	}
	for _, object := range objects {
		if w.OutputWatchEvents {
			object = &metav1.WatchEvent{Type: string(change), Object: runtime.RawExtension{Object: object}}
		}
		if err == nil && !quiet {
			err = w.printer.PrintObj(object, w.out)
		}
	}
	if err != nil {
		w.fail(err)
	}
}

func (w *watcher) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.out.Flush(); err != nil {
		w.fail(err)
	}
}
