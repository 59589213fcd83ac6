package aggregated

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/klog/v2"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/setup/endpoint"
)

const (
	// recheckAnnotation is changed to make the API server try an APIService again. Left to itself, it notices within a minute
	// that a process is back.
	recheckAnnotation = "tideway.io/recheck"

	firstRetry, checkEvery = 250 * time.Millisecond, time.Minute
	// patience is how long the APIs may fail after a start before that is logged. A Service takes a moment to lead to a new pod.
	patience = 15 * time.Second
)

// Keep registers the APIs, and sees to it that they stay so and answer, until ctx ends. Call it once this process serves them.
func (r *Registration) Keep(ctx context.Context, hub discovery.DiscoveryInterface) {
	retry := firstRetry
	for first := true; ; first = false {
		pause := checkEvery
		switch err := r.check(ctx, hub, retry < checkEvery); {
		case ctx.Err() != nil:
			return
		case err == nil && first:
			// The API server may have been about to record a failure from before this process listened.
			pause = 5 * time.Second
		case err == nil:
			retry = firstRetry
		default:
			pause, retry = retry, min(2*retry, checkEvery)
			if pause > patience {
				klog.FromContext(ctx).Error(err, "The aggregated APIs do not work; check that the API server can reach --webhook-url")
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (r *Registration) check(ctx context.Context, hub discovery.DiscoveryInterface, hurry bool) (failures error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	trusted, err := endpoint.Trusted(ctx, r.Live)
	if err != nil {
		return err
	}
	ours, err := r.register(ctx, trusted)
	if err != nil {
		return err
	}
	_, _, stale, err := hub.(discovery.AggregatedDiscoveryInterface).GroupsAndMaybeResources()
	if err != nil {
		return fmt.Errorf("discovering the hub's APIs: %w", err)
	}
	for _, registered := range ours {
		version := schema.GroupVersion{Group: registered.Spec.Group, Version: registered.Spec.Version}
		err := hub.RESTClient().Get().AbsPath("/apis", version.String()).MaxRetries(0).Do(ctx).Error()
		if err == nil {
			err = stale[version]
		}
		if err == nil {
			continue
		}
		failures = errors.Join(failures, fmt.Errorf("%s: %w%s", version, err, whyUnavailable(registered)))
		if hurry {
			before := client.MergeFrom(registered.DeepCopy())
			metav1.SetMetaDataAnnotation(&registered.ObjectMeta, recheckAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
			failures = errors.Join(failures, r.Live.Patch(ctx, registered, before))
		}
	}
	return failures
}

func whyUnavailable(registered *apiregistrationv1.APIService) string {
	for _, condition := range registered.Status.Conditions {
		if condition.Type == apiregistrationv1.Available && condition.Status != apiregistrationv1.ConditionTrue {
			return "; " + condition.Message
		}
	}
	return ""
}
