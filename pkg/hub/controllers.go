package hub

import (
	"context"
	"errors"
	"net/url"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/controller/binding"
	"github.com/tideway-io/tideway/pkg/internal/controller/cluster"
	policycontroller "github.com/tideway-io/tideway/pkg/internal/controller/policy"
	"github.com/tideway-io/tideway/pkg/internal/controller/scaling"
	"github.com/tideway-io/tideway/pkg/internal/controller/status"
	"github.com/tideway-io/tideway/pkg/internal/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/events"
	"github.com/tideway-io/tideway/pkg/internal/install"
	"github.com/tideway-io/tideway/pkg/internal/policy"
	"github.com/tideway-io/tideway/pkg/internal/templates"
	"github.com/tideway-io/tideway/pkg/internal/webhook"
)

func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme,
		autoscalingv1alpha1.AddToScheme, clusterv1alpha1.AddToScheme, policyv1alpha1.AddToScheme, workv1alpha2.AddToScheme,
	)
	return scheme, builder.AddToScheme(scheme)
}

// settings are the Options that need parsing, which is done before anything is installed.
type settings struct {
	skip    policy.Skip
	webhook *url.URL
}

func (o Options) parse() (s settings, err error) {
	if o.WebhookURL != "" {
		if s.webhook, err = webhook.ParseURL(o.WebhookURL); err != nil {
			return s, err
		}
	}
	if o.SkippedNamespaces == nil {
		o.SkippedNamespaces = []string{DefaultSkippedNamespaces}
	}
	s.skip, err = policy.NewSkip(o.SkippedNamespaces, o.SkippedAPIs)
	return s, err
}

// setupControllers adds every controller to the manager. live reads past the manager's cache.
func setupControllers(ctx context.Context, mgr ctrl.Manager, live client.Client, s settings) error {
	identity, err := install.Identity(ctx, live)
	if err != nil {
		return err
	}
	store, err := templates.NewStore(ctx, mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	core, err := typedcorev1.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	recorder, dispatcher := events.NewRecorder(ctx, core), dispatch.New(ctx, identity)
	bindings, err := binding.Setup(ctx, mgr, binding.Options{Store: store, Dispatcher: dispatcher, Events: recorder, Skip: s.skip})
	if err != nil {
		return err
	}
	return errors.Join(
		cluster.Setup(ctx, mgr, cluster.Options{Live: live, Events: recorder, Use: dispatcher.Use, InUse: bindings.InUse}),
		policycontroller.Setup(ctx, mgr, policycontroller.Options{Store: store, Skip: s.skip, Revisit: bindings.Revisit}),
		status.Setup(ctx, mgr, status.Options{Store: store, Dispatcher: dispatcher, Events: recorder, Live: live}),
		scaling.Setup(ctx, mgr, store, recorder),
		webhook.Setup(ctx, mgr, live, s.webhook),
	)
}
