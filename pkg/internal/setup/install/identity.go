package install

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const identityName = "tideway-identity"

// Identity returns the ID with which this hub marks its objects in members. It is stored in a
// ConfigMap, so that a hub restored from manifests is still the same hub. It starts as the UID of
// kube-system, so that a deleted ConfigMap comes back the same.
func Identity(ctx context.Context, c client.Client) (string, error) {
	key := client.ObjectKey{Namespace: Namespace, Name: identityName}
	var stored corev1.ConfigMap
	err := c.Get(ctx, key, &stored)
	if apierrors.IsNotFound(err) {
		var system corev1.Namespace
		if err := c.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
			return "", fmt.Errorf("reading namespace kube-system: %w", err)
		}
		stored = corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
			Immutable:  ptr.To(true),
			Data:       map[string]string{"id": string(system.UID)},
		}
		if err = c.Create(ctx, &stored); apierrors.IsAlreadyExists(err) {
			err = c.Get(ctx, key, &stored)
		}
	}
	if err != nil {
		return "", fmt.Errorf("reading ConfigMap %s: %w", key, err)
	}
	if stored.Data["id"] == "" {
		return "", fmt.Errorf("ConfigMap %s has no id: restore it from a backup, or delete it to have it made again", key)
	}
	return stored.Data["id"], nil
}
