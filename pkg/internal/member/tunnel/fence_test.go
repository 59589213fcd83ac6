package tunnel

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/kube/lease"
	"github.com/tideway-io/tideway/pkg/internal/member/relay"
)

// freeLease is a Lease that nobody has.
type freeLease struct{ resourcelock.Interface }

func (freeLease) Identity() string                                                { return "this" }
func (freeLease) Create(context.Context, resourcelock.LeaderElectionRecord) error { return nil }

// idleManager runs nothing, and so renews no lease.
type idleManager struct{ manager.Manager }

func (idleManager) GetConfig() *rest.Config        { return &rest.Config{Host: "http://127.0.0.1"} }
func (idleManager) GetHTTPClient() *http.Client    { return &http.Client{} }
func (idleManager) GetScheme() *runtime.Scheme     { return nil }
func (idleManager) GetRESTMapper() meta.RESTMapper { return nil }
func (idleManager) Start(context.Context) error    { return nil }

// leading returns the context of a process that has just taken its lease, and will not notice that it lapses.
func (f *fleet) leading() context.Context {
	lock, err := lease.New(idleManager{}.GetConfig(), "tideway-system", "lease", func(error) {})
	f.check(err)
	lock.Interface = freeLease{}
	f.check(lock.Run(f.Context(), idleManager{}))
	f.check(lock.Create(f.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: lock.Identity()}))
	return lock.Into(f.Context())
}

func TestNoWritePassesAnEndWhoseLeaseHasLapsed(t *testing.T) {
	for _, lapsing := range []string{"hub", "agent"} {
		var writes atomic.Int32
		inFleet(t, func(http.ResponseWriter, *http.Request) { writes.Add(1) }, func(f *fleet) {
			contexts := map[string]context.Context{"hub": f.Context(), "agent": f.Context()}
			contexts[lapsing] = f.leading()
			h, _ := f.startProcess()
			f.route(h)
			f.startAgentIn(contexts["agent"])
			pass(time.Second)

			calls := map[schema.GroupVersionResource]string{agentv1alpha1.GroupVersion.WithResource("calls"): "CallList"}
			hub := dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), calls)
			connection, err := relay.Connect(f.Context(), hub, "edge", func() http.RoundTripper { return h.Own("edge") })
			f.check(err)
			write := func() error {
				patch := connection.Typed.AppsV1().RESTClient().Patch(types.MergePatchType).Namespace("a").Resource("deployments").Name("b")
				_, err := patch.Body([]byte("{}")).DoRaw(contexts["hub"])
				return err
			}
			f.check(write())

			pass(15 * time.Second)
			if err := write(); err == nil || writes.Load() != 1 {
				f.Errorf("after the %s's lease has lapsed, the member has had %d writes, and the error is %v", lapsing, writes.Load(), err)
			} else {
				f.expect(err.Error(), lease.ErrLost.Error())
			}
		})
	}
}
