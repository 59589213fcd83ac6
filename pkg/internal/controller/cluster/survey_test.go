package cluster

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/member"
)

const (
	identityPath, podsPath = "/api/v1/namespaces/kube-system", "/api/v1/pods"
	// noAnswer stands in for a status code.
	noAnswer = -1
)

// fakeMember is an API server in memory, on which one path can fail.
type fakeMember struct {
	path           string
	code, failures atomic.Int64
}

func (f *fakeMember) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", "application/json")
	if code := int(f.code.Load()); code != 0 && request.URL.Path == f.path {
		f.failures.Add(1)
		if code == noAnswer {
			<-request.Context().Done()
			return nil, request.Context().Err()
		}
		answer.WriteHeader(code)
		return answer.Result(), nil
	}
	fmt.Fprint(answer, map[string]string{
		identityPath:    `{"metadata":{"uid":"east"}}`,
		"/version":      `{"gitVersion":"v1.34.3"}`,
		"/api":          `{"versions":["v1"]}`,
		"/apis":         `{}`,
		"/api/v1":       `{"groupVersion":"v1","resources":[{"name":"pods","kind":"Pod"}]}`,
		"/api/v1/nodes": `{"items":[{"metadata":{"name":"a"},"status":{"allocatable":{"pods":"9"},"conditions":[{"type":"Ready","status":"True"}]}}]}`,
		podsPath:        `{"items":[{"metadata":{"name":"one"},"spec":{"nodeName":"a"}},{"metadata":{"name":"two"},"spec":{"nodeName":"a"}}]}`,
	}[request.URL.Path])
	return answer.Result(), nil
}

// watchFor starts a process's view of the member. Each call of the result lets five minutes pass, and sums up the Cluster.
func (f *fakeMember) watchFor(ctx context.Context, t *testing.T, cluster *clusterv1alpha1.Cluster) func() string {
	connection, err := member.ConnectTo(&rest.Config{Host: "http://127.0.0.1", Transport: f})
	if err != nil {
		t.Fatal(err)
	}
	surveyor := NewSurveyor(ctx, process.System{}, connection, cluster.Spec.ID, func() {})
	return func() string {
		var usable bool
		for range 300 {
			time.Sleep(time.Second)
			synctest.Wait()
			usable, _ = surveyor.Assess(cluster, time.Now())
		}
		status, pods := cluster.Status, "none"
		if status.ResourceSummary != nil {
			pods = status.ResourceSummary.Allocated.Pods().String()
		}
		return fmt.Sprintf("ready=%t usable=%t stale=%t version=%s apis=%d pods=%s", cluster.Ready(), usable,
			meta.IsStatusConditionFalse(status.Conditions, "StatusCollected"), status.KubernetesVersion, len(status.APIEnablements), pods)
	}
}

func TestAFailingReadKeepsTheMemberReadyAndItsLastStatus(t *testing.T) {
	const (
		well      = "ready=true usable=true stale=false version=v1.34.3 apis=1 pods=2"
		stale     = "ready=true usable=true stale=true version=v1.34.3 apis=1 pods=2"
		waiting   = "ready=true usable=false stale=true version=v1.34.3 apis=1 pods=2"
		lockedOut = "ready=false usable=false stale=true version=v1.34.3 apis=1 pods=2"
		noSums    = "ready=true usable=true stale=true version=v1.34.3 apis=1 pods=none"
		unknown   = "ready=false usable=false stale=true version= apis=0 pods=none"
	)
	for name, c := range map[string]struct {
		path string
		code int64
		// The Cluster when the failure has been there since the join, when it begins later, and after a restart in it.
		joined, later, restarted string
		mostAttempts             int64
	}{
		"pods are throttled":        {podsPath, 429, noSums, stale, stale, 5},
		"pods are slow":             {podsPath, noAnswer, noSums, stale, stale, 5},
		"pods are forbidden":        {podsPath, 403, noSums, stale, stale, 5},
		"nodes are forbidden":       {"/api/v1/nodes", 403, noSums, stale, stale, 5},
		"the version is slow":       {"/version", noAnswer, "ready=true usable=true stale=true version= apis=1 pods=2", stale, stale, 5},
		"discovery fails":           {"/apis", 500, "ready=true usable=true stale=true version=v1.34.3 apis=0 pods=2", stale, stale, 5},
		"the identity is throttled": {identityPath, 429, unknown, stale, waiting, 61},
		"the identity is forbidden": {identityPath, 403, unknown, lockedOut, lockedOut, 61},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				expect := func(when, got, want string) {
					if got != want {
						t.Errorf("%s:\n got %s\nwant %s", when, got, want)
					}
				}
				server := &fakeMember{path: c.path}
				cluster := &clusterv1alpha1.Cluster{Spec: clusterv1alpha1.ClusterSpec{ID: "east"}}
				first, kill := context.WithCancel(t.Context())
				defer kill()

				server.code.Store(c.code)
				later := server.watchFor(first, t, cluster)
				expect("joined during the failure", later(), c.joined)
				if attempts := server.failures.Load(); attempts > c.mostAttempts {
					t.Errorf("it was tried %d times in five minutes, want at most %d", attempts, c.mostAttempts)
				}
				server.code.Store(0)
				expect("after the failure", later(), well)
				server.code.Store(c.code)
				expect("during a later one", later(), c.later)

				kill()
				later = server.watchFor(t.Context(), t, cluster)
				expect("restarted during it", later(), c.restarted)
				server.code.Store(0)
				expect("in the end", later(), well)
			})
		})
	}
}

func TestAFailingReadIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &fakeMember{path: podsPath}
		server.code.Store(http.StatusForbidden)
		cluster := &clusterv1alpha1.Cluster{Spec: clusterv1alpha1.ClusterSpec{ID: "east"}}
		server.watchFor(t.Context(), t, cluster)()

		got := meta.FindStatusCondition(cluster.Status.Conditions, "StatusCollected")
		if got == nil || got.Reason != "ReadFailed" || !strings.HasPrefix(got.Message, "listing the member's nodes and pods: ") {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAFailingReadDoesNotClearAWrongIdentity(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const want = "ready=false usable=false stale=true version= apis=0 pods=none"
		server := &fakeMember{path: identityPath}
		later := server.watchFor(t.Context(), t, &clusterv1alpha1.Cluster{Spec: clusterv1alpha1.ClusterSpec{ID: "west"}})
		for _, code := range []int64{0, 429} {
			server.code.Store(code)
			if got := later(); got != want {
				t.Errorf("with status %d:\n got %s\nwant %s", code, got, want)
			}
		}
	})
}
