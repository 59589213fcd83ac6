package watchdog

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/member/probe"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// readTimeout bounds what a probe reads from our own API server.
const readTimeout = 30 * time.Second

// probeByKubeconfig probes the leases of the cluster in a Watchdog's Secret.
func (r *reconciler) probeByKubeconfig(ctx context.Context, w *scalingv1alpha1.Watchdog, leases watchdog.Leases) watchdog.Result {
	site, err := r.readSite(ctx, w.Namespace)
	if err != nil {
		return watchdog.Result{Finding: watchdog.Broken("%v", err), Leases: leases}
	}
	if site.Resting != "" {
		return watchdog.Result{Finding: watchdog.Finding{Verdict: watchdog.Off, Message: site.Resting}, Leases: leases}
	}
	server, refusal := r.connect(ctx, w)
	if server == nil {
		return watchdog.Result{Finding: refusal, Leases: leases}
	}
	return r.probeLeases(ctx, w, server, site, leases)
}

// readSite consults Gardener's kinds where they are served.
func (r *reconciler) readSite(ctx context.Context, namespace string) (watchdog.Site, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	machines, err := r.Store.List(ctx, watchdog.MachineKind, namespace)
	if err != nil && !errors.Is(err, model.ErrNotServed) {
		return watchdog.Site{}, err
	}
	cluster, err := r.Store.Get(ctx, model.Ref{GroupKind: watchdog.ClusterKind, Name: namespace})
	if err != nil && !errors.Is(err, model.ErrNotServed) {
		return watchdog.Site{}, err
	}
	return watchdog.SiteOf(machines, cluster)
}

// connect returns nil, with the probe's finding, unless the kubeconfig leads to the server that is recorded.
func (r *reconciler) connect(ctx context.Context, w *scalingv1alpha1.Watchdog) (kubernetes.Interface, watchdog.Finding) {
	kubeconfig, destination, err := r.readKubeconfig(ctx, w)
	if err != nil {
		return nil, watchdog.Broken("spec.kubeConfigSecretName: %v", err)
	}
	if refusal, allowed := watchdog.MayCall(w, destination); !allowed {
		return nil, refusal
	}
	server, err := probe.Connect(kubeconfig)
	if err != nil {
		return nil, watchdog.Broken("spec.kubeConfigSecretName: %v", errRefused(w, err))
	}
	return server, watchdog.Finding{}
}

// readKubeconfig also returns where the kubeconfig leads. Secrets are not watched, so each call asks the API server.
func (r *reconciler) readKubeconfig(ctx context.Context, w *scalingv1alpha1.Watchdog) (kubeconfig []byte, destination string, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var secret corev1.Secret
	name := w.Spec.KubeConfigSecretName
	err = r.mgr.Uncached().Get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: name}, &secret)
	kubeconfig = secret.Data["kubeconfig"]
	switch {
	case apierrors.IsNotFound(err):
		return nil, "", fmt.Errorf("there is no Secret %s in this namespace; create it, or correct the name", name)
	case err != nil:
		return nil, "", err
	case len(kubeconfig) == 0:
		return nil, "", fmt.Errorf("the Secret %s has no key kubeconfig", name)
	}
	destination, err = probe.Destination(kubeconfig)
	if err != nil {
		return nil, "", errRefused(w, err)
	}
	return kubeconfig, destination, nil
}

func errRefused(w *scalingv1alpha1.Watchdog, why error) error {
	return fmt.Errorf("the kubeconfig in Secret %s is refused: %w", w.Spec.KubeConfigSecretName, why)
}
