package downscale

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/member"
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
	Runtime process.Runtime
	Typed   member.Clientset
	Dynamic dynamic.Interface
}

// Guard keeps the policies of a standalone cluster current in the background, until ctx ends.
func (c Cluster) Guard(ctx context.Context) { c.keep(ctx, standalone) }

// GuardCopies does so for a hub's copies in a member. It installs nothing until one of them asks for the last-moment call.
func (c Cluster) GuardCopies(ctx context.Context) {
	searching, stopSearching := context.WithCancel(ctx)
	found := sync.OnceFunc(func() {
		stopSearching()
		c.keep(ctx, copies)
	})
	watch.New(watch.Options[struct{}]{
		Name: c.Name + " prepared statefulsets", Client: c.Dynamic.Resource(appsv1.SchemeGroupVersion.WithResource(setResource)),
		LabelSelector: labels.Set(copies.labels).String(), Convert: func(*unstructured.Unstructured) *struct{} { return &struct{}{} },
		OnChange: func(watch.Change[struct{}]) { found() }, OnState: func() {},
	}).Start(searching, c.Runtime)
}

// keep installs a scope's policies now, whenever a webhook that prepares decreases changes, and from time to time.
func (c Cluster) keep(ctx context.Context, s scope) {
	installs := queue.NewLight[struct{}](ctx, c.Runtime, s.name+" "+c.Name)
	var configurations []*watch.Cache[[]webhook]
	for _, resource := range []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"} {
		cache := watch.New(watch.Options[[]webhook]{
			Name: c.Name + " " + resource, Client: c.Dynamic.Resource(admissionv1.SchemeGroupVersion.WithResource(resource)), Convert: preparing,
			OnChange: func(change watch.Change[[]webhook]) {
				if change.Old != nil && len(*change.Old) > 0 || change.New != nil && len(*change.New) > 0 {
					installs.Push(queue.News, struct{}{})
				}
			},
			OnState: func() {},
		})
		configurations = append(configurations, cache)
		cache.Start(ctx, c.Runtime)
	}

	retry := firstRetry
	installs.Push(queue.News, struct{}{})
	installs.Work(1, func(ctx context.Context, key struct{}, _ queue.Priority) error {
		pause := recheckEvery
		err := c.install(ctx, s, configurations)
		if err == nil {
			retry = firstRetry
		} else if ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot have unprepared decreases refused; grant the rights to admissionregistration.k8s.io that the chart has", "cluster", c.Name)
			pause, retry = retry, min(2*retry, recheckEvery)
		}
		installs.Wake(queue.Recheck, pause, key)
		return nil // the queue's own backoff is too short for a right that is missing
	})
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
