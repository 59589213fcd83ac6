package watchdog

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/member/probe"
)

// readKubeconfig reads a Watchdog's Secret afresh, and also returns where it leads.
func (r *reconciler) readKubeconfig(ctx context.Context, w *scalingv1alpha1.Watchdog) (kubeconfig []byte, destination string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var secret corev1.Secret
	name := w.Spec.KubeConfigSecretName
	err = r.live.Get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: name}, &secret)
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

// recordServer stores where the kubeconfig leads, in a write of its own. That fails for a Watchdog that is stale, so no
// probe goes by a kubeconfig that was read after admission had stopped guarding it.
func (p *pass) recordServer(ctx context.Context) error {
	if !watchdog.LacksServer(p.object) {
		return nil
	}
	kubeconfig, destination, _ := p.readKubeconfig(ctx, p.object) // the probe reports its error
	if kubeconfig == nil {
		return nil
	}
	recorded := p.object.DeepCopy()
	recorded.Status.Server = watchdog.ServerOf(recorded, destination)
	switch err := p.client.Status().Update(ctx, recorded); {
	case apierrors.IsForbidden(err):
		// The rest of the pass must still be able to release what is held.
		p.broken = append(p.broken, "status.server cannot be stored, so nothing is probed; let tideway create watchdogs/probe")
	case err != nil:
		return fmt.Errorf("storing status.server: %w", err)
	default:
		*p.object = *recorded
	}
	return nil
}
