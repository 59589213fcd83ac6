package scale

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/kube/kubeconfig"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
	"github.com/tideway-io/tideway/pkg/internal/sandbox"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/simulated"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

// hub is the benchmark's view of the hub's API server.
type hub struct {
	client.Client
	config *rest.Config
	raw    rest.Interface
	// pids are those of the API server and of the process that holds etcd.
	pids []int
	// cached has the Deployments and the Clusters. What it returns must not be modified.
	cached client.Reader
	// ownWrites counts the benchmark's, which are no part of a figure.
	ownWrites atomic.Int64

	mu sync.Mutex
	// turnedNotReady has a Cluster's name for each time that it stopped being Ready.
	turnedNotReady []string
}

// writeCounter counts the requests that are no GET.
type writeCounter struct {
	http.RoundTripper
	count *atomic.Int64
}

func (c writeCounter) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		c.count.Add(1)
	}
	return c.RoundTripper.RoundTrip(request)
}

func connect(ctx context.Context, folder sandbox.Folder) (*hub, error) {
	status, err := folder.Status(ctx)
	if err != nil {
		return nil, err
	}
	if len(status.Parts[0].PIDs) == 0 {
		return nil, errors.New("the hub's API server is not running")
	}
	h := &hub{pids: []int{status.Parts[0].PIDs[0], status.PID}}
	h.config, err = kubeconfig.Load(folder.Kubeconfig(sandbox.Hub), "")
	if err != nil {
		return nil, err
	}
	h.config.QPS = -1
	h.config.Wrap(func(inner http.RoundTripper) http.RoundTripper { return writeCounter{inner, &h.ownWrites} })
	typed, err := kubernetes.NewForConfig(h.config)
	if err != nil {
		return nil, err
	}
	h.raw = typed.CoreV1().RESTClient()
	h.Client, err = client.New(h.config, client.Options{Scheme: scheme.New()})
	return h, err
}

// follow fills the cache, and keeps it current until ctx ends. Tideway must have installed its CRDs.
func (h *hub) follow(ctx context.Context) error {
	informers, err := cache.New(h.config, cache.Options{Scheme: h.Scheme(), DefaultUnsafeDisableDeepCopy: new(true)})
	if err != nil {
		return err
	}
	if _, err := informers.GetInformer(ctx, &appsv1.Deployment{}); err != nil {
		return err
	}
	clusters, err := informers.GetInformer(ctx, &clusterv1alpha1.Cluster{})
	if err != nil {
		return err
	}
	_, err = clusters.AddEventHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(old, now any) {
		h.noteChange(old.(*clusterv1alpha1.Cluster), now.(*clusterv1alpha1.Cluster))
	}})
	if err != nil {
		return err
	}
	go func() { _ = informers.Start(ctx) }() // it fails only if it is started twice
	if !informers.WaitForCacheSync(ctx) {
		return context.Cause(ctx)
	}
	h.cached = informers
	return nil
}

func (h *hub) noteChange(old, now *clusterv1alpha1.Cluster) {
	if old.Ready() && !now.Ready() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.turnedNotReady = append(h.turnedNotReady, now.Name)
	}
}

// takeTurnedNotReady returns the Clusters that stopped being Ready since the last call.
func (h *hub) takeTurnedNotReady() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	names := h.turnedNotReady
	h.turnedNotReady = nil
	return names
}

// shows says whether a member's Cluster exists and passes a test.
func (h *hub) shows(ctx context.Context, m *simulated.Member, holds func(*clusterv1alpha1.Cluster) bool) bool {
	var cluster clusterv1alpha1.Cluster
	return h.cached.Get(ctx, client.ObjectKey{Name: m.Name}, &cluster) == nil && holds(&cluster)
}

// showsReady says whether a workload's latest count is ready on the hub.
func (h *hub) showsReady(ctx context.Context, w *workload) bool {
	var deployment appsv1.Deployment
	return h.cached.Get(ctx, w.AsNamespacedName(), &deployment) == nil && measure.IsReady(&deployment, w.total())
}

// join makes the hub's writes of `tidectl join --token-lifetime 0`.
func (h *hub) join(ctx context.Context, m *simulated.Member) error {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: install.ClusterNamespace, Name: m.Name, Labels: map[string]string{"karmada.io/system": "true"}},
		Data:       map[string][]byte{clusterv1alpha1.SecretTokenKey: []byte(m.Token), clusterv1alpha1.SecretCABundleKey: m.Certificate},
	}
	if err := h.Create(ctx, secret); err != nil {
		return err
	}
	cluster := &clusterv1alpha1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Name: m.Name, Finalizers: []string{clusterv1alpha1.ClusterFinalizer}},
		Spec: clusterv1alpha1.ClusterSpec{
			ID: string(m.ID), SyncMode: clusterv1alpha1.SyncModePush, APIEndpoint: m.URL,
			SecretRef: &clusterv1alpha1.SecretReference{Namespace: secret.Namespace, Name: secret.Name},
		},
	}
	if err := h.Create(ctx, cluster); err != nil {
		return err
	}
	secret.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(cluster, scheme.PublicCluster)}
	return h.Update(ctx, secret)
}

// requests leaves out the benchmark's own writes, and the ServiceAccount that Kubernetes gives each namespace.
func (h *hub) requests(ctx context.Context) (measure.Requests, error) {
	requests, err := measure.RequestsOf(ctx, h.raw, "serviceaccounts")
	requests.Writes -= float64(h.ownWrites.Load())
	return requests, err
}
