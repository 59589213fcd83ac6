package apiserver

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"sync"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	admissionregistrationclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	autoscalingclient "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	batchclient "k8s.io/client-go/kubernetes/typed/batch/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Typed returns the clientset. It reaches discovery and the groups core, apps, batch, autoscaling, coordination and
// admissionregistration. The kinds that Tideway reads often are served directly, and only those can be watched. All else
// goes as JSON through client-go's own code.
func (c *Client) Typed() kubernetes.Interface {
	if c.typed == nil {
		c.typed = &clientset{Interface: unconnectedClientset(), client: c, restClients: map[schema.GroupVersion]*rest.RESTClient{}}
	}
	return c.typed
}

// clientset makes each group's client when it is first needed. Making them all would take longer than most histories.
type clientset struct {
	kubernetes.Interface
	client      *Client
	restClients map[schema.GroupVersion]*rest.RESTClient
}

// unconnectedClientset stands in for the groups that a clientset lacks.
var unconnectedClientset = sync.OnceValue(func() kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(&rest.Config{Host: "http://unconnected.invalid", QPS: -1, Transport: unconnected{}})
})

type unconnected struct{}

func (unconnected) RoundTrip(request *http.Request) (*http.Response, error) {
	panic(fmt.Sprintf("the simulated clientset lacks the group of %s; add it to Client.Typed", request.URL.Path))
}

func (c *clientset) rest(version schema.GroupVersion) *rest.RESTClient {
	if c.restClients[version] == nil {
		path := "/apis/" + version.String()
		if version.Empty() {
			path = ""
		} else if version.Group == "" {
			path = "/api/" + version.Version
		}
		content := rest.ClientContentConfig{
			ContentType: runtime.ContentTypeJSON, GroupVersion: version,
			Negotiator: runtime.NewClientNegotiator(clientscheme.Codecs.WithoutConversion(), version),
		}
		base := &url.URL{Scheme: "http", Host: "simulated.invalid"}
		made, err := rest.NewRESTClient(base, path, content, nil, &http.Client{Transport: transport{c.client}})
		utilruntime.Must(err)
		c.restClients[version] = made
	}
	return c.restClients[version]
}

func (c *clientset) Discovery() discovery.DiscoveryInterfaces {
	return discovery.NewDiscoveryClient(c.rest(schema.GroupVersion{}))
}

func (c *clientset) AdmissionregistrationV1() admissionregistrationclient.AdmissionregistrationV1Interface {
	return admissionregistrationclient.New(c.rest(admissionregistrationv1.SchemeGroupVersion))
}

func (c *clientset) AutoscalingV2() autoscalingclient.AutoscalingV2Interface {
	return autoscalingclient.New(c.rest(autoscalingv2.SchemeGroupVersion))
}

func (c *clientset) BatchV1() batchclient.BatchV1Interface {
	return batchclient.New(c.rest(batchv1.SchemeGroupVersion))
}

func (c *clientset) CoordinationV1() coordinationclient.CoordinationV1Interface {
	return coordinationclient.New(c.rest(coordinationv1.SchemeGroupVersion))
}

func (c *clientset) AppsV1() appsclient.AppsV1Interface {
	return appsGroup{appsclient.New(c.rest(appsv1.SchemeGroupVersion)), c.client}
}

func (c *clientset) CoreV1() coreclient.CoreV1Interface {
	return coreGroup{coreclient.New(c.rest(corev1.SchemeGroupVersion)), c.client}
}

// In each of the following, the methods of direct hide those of client-go, which are embedded one level deeper.

type appsGroup struct {
	appsclient.AppsV1Interface
	client *Client
}

func (g appsGroup) Deployments(namespace string) appsclient.DeploymentInterface {
	type others struct{ appsclient.DeploymentInterface }
	return struct {
		direct[appsv1.Deployment, appsv1.DeploymentList]
		others
	}{direct[appsv1.Deployment, appsv1.DeploymentList]{g.client, namespace}, others{g.AppsV1Interface.Deployments(namespace)}}
}

func (g appsGroup) StatefulSets(namespace string) appsclient.StatefulSetInterface {
	type others struct {
		appsclient.StatefulSetInterface
	}
	return struct {
		direct[appsv1.StatefulSet, appsv1.StatefulSetList]
		others
	}{direct[appsv1.StatefulSet, appsv1.StatefulSetList]{g.client, namespace}, others{g.AppsV1Interface.StatefulSets(namespace)}}
}

type coreGroup struct {
	coreclient.CoreV1Interface
	client *Client
}

func (g coreGroup) Pods(namespace string) coreclient.PodInterface {
	type others struct{ coreclient.PodInterface }
	return struct {
		direct[corev1.Pod, corev1.PodList]
		others
	}{direct[corev1.Pod, corev1.PodList]{g.client, namespace}, others{g.CoreV1Interface.Pods(namespace)}}
}

func (g coreGroup) PersistentVolumeClaims(namespace string) coreclient.PersistentVolumeClaimInterface {
	type others struct {
		coreclient.PersistentVolumeClaimInterface
	}
	return struct {
		direct[corev1.PersistentVolumeClaim, corev1.PersistentVolumeClaimList]
		others
	}{direct[corev1.PersistentVolumeClaim, corev1.PersistentVolumeClaimList]{g.client, namespace}, others{g.CoreV1Interface.PersistentVolumeClaims(namespace)}}
}

func (g coreGroup) Namespaces() coreclient.NamespaceInterface {
	type others struct{ coreclient.NamespaceInterface }
	return struct {
		direct[corev1.Namespace, corev1.NamespaceList]
		others
	}{direct[corev1.Namespace, corev1.NamespaceList]{client: g.client}, others{g.CoreV1Interface.Namespaces()}}
}

// direct has the frequent methods of the typed client of a kind T, whose list is L.
type direct[T, L any] struct {
	client    *Client
	namespace string
}

func (d direct[T, L]) endpoint() endpoint {
	k := builtinCatalog().byType[reflect.TypeFor[T]()]
	return endpoint{client: d.client, resource: k.groupVersion().WithResource(k.plural), namespace: d.namespace}
}

// result is an empty object after an error, as in client-go.
func (direct[T, L]) result(o *Object, err error) (*T, error) {
	if err != nil {
		return new(T), err
	}
	return any(o.Typed().DeepCopyObject()).(*T), nil
}

func (d direct[T, L]) Get(ctx context.Context, name string, _ metav1.GetOptions) (*T, error) {
	return d.result(d.endpoint().get(ctx, name, ""))
}

func (d direct[T, L]) List(ctx context.Context, options metav1.ListOptions) (*L, error) {
	list := new(L)
	answer, err := d.endpoint().list(ctx, options)
	if err != nil {
		return list, err
	}
	return list, answer.copyInto(any(list).(client.ObjectList))
}

func (d direct[T, L]) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return d.endpoint().watch(ctx, options, func(o *Object) runtime.Object { return o.Typed().DeepCopyObject() })
}

func (d direct[T, L]) Patch(ctx context.Context, name string, patchType types.PatchType, body []byte, options metav1.PatchOptions, subresources ...string) (*T, error) {
	return d.result(d.endpoint().patch(ctx, name, patchType, body, options, strings.Join(subresources, "/")))
}
