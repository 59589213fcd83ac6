package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/cli/planquery"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/wake"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// wakeRequest pauses the plans that tidectl wake has selected.
type wakeRequest struct {
	cmd    *cobra.Command
	client client.Client
	pause  wake.Pause
	// named is true if a plan's name was given, and ends if the pauses are to end.
	everywhere, named, ends bool
	// neighbours are all plans by namespace, as they are stored now. It is nil if no plan is to be left alone.
	neighbours map[string][]*windows.Plan
}

// apply goes on after a failure. A namespace's lesser plans come first, since their windows count once a better one is paused.
func (r *wakeRequest) apply(plans []windows.Plan) error {
	if !r.named && !r.ends {
		if err := r.readSurroundings(plans[0].Namespace); err != nil {
			return err
		}
	}
	slices.SortFunc(plans, func(a, b windows.Plan) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), windows.Rank(&b, &a))
	})
	var failures []error
	var leftAlone int
	for i := range plans {
		plan := &plans[i]
		if r.leavesAlone(plan) {
			leftAlone++
			continue
		}
		err := r.store(plan)
		switch {
		case r.cmd.Context().Err() != nil:
			return r.cmd.Context().Err()
		case apierrors.IsNotFound(err):
			failures = append(failures, planquery.Query{Namespace: plan.Namespace, Name: plan.Name}.NothingFound())
		case err != nil:
			failures = append(failures, fmt.Errorf("pausing %s in namespace %s: %w", windows.Title(plan), plan.Namespace, err))
		default:
			r.report(plan)
		}
	}
	if leftAlone == len(plans) {
		return errors.New("nothing was woken, since every plan was left alone")
	}
	return errors.Join(failures...)
}

// readSurroundings does without Calendars that it may not read. Every window of a plan that names one then counts as open.
func (r *wakeRequest) readSurroundings(namespace string) error {
	if r.everywhere {
		namespace = ""
	}
	all, _, err := planquery.Query{Namespace: namespace}.Find(r.cmd.Context(), r.client)
	if err != nil {
		return err
	}
	r.neighbours = map[string][]*windows.Plan{}
	for i, plan := range all {
		r.neighbours[plan.Namespace] = append(r.neighbours[plan.Namespace], &all[i])
	}
	var calendars scalingv1alpha1.CalendarList
	if err := r.client.List(r.cmd.Context(), &calendars); err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("listing Calendars: %w", err)
	}
	r.pause.Calendars = calendars.Items
	return nil
}

// leavesAlone also says why.
func (r *wakeRequest) leavesAlone(plan *windows.Plan) bool {
	if r.neighbours == nil {
		return false
	}
	objection := r.pause.Objection(plan, r.neighbours[plan.Namespace])
	if objection != "" {
		r.say("%s is left alone%s: %s. To pause it all the same: tidectl wake %s -n %s",
			windows.Title(plan), r.where(plan), objection, cmp.Or(plan.ClusterPlanName(), plan.Name), plan.Namespace)
	}
	return objection != ""
}

// store leaves the plan as that is then stored. Only a request for one plan in one namespace shortens a pause.
func (r *wakeRequest) store(plan *windows.Plan) error {
	patch := fmt.Sprintf(`{"spec":{"pausedUntil":%q}}`, replicas.Stamp(r.pause.Until))
	lastsLonger := plan.Spec.PausedUntil != nil && plan.Spec.PausedUntil.After(r.pause.Until)
	switch {
	case r.ends:
		patch = `{"spec":{"pausedUntil":null}}`
	case lastsLonger && (r.everywhere || !r.named):
		return nil
	}
	plan.Spec.PausedUntil = nil
	if err := r.client.Patch(r.cmd.Context(), plan, client.RawPatch(types.MergePatchType, []byte(patch))); err != nil {
		return err
	}
	for i, neighbour := range r.neighbours[plan.Namespace] {
		if neighbour.Name == plan.Name {
			r.neighbours[plan.Namespace][i] = plan
		}
	}
	return nil
}

func (r *wakeRequest) say(format string, args ...any) {
	r.cmd.Println(terminal.Plain(fmt.Sprintf(format, args...)))
}

func (r *wakeRequest) where(plan *windows.Plan) string {
	if r.everywhere || plan.ClusterPlanName() != "" {
		return " in namespace " + plan.Namespace
	}
	return ""
}

func (r *wakeRequest) report(plan *windows.Plan) {
	title, where, end := windows.Title(plan), r.where(plan), plan.PauseEnd()
	switch {
	case end != plan.Spec.PausedUntil && r.pause.From.Before(end.Time):
		r.say("%s is paused%s until %s, by its own spec.pausedUntil.", title, where, replicas.Stamp(end.Time))
	case plan.Spec.PausedUntil != nil:
		r.say("%s is paused%s until %s.", title, where, replicas.Stamp(plan.Spec.PausedUntil.Time))
	default:
		r.say("%s is not paused%s.", title, where)
	}
	hasFloor := func(w scalingv1alpha1.Window) bool { return ptr.Deref(w.MinReplicas, 0) > 0 }
	if r.named && plan.Spec.PausedUntil != nil && slices.ContainsFunc(plan.Spec.Windows, hasFloor) {
		r.say("Its floors are off too, so a count may fall.")
	}
	if ready := meta.FindStatusCondition(plan.Status.Conditions, scalingv1alpha1.ConditionReady); ready != nil && ready.Reason == scalingv1alpha1.ReasonInvalidSpec {
		r.say("It is also invalid; see its Ready condition.")
	}
}
