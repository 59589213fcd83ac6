package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/install"
	"github.com/tideway-io/tideway/pkg/internal/member"
)

// Request names a member to join.
type Request struct {
	Name        string
	Hub, Member *rest.Config
	// Provider, Region and Zones are set on the Cluster if they are not empty.
	Provider, Region string
	Zones            []string
}

// Join gives the hub an account in the member and creates the Cluster. Joining the same member under the same name
// again renews the credentials. After a failure, what it created is deleted again.
func Join(ctx context.Context, request Request) (err error) {
	if len(request.Name) > clusterv1alpha1.MaxNameLength || len(validation.IsDNS1123Label(request.Name)) > 0 {
		return fmt.Errorf("%q is no cluster name; use at most %d lower-case letters, digits and inner hyphens", request.Name, clusterv1alpha1.MaxNameLength)
	}
	hub, err := dial(ctx, "hub", request.Hub)
	if err != nil {
		return err
	}
	clusters, err := hub.clusters(ctx)
	if err != nil {
		return err
	}
	joining, err := dial(ctx, "member", request.Member)
	if err != nil {
		return err
	}
	if joining.id == hub.id {
		return errors.New("--cluster-kubeconfig leads to the hub itself, which cannot be its own member")
	}
	if err := checkVacant(clusters, request.Name, joining.id); err != nil {
		return err
	}
	spec, data, err := describeAccess(request.Member)
	if err != nil {
		return err
	}
	spec.ID = joining.id

	var made undo
	defer func() {
		if err != nil {
			err = errors.Join(err, made.run(ctx))
		}
	}()
	if data[clusterv1alpha1.SecretTokenKey], err = accountFor(request.Name).create(ctx, joining, &made); err != nil {
		return fmt.Errorf("in the member: %w", err)
	}
	if err := verify(ctx, spec, data); err != nil {
		return fmt.Errorf("the member does not accept the new token: %w", err)
	}
	if err := request.register(ctx, hub, spec, data, &made); err != nil {
		return fmt.Errorf("on the hub: %w", err)
	}
	return nil
}

func checkVacant(clusters []clusterv1alpha1.Cluster, name, id string) error {
	for _, cluster := range clusters {
		switch {
		case cluster.Name != name && cluster.Spec.ID == id:
			return fmt.Errorf("this cluster is already a member, named %s", cluster.Name)
		case cluster.Name != name:
		case cluster.DeletionTimestamp != nil:
			return fmt.Errorf("%s is still leaving the fleet; try again when 'kubectl get clusters' no longer lists it", name)
		case cluster.Spec.ID != id:
			return fmt.Errorf("the name %s belongs to another cluster; choose another, or unjoin that one", name)
		}
	}
	return nil
}

// describeAccess takes from a kubeconfig the way to the member, but not the user's own credentials.
func describeAccess(config *rest.Config) (clusterv1alpha1.ClusterSpec, map[string][]byte, error) {
	spec := clusterv1alpha1.ClusterSpec{SyncMode: clusterv1alpha1.SyncModePush, InsecureSkipTLSVerification: config.Insecure}
	config = rest.CopyConfig(config)
	if err := rest.LoadTLSFiles(config); err != nil {
		return spec, nil, fmt.Errorf("reading the member's certificates: %w", err)
	}
	endpoint, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return spec, nil, fmt.Errorf("reading the member's address: %w", err)
	}
	endpoint.User = nil
	spec.APIEndpoint = strings.TrimSuffix(endpoint.String(), "/")
	data := map[string][]byte{clusterv1alpha1.SecretCABundleKey: config.CAData}
	if config.ServerName != "" {
		data[clusterv1alpha1.SecretTLSServerNameKey] = []byte(config.ServerName)
	}
	if config.Proxy == nil {
		return spec, data, nil
	}
	proxy, err := config.Proxy(&http.Request{URL: endpoint})
	if err != nil || proxy == nil {
		return spec, data, err
	}
	spec.ProxyURL = (&url.URL{Scheme: proxy.Scheme, Host: proxy.Host}).String()
	if password, _ := proxy.User.Password(); proxy.User != nil {
		data[clusterv1alpha1.SecretProxyUserKey], data[clusterv1alpha1.SecretProxyPasswordKey] = []byte(proxy.User.Username()), []byte(password)
	}
	return spec, data, nil
}

