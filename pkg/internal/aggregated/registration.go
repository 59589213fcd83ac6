package aggregated

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

const (
	serviceName = "tideway-hub"
	// ServerName is what the API server expects in the certificate of the aggregated APIs.
	ServerName = serviceName + "." + install.Namespace + ".svc"

	managedByLabel, managedBy = "app.kubernetes.io/managed-by", "tideway"
	// The API server puts back any APIService that has this label, as it has for each version of a CRD.
	automanagedLabel = "kube-aggregator.kubernetes.io/automanaged"
)

// servedAPI is a group version that the hub's processes serve, and its rank in discovery.
type servedAPI struct {
	schema.GroupVersion
	groupPriority, versionPriority int32
}

var servedAPIs = []servedAPI{
	// A CRD's versions have 1000 and 100, so this one stays the preferred version.
	{clusterv1alpha1.GroupVersion, 1000, 200},
	{metricsv1beta1.SchemeGroupVersion, 100, 100},
}

func (s servedAPI) apiService() *apiregistrationv1.APIService {
	return &apiregistrationv1.APIService{ObjectMeta: metav1.ObjectMeta{Name: s.Version + "." + s.Group}}
}

func service() *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: install.Namespace, Name: serviceName}}
}

// Registration points the API server at the hub's processes.
type Registration struct {
	// Live must not be cached.
	Live client.Client
	host string
	port int32
}

// NewRegistration checks that an ExternalName Service can lead to the address. Live is yet to be set.
func NewRegistration(address *url.URL) (*Registration, error) {
	host := strings.ToLower(address.Hostname())
	port, err := strconv.ParseUint(address.Port(), 10, 16)
	if err != nil || port == 0 || len(validation.IsDNS1123Subdomain(strings.TrimSuffix(host, "."))) > 0 {
		return nil, fmt.Errorf("--aggregated-apis needs a --webhook-url with a DNS name or an IPv4 address, and a port; not %s", address)
	}
	return &Registration{host: host, port: int32(port)}, nil
}

// register makes or mends the Service and the APIServices, and returns the latter. It leaves alone an API that leads to
// somebody else's Service. Where all is up to date it writes nothing.
func (r *Registration) register(ctx context.Context, trusted []byte) (ours []*apiregistrationv1.APIService, err error) {
	external := service()
	if _, err := controllerutil.CreateOrUpdate(ctx, r.Live, external, func() error {
		metav1.SetMetaDataLabel(&external.ObjectMeta, managedByLabel, managedBy)
		external.Spec.Type, external.Spec.ExternalName = corev1.ServiceTypeExternalName, r.host
		return nil
	}); err != nil {
		return nil, fmt.Errorf("writing the Service %s: %w", client.ObjectKeyFromObject(external), err)
	}
	for _, served := range servedAPIs {
		registered := served.apiService()
		if _, err := controllerutil.CreateOrUpdate(ctx, r.Live, registered, func() error {
			if registered.Spec.Service != nil && !leadsToHub(registered) {
				return nil
			}
			delete(registered.Labels, automanagedLabel)
			metav1.SetMetaDataLabel(&registered.ObjectMeta, managedByLabel, managedBy)
			registered.Spec = apiregistrationv1.APIServiceSpec{
				Group: served.Group, Version: served.Version, GroupPriorityMinimum: served.groupPriority, VersionPriority: served.versionPriority,
				Service: &apiregistrationv1.ServiceReference{Namespace: external.Namespace, Name: external.Name, Port: &r.port}, CABundle: trusted,
			}
			return nil
		}); err != nil {
			return nil, fmt.Errorf("writing the APIService %s: %w", registered.Name, err)
		}
		if leadsToHub(registered) {
			ours = append(ours, registered)
		}
	}
	return ours, nil
}

func leadsToHub(registered *apiregistrationv1.APIService) bool {
	to := registered.Spec.Service
	return to != nil && to.Namespace == install.Namespace && to.Name == serviceName
}

// Publish has the APIServices that exist trust other certificates.
func (r *Registration) Publish(ctx context.Context, trusted []byte) error {
	return eachRegistered(ctx, r.Live, func(registered *apiregistrationv1.APIService) error {
		if string(registered.Spec.CABundle) == string(trusted) {
			return nil
		}
		registered.Spec.CABundle = trusted
		return r.Live.Update(ctx, registered)
	})
}

// Unregister deletes what a hub with aggregated APIs has registered. The API server then serves the Clusters' version
// from the CRD again. If there is nothing, it writes nothing.
func Unregister(ctx context.Context, live client.Client) error {
	err := eachRegistered(ctx, live, func(registered *apiregistrationv1.APIService) error {
		return live.Delete(ctx, registered, client.Preconditions{UID: &registered.UID})
	})
	if err != nil {
		return err
	}
	external := service()
	if err = live.Get(ctx, client.ObjectKeyFromObject(external), external); err == nil && external.Labels[managedByLabel] == managedBy {
		err = live.Delete(ctx, external)
	}
	return client.IgnoreNotFound(err)
}

func eachRegistered(ctx context.Context, live client.Reader, do func(*apiregistrationv1.APIService) error) (failures error) {
	for _, served := range servedAPIs {
		registered := served.apiService()
		err := live.Get(ctx, client.ObjectKeyFromObject(registered), registered)
		if err == nil && leadsToHub(registered) {
			err = do(registered)
		}
		if client.IgnoreNotFound(err) != nil {
			failures = errors.Join(failures, fmt.Errorf("the APIService %s: %w", registered.Name, err))
		}
	}
	return failures
}
