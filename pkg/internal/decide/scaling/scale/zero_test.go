package scale

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
)

// stopByAutoscaler has a FederatedHPA with a minimum of 0 find no work, from 07:00 until it stops the workload at 08:00.
func (c *cluster) stopByAutoscaler() {
	c.addAutoscaler("web")
	c.Autoscalers[0].Spec.MinReplicas = new(int32(0))
	c.samples.Sites = []autoscale.Site{{Share: 5, Replicas: 5, Readings: []autoscale.Reading{{}}}}
	c.expect(7, 5, "proposals autoscaler", "")
	c.expect(8, 0, "target autoscaler", "SuccessfulRescale")
}

func TestWhoseZeroItIs(t *testing.T) {
	run(t, map[string]func(*cluster){
		"an edit that is seen ends the autoscaler's": func(c *cluster) {
			c.stopByAutoscaler()
			c.samples.Sites = nil
			c.setCount(1)
			c.expect(9, 1, "target", "")
			c.setCount(0)
			c.load = 3
			c.expect(9, 0, "autoscaler", "")
			c.expect(9, 0, "autoscaler", "WorkWaiting")
		},
		"so does one that only the field managers show": func(c *cluster) {
			c.stopByAutoscaler()
			c.load = 3
			c.Target.Object.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "kubectl", FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:replicas":{}}}`)}})
			c.expect(9, 0, "target autoscaler", "")
			c.expectActive(autoscale.Disabled)
		},
		"a rule is overruled at the autoscaler's": func(c *cluster) {
			c.stopByAutoscaler()
			c.addRules("hours", rule(9, 7))
			c.expect(9, 0, "starts autoscaler rules", "ScaleFailed")
			c.expectReady("Overruled")
		},
		"a status that is behind the record gives no zero back": func(c *cluster) {
			c.stopByAutoscaler()
			c.load, c.crashes = 3, true
			c.expect(9, 3, "proposals target", "")
			c.setCount(0)
			c.crashes = false
			c.expect(10, 0, "autoscaler", "")
			c.expectActive(autoscale.Disabled)
		},
		"a cluster without a share that is about to connect is waited for": func(c *cluster) {
			c.stopByAutoscaler()
			c.onHub(0)
			c.samples.Sites, c.Eligible = nil, &Eligible{Clusters: []string{"east", "west"}, AwaitsConnection: true}
			c.expect(9, 0, "", "")
			c.check("the sampling", c.last.Sampling.Action, Settle)
			c.samples.UnsettledSince = at(9).Add(-settlePatience)
			c.expect(9, 0, "", "")
			c.check("west has no share", c.last.Sampling.Round.Sources[1].Site.Unplaced, true)
		},
		"a count behind /scale keeps one replica": func(c *cluster) {
			c.Target.Kind.ReplicasPath = nil
			c.addAutoscaler("web")
			c.Autoscalers[0].Spec.MinReplicas = new(int32(0))
			c.samples.Sites = []autoscale.Site{{Share: 5, Replicas: 5, Readings: []autoscale.Reading{{}}}}
			for _, hour := range []int{7, 8} {
				c.now = at(hour)
				c.pass()
			}
			c.check("the patch", c.last.Patch.Sizes, "map[replicas:1]")
		},
	})
}
