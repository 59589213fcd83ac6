package secrets

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

var resource = corev1.SchemeGroupVersion.WithResource("secrets")

// hub has Secrets, and one user of them, east. It needs a synctest bubble.
type hub struct {
	client.Reader
	t        *testing.T
	metadata *fake.FakeMetadataClient
	reader   *Reader

	mu                   sync.Mutex
	secrets              map[client.ObjectKey]*corev1.Secret
	version, reads, told int
	refusesWatches       bool
}

func newHub(t *testing.T) *hub {
	h := &hub{t: t, metadata: fake.NewSimpleMetadataClient(fake.NewTestScheme()), secrets: map[client.ObjectKey]*corev1.Secret{}}
	h.metadata.PrependWatchReactor("*", func(clienttesting.Action) (bool, watch.Interface, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		return h.refusesWatches, nil, apierrors.NewForbidden(resource.GroupResource(), "", errors.New("no role"))
	})
	h.reader = NewStore(t.Context(), process.System{}, h.metadata, h).Reader(func(string) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.told++
	})
	return h
}

func (h *hub) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reads++
	if h.secrets[key] == nil {
		return apierrors.NewNotFound(resource.GroupResource(), key.Name)
	}
	h.secrets[key].DeepCopyInto(into.(*corev1.Secret))
	return nil
}

// put stores a token, or with an empty one deletes the Secret.
func (h *hub) put(key client.ObjectKey, token string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.version++
	object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, ResourceVersion: strconv.Itoa(h.version)}}
	var err error
	switch tracker := h.metadata.Tracker(); {
	case token == "":
		err = tracker.Delete(resource, key.Namespace, key.Name)
	case h.secrets[key] == nil:
		err = tracker.Create(resource, object, key.Namespace)
	default:
		err = tracker.Update(resource, object, key.Namespace)
	}
	if err != nil {
		h.t.Fatal(err)
	}
	h.secrets[key] = &corev1.Secret{ObjectMeta: object.ObjectMeta, Data: map[string][]byte{"token": []byte(token)}}
	if token == "" {
		delete(h.secrets, key)
	}
}

// outcome is whether east was told, the token that it then gets, and the reads that this takes.
type outcome struct {
	told  bool
	token string
	reads int
}

func (h *hub) expectAfter(wait time.Duration, key client.ObjectKey, want outcome) {
	h.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	h.mu.Lock()
	got := outcome{told: h.told > 0}
	h.told = 0
	h.mu.Unlock()
	secret, err := h.reader.Get(h.t.Context(), "east", key)
	if err == nil {
		got.token = string(secret.Data["token"])
	} else if !apierrors.IsNotFound(err) {
		h.t.Fatal(err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	got.reads, h.reads = h.reads, 0
	if got != want {
		h.t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestASecretIsReadOnlyWhenItChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHub(t)
		own, elsewhere := client.ObjectKey{Namespace: "a", Name: "east"}, client.ObjectKey{Namespace: "b", Name: "east"}
		h.put(own, "first")
		h.expectAfter(0, own, outcome{token: "first", reads: 1})
		h.expectAfter(time.Second, own, outcome{told: true, token: "first"})
		h.put(client.ObjectKey{Namespace: "a", Name: "unrelated"}, "other")
		h.expectAfter(time.Hour, own, outcome{token: "first"})
		for _, token := range []string{"rotated", "", "made again"} {
			h.put(own, token)
			h.expectAfter(0, own, outcome{told: true, token: token, reads: 1})
		}

		h.expectAfter(0, elsewhere, outcome{reads: 1})
		h.expectAfter(time.Second, elsewhere, outcome{told: true, reads: 1})
		h.put(elsewhere, "moved")
		h.expectAfter(0, elsewhere, outcome{told: true, token: "moved", reads: 1})
		h.put(own, "no longer used")
		h.expectAfter(time.Minute, elsewhere, outcome{token: "moved"})
		if h.reader.Forget("east"); len(h.reader.store.namespaces) != 0 {
			t.Error("a namespace is watched for nobody")
		}
	})
}

func TestARefusedWatchIsSaidAndPolled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, key := newHub(t), client.ObjectKey{Namespace: "a", Name: "east"}
		h.refusesWatches = true
		h.put(key, "first")
		h.expectAfter(0, key, outcome{token: "first", reads: 1})
		for _, token := range []string{"second", "third"} {
			h.put(key, token)
			h.expectAfter(pollEvery, key, outcome{told: true, token: token, reads: 1})
			if err := h.reader.WatchError("east"); !apierrors.IsForbidden(err) {
				t.Errorf("the watch's error is %v", err)
			}
		}
		h.mu.Lock()
		h.refusesWatches = false
		h.mu.Unlock()
		h.expectAfter(time.Minute, key, outcome{told: true, token: "third"})
		h.expectAfter(time.Minute, key, outcome{token: "third"})
		if err := h.reader.WatchError("east"); err != nil {
			t.Errorf("the watch's error is still %v", err)
		}
	})
}
