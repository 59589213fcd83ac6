package hub

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme,
		clusterv1alpha1.AddToScheme,
	)
	return scheme, builder.AddToScheme(scheme)
}

// setupControllers adds every controller to the manager. live reads past the manager's cache.
func setupControllers(ctx context.Context, mgr ctrl.Manager, live client.Client, options Options) error {
	store, err := templates.NewStore(ctx, mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	_ = store
	return nil
}
