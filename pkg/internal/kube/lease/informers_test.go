package lease

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"
)

// fakeKind is both ends of a kind whose one object has version 9 on the server, and 5 in the cache until the lag is over.
type fakeKind struct {
	metadata.ResourceInterface
	began         time.Time
	lag, failsFor time.Duration
	failure       error
}

func (k *fakeKind) Namespace(string) metadata.ResourceInterface { return k }

func (k *fakeKind) List(context.Context, metav1.ListOptions) (*metav1.PartialObjectMetadataList, error) {
	if time.Since(k.began) < k.failsFor {
		return nil, k.failure
	}
	object := metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "web", ResourceVersion: "9"}}
	return &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: "9"}, Items: []metav1.PartialObjectMetadata{object}}, nil
}

func (k *fakeKind) Seen() string {
	if time.Since(k.began) < k.lag {
		return "5"
	}
	return "9"
}

func (k *fakeKind) Versions(cache.ObjectName) barrier.Versions {
	return barrier.Versions{{Name: "web"}: k.Seen()}
}

func TestAProcessIsReadyOnceEveryInformerHasCaughtUp(t *testing.T) {
	const forever = time.Hour
	gone, busy := apierrors.NewNotFound(corev1.Resource("policies"), ""), errors.New("busy")
	for name, c := range map[string]struct {
		kinds []fakeKind
		took  time.Duration
		want  string
	}{
		"none lags":                {kinds: []fakeKind{{}, {}}},
		"two lag at the same time": {kinds: []fakeKind{{lag: 3 * time.Second}, {lag: 7 * time.Second}}, took: 7 * time.Second},
		"a list fails for a while": {kinds: []fakeKind{{failure: busy, failsFor: time.Second}}, took: time.Second},
		"a CRD is gone":            {kinds: []fakeKind{{failure: gone, failsFor: forever, lag: forever}, {}}},
		"one stays behind":         {kinds: []fakeKind{{}, {lag: forever}}, took: catchUpTimeout, want: barrier.ErrBehind.Error()},
		"one cannot be listed":     {kinds: []fakeKind{{failure: busy, failsFor: forever}}, took: catchUpTimeout, want: "busy"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				var targets []barrier.Target
				for _, kind := range c.kinds {
					kind.began = began
					targets = append(targets, barrier.Target{Name: "Policy", Server: &kind, Cache: &kind})
				}
				err := catchUp(t.Context(), clock.RealClock{}, targets)
				if took := time.Since(began); took != c.took {
					t.Errorf("it took %s, want %s", took, c.took)
				}
				if c.want == "" && err != nil {
					t.Errorf("it is not ready: %v", err)
				}
				if c.want != "" && (err == nil || !strings.HasPrefix(err.Error(), "cannot lead with the Policy") || !strings.HasSuffix(err.Error(), c.want)) {
					t.Errorf("the error is %v, want the kind and %q", err, c.want)
				}
			})
		})
	}
}

func TestEveryInformerOfAKindThatIsServedMeetsTheBarrier(t *testing.T) {
	var made informers
	newInformer := made.remembering(nil)
	configMaps := newInformer(&cache.ListWatch{}, &corev1.ConfigMap{}, 0, nil)
	newInformer(&cache.ListWatch{}, &corev1.Secret{}, 0, nil)
	configMaps.GetStore().Bookmark("7")
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)

	targets, err := made.targets(scheme.Scheme, mapper, metadata.NewForConfigOrDie(&rest.Config{Host: "http://127.0.0.1"}))
	if err != nil || len(targets) != 1 || targets[0].Name != "ConfigMap" || targets[0].Cache.Seen() != "7" {
		t.Errorf("the targets are %+v with the error %v, want the ConfigMaps' informer alone", targets, err)
	}
}
