package aggregated

import (
	"net/url"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

const clustersAPIService = "v1alpha1.cluster.karmada.io"

func registrationOn(t *testing.T, existing *apiregistrationv1.APIService) (r *Registration, stored func() *apiregistrationv1.APIService) {
	kinds := runtime.NewScheme()
	if err := new(runtime.NewSchemeBuilder(corev1.AddToScheme, apiregistrationv1.AddToScheme)).AddToScheme(kinds); err != nil {
		t.Fatal(err)
	}
	r = must(NewRegistration(must(url.Parse("https://Hub.example:9443"))))
	r.Live = fake.NewClientBuilder().WithScheme(kinds).WithObjects(existing).Build()
	return r, func() *apiregistrationv1.APIService {
		found := &apiregistrationv1.APIService{}
		if err := r.Live.Get(t.Context(), client.ObjectKeyFromObject(existing), found); client.IgnoreNotFound(err) != nil {
			t.Fatal(err)
		}
		return found
	}
}

func TestTheCRDsAPIServiceIsTakenOverAndGivenBack(t *testing.T) {
	r, stored := registrationOn(t, &apiregistrationv1.APIService{ObjectMeta: metav1.ObjectMeta{Name: clustersAPIService, Labels: map[string]string{automanagedLabel: "true"}}})
	must(r.register(t.Context(), []byte("first")))
	first := stored()
	if !leadsToHub(first) || *first.Spec.Service.Port != 9443 || first.Labels[automanagedLabel] != "" {
		t.Errorf("got %+v", first)
	}
	must(r.register(t.Context(), []byte("first")))
	if diff := cmp.Diff(first, stored()); diff != "" {
		t.Errorf("a restart wrote: %s", diff)
	}
	if err := r.Publish(t.Context(), []byte("second")); err != nil || string(stored().Spec.CABundle) != "second" {
		t.Errorf("a new certificate is not trusted: %v", err)
	}
	if err := Unregister(t.Context(), r.Live); err != nil || stored().Name != "" || r.Live.Get(t.Context(), client.ObjectKeyFromObject(service()), service()) == nil {
		t.Errorf("something is left: %v", err)
	}
}

func TestSomebodyElsesAPIServiceIsLeftAlone(t *testing.T) {
	for _, served := range servedAPIs {
		theirs := served.apiService()
		theirs.Spec.Service = &apiregistrationv1.ServiceReference{Namespace: "monitoring", Name: serviceName}
		r, stored := registrationOn(t, theirs)
		before := stored()
		ours := must(r.register(t.Context(), []byte("first")))
		if err := r.Publish(t.Context(), []byte("second")); err != nil {
			t.Fatal(err)
		}
		if err := Unregister(t.Context(), r.Live); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(before, stored()); diff != "" || len(ours) != len(servedAPIs)-1 {
			t.Errorf("%s: %d are ours; %s", theirs.Name, len(ours), diff)
		}
	}
}

func TestAnAddressThatNoServiceCanNameIsRefused(t *testing.T) {
	for address, usable := range map[string]bool{
		"https://127.0.0.1:9443": true, "https://hub.system.svc:9443": true, "https://[::1]:9443": false, "https://hub:99999": false, "https://a_b:1": false,
	} {
		if _, err := NewRegistration(must(url.Parse(address))); (err == nil) != usable {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
