package packed

import (
	"context"
	goruntime "runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

func settings(name, version, colour string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, ResourceVersion: version}, Data: map[string]string{"colour": colour},
	}
}

// server lists what it is given, and streams what the test sends.
type server struct {
	*cache.ListWatch
	listed []corev1.ConfigMap
	stream *watch.FakeWatcher
}

func (*server) IsWatchListSemanticsUnSupported() bool { return true }

// start returns an informer that has an index of colours, and the colours in its events so far.
func start(t *testing.T, transform cache.TransformFunc, listed ...corev1.ConfigMap) (*server, cache.SharedIndexInformer, *[]string) {
	t.Helper()
	s := &server{listed: listed}
	s.ListWatch = &cache.ListWatch{
		ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
			return (&corev1.ConfigMapList{ListMeta: metav1.ListMeta{ResourceVersion: "1"}, Items: s.listed}).DeepCopy(), nil
		},
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) {
			s.stream = watch.NewFake()
			return s.stream, nil
		},
	}
	informer := NewInformer(s, settings("example", "", ""), 0, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	colourOf := func(item any) string {
		if missed, is := item.(cache.DeletedFinalStateUnknown); is {
			item = missed.Obj
		}
		return item.(*corev1.ConfigMap).Data["colour"]
	}
	var events []string
	_, handlerErr := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { events = append(events, "add "+colourOf(item)) },
		UpdateFunc: func(old, item any) { events = append(events, colourOf(old)+" to "+colourOf(item)) },
		DeleteFunc: func(item any) { events = append(events, "delete "+colourOf(item)) },
	})
	indexErr := informer.AddIndexers(cache.Indexers{"colour": func(item any) ([]string, error) { return []string{colourOf(item)}, nil }})
	if err := informer.SetTransform(transform); err != nil || handlerErr != nil || indexErr != nil {
		t.Fatal(err, handlerErr, indexErr)
	}
	go informer.RunWithContext(t.Context())
	synctest.Wait()
	return s, informer, &events
}

func TestReadersGetWholeObjectsAfterACollection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mark := func(item any) (any, error) {
			item.(*corev1.ConfigMap).Data["marks"] += "x"
			return item, nil
		}
		_, informer, _ := start(t, mark, *settings("web", "1", "red"))
		want, store := settings("web", "1", "red"), informer.GetIndexer()
		want.Data["marks"] = "x"
		first := func(items []any, _ error) any { return items[0] }
		only := func(item any, _ bool, _ error) any { return item }
		for name, read := range map[string]func() any{
			"List":     func() any { return store.List()[0] },
			"Get":      func() any { return only(store.Get(want)) },
			"GetByKey": func() any { return only(store.GetByKey("shop/web")) },
			"Index":    func() any { return first(store.Index("colour", want)) },
			"ByIndex":  func() any { return first(store.ByIndex(cache.NamespaceIndex, "shop")) },
		} {
			goruntime.GC()
			if diff := cmp.Diff(want, read()); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		}
		if item, found, _ := store.GetByKey("shop/other"); found || item != nil {
			t.Errorf("an object that is not there is %v", item)
		}
	})
}

func TestAnObjectAtRestIsNotKeptDecoded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, informer, _ := start(t, nil, *settings("web", "1", "red"))
		decoded := weak.Make(informer.GetIndexer().List()[0].(*corev1.ConfigMap))
		goruntime.GC()
		if decoded.Value() != nil {
			t.Error("the decoded object has outlasted a collection")
		}
		stored := informer.GetStore().List()[0].(metav1.Object)
		if got := cache.MetaObjectToName(stored).String() + "@" + stored.GetResourceVersion(); got != "shop/web@1" {
			t.Errorf("the store has %s", got)
		}
	})
}

func TestHandlersAndIndexesFollowEachChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, informer, events := start(t, nil, *settings("web", "1", "red"))
		for _, event := range []watch.Event{
			{Type: watch.Modified, Object: settings("web", "2", "blue")},
			{Type: watch.Added, Object: settings("db", "3", "green")},
			{Type: watch.Deleted, Object: settings("db", "4", "green")},
		} {
			goruntime.GC()
			s.stream.Action(event.Type, event.Object)
			synctest.Wait()
		}
		if colours := informer.GetIndexer().ListIndexFuncValues("colour"); !slices.Equal(colours, []string{"blue"}) {
			t.Errorf("the index has %v", colours)
		}

		// The next list lacks an object whose deletion no event has shown.
		goruntime.GC()
		s.listed = nil
		s.stream.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
		time.Sleep(time.Minute)
		synctest.Wait()
		if want := []string{"add red", "red to blue", "add green", "delete green", "delete blue"}; !slices.Equal(*events, want) {
			t.Errorf("the events are %q, want %q", *events, want)
		}
	})
}

func TestATimeThatCannotBeReadBackLosesNoField(t *testing.T) {
	for _, written := range []string{"9999-12-31T23:59:59-05:00", "0000-01-01T00:00:00+05:00"} {
		synctest.Test(t, func(t *testing.T) {
			want := settings("web", "1", "red")
			if err := want.CreationTimestamp.UnmarshalQueryParameter(written); err != nil {
				t.Fatal(err)
			}
			_, informer, _ := start(t, nil, *want)
			goruntime.GC()
			if diff := cmp.Diff([]any{want}, informer.GetIndexer().List()); diff != "" {
				t.Errorf("%s (-want +got):\n%s", written, diff)
			}
		})
	}
}
