package install

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

var errUnreadable = errors.New("the server does not answer")

// slowCluster has a Deployment controller that answers from one time on, and fails to read Deployments until another.
type slowCluster struct {
	client.Client
	answers, readable time.Time
}

func (c slowCluster) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	probe, isProbe := into.(*appsv1.Deployment)
	if isProbe && time.Now().Before(c.readable) {
		return errUnreadable
	}
	err := c.Client.Get(ctx, key, into)
	if isProbe && time.Now().After(c.answers) {
		probe.Status.ObservedGeneration = 1
	}
	return err
}

func TestASlowClusterIsNotTakenForAHub(t *testing.T) {
	const never = time.Hour
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
	identity := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: identityName}}
	for name, c := range map[string]struct {
		objects           []client.Object
		answers, readable time.Duration
		want              error
		within            time.Duration
	}{
		"a new hub":                        {answers: never, within: 3 * time.Second},
		"a new hub with nodes":             {objects: []client.Object{node}, answers: never, within: 31 * time.Second},
		"an old hub with nodes":            {objects: []client.Object{node, identity}, answers: never, within: 3 * time.Second},
		"a cluster without nodes":          {want: errOrdinary, within: time.Second},
		"a controller that is late":        {objects: []client.Object{node}, answers: 20 * time.Second, want: errOrdinary, within: 21 * time.Second},
		"a server that stalls":             {readable: 9 * time.Second, want: errOrdinary, within: 10 * time.Second},
		"a server that does not come back": {readable: never, want: errUnreadable, within: 63 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, stored := time.Now(), fake.NewClientBuilder().WithObjects(c.objects...).Build()
			err := refuseOrdinaryCluster(t.Context(), slowCluster{stored, began.Add(c.answers), began.Add(c.readable)})
			if !errors.Is(err, c.want) || time.Since(began) > c.within {
				t.Errorf("%s: got %v after %s, want %v within %s", name, err, time.Since(began), c.want, c.within)
			}
			var left appsv1.DeploymentList
			if err := stored.List(t.Context(), &left); err != nil || len(left.Items) > 0 {
				t.Errorf("%s: %d probes are left (error: %v)", name, len(left.Items), err)
			}
		})
	}
}
