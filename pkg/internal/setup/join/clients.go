// Package join adds push members to a hub and removes them.
package join

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

const (
	// systemLabel marks what joining made. Beside a migrated Karmada's tokens, that is all that it will change or delete.
	systemLabel = "karmada.io/system"

	requestTimeout = 8 * time.Second
	pollEvery      = 100 * time.Millisecond
)

// server is a hub or a member that has answered.
type server struct {
	client.Client
	// id is the UID of its kube-system namespace.
	id string
}

// dial's errors name the role, "hub" or "member".
func dial(ctx context.Context, role string, config *rest.Config) (*server, error) {
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS = requestTimeout, -1
	c, err := client.New(config, client.Options{Scheme: scheme.New()})
	if err != nil {
		return nil, fmt.Errorf("the %s's kubeconfig is unusable: %w", role, err)
	}
	var system corev1.Namespace
	if err := c.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return nil, fmt.Errorf("cannot use the %s; check its kubeconfig and that it is up: %w", role, err)
	}
	return &server{Client: c, id: string(system.UID)}, nil
}

func (s *server) clusters(ctx context.Context) ([]clusterv1alpha1.Cluster, error) {
	var list clusterv1alpha1.ClusterList
	if err := s.List(ctx, &list); meta.IsNoMatchError(err) {
		return nil, errors.New("--kubeconfig leads to no hub: it does not serve Clusters; check the file, or run this release of tideway hub against it first")
	} else if err != nil {
		return nil, fmt.Errorf("listing the hub's clusters: %w", err)
	}
	return list.Items, nil
}

func systemMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{systemLabel: "true"}}
}

func isSystem(object metav1.Object) bool { return object.GetLabels()[systemLabel] == "true" }

// deleteIfOurs leaves alone an object that joining did not make.
func (s *server) deleteIfOurs(ctx context.Context, object client.Object) error {
	err := s.Get(ctx, client.ObjectKeyFromObject(object), object)
	if err == nil && isSystem(object) {
		return s.deleteExactly(ctx, object)
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s: %w", describe(object), err)
	}
	return nil
}

// deleteExactly deletes an object that has been read, and no successor.
func (s *server) deleteExactly(ctx context.Context, object client.Object) error {
	if err := s.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s: %w", describe(object), err)
	}
	return nil
}

// tokens lists a namespace's Secrets that hold a ServiceAccount's never-expiring token.
func (s *server) tokens(ctx context.Context, namespace string) ([]corev1.Secret, error) {
	var list corev1.SecretList
	if err := s.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{"type": string(corev1.SecretTypeServiceAccountToken)}); err != nil {
		return nil, fmt.Errorf("listing the token Secrets in namespace %s: %w", namespace, err)
	}
	return list.Items, nil
}

func describe(object client.Object) string {
	kind := fmt.Sprintf("%T", object)
	return kind[strings.LastIndex(kind, ".")+1:] + " " + object.GetName()
}
