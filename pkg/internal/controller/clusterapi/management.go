package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/tideway-io/tideway/pkg/internal/member/probe"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	resource       = "clusters"
	requestTimeout = 10 * time.Second
)

// management is the cluster that holds Cluster API's objects. Making one sends nothing, so the hub starts while it is down.
type management struct {
	clusters rest.Interface
	core     typedcorev1.CoreV1Interface
}

func newManagement(config *rest.Config) (m management, err error) {
	config = rest.CopyConfig(config)
	config.UserAgent, config.QPS = model.FieldManager, -1
	if m.core, err = typedcorev1.NewForConfig(config); err != nil {
		return m, err
	}
	scheme := runtime.NewScheme()
	if err := capi.AddToScheme(scheme); err != nil {
		return m, err
	}
	config.APIPath, config.GroupVersion = "/apis", &capi.GroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	m.clusters, err = rest.RESTClientFor(config)
	return m, err
}

// watch names each cluster that changes, until ctx ends.
func (m management) watch(ctx context.Context, changed func(types.NamespacedName)) {
	notify := func(object any) {
		if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
			changed(name.AsNamespacedName())
		}
	}
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: toolscache.NewListWatchFromClient(m.clusters, resource, metav1.NamespaceAll, fields.Everything()),
		ObjectType:    &capi.Cluster{},
		Handler:       toolscache.ResourceEventHandlerFuncs{AddFunc: notify, UpdateFunc: func(_, object any) { notify(object) }, DeleteFunc: notify},
	})
	informer.RunWithContext(ctx)
}

// observe asks the server itself, never a cache.
func (m management) observe(ctx context.Context, key types.NamespacedName) (observation, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	system, err := m.core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return observation{}, fmt.Errorf("cannot use the management cluster: %w", err)
	}
	seen := observation{management: system.UID, cluster: &capi.Cluster{}}
	err = m.clusters.Get().Namespace(key.Namespace).Resource(resource).Name(key.Name).Do(ctx).Into(seen.cluster)
	if isAbsent(err, key.Name) {
		return observation{management: system.UID}, nil
	} else if err != nil {
		return observation{}, fmt.Errorf("reading the cluster as %s: %w", capi.GroupVersion, err)
	}
	return seen, nil
}

// isAbsent is false for a 404 for the whole path, as from a server that is starting or does not serve this version.
func isAbsent(err error, name string) bool {
	var answer apierrors.APIStatus
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) && errors.As(err, &answer) &&
		answer.Status().Details != nil && answer.Status().Details.Name == name
}

// access returns nil while the cluster has no kubeconfig. Its errors quote nothing from it.
func (m management) access(ctx context.Context, key types.NamespacedName) (*rest.Config, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	secret, err := m.core.Secrets(key.Namespace).Get(ctx, key.Name+"-kubeconfig", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if _, err := probe.Connect(secret.Data["value"]); err != nil {
		return nil, fmt.Errorf("the key value of Secret %s is unusable: %w", secret.Name, err)
	}
	return clientcmd.RESTConfigFromKubeConfig(secret.Data["value"])
}
