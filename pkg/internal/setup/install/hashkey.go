package install

import (
	"context"
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const hashKeyName = "tideway-hash-key"

// HashKey returns the random key under which this hub hashes the content of Secrets. A key that is lost is made anew.
func HashKey(ctx context.Context, c client.Client) ([]byte, error) {
	name := client.ObjectKey{Namespace: Namespace, Name: hashKeyName}
	var stored corev1.Secret
	err := c.Get(ctx, name, &stored)
	if apierrors.IsNotFound(err) {
		stored = corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name},
			Immutable:  new(true),
			Data:       map[string][]byte{"key": []byte(rand.Text())},
		}
		err = c.Create(ctx, &stored)
	}
	if apierrors.IsAlreadyExists(err) {
		err = c.Get(ctx, name, &stored)
	}
	if err != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", name, err)
	}
	if len(stored.Data["key"]) == 0 {
		return nil, fmt.Errorf("the Secret %s has no key: delete it to have it made again", name)
	}
	return stored.Data["key"], nil
}
