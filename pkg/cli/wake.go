package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
)

func newWake() *cobra.Command {
	var s server
	var period string
	cmd := &cobra.Command{
		Use:   "wake PLAN",
		Short: "Close a ScalingPlan's windows for a while",
		Long: `Close a ScalingPlan's windows for a while, by setting its spec.pausedUntil. Its targets wake by level, and the plan
resumes by itself. --for 0 ends a pause now.`,
		Example: "  tidectl wake shop-hours -n shop --for 2h",
		Args:    oneArgument("plan's name"),
		RunE: func(cmd *cobra.Command, args []string) error {
			duration, err := windows.ParseDuration(period)
			if err != nil {
				return fmt.Errorf("--for: %w", err)
			}
			c, err := s.client()
			if err != nil {
				return err
			}
			plan := &windows.Plan{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: args[0]}}
			until, patch := replicas.Stamp(time.Now().Add(duration)), `{"spec":{"pausedUntil":null}}`
			if duration > 0 {
				patch = fmt.Sprintf(`{"spec":{"pausedUntil":%q}}`, until)
			}
			switch err := c.Patch(cmd.Context(), plan, client.RawPatch(types.MergePatchType, []byte(patch))); {
			case apierrors.IsNotFound(err):
				return fmt.Errorf("there is no ScalingPlan %q in namespace %s; check the name, and -n", args[0], s.namespace)
			case err != nil:
				return fmt.Errorf("pausing the plan: %w", err)
			case duration == 0:
				cmd.Printf("ScalingPlan %s is not paused.\n", plan.Name)
			default:
				cmd.Printf("ScalingPlan %s is paused until %s.\n", plan.Name, until)
			}
			if ready := meta.FindStatusCondition(plan.Status.Conditions, scalingv1alpha1.ConditionReady); ready != nil && ready.Reason == scalingv1alpha1.ReasonInvalidSpec {
				cmd.Println("It is also invalid; see its Ready condition.")
			}
			return nil
		},
	}
	s.addFlags(cmd, true)
	cmd.Flags().StringVar(&period, "for", "1h", "how long, such as 30m or 2d")
	return cmd
}
