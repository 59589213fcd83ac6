package hub

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/kube/packed"
)

type listsBeforeWatching struct{ *toolscache.ListWatch }

func (listsBeforeWatching) IsWatchListSemanticsUnSupported() bool { return true }

func bindingOf(kind, name, version string) *workv1alpha2.ResourceBinding {
	b := &workv1alpha2.ResourceBinding{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, ResourceVersion: version}}
	b.Spec.Resource.APIVersion, b.Spec.Resource.Kind = "v1", kind
	return b
}

func TestAStandbyKnowsTheBoundKindsWithoutListingBindings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listed := []workv1alpha2.ResourceBinding{*bindingOf("Secret", "a", "1"), *bindingOf("Secret", "b", "2")}
		var stream *watch.FakeWatcher
		informer := packed.NewInformer(listsBeforeWatching{&toolscache.ListWatch{
			ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
				return &workv1alpha2.ResourceBindingList{ListMeta: metav1.ListMeta{ResourceVersion: "2"}, Items: listed}, nil
			},
			WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) {
				stream = watch.NewFake()
				return stream, nil
			},
		}}, &workv1alpha2.ResourceBinding{}, 0, nil)
		go informer.RunWithContext(t.Context())
		synctest.Wait()

		kinds := newBoundKinds()
		check := func(when string, want ...string) {
			t.Helper()
			var got []string
			for _, kind := range kinds.list() {
				got = append(got, kind.Kind)
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Errorf("%s the kinds are %v, want %v", when, got, want)
			}
		}
		send := func(eventType watch.EventType, object runtime.Object) {
			stream.Action(eventType, object)
			synctest.Wait()
		}
		stop, err := kinds.follow(t.Context(), informer)
		if err != nil {
			t.Fatal(err)
		}
		check("at first", "Secret")
		send(watch.Deleted, bindingOf("Secret", "a", "3"))
		send(watch.Added, bindingOf("Service", "c", "4"))
		check("after one of two has gone and another has come", "Secret", "Service")
		send(watch.Modified, bindingOf("ConfigMap", "b", "5"))
		check("after an edit", "ConfigMap", "Service")

		listed = nil
		send(watch.Error, &apierrors.NewResourceExpired("too old").ErrStatus)
		time.Sleep(time.Minute)
		synctest.Wait()
		check("after deletions that no event has shown")

		stop()
		send(watch.Added, bindingOf("Service", "d", "6"))
		check("after the stop")
	})
}
