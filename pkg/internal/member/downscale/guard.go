package downscale

import (
	"context"
	"errors"
	"fmt"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// recheckEvery is how soon a policy that somebody deleted or changed is put right.
	recheckEvery = 10 * time.Minute
	// A failure is retried after twice as long as the last, from this up to recheckEvery.
	firstRetry     = time.Second
	installTimeout = 30 * time.Second
)

// Cluster is where the pods are.
type Cluster struct {
	// Name identifies it in logs.
	Name    string
	Typed   kubernetes.Interface
	Dynamic dynamic.Interface
}

// Guard keeps the policies of a standalone cluster current until ctx ends.
func (c Cluster) Guard(ctx context.Context) { c.keep(ctx, standalone) }

// GuardCopies does so for a hub's copies in a member. It installs nothing until one of them asks for the last-moment call.
func (c Cluster) GuardCopies(ctx context.Context) {
	searching, found := context.WithCancel(ctx)
	defer found()
	watch.New(watch.Options[struct{}]{
		Name: c.Name + " prepared statefulsets", Client: c.Dynamic.Resource(appsv1.SchemeGroupVersion.WithResource(setResource)),
		LabelSelector: labels.Set(copies.labels).String(), Convert: func(*unstructured.Unstructured) *struct{} { return &struct{}{} },
		OnChange: func(watch.Change[struct{}]) { found() }, OnState: func() {},
	}).Start(searching, process.System{})
	<-searching.Done()
	if ctx.Err() == nil {
		c.keep(ctx, copies)
	}
}

func (c Cluster) keep(ctx context.Context, s scope) {
	changed := make(chan struct{}, 1)
	wake := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	var configurations []*watch.Cache[[]webhook]
	for _, resource := range []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"} {
		cache := watch.New(watch.Options[[]webhook]{
			Name: c.Name + " " + resource, Client: c.Dynamic.Resource(admissionv1.SchemeGroupVersion.WithResource(resource)), Convert: preparing,
			OnChange: func(change watch.Change[[]webhook]) {
				if change.Old != nil && len(*change.Old) > 0 || change.New != nil && len(*change.New) > 0 {
					wake()
				}
			},
			OnState: func() {},
		})
		configurations = append(configurations, cache)
		cache.Start(ctx, process.System{})
	}

	for retry := firstRetry; ; {
		pause := recheckEvery
		err := c.install(ctx, s, configurations)
		if err == nil {
			retry = firstRetry
		} else if ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot have unprepared decreases refused; grant the rights to admissionregistration.k8s.io that the chart has", "cluster", c.Name)
			pause, retry = retry, min(2*retry, recheckEvery)
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(pause):
		}
	}
}

// install writes nothing while the webhooks are unknown, since it might then refuse what one of them prepares.
func (c Cluster) install(ctx context.Context, s scope, configurations []*watch.Cache[[]webhook]) error {
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	var webhooks []webhook
	for _, cache := range configurations {
		if err := cache.WaitForSync(ctx, installTimeout); err != nil {
			return fmt.Errorf("listing webhooks: %w", err)
		}
		for _, some := range cache.Snapshot() {
			webhooks = append(webhooks, *some...)
		}
	}
	client, options := c.Typed.AdmissionregistrationV1(), metav1.ApplyOptions{FieldManager: model.FieldManager, Force: true}
	for _, p := range s.policies(webhooks) {
		_, policyErr := client.ValidatingAdmissionPolicies().Apply(ctx, p.policy, options)
		_, bindingErr := client.ValidatingAdmissionPolicyBindings().Apply(ctx, p.binding, options)
		if err := errors.Join(policyErr, bindingErr); err != nil {
			return fmt.Errorf("installing the admission policy %s: %w", *p.policy.Name, err)
		}
	}
	return nil
}
