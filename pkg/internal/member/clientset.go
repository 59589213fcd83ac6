package member

import (
	"cmp"
	"context"
	"net/http"

	apiappsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	admissionregistrationv1 "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// Clientset is the part of a kubernetes.Interface that is used with members. A whole one would cost each member 40 KiB.
type Clientset interface {
	Discovery() discovery.DiscoveryInterfaces
	CoreV1() corev1.CoreV1Interface
	AppsV1() appsv1.AppsV1Interface
	CoordinationV1() coordinationv1.CoordinationV1Interface
	AdmissionregistrationV1() admissionregistrationv1.AdmissionregistrationV1Interface
}

// clientset watches as a stream the resources that a hub watches in every member, and reads the answers to the most
// frequent patches without copying them.
type clientset struct {
	discovery    *discovery.DiscoveryClient
	core         coreClient
	apps         appsClient
	coordination *coordinationv1.CoordinationV1Client
	admission    *admissionregistrationv1.AdmissionregistrationV1Client
}

func newClientset(config *rest.Config, httpClient *http.Client) (*clientset, error) {
	c := &clientset{core: coreClient{http: httpClient}, apps: appsClient{http: httpClient}}
	var errs [5]error
	c.discovery, errs[0] = discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	c.core.CoreV1Interface, errs[1] = corev1.NewForConfigAndClient(config, httpClient)
	c.apps.AppsV1Interface, errs[2] = appsv1.NewForConfigAndClient(config, httpClient)
	c.coordination, errs[3] = coordinationv1.NewForConfigAndClient(config, httpClient)
	c.admission, errs[4] = admissionregistrationv1.NewForConfigAndClient(config, httpClient)
	return c, cmp.Or(errs[:]...)
}

func (c *clientset) Discovery() discovery.DiscoveryInterfaces { return c.discovery }

func (c *clientset) CoreV1() corev1.CoreV1Interface { return c.core }

func (c *clientset) AppsV1() appsv1.AppsV1Interface { return c.apps }

func (c *clientset) CoordinationV1() coordinationv1.CoordinationV1Interface { return c.coordination }

func (c *clientset) AdmissionregistrationV1() admissionregistrationv1.AdmissionregistrationV1Interface {
	return c.admission
}

type coreClient struct {
	corev1.CoreV1Interface
	http *http.Client
}

func (c coreClient) Namespaces() corev1.NamespaceInterface {
	return namespaces{c.CoreV1Interface.Namespaces(), watched{c.RESTClient(), c.http, "", "namespaces"}}
}

func (c coreClient) Nodes() corev1.NodeInterface {
	return nodes{c.CoreV1Interface.Nodes(), watched{c.RESTClient(), c.http, "", "nodes"}}
}

func (c coreClient) Pods(namespace string) corev1.PodInterface {
	return pods{c.CoreV1Interface.Pods(namespace), watched{c.RESTClient(), c.http, namespace, "pods"}}
}

type appsClient struct {
	appsv1.AppsV1Interface
	http *http.Client
}

func (c appsClient) Deployments(namespace string) appsv1.DeploymentInterface {
	return deployments{c.AppsV1Interface.Deployments(namespace), watched{c.RESTClient(), c.http, namespace, "deployments"}}
}

func (c appsClient) StatefulSets(namespace string) appsv1.StatefulSetInterface {
	return statefulSets{c.AppsV1Interface.StatefulSets(namespace), watched{c.RESTClient(), c.http, namespace, "statefulsets"}}
}

type namespaces struct {
	corev1.NamespaceInterface
	watched
}

func (c namespaces) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return c.open(ctx, options)
}

type nodes struct {
	corev1.NodeInterface
	watched
}

func (c nodes) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return c.open(ctx, options)
}

type pods struct {
	corev1.PodInterface
	watched
}

func (c pods) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return c.open(ctx, options)
}

type deployments struct {
	appsv1.DeploymentInterface
	watched
}

func (c deployments) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return c.open(ctx, options)
}

func (c deployments) Patch(ctx context.Context, name string, patchType types.PatchType, patch []byte, options metav1.PatchOptions, subresources ...string) (*apiappsv1.Deployment, error) {
	return readAnswer[*apiappsv1.Deployment](ctx, c.patch(name, patchType, patch, options, subresources))
}

type statefulSets struct {
	appsv1.StatefulSetInterface
	watched
}

func (c statefulSets) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return c.open(ctx, options)
}

func (c statefulSets) Patch(ctx context.Context, name string, patchType types.PatchType, patch []byte, options metav1.PatchOptions, subresources ...string) (*apiappsv1.StatefulSet, error) {
	return readAnswer[*apiappsv1.StatefulSet](ctx, c.patch(name, patchType, patch, options, subresources))
}
