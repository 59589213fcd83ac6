package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// hubWithPlan serves the ScalingPlan default/shop on loopback, with a reason in its Ready condition.
func hubWithPlan(t *testing.T, reason string) (hub *apiserver.Server, kubeconfigPath string) {
	hub, kubeconfigPath = serveHub(t)
	writer := hub.Writer("test")
	plan, err := writer.Create(&scalingv1alpha1.ScalingPlan{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop"}})
	if err != nil {
		t.Fatal(err)
	}
	ready := map[string]any{"type": scalingv1alpha1.ConditionReady, "reason": reason}
	if _, err := writer.SetStatus(plan.Ref, map[string]any{"conditions": []any{ready}}); err != nil {
		t.Fatal(err)
	}
	return hub, kubeconfigPath
}

func TestWake(t *testing.T) {
	for name, c := range map[string]struct {
		args, reason string
		says         string
		fails        bool
		pause        time.Duration
	}{
		"pauses for as long as it is told":    {args: "shop --for 2h", says: "ScalingPlan shop is paused until", pause: 2 * time.Hour},
		"pauses an invalid plan, and says so": {args: "shop", reason: scalingv1alpha1.ReasonInvalidSpec, says: "It is also invalid", pause: time.Hour},
		"names a plan that does not exist":    {args: "shopp", says: `there is no ScalingPlan "shopp"`, fails: true},
		"refuses what is no duration":         {args: "shop --for ages", says: "is no duration", fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			hub, path := hubWithPlan(t, c.reason)
			var output strings.Builder
			root := newRoot()
			root.SetOut(&output)
			root.SetArgs(append([]string{"wake", "--kubeconfig", path, "-n", "default"}, strings.Fields(c.args)...))
			began := time.Now().Truncate(time.Second)
			err := root.ExecuteContext(t.Context())
			if said := fmt.Sprint(output.String(), err); (err != nil) != c.fails || !strings.Contains(said, c.says) {
				t.Fatalf("it said %q with the error %v, want %q", output.String(), err, c.says)
			}

			stored := hub.Get(apiserver.RefOf[scalingv1alpha1.ScalingPlan]("default", "shop")).Text("spec", "pausedUntil")
			if c.fails {
				if stored != "" {
					t.Errorf("it failed, and paused the plan until %s", stored)
				}
				return
			}
			until, err := time.Parse(time.RFC3339, stored)
			if err != nil || until.Before(began.Add(c.pause)) || until.After(time.Now().Add(c.pause+time.Second)) {
				t.Errorf("the plan is paused until %q, want %s from now", stored, c.pause)
			}
		})
	}
}
