package install

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// probeTimeout is how long a Deployment controller gets to show itself.
	probeTimeout = 2 * time.Second
	// longProbeTimeout is that for a cluster that has nodes and has never been a hub. It outlasts a change of leader among
	// its controller managers.
	longProbeTimeout = 30 * time.Second
)

var errOrdinary = errors.New(`this cluster runs workload controllers, so it cannot be a hub: it would run every template's pods itself, and overwrite their status.
  To scale this cluster's own workloads, run: tideway standalone
  To federate several clusters, point tideway hub at an API server whose controller manager runs only
  --controllers=namespace,garbagecollector,serviceaccount,serviceaccount-token,clusterrole-aggregation`)

// refuseOrdinaryCluster looks only if this server has not been a hub before, or has nodes. It makes a Deployment
// without replicas and sees whether anything answers: nothing else tells an empty cluster from a hub.
func refuseOrdinaryCluster(ctx context.Context, c client.Client) error {
	var nodes corev1.NodeList
	identityErr := c.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: identityName}, &corev1.ConfigMap{})
	if err := errors.Join(client.IgnoreNotFound(identityErr), c.List(ctx, &nodes, client.Limit(1))); err != nil {
		return fmt.Errorf("looking at the cluster: %w", err)
	}
	if identityErr == nil && len(nodes.Items) == 0 {
		return nil
	}

	labels := map[string]string{"app.kubernetes.io/name": "tideway-probe"}
	probe := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, GenerateName: "tideway-probe-", Labels: labels},
		Spec: appsv1.DeploymentSpec{Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "none", Image: "none"}}},
		}},
	}
	if err := c.Create(ctx, probe); apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		// An admission policy may refuse the probe, and only an ordinary cluster has a use for nodes.
		if len(nodes.Items) > 0 {
			return errOrdinary
		}
		klog.FromContext(ctx).Info("Cannot check that the hub runs no workload controllers", "err", err)
		return nil
	} else if err != nil {
		return fmt.Errorf("checking for workload controllers: %w", err)
	}
	timeout := probeTimeout
	if identityErr != nil && len(nodes.Items) > 0 {
		timeout = longProbeTimeout
	}
	verdict := checkProbeIsIgnored(ctx, c, client.ObjectKeyFromObject(probe), timeout)
	cleanUp, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return errors.Join(verdict, client.IgnoreNotFound(c.Delete(cleanUp, probe)))
}

// checkProbeIsIgnored returns nil only if a read that began after the timeout had run out found the probe unanswered.
func checkProbeIsIgnored(ctx context.Context, c client.Reader, probe client.ObjectKey, timeout time.Duration) error {
	end := time.Now().Add(timeout)
	ctx, cancel := context.WithDeadline(ctx, end.Add(time.Minute))
	defer cancel()
	for {
		var seen appsv1.Deployment
		last := time.Now().After(end)
		switch err := c.Get(ctx, probe, &seen); {
		case err == nil && seen.Status.ObservedGeneration > 0:
			return errOrdinary
		case err == nil && last:
			return nil
		case err != nil && ctx.Err() != nil:
			return fmt.Errorf("checking for workload controllers: %w", err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}
