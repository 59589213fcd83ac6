package cluster

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/secrets"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestEachRefusalOfTheSecretsWatchGetsOneEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var refuses atomic.Bool
		stream := watch.NewRaceFreeFake()
		versions := metadatafake.NewSimpleMetadataClient(metadatafake.NewTestScheme())
		versions.PrependWatchReactor("secrets", func(clienttesting.Action) (bool, watch.Interface, error) {
			if refuses.Load() {
				return true, nil, apierrors.NewForbidden(corev1.Resource("secrets"), "", errors.New("no role"))
			}
			stream.Reset()
			return true, stream, nil
		})
		east, warnings := joinEast(t, newModernMember()), 0
		east.reconciler.secrets = secrets.NewStore(t.Context(), process.System{}, versions, east.reconciler.Live).Reader(func(string) {})
		east.reconciler.Events.Sink = func(event model.Event) {
			if event.Reason == "WatchSecretFailed" && event.Type == corev1.EventTypeWarning && event.About[0].Name == "east" && strings.Contains(event.Message, "no role") {
				warnings++
			}
		}
		for i, step := range []struct {
			refuses  bool
			warnings int
		}{{false, 0}, {true, 1}, {false, 1}, {true, 2}} {
			refuses.Store(step.refuses)
			stream.Stop()
			east.expectAfter(time.Minute, "True ClusterReady used=true readyNodes=1 taints=[]")
			if warnings != step.warnings {
				t.Errorf("after step %d there are %d warnings, want %d", i, warnings, step.warnings)
			}
		}
	})
}
