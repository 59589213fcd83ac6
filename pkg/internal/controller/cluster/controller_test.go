package cluster

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metadatafake "k8s.io/client-go/metadata/fake"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/secrets"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// failingMember is a fakeMember that can be down altogether.
type failingMember struct {
	fakeMember
	down atomic.Bool
	// hangs is whether requests then get no answer, and are not refused.
	hangs bool
}

func (f *failingMember) RoundTrip(request *http.Request) (*http.Response, error) {
	switch {
	case !f.down.Load():
		return f.fakeMember.RoundTrip(request)
	case f.hangs:
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	return nil, syscall.ECONNREFUSED
}

// joined is the reconciler, with the push member east and a policy that taints what is not Ready. It needs a synctest bubble.
type joined struct {
	*testing.T
	reconciler *reconciler
	used       bool
	// told counts the monitor's calls for a pass.
	told atomic.Int32
}

func joinEast(t *testing.T, server http.RoundTripper) *joined {
	j := &joined{T: t}
	hub := apiserver.New(apiserver.Options{Name: "hub", Clock: clock.RealClock{}, TidewayAPI: true}).Connect("tideway", nil).ControllerRuntime(nil)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "east"}, Data: map[string][]byte{"token": []byte("t")}}
	cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "east"}, Spec: clusterv1alpha1.ClusterSpec{
		ID: "east", SyncMode: clusterv1alpha1.SyncModePush, APIEndpoint: "https://127.0.0.1", InsecureSkipTLSVerification: true,
		SecretRef: &clusterv1alpha1.SecretReference{Namespace: secret.Namespace, Name: secret.Name},
	}}
	readyIs := func(status metav1.ConditionStatus) []policyv1alpha1.ConditionMatch {
		return []policyv1alpha1.ConditionMatch{{ConditionType: "Ready", Operator: "In", StatusValues: []metav1.ConditionStatus{status}}}
	}
	policy := &policyv1alpha1.ClusterTaintPolicy{ObjectMeta: metav1.ObjectMeta{Name: "down"}, Spec: policyv1alpha1.ClusterTaintPolicySpec{
		AddOnConditions: readyIs(metav1.ConditionFalse), RemoveOnConditions: readyIs(metav1.ConditionTrue),
		Taints: []policyv1alpha1.Taint{{Key: "example.com/down", Effect: corev1.TaintEffectNoExecute}},
	}}
	for _, object := range []client.Object{secret, cluster, policy} {
		j.must(hub.Create(t.Context(), object))
	}

	// The reconciler finds a monitor for this access, and so makes no connection of its own.
	access, err := member.NewAccess(cluster.Spec, secret.Data)
	j.must(err)
	connection, err := member.ConnectTo(&rest.Config{Host: "http://127.0.0.1", Transport: server})
	j.must(err)
	known := &state{uid: cluster.UID, access: access, monitor: NewSurveyor(t.Context(), process.System{}, connection, "east", func() { j.told.Add(1) }).state.monitor}
	versions := metadatafake.NewSimpleMetadataClient(metadatafake.NewTestScheme())
	j.reconciler = &reconciler{
		Options: Options{
			Live:     hub,
			Events:   &events.Recorder{Sink: func(model.Event) {}},
			Use:      func(_ string, connection *member.Connection) { j.used = connection != nil },
			Surveyed: func(string, *clusterv1alpha1.ResourceSummary, time.Time) {},
		},
		secrets:  secrets.NewStore(t.Context(), process.System{}, versions, hub).Reader(func(string) {}),
		lifetime: t.Context(), client: hub, runtime: process.System{},
		queue: queue.New[string](t.Context(), process.System{}, "cluster"), states: map[string]*state{"east": known},
	}
	return j
}

func (j *joined) must(err error) {
	j.Helper()
	if err != nil {
		j.Fatal(err)
	}
}

// expectAfter reconciles once a second for some time, and then compares a summary of the Cluster.
func (j *joined) expectAfter(duration time.Duration, want string) {
	j.Helper()
	for range duration / time.Second {
		time.Sleep(time.Second)
		synctest.Wait()
		j.must(j.reconciler.reconcile(j.Context(), "east"))
	}
	var cluster clusterv1alpha1.Cluster
	j.must(j.reconciler.client.Get(j.Context(), client.ObjectKey{Name: "east"}, &cluster))
	var taints []string
	for _, taint := range cluster.Spec.Taints {
		taints = append(taints, taint.ToString())
	}
	slices.Sort(taints)
	ready := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady)
	got := fmt.Sprintf("%s %s used=%t readyNodes=%d taints=%v", ready.Status, ready.Reason, j.used, cluster.Status.NodeSummary.ReadyNum, taints)
	if got != want {
		j.Fatalf("the Cluster is\n     %s\nwant %s", got, want)
	}
}

func TestEachOutageTakesReadyAwayAndTaintsUntilItEnds(t *testing.T) {
	const (
		well = "True ClusterReady used=true readyNodes=1 taints=[]"
		down = "False ClusterNotReachable used=false readyNodes=1 taints=[cluster.karmada.io/not-ready:NoSchedule example.com/down:NoExecute]"
	)
	for name, hangs := range map[string]bool{"a member that refuses connections": false, "a member that hangs": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := &failingMember{hangs: hangs}
				east := joinEast(t, server)
				east.expectAfter(time.Second, well)
				for range 2 {
					server.down.Store(true)
					east.expectAfter(30*time.Second, well)
					east.expectAfter(10*time.Second, down)
					server.down.Store(false)
					east.expectAfter(30*time.Second, down)
					east.expectAfter(10*time.Second, well)
				}
			})
		})
	}
}
