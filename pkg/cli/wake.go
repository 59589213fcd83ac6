package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/cli/planquery"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

type wakeCommand struct {
	server
	period, selector string
	allNamespaces    bool
}

func newWake() *cobra.Command {
	var w wakeCommand
	cmd := &cobra.Command{
		Use:   "wake [PLAN]",
		Short: "Close the windows of a namespace's plans for a while",
		Long: `Close a plan's windows for a while, floors as well as sleeps, by setting its spec.pausedUntil. Its targets wake by
level, and the plan resumes by itself. --for 0 ends a pause now.

PLAN names a ScalingPlan or a ClusterScalingPlan, which is then paused in this namespace only. Without a name, all the
namespace's plans are paused. -A looks in every namespace.

-l selects plans by their labels. A plan also counts as having the labels of its namespace and of its ClusterScalingPlan,
so -A -l env=staging wakes the namespaces that have that label.`,
		Example: "  tidectl wake shop-hours -n shop --for 2h\n  tidectl wake -n shop\n  tidectl wake staging-nights -A -l team=search --for 3h",
		Args:    cobra.MaximumNArgs(1),
		RunE:    w.run,
	}
	w.addFlags(cmd, true)
	flags := cmd.Flags()
	flags.StringVar(&w.period, "for", "1h", "how long, such as 30m or 2d")
	flags.BoolVarP(&w.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.StringVarP(&w.selector, "selector", "l", "", "only plans that have these labels, or whose namespace or ClusterScalingPlan has, such as env=staging")
	return cmd
}

func (w *wakeCommand) run(cmd *cobra.Command, args []string) error {
	duration, err := windows.ParseDuration(w.period)
	if err != nil {
		return fmt.Errorf("--for: %w", err)
	}
	query, err := w.query(cmd, args)
	if err != nil {
		return err
	}
	c, err := w.client()
	if err != nil {
		return err
	}
	if !w.allNamespaces {
		query.Namespace = w.namespace
	}
	plans, notes, err := query.Find(cmd.Context(), c)
	for _, note := range notes {
		cmd.PrintErrln(terminal.Plain(note) + ".")
	}
	if err != nil {
		return err
	}

	now := time.Now()
	var failures []error
	for i := range plans {
		plan := &plans[i]
		err := pausePlan(cmd.Context(), c, plan, now, duration)
		switch {
		case cmd.Context().Err() != nil:
			return cmd.Context().Err()
		case apierrors.IsNotFound(err):
			failures = append(failures, planquery.Query{Namespace: plan.Namespace, Name: plan.Name}.NothingFound())
		case err != nil:
			failures = append(failures, fmt.Errorf("pausing ScalingPlan %s in namespace %s: %w", plan.Name, plan.Namespace, err))
		default:
			w.report(cmd, plan, now)
		}
	}
	return errors.Join(failures...)
}

// query refuses an empty name or selector, as from an unset variable, which would otherwise select every plan.
func (w *wakeCommand) query(cmd *cobra.Command, args []string) (query planquery.Query, err error) {
	if w.allNamespaces && w.namespace != "" {
		return query, errors.New("give either -n or -A")
	}
	if len(args) > 0 {
		query.Name = args[0]
		if query.Name == "" {
			return query, errors.New("the plan's name is empty; leave it out to wake all the namespace's plans")
		}
	}
	if !cmd.Flags().Changed("selector") {
		return query, nil
	}
	query.Selector, err = labels.Parse(w.selector)
	if err != nil {
		return query, fmt.Errorf("-l: %w", err)
	}
	if query.Selector.Empty() {
		return query, errors.New("-l is empty; give labels such as env=staging, or leave it out")
	}
	return query, nil
}

// pausePlan ends the pause if the duration is zero. It leaves the plan as that is then stored.
func pausePlan(ctx context.Context, c client.Client, plan *windows.Plan, now time.Time, duration time.Duration) error {
	patch := `{"spec":{"pausedUntil":null}}`
	if duration > 0 {
		patch = fmt.Sprintf(`{"spec":{"pausedUntil":%q}}`, replicas.Stamp(now.Add(duration)))
	}
	plan.Spec.PausedUntil = nil
	return c.Patch(ctx, plan, client.RawPatch(types.MergePatchType, []byte(patch)))
}

func (w *wakeCommand) report(cmd *cobra.Command, plan *windows.Plan, now time.Time) {
	title, where := terminal.Plain(windows.Title(plan)), ""
	if w.allNamespaces || plan.ClusterPlanName() != "" {
		where = " in namespace " + plan.Namespace
	}
	end := plan.PauseEnd()
	switch {
	case end != plan.Spec.PausedUntil && now.Before(end.Time):
		cmd.Printf("%s is paused%s until %s, by its own spec.pausedUntil.\n", title, where, replicas.Stamp(end.Time))
	case plan.Spec.PausedUntil != nil:
		cmd.Printf("%s is paused%s until %s.\n", title, where, replicas.Stamp(plan.Spec.PausedUntil.Time))
	default:
		cmd.Printf("%s is not paused%s.\n", title, where)
	}
	hasFloor := func(w scalingv1alpha1.Window) bool { return ptr.Deref(w.MinReplicas, 0) > 0 }
	if plan.Spec.PausedUntil != nil && slices.ContainsFunc(plan.Spec.Windows, hasFloor) {
		cmd.Println("Its floors are off too, so a count may fall.")
	}
	if ready := meta.FindStatusCondition(plan.Status.Conditions, scalingv1alpha1.ConditionReady); ready != nil && ready.Reason == scalingv1alpha1.ReasonInvalidSpec {
		cmd.Println("It is also invalid; see its Ready condition.")
	}
}
