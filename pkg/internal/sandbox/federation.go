package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/kube/kubeconfig"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
	"github.com/tideway-io/tideway/pkg/internal/setup/join"
)

// The tideway process's keys in state.Ports.
const (
	metricsPort = "metrics"
	healthPort  = "health"
	webhookPort = "webhook"
)

func (s *supervisor) tidewayPart() *part {
	return &part{name: Tideway, address: "http://" + s.address(metricsPort) + "/metrics", grace: 10 * time.Second, stages: []stage{{
		programs: []program{{path: s.Tideway, log: filepath.Join(s.Folder.Logs(), "tideway.log"), args: []string{
			"hub", "--kubeconfig", cluster{s, Hub}.file(adminKubeconfig), "--webhook-url", "https://" + s.address(webhookPort), "--aggregated-apis",
			"--metrics-bind-address", s.address(metricsPort), "--health-probe-bind-address", s.address(healthPort), autoscalerPeriod,
		}}},
		ready: func(ctx context.Context) error {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.address(healthPort)+"/readyz", nil)
			if err != nil {
				return err
			}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			if response.StatusCode != http.StatusOK {
				err = errors.New(response.Status)
			}
			return errors.Join(err, response.Body.Close())
		},
	}, {
		ready: func(context.Context) error { return s.checkProxyIsServed() },
	}}}
}

// checkProxyIsServed passes once the hub's API server has found the tideway process, and lists all that it serves.
func (s *supervisor) checkProxyIsServed() error {
	config, err := kubeconfig.Load(cluster{s, Hub}.file(adminKubeconfig), "")
	if err != nil {
		return err
	}
	config.Timeout = 5 * time.Second
	hub, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	_, listed, _, err := hub.GroupsAndMaybeResources()
	if err != nil {
		return err
	}
	if !clusterv1alpha1.ServesProxy(listed[clusterv1alpha1.GroupVersion]) {
		return errors.New("the hub does not list clusters/proxy")
	}
	_, err = hub.ServerResourcesForGroupVersion(clusterv1alpha1.GroupVersion.String())
	return err
}

// joinMembers joins the members that are new or have moved, and waits until the hub sees them. One that the user has
// unjoined stays out, and one that has an agent is left to it.
func (s *supervisor) joinMembers(ctx context.Context) error {
	config, err := kubeconfig.Load(cluster{s, Hub}.file(adminKubeconfig), "")
	if err != nil {
		return err
	}
	config.QPS = -1
	hub, err := client.New(config, client.Options{Scheme: scheme.New()})
	if err != nil {
		return err
	}

	members := s.state.clusters()[1:]
	var group errgroup.Group
	for _, name := range members {
		port, joinedBefore := s.state.Joined[name]
		var known clusterv1alpha1.Cluster
		if port == s.state.Ports[name] ||
			joinedBefore && (apierrors.IsNotFound(hub.Get(ctx, client.ObjectKey{Name: name}, &known)) || known.Spec.SyncMode == clusterv1alpha1.SyncModePull) {
			continue
		}
		s.state.Joined[name] = s.state.Ports[name]
		group.Go(func() error {
			member, err := kubeconfig.Load(cluster{s, name}.file(adminKubeconfig), "")
			if err != nil {
				return err
			}
			return join.Join(ctx, join.Request{Name: name, Hub: config, Member: member})
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("joining the members: %w", err)
	}
	if err := s.Folder.save(s.state); err != nil {
		return err
	}

	var list clusterv1alpha1.ClusterList
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return hub.List(ctx, &list) == nil && !slices.ContainsFunc(list.Items, func(c clusterv1alpha1.Cluster) bool {
			return slices.Contains(members, c.Name) && c.Spec.SyncMode == clusterv1alpha1.SyncModePush && (!c.Ready() || slices.ContainsFunc(c.Spec.Taints, func(t corev1.Taint) bool {
				return t.Key == clusterv1alpha1.TaintNotReady
			}))
		}), nil
	}); err != nil {
		// The user may have broken a Cluster on purpose, and needs the sandbox up to mend it.
		s.say("not every member is Ready; 'kubectl describe clusters' on the hub says why")
		return ctx.Err()
	}
	s.say("the members are joined and Ready")
	return nil
}
