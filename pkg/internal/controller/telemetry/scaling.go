package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
)

// SetupScaling has the leader serve the state of plans, autoscalers, pins and freezes, on a hub or standalone.
func SetupScaling(mgr manager.Manager) error {
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		c := &scalingCollector{lifetime: ctx, clock: clock.RealClock{}, cache: mgr.GetCache()}
		if err := metrics.Registry.Register(c); err != nil {
			mgr.GetLogger().Error(err, "Cannot serve the metrics of plans, pins and freezes; another hub in this process does")
			return nil
		}
		<-ctx.Done()
		metrics.Registry.Unregister(c)
		return nil
	}))
}

type scalingCollector struct {
	lifetime context.Context
	clock    clock.PassiveClock
	cache    client.Reader
}

func (c *scalingCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		openWindows, windowOpen, invalidPlans, planInvalid, autoscalersAtMaximum, autoscalerAtMaximum, pins, pinRemaining, freezes, freezeRemaining,
	} {
		out <- desc
	}
}

func (c *scalingCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(c.lifetime, 5*time.Second)
	defer cancel()
	var (
		plans        scalingv1alpha1.ScalingPlanList
		clusterPlans scalingv1alpha1.ClusterScalingPlanList
		autoscalers  autoscalingv1alpha1.FederatedHPAList
		allPins      scalingv1alpha1.ScalingPinList
		ownFreezes   scalingv1alpha1.ScalingFreezeList
		fleetFreezes scalingv1alpha1.ClusterScalingFreezeList
		err          error
	)
	for _, list := range []client.ObjectList{&plans, &clusterPlans, &autoscalers, &allPins, &ownFreezes, &fleetFreezes} {
		err = errors.Join(err, c.cache.List(ctx, list, client.UnsafeDisableDeepCopy))
	}
	if err != nil {
		out <- prometheus.NewInvalidMetric(openWindows, fmt.Errorf("listing plans, autoscalers, pins and freezes: %w", err))
		return
	}

	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	measureWindows(plans.Items, gauge)
	measureInvalidPlans(plans.Items, clusterPlans.Items, gauge)
	measureAutoscalers(autoscalers.Items, gauge)
	measurePins(allPins.Items, c.clock.Now(), gauge)
	measureFreezes(ownFreezes.Items, fleetFreezes.Items, c.clock.Now(), gauge)
}

// namedSeries is one that names an object. Its time decides whether it is among the mostNamed.
type namedSeries struct {
	labels []string
	value  float64
	at     time.Time
}

// serveFirst adds the first mostNamed. Every scrape breaks a tie in the same way, so that no series comes and goes.
func serveFirst(desc *prometheus.Desc, all []namedSeries, order func(a, b time.Time) int, gauge gaugeFunc) {
	slices.SortFunc(all, func(a, b namedSeries) int { return cmp.Or(order(a.at, b.at), slices.Compare(a.labels, b.labels)) })
	for _, series := range all[:min(len(all), mostNamed)] {
		gauge(desc, series.value, series.labels...)
	}
}
