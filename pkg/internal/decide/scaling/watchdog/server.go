package watchdog

import (
	"crypto/sha256"
	"encoding/hex"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
)

// LacksServer says whether a Watchdog names a Secret whose server is yet to be recorded. For that long, admission lets
// only those write the kubeconfig who may choose an address.
func LacksServer(w *scalingv1alpha1.Watchdog) bool {
	name := w.Spec.KubeConfigSecretName
	return name != "" && (w.Status.Server == nil || w.Status.Server.SecretName != name)
}

// ServerOf is the record of a kubeconfig's destination. Its digest is a stored format. It is not salted with the UID, so
// that it still holds after a restore from manifests.
func ServerOf(w *scalingv1alpha1.Watchdog, destination string) *scalingv1alpha1.ProbedServer {
	sum := sha256.Sum256([]byte(w.Namespace + "/" + w.Name + " " + destination))
	return &scalingv1alpha1.ProbedServer{SecretName: w.Spec.KubeConfigSecretName, Digest: hex.EncodeToString(sum[:])}
}

// MayCall allows only the recorded destination, since more people can edit a Secret than may choose an address.
func MayCall(w *scalingv1alpha1.Watchdog, destination string) (refusal Finding, allowed bool) {
	switch {
	case LacksServer(w):
		return Finding{}, false // the next pass records it
	case *w.Status.Server != *ServerOf(w, destination):
		return Broken(`spec.kubeConfigSecretName: the kubeconfig in Secret %s now leads to another server, which is not called; undo that, or accept it with: `+
			`kubectl -n %s patch watchdog %s --subresource=status --type=merge -p '{"status":{"server":null}}'`, w.Spec.KubeConfigSecretName, w.Namespace, w.Name), false
	}
	return Finding{}, true
}
