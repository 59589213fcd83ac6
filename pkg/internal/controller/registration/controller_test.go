package registration

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	agentv1alpha1 "github.com/tideway-io/tideway/apis/agent/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/tideway-io/tideway/apis/work/v1alpha1"
)

// hubWith also has a Work for the cluster edge, and stays says whether that is still there.
func hubWith(t *testing.T, objects ...client.Object) (r *reconciler, stays func() bool) {
	t.Helper()
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), clusterv1alpha1.AddToScheme(scheme), workv1alpha1.AddToScheme(scheme)); err != nil {
		t.Fatal(err)
	}
	work := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Namespace: "karmada-es-edge", Name: "web"}}
	live := fake.NewClientBuilder().WithScheme(scheme).WithObjects(append(objects, work)...).Build()
	return &reconciler{Options: Options{Live: live}}, func() bool { return live.Get(t.Context(), client.ObjectKeyFromObject(work), work) == nil }
}

func TestAKeyThatWentWhileNoHubRanIsRevoked(t *testing.T) {
	for _, hadAgent := range []bool{true, false} {
		account := accountOf("edge")
		if hadAgent {
			account.Annotations = map[string]string{agentv1alpha1.KeyAnnotation: "key"}
		}
		r, workStays := hubWith(t, account, &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "edge"}})
		if err := r.reconcile(t.Context(), key{Cluster: "edge", Keyless: true}); err != nil {
			t.Fatal(err)
		}
		if accountStays := r.Live.Get(t.Context(), client.ObjectKeyFromObject(account), account) == nil; accountStays == hadAgent || workStays() == hadAgent {
			t.Errorf("it had an agent: %t; the account stays: %t; the Work stays: %t", hadAgent, accountStays, workStays())
		}
	}
}

func TestANewClusterInheritsNoWorks(t *testing.T) {
	noTokens := httptest.NewServer(http.NotFoundHandler())
	defer noTokens.Close()
	r, workStays := hubWith(t)
	r.typed = kubernetes.NewForConfigOrDie(&rest.Config{Host: noTokens.URL})
	_, err := r.admit(t.Context(), agentv1alpha1.RegistrationSpec{Cluster: "edge", ID: "new", Key: "key"}, nil)
	if r.Live.Get(t.Context(), client.ObjectKey{Name: "edge"}, &clusterv1alpha1.Cluster{}) != nil {
		t.Fatalf("there is no Cluster: %v", err)
	}
	if workStays() {
		t.Error("the new agent would get the Work of an earlier Cluster")
	}
}