// verify calls the member the way that the hub will. A new role takes a moment to be enforced.
func verify(ctx context.Context, spec clusterv1alpha1.ClusterSpec, data map[string][]byte) error {
	access, err := member.NewAccess(spec, data)
	if err != nil {
		return err
	}
	connection, err := member.Connect(access)
	if err != nil {
		return err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, pollEvery, requestTimeout, true, func(ctx context.Context) (bool, error) {
		_, err := connection.Typed.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
		if ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if err != nil && last != nil {
		return last
	}
	return err
}

// register writes the Secret first, so that the hub's first look at the Cluster succeeds.
func (r Request) register(ctx context.Context, hub *server, spec clusterv1alpha1.ClusterSpec, data map[string][]byte, made *undo) error {
	secret := &corev1.Secret{ObjectMeta: systemMeta(install.ClusterNamespace, r.Name), Data: data}
	if err := made.ensure(ctx, hub, secret); err != nil {
		return err
	}
	if !isSystem(secret) {
		return fmt.Errorf("the Secret %s/%s exists and was not made by joining; delete it, or choose another name", secret.Namespace, secret.Name)
	}
	// An owner that is left from an earlier Cluster would have the garbage collector delete the Secret.
	secret.Data, secret.OwnerReferences = data, nil
	if err := hub.Update(ctx, secret); err != nil {
		return fmt.Errorf("storing the credentials: %w", err)
	}

	cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: r.Name}}
	var result controllerutil.OperationResult
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		result, err = controllerutil.CreateOrUpdate(ctx, hub, cluster, func() error {
			r.configure(cluster, spec)
			return nil
		})
		return err
	})
	if err != nil {
		return fmt.Errorf("writing the Cluster: %w", err)
	}
	if result == controllerutil.OperationResultCreated {
		*made = append(*made, created{hub, cluster})
	}
	patch := client.MergeFrom(secret.DeepCopy())
	if err := controllerutil.SetControllerReference(cluster, secret, hub.Scheme()); err != nil {
		return err
	}
	return hub.Patch(ctx, secret, patch)
}

func (r Request) configure(cluster *clusterv1alpha1.Cluster, access clusterv1alpha1.ClusterSpec) {
	controllerutil.AddFinalizer(cluster, clusterv1alpha1.ClusterFinalizer)
	spec := &cluster.Spec
	spec.ID, spec.SyncMode, spec.APIEndpoint = access.ID, access.SyncMode, access.APIEndpoint
	spec.InsecureSkipTLSVerification, spec.ProxyURL = access.InsecureSkipTLSVerification, access.ProxyURL
	spec.SecretRef = &clusterv1alpha1.SecretReference{Namespace: install.ClusterNamespace, Name: r.Name}
	spec.Provider, spec.Region = cmp.Or(r.Provider, spec.Provider), cmp.Or(r.Region, spec.Region)
	if len(r.Zones) > 0 {
		spec.Zones = r.Zones
	}
}

// undo lists what a join has created so far.
type undo []created

type created struct {
	in     *server
	object client.Object
}

// ensure creates an object, or reads the one that exists.
func (u *undo) ensure(ctx context.Context, in *server, object client.Object) error {
	err := in.Create(ctx, object)
	if err == nil {
		*u = append(*u, created{in, object})
	} else if apierrors.IsAlreadyExists(err) {
		object.SetLabels(nil) // reading merges into maps
		err = in.Get(ctx, client.ObjectKeyFromObject(object), object)
	}
	if err != nil {
		return fmt.Errorf("creating %s: %w", describe(object), err)
	}
	return nil
}

// run goes on after an interrupt, which is one of the reasons for it.
func (u *undo) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	var errs []error
	for _, c := range slices.Backward(*u) {
		if err := c.in.Delete(ctx, c.object, client.Preconditions{UID: new(c.object.GetUID())}); client.IgnoreNotFound(err) != nil {
			errs = append(errs, fmt.Errorf("%s is left behind: %w", describe(c.object), err))
		}
	}
	return errors.Join(errs...)
}
