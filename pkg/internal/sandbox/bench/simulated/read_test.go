package simulated

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
)

const unfinished = "status.phase!=Succeeded,status.phase!=Failed"

func finishPod(t *testing.T, f *fixture, name string) {
	t.Helper()
	_, err := f.CoreV1().Pods("default").Patch(t.Context(), name, types.MergePatchType, []byte(`{"status":{"phase":"Succeeded"}}`), metav1.PatchOptions{}, "status")
	check(t, err)
}

func TestAllPagesOfAListShowOneVersion(t *testing.T) {
	inBothFormats(t, 6, func(t *testing.T, f *fixture) {
		finishPod(t, f, "other-1")
		var pages [][]string
		options := metav1.ListOptions{Limit: 2, FieldSelector: unfinished}
		for more := true; more; more = options.Continue != "" {
			page, err := f.CoreV1().Pods("").List(t.Context(), options)
			check(t, err)
			var names []string
			for _, pod := range page.Items {
				names = append(names, pod.Name)
			}
			pages, options.Continue = append(pages, names), page.Continue
			finishPod(t, f, "other-5")
		}
		if diff := cmp.Diff([][]string{{"other-0", "other-2"}, {"other-3", "other-4"}, {"other-5"}}, pages); diff != "" {
			t.Error(diff)
		}
	})
}

func TestBadListsAreRefused(t *testing.T) {
	f := start(t, 1, runtime.ContentTypeJSON)
	for name, c := range map[string]struct {
		options metav1.ListOptions
		want    metav1.StatusReason
	}{
		"an unknown field":      {metav1.ListOptions{FieldSelector: "spec.priority=1"}, metav1.StatusReasonBadRequest},
		"a malformed token":     {metav1.ListOptions{Continue: "next"}, metav1.StatusReasonBadRequest},
		"a token that has gone": {metav1.ListOptions{Continue: "1/1"}, metav1.StatusReasonExpired},
	} {
		if _, err := f.CoreV1().Pods("").List(t.Context(), c.options); apierrors.ReasonForError(err) != c.want {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestMetadataCanBeListedAlone(t *testing.T) {
	f := start(t, 0, runtime.ContentTypeJSON)
	namespaces := metadata.NewForConfigOrDie(f.config).Resource(corev1.SchemeGroupVersion.WithResource("namespaces"))
	list, err := namespaces.List(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=kube-system"})
	check(t, err)
	if len(list.Items) != 1 || list.Items[0].UID != f.ID {
		t.Errorf("got %v, want kube-system with the UID %s", list.Items, f.ID)
	}
}

func TestAWatchGoesOnFromAList(t *testing.T) {
	inBothFormats(t, 3, func(t *testing.T, f *fixture) {
		pods := f.CoreV1().Pods("default")
		list, err := pods.List(t.Context(), metav1.ListOptions{})
		check(t, err)
		finishPod(t, f, "other-0")
		stream, err := pods.Watch(t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		check(t, err)
		check(t, pods.Delete(t.Context(), "other-2", metav1.DeleteOptions{}))
		expect(t, stream, "MODIFIED other-0", "DELETED other-2")
	})
}

func TestAStreamedListEndsWithABookmarkAndThenFollowsItsSelector(t *testing.T) {
	inBothFormats(t, 3, func(t *testing.T, f *fixture) {
		finishPod(t, f, "other-1")
		stream, err := f.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{
			FieldSelector: unfinished, SendInitialEvents: new(true), AllowWatchBookmarks: true, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
		})
		check(t, err)
		bookmark := expect(t, stream, "ADDED other-0", "ADDED other-2", "BOOKMARK ")
		if bookmark.GetAnnotations()[metav1.InitialEventsAnnotationKey] != "true" {
			t.Errorf("the bookmark does not end the list: %v", bookmark)
		}
		finishPod(t, f, "other-2")
		expect(t, stream, "DELETED other-2")
	})
}

func TestAWatchFromAForgottenVersionExpires(t *testing.T) {
	f := start(t, 2*history, runtime.ContentTypeProtobuf)
	stream, err := f.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{ResourceVersion: "1"})
	check(t, err)
	if event := <-stream.ResultChan(); !apierrors.IsResourceExpired(apierrors.FromObject(event.Object)) {
		t.Errorf("got %v, want an expiry", event)
	}
}
