package scale

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

const (
	draining = "annotations: {grafana.com/rollout-delayed-downscale: 1h, grafana.com/rollout-prepare-delayed-downscale-url: 'http://pod/drain'}"
	mirrors  = "labels: {rollout-group: db}, annotations: {grafana.com/rollout-mirror-replicas-from-resource-name: size, " +
		"grafana.com/rollout-mirror-replicas-from-resource-kind: Deployment, grafana.com/rollout-mirror-replicas-from-resource-api-version: apps/v1}"
	follows  = "labels: {rollout-group: db}, annotations: {grafana.com/rollout-downscale-leader: first}"
	retained = "labels: {" + workv1alpha2.RetainReplicasLabel + ": 'true'}"
)

func run(t *testing.T, cases map[string]func(*cluster)) {
	for name, steps := range cases {
		t.Run(name, func(t *testing.T) { steps(newCluster(t)) })
	}
}

func (c *cluster) mirror(count int32) {
	c.Target = workload("StatefulSet", "db", 5, mirrors)
	c.Followed = &Followed{Workload: workload("Deployment", "size", count, ""), PrimaryMirror: c.Target.Ref}
}

func hpa(least, greatest int32) Workload {
	object := build.Object(fmt.Sprintf("{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: shop, name: web}, spec: {minReplicas: %d, maxReplicas: %d}}", least, greatest))
	return Workload{Ref: model.RefOf(object), Object: object, Kind: model.Kind{GVK: object.GroupVersionKind(), Namespaced: true}}
}

func TestFirings(t *testing.T) {
	run(t, map[string]func(*cluster){
		"a firing is one write, and its status can wait": func(c *cluster) {
			c.addRules("hours", rule(8, 20), rule(18, 2))
			c.expect(7, 5, "starts rules", "")
			c.check("the wake-ups", fmt.Sprint(c.last.Schedules, c.last.NextFiring), fmt.Sprint("[TZ=UTC 0 0 8 * * * TZ=UTC 0 0 18 * * *] ", at(8)))
			c.expect(8, 20, "target", "")
			c.check("the status is to follow", c.last.CronsLater, true)
			c.expect(8, 20, "rules", "")
			c.expect(9, 20, "", "")
		},
		"it is not replayed over a later edit, though no status has it": func(c *cluster) {
			c.addRules("hours", rule(8, 20))
			c.expect(8, 20, "starts target", "")
			c.setCount(3)
			c.expect(9, 3, "rules", "")
			c.expect(10, 3, "", "")
		},
		"one that changes nothing writes only its status": func(c *cluster) {
			c.addRules("hours", rule(8, 5))
			c.expect(8, 5, "starts rules", "")
			c.setCount(3)
			c.expect(9, 3, "", "")
		},
		"after an outage only the last acts": func(c *cluster) {
			c.addRules("early", rule(8, 20))
			c.addRules("late", rule(9, 2))
			c.expect(10, 2, "starts starts target", "")
			c.expect(10, 2, "rules rules", "FiringSuperseded")
		},
		"one that fails is listed once, and retried": func(c *cluster) {
			c.addRules("hours", rule(8, 20))
			c.failure = errors.New("over quota")
			c.expect(8, 5, "starts rules", "ScaleFailed")
			c.expectReady("ScaleFailed")
			c.check("the failure", c.last.Failure, "scaling Deployment shop/web: over quota")
			c.expect(9, 5, "", "")
			c.failure = nil
			c.expect(10, 20, "target", "")
		},
		"it waits for a target that does not exist yet": func(c *cluster) {
			c.addRules("hours", rule(8, 20))
			object := c.Target.Object
			c.Target.Object, c.now = nil, at(8)
			c.pass()
			c.expectReady("TargetNotFound")
			c.Target.Object = object
			c.expect(9, 20, "target", "")
		},
		"a kind that is not served is the user's to mend": func(c *cluster) {
			c.addRules("hours", rule(8, 20))
			c.Target.Failure = model.ErrNotServed
			c.expect(7, 5, "starts rules", "")
			c.expectReady("InvalidTarget")
			c.check("the failure", c.last.Failure, nil)
		},
		"an edited rule counts from its edit": func(c *cluster) {
			c.addRules("hours", rule(18, 20))
			c.expect(7, 5, "starts rules", "")
			c.Crons[0].Rules.Generation, c.Crons[0].Rules.Spec.Rules[0].Schedule = 2, "0 8 * * *"
			c.expect(9, 5, "starts rules", "")
			c.expect(18, 5, "", "")
		},
		"an invalid rule stops no other": func(c *cluster) {
			c.addRules("hours", rule(25, 1), rule(8, 20))
			c.expect(7, 5, "starts rules", "StartRuleFailed")
			c.expect(8, 20, "target", "")
		},
		"rules whose starts do not fit cannot run": func(c *cluster) {
			c.addRules("hours", rule(8, 20))
			annotate(c.Crons[0].Rules, "a", strings.Repeat("x", 256<<10-50))
			c.expect(8, 5, "rules", "")
			c.expectReady("InvalidRule")
		},
		"no-downscale refuses a firing": func(c *cluster) {
			c.Target = workload("Deployment", "web", 5, "labels: {grafana.com/no-downscale: 'true'}")
			c.addRules("hours", rule(8, 2))
			c.expect(8, 5, "starts rules", "ScaleFailed")
		},
		"a count behind /scale is read only for a firing, whose status cannot wait": func(c *cluster) {
			c.Target.Kind.ReplicasPath = nil
			c.addRules("hours", rule(8, 20))
			c.expect(7, 0, "starts rules", "")
			c.expect(8, 0, "(reads /scale) target rules", "")
			body, _ := c.last.Patch.Body()
			c.check("the patch", fmt.Sprint(c.last.Patch.Subresource(), string(body)), `[scale]{"spec":{"replicas":20}}`)
		},
		"a freeze keeps a firing due if its count is behind /scale": func(c *cluster) {
			c.Target.Kind.ReplicasPath = nil
			c.Freezes = []replicas.Freeze{{Source: "ScalingFreeze incident", All: true, Until: at(9)}}
			c.addRules("hours", rule(8, 20))
			c.expect(8, 0, "starts (reads /scale) rules", "ScaleFailed")
			c.check("the next look", c.last.LookAgain, at(9))
			c.expect(9, 0, "(reads /scale) target rules", "")
		},
		"a firing that admission has changed is taken out of the record": func(c *cluster) {
			c.addRules("hours", rule(8, 20))
			c.now = at(8)
			s := c.Snapshot
			c.answer(&s, Decide(s, c.now).Request)
			patch, written := Decide(s, c.now).Patch, c.Target.Object.DeepCopy()
			c.apply(written, patch)
			c.check("the check of a faithful answer", patch.Check(written), nil)
			written.Object["spec"] = map[string]any{"replicas": int64(5)}
			c.check("a changed answer fails", patch.Check(written) != nil, true)
			c.apply(written, patch.Undo(written))
			c.check("the annotations", written.GetAnnotations(), map[string]string{})
		},
		"bounds that contradict each other wait until they fit": func(c *cluster) {
			c.Target = hpa(1, 4)
			c.addRules("hours", "{name: up, schedule: '0 8 * * *', targetMinReplicas: 6}")
			c.expect(8, 0, "starts rules", "ScaleFailed")
			c.Target = hpa(1, 9)
			c.expect(9, 0, "target", "")
			c.check("the bounds", c.Target.sizes(), replicas.Values{replicas.Min: 6, replicas.Max: 9})
		},
	})
}

func TestAutoscalers(t *testing.T) {
	run(t, map[string]func(*cluster){
		"a proposal is stored before its count": func(c *cluster) {
			c.addAutoscaler("web")
			c.expect(7, 5, "", "")
			c.check("the round", c.last.Sampling.Round.Sources[0].Site.Share, 5)
			c.load = 8
			c.expect(7, 8, "proposals target autoscaler", "SuccessfulRescale")
		},
		"a proposal that cannot be stored does not act": func(c *cluster) {
			c.addAutoscaler("web")
			c.load, c.failure = 8, errors.New("no answer")
			c.expect(7, 5, "", "")
			c.check("the samples are used", c.last.Evaluation != nil, false)
		},
		"a count outside the bounds needs no samples": func(c *cluster) {
			c.addAutoscaler("web")
			c.setCount(30)
			c.expect(7, 10, "target autoscaler", "SuccessfulRescale")
		},
		"a write that fails is in the status": func(c *cluster) {
			c.addAutoscaler("web")
			c.setCount(30)
			c.failure = errors.New("over quota")
			c.expect(7, 30, "autoscaler", "FailedRescale")
		},
		"it overrules a rule, which is not retried": func(c *cluster) {
			c.addAutoscaler("web")
			c.addRules("hours", rule(8, 9))
			c.expect(8, 5, "starts rules", "ScaleFailed")
			c.expectReady("Overruled")
			c.Autoscalers = nil
			c.expect(9, 5, "rules", "")
		},
		"zero switches it off, and a rule wakes it within its bounds": func(c *cluster) {
			c.addAutoscaler("web")
			c.addRules("hours", rule(8, 30))
			c.setCount(0)
			c.expect(7, 0, "starts autoscaler rules", "")
			c.expectActive(autoscale.Disabled)
			c.expect(8, 10, "target autoscaler", "SuccessfulRescale")
		},
		"a mirror overrules it": func(c *cluster) {
			c.mirror(30)
			c.addAutoscaler("web")
			c.expect(7, 30, "target autoscaler", "CountFollowed Overruled")
		},
		"two stop each other": func(c *cluster) {
			c.addAutoscaler("a")
			c.addAutoscaler("b")
			c.setCount(30)
			c.expect(7, 30, "autoscaler autoscaler", "AmbiguousSelector AmbiguousSelector")
			c.check("the sampling", c.last.Sampling.Action, Pause)
		},
		"an HPA stops it, unless it is on a hub and not propagated": func(c *cluster) {
			c.addAutoscaler("web")
			c.HPAs = make([]autoscalingv2.HorizontalPodAutoscaler, 1)
			c.setCount(30)
			c.expect(7, 30, "autoscaler", "AmbiguousSelector")
			c.onHub(30)
			c.expect(7, 10, "target autoscaler", "SuccessfulRescale")
		},
		"another that selects its pods stops it": func(c *cluster) {
			c.addAutoscaler("web")
			c.load, c.samples.Overlap = 8, "other"
			c.expect(7, 5, "autoscaler", "AmbiguousSelector")
		},
		"a window overrides its bounds, and a sleep stops it": func(c *cluster) {
			c.addAutoscaler("web")
			c.openWindow("minReplicas: 12")
			c.expect(7, 12, "target autoscaler", "SuccessfulRescale")
			c.setCount(9)
			c.openWindow("sleep: true")
			c.expect(8, 0, "target autoscaler", "WindowApplied Held")
			c.expectActive(autoscale.Disabled)
		},
		"a target that cannot be read keeps its selectors": func(c *cluster) {
			c.addAutoscaler("web")
			c.Target.Failure = errors.New("no answer")
			c.expect(7, 5, "autoscaler", "FailedGetScale")
			c.check("the sampling", c.last.Sampling.Action, Interrupt)
		},
		"a binding that is behind is waited for, and then reported": func(c *cluster) {
			c.addAutoscaler("web")
			c.onHub(5)
			c.Target.Object.SetGeneration(2)
			c.expect(7, 5, "", "")
			c.check("the sampling", c.last.Sampling.Action, Settle)
			c.samples.UnsettledSince = at(7).Add(-settlePatience)
			c.expect(7, 5, "autoscaler", "FailedGetBindings")
		},
		"so is the plan of a template that has lost its policy": func(c *cluster) {
			c.addAutoscaler("web")
			c.onHub(5)
			c.Target.Members = Members{HasBinding: true}
			c.expect(7, 5, "", "")
			c.check("the sampling", c.last.Sampling.Action, Settle)
		},
		"a member that is down counts with its share": func(c *cluster) {
			c.addAutoscaler("web")
			c.onHub(3, 2)
			c.Target.Members.Disconnected = sets.New("west")
			c.expect(7, 5, "", "")
			west := c.last.Sampling.Round.Sources[1].Site
			c.check("west", fmt.Sprint(west.Share, " ", west.Problem), "2 the cluster is not Ready")
		},
		"pods that still drain are measured": func(c *cluster) {
			c.addAutoscaler("web")
			c.onHub(8)
			members := c.Target.Members
			members.Plan.Targets["east"] = delivery.Target{Share: 5, Guarded: true}
			members.Reports["east"] = delivery.Report{State: delivery.Waiting, Known: true, Copy: members.Reports["east"].Copy}
			c.expect(7, 5, "", "")
			c.check("the counts", fmt.Sprint(c.last.Sampling.Round.Basis.Count, c.last.Sampling.Round.Sources[0].Site.Share), "8 8")
		},
		"no round starts before it is due": func(c *cluster) {
			c.addAutoscaler("web")
			c.samples.Due = at(7).Add(time.Second)
			c.expect(7, 5, "", "")
			c.check("the sampling", fmt.Sprint(c.last.Sampling.Action, c.last.LookAgain), fmt.Sprint(Continue, c.samples.Due))
		},
	})
}

func TestSyncBack(t *testing.T) {
	retain := func(c *cluster, counts ...int32) {
		c.Target = workload("Deployment", "web", 5, retained)
		c.onHub(counts...)
	}
	run(t, map[string]func(*cluster){
		"the hub follows the members, and undoes an edit with a warning": func(c *cluster) {
			retain(c, 4, 3)
			c.expect(7, 7, "target", "ReplicasSynced")
			c.expect(7, 7, "", "")
			c.setCount(20)
			c.LastSyncedCount = nil
			c.expect(8, 7, "target", "ReplicasOverruled")
		},
		"a silent member is not taken for zero": func(c *cluster) {
			retain(c, 4, 3)
			c.Target.Members.Reports["west"] = delivery.Report{}
			c.expect(7, 5, "", "")
		},
		"an edit that is not yet divided stands": func(c *cluster) {
			retain(c, 4, 3)
			c.Target.Object.SetGeneration(2)
			c.expect(7, 5, "", "")
		},
		"a copy that leaves does not count": func(c *cluster) {
			retain(c, 4, 3)
			c.Target.Members.Plan.Targets["west"] = delivery.Target{Action: delivery.Keep}
			c.expect(7, 4, "target", "ReplicasSynced")
		},
		"with a FederatedHPA too, neither acts": func(c *cluster) {
			retain(c, 4, 3)
			c.addAutoscaler("web")
			c.expect(7, 5, "autoscaler", "AmbiguousSelector")
		},
		"a window's bounds are left to the members": func(c *cluster) {
			retain(c, 3, 2)
			c.openWindow("minReplicas: 8")
			c.expect(7, 5, "", "")
		},
	})
}

func TestWindowsAndHolds(t *testing.T) {
	run(t, map[string]func(*cluster){
		"a floor raises the count, and a rule meanwhile sets the base": func(c *cluster) {
			c.addRules("hours", rule(8, 2))
			c.openWindow("minReplicas: 8")
			c.expect(7, 8, "starts target rules", "WindowApplied")
			c.expect(8, 8, "target", "")
			c.expect(8, 8, "rules", "")
			c.Plans = nil
			c.expect(9, 2, "target", "")
		},
		"a sleep on a hub marks no template": func(c *cluster) {
			c.onHub(5)
			c.openWindow("sleep: true")
			c.expect(7, 0, "target", "WindowApplied")
			c.check("the labels", c.Target.Object.GetLabels(), map[string]string{})
			c.openWindow("")
			c.expect(8, 5, "target", "")
		},
		"a count that keeps coming back is conceded": func(c *cluster) {
			c.openWindow("minReplicas: 8")
			for range 3 {
				c.expect(7, 8, "target", "WindowApplied")
				c.setCount(5)
			}
			c.expect(7, 5, "target", "CountReverted")
			c.check("the wait", c.last.Waits, "argocd keeps setting the count to 5 against window day of ScalingPlan hours, and it is left so; take spec.replicas out of its manifest")
			c.expect(7, 5, "", "")
			c.addRules("hours", rule(8, 2))
			c.expect(8, 8, "starts target", "WindowApplied")
		},
		"a lost record is mended from the plan": func(c *cluster) {
			c.openWindow("minReplicas: 5")
			c.Plans[0].Status.Targets[0].Base, c.Plans[0].Status.Targets[0].Replicas = new(int32(2)), new(int32(5))
			c.expect(7, 5, "target", "")
			c.Plans = nil
			c.expect(8, 2, "target", "")
		},
		"an HPA gets the bounds in place of its workload": func(c *cluster) {
			c.openWindow("minReplicas: 8")
			c.HPAs = make([]autoscalingv2.HorizontalPodAutoscaler, 1)
			c.expect(7, 5, "", "")
			c.Autoscaled, c.Target, c.HPAs = c.Target, hpa(1, 6), nil
			c.expect(7, 0, "target", "")
			c.check("the bounds", c.Target.sizes(), replicas.Values{replicas.Min: 8, replicas.Max: 8})
			c.Plans = nil
			c.expect(8, 0, "target", "")
			c.check("the bounds", c.Target.sizes(), replicas.Values{replicas.Min: 1, replicas.Max: 6})
		},
		"a hub's copy is left to that hub": func(c *cluster) {
			annotate(c.Target.Object, render.HubAnnotation, "another")
			c.openWindow("sleep: true")
			c.expect(7, 5, "", "")
			c.onHub(5)
			c.expect(7, 0, "target", "WindowApplied")
		},
		"a hold is one patch, and restores what a rule has set meanwhile": func(c *cluster) {
			c.addRules("hours", rule(8, 9))
			c.Gates.Watchdogs = []string{"dog"}
			c.expect(7, 0, "starts target rules", "Held")
			c.check("the saved count", c.Target.instance().Saved, "5")
			c.expect(8, 0, "target", "Held")
			c.Gates.Watchdogs = nil
			c.expect(9, 9, "target rules", "Released")
			c.expect(9, 9, "", "")
			c.check("the tracking", c.last.Tracking, Forget)
		},
		"a hold outlives its record": func(c *cluster) {
			c.Gates.Watchdogs = []string{"dog"}
			c.expect(7, 0, "target", "Held")
			c.Target.Object.SetAnnotations(nil)
			c.Gates.Watchdogs = nil
			c.expect(8, 5, "target", "Released")
		},
		"a rule succeeds while its pods drain": func(c *cluster) {
			c.Target, c.drained = workload("StatefulSet", "db", 5, draining), 5
			c.addRules("hours", rule(8, 2))
			c.expect(8, 5, "starts target", "Draining")
			c.expect(8, 5, "rules", "")
			c.expectReady("Accepted")
			c.drained = 0
			c.expect(9, 2, "target", "Drained")
		},
		"on a hub the template does not wait for a drain": func(c *cluster) {
			c.Target, c.drained = workload("StatefulSet", "db", 5, draining), 5
			c.onHub(5)
			c.addRules("hours", rule(8, 2))
			c.expect(8, 2, "starts target", "")
		},
		"a decrease that is turned down is remembered": func(c *cluster) {
			c.openWindow("maxReplicas: 2")
			c.failure = apierrors.NewBadRequest("no")
			c.expect(7, 5, "", "ScaleFailed")
			c.check("the end of its rest", c.last.Refusal.Until, at(7).Add(30*time.Second))
		},
		"a target that has just gone is no failure": func(c *cluster) {
			c.openWindow("maxReplicas: 2")
			c.failure = apierrors.NewNotFound(schema.GroupResource{}, "web")
			c.expect(7, 5, "", "")
			c.check("the outcome", fmt.Sprint(c.last.Failure, c.last.Tracking), fmt.Sprint(nil, Forget))
		},
	})
}

func TestMirrorsAndLeaders(t *testing.T) {
	lead := func(c *cluster, count int32, inMembers ...int32) {
		c.Standalone, c.Target = false, workload("StatefulSet", "db", 5, follows)
		c.Followed = &Followed{Workload: workload("StatefulSet", "first", count, "labels: {rollout-group: db}")}
		annotate(c.Followed.Object, policyv1alpha1.ClusterPropagationPolicyNameAnnotation, "all")
		c.Followed.Members = membersOf(c.Followed.Workload, inMembers...)
	}
	run(t, map[string]func(*cluster){
		"a mirror beats an edit and a rule": func(c *cluster) {
			c.mirror(7)
			c.addRules("hours", rule(8, 9))
			c.expect(7, 7, "starts target rules", "CountFollowed")
			c.setCount(3)
			c.expect(8, 7, "target", "CountFollowed")
			c.expectReady("Overruled")
		},
		"a forced count beats the mirror": func(c *cluster) {
			c.mirror(7)
			annotate(c.Target.Object, mirror.ForceAnnotation, "1")
			c.expect(7, 1, "target", "CountFollowed")
		},
		"only the primary mirror writes back, and only to a custom kind": func(c *cluster) {
			c.mirror(7)
			c.expect(7, 7, "target", "CountFollowed")
			c.check("the write-back", c.last.WriteBack, nil)
			c.Followed.Kind.StatusReplicasPath = []string{"status", "replicas"}
			c.pass()
			c.check("the write-back", c.last.WriteBack.Count, 7)
			c.Followed.PrimaryMirror.Name = "another"
			c.pass()
			c.check("the write-back", c.last.WriteBack, nil)
		},
		"a missing object or a cycle leaves the count": func(c *cluster) {
			c.mirror(7)
			c.Followed.Cycle = []string{"db", "size", "db"}
			c.expect(7, 5, "target", "InvalidScalingSettings")
			c.Followed.Object = nil
			c.expect(7, 5, "target", "InvalidScalingSettings")
			c.check("the failure", c.last.Failure, nil)
			c.Followed.Failure = errors.New("no answer")
			c.expect(7, 5, "target", "InvalidScalingSettings")
			c.check("the failure", c.last.Failure, "no answer")
		},
		"a hold does not pass down, and a sleep does": func(c *cluster) {
			c.mirror(0)
			c.Followed.Object.SetLabels(map[string]string{replicas.HeldLabel: "5"})
			c.expect(7, 5, "", "")
			annotate(c.Followed.Object, replicas.HeldByAnnotation, replicas.SleepPrefix+"hours")
			c.expect(8, 0, "target", "CountFollowed")
		},
		"nor does a hold whose saved count was spoilt": func(c *cluster) {
			c.mirror(0)
			c.Followed.Object.SetLabels(map[string]string{replicas.HeldLabel: "five"})
			c.expect(7, 5, "target", "InvalidScalingSettings")
		},
		"a rollout-operator keeps the count from every source": func(c *cluster) {
			c.mirror(7)
			c.RolloutOperator, c.Followed, c.Gates.Watchdogs = "it runs here", nil, []string{"dog"}
			c.openWindow("sleep: true")
			c.expect(7, 5, "target", "LeftToRolloutOperator")
			c.expect(7, 5, "", "")
		},
		"a zone shrinks only as far as its leader has": func(c *cluster) {
			lead(c, 2, 2, 2)
			c.expect(7, 4, "target", "CountFollowed WaitingForZone")
		},
		"it waits for a member that should report, but not for one that is down": func(c *cluster) {
			lead(c, 2, 1, 1)
			c.Followed.Members.Reports["west"], c.Followed.Members.Expected = delivery.Report{}, sets.New("west")
			c.expect(7, 5, "target", "WaitingForZone")
			c.Followed.Members.Expected = nil
			c.expect(7, 2, "target", "CountFollowed")
		},
	})
}

func TestRecords(t *testing.T) {
	cases := map[string]func(*cluster){
		"unreadable starts stop their object, and no other": func(c *cluster) {
			c.addRules("damaged", rule(9, 2))
			c.addRules("sound", rule(8, 20))
			annotate(c.Crons[0].Rules, rules.StartsAnnotation, "{")
			c.expect(9, 20, "starts target rules", record.Reason)
			c.expectReady(record.Reason)
			c.expect(9, 20, "rules", "")
			c.check("the annotation", c.Crons[0].Rules.Annotations[rules.StartsAnnotation], "{")
			c.Crons[0].Rules.Annotations = nil
			c.expect(10, 2, "starts target", "")
		},
		"unreadable proposals stop their autoscaler": func(c *cluster) {
			c.addAutoscaler("web")
			annotate(&c.Autoscalers[0], autoscale.HistoryAnnotation, "{")
			c.load = 8
			c.expect(7, 5, "autoscaler", record.Reason)
			c.expect(8, 5, "", "")
		},
		"a target of version 1 is not rewritten until it has to be": func(c *cluster) {
			c.Target, c.drained = workload("StatefulSet", "db", 5, draining), 5
			annotate(c.Target.Object, replicas.Annotation, `{"base":2,"written":5,"waits":[{"reason":"Draining","message":"a pod drains"}]}`)
			c.expect(7, 5, "", "")
			c.drained = 0
			c.expect(8, 2, "target", "Drained")
			c.check("the record", c.Target.Object.GetAnnotations()[replicas.Annotation], `{"version":2,"base":2,"written":2}`)
		},
		"nor are sources of version 1": func(c *cluster) {
			c.addRules("hours", rule(18, 2))
			c.addAutoscaler("web")
			c.load = 5
			c.expect(7, 5, "starts proposals autoscaler rules", "")
			starts := c.Crons[0].Rules.Annotations[rules.StartsAnnotation]
			annotate(c.Crons[0].Rules, rules.StartsAnnotation, starts[len(`{"version":2,"rules":`):len(starts)-1])
			annotate(&c.Autoscalers[0], autoscale.HistoryAnnotation, `{"target":"web","latest":5}`)
			c.expect(8, 5, "", "")
		},
	}
	for name, text := range map[string]string{"unreadable": "{", "later": `{"version":3}`, "absurd": `{"base":-5,"written":5}`} {
		cases["a record that is "+name+" freezes its target"] = func(c *cluster) {
			annotate(c.Target.Object, replicas.Annotation, text)
			c.check("it needs a pass", NeedsLimits(c.Target.Object, mirror.Settings{}, true), true)
			c.expect(7, 5, "", record.Reason)
			c.expect(7, 5, "", "")

			c.addRules("hours", rule(8, 20))
			c.addAutoscaler("web")
			c.openWindow("sleep: true")
			c.load, c.Gates.Watchdogs = 8, []string{"dog"}
			c.expect(8, 5, "starts autoscaler rules", record.Reason+" ScaleFailed")
			c.expectReady(record.Reason)
			c.expectActive(record.Reason)

			c.Target.Object.SetAnnotations(nil)
			c.Autoscalers, c.Plans, c.Gates.Watchdogs = nil, nil, nil
			c.expect(9, 20, "target", "")
		}
	}
	run(t, cases)
}

func TestACronJobIsResumedOnlyIfASleepSuspendedIt(t *testing.T) {
	for _, suspendedByUser := range []bool{false, true} {
		c := newCluster(t)
		job := build.Object(fmt.Sprintf("{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: shop, name: report}, spec: {suspend: %t}}", suspendedByUser))
		c.Target = Workload{Ref: model.RefOf(job), Kind: model.Kind{GVK: job.GroupVersionKind()}}
		for _, bounds := range []string{"sleep: true", "minReplicas: 2"} {
			c.openWindow(bounds)
			if suspension := DecideCronJob(job, c.Plans, true); suspension != nil {
				c.apply(job, suspension)
			}
			suspended, _, _ := unstructured.NestedBool(job.Object, "spec", "suspend")
			c.check("suspended with "+bounds, suspended, suspendedByUser || bounds == "sleep: true")
			c.check("a second decision", DecideCronJob(job, c.Plans, true), nil)
		}
	}
}

func TestDecidingAgainOnTheCommittedOutcomeWritesNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c, count := newCluster(t), rapid.Int32Range(0, 12)
		switch metadata := rapid.SampledFrom([]string{"", draining, mirrors, retained}).Draw(t, "settings"); metadata {
		case mirrors:
			c.mirror(5)
		default:
			c.Target = workload("StatefulSet", "db", 5, metadata)
		}
		if rapid.Bool().Draw(t, "on a hub") {
			c.onHub(3, 2)
		}
		c.addRules("hours", rule(8, count.Draw(t, "open")), rule(18, count.Draw(t, "close")))

		t.Repeat(map[string]func(*rapid.T){
			"time passes": func(t *rapid.T) { c.now = c.now.Add(time.Duration(rapid.IntRange(1, 14).Draw(t, "hours")) * time.Hour) },
			"an edit":     func(t *rapid.T) { c.setCount(count.Draw(t, "count")) },
			"pods drain":  func(t *rapid.T) { c.drained = count.Draw(t, "count") },
			"a window": func(t *rapid.T) {
				c.openWindow(rapid.SampledFrom([]string{"", "minReplicas: 8", "maxReplicas: 3", "sleep: true"}).Draw(t, "bounds"))
			},
			"a hold": func(t *rapid.T) {
				if c.Standalone {
					c.Gates.Watchdogs = rapid.SampledFrom([][]string{nil, {"dog"}}).Draw(t, "watchdogs")
				}
			},
			"the mirrored count changes": func(t *rapid.T) {
				if c.Followed != nil {
					c.Followed.Workload = workload("Deployment", "size", count.Draw(t, "count"), "")
				}
			},
			"an autoscaler comes or goes": func(*rapid.T) {
				if c.Autoscalers == nil {
					c.addAutoscaler("web")
				} else {
					c.Autoscalers = nil
				}
			},
			"a pass": func(t *rapid.T) {
				c.crashes = rapid.Bool().Draw(t, "crashes")
				c.pass()
				// The members' sum takes over from a rule, which is the one write that follows from another.
				if c.last.Patch != nil && len(c.last.Attempts) > 0 && Retains(c.Target.Object, c.Standalone) {
					c.pass()
				}
				c.crashes, c.Shown, c.LastSyncedCount = false, nil, nil
				c.pass()
				if c.last.Patch != nil {
					t.Fatalf("the target is written again: %v, %s", c.last.Patch.Sizes, c.Target.Object.GetAnnotations())
				}
				c.pass()
				if len(c.writes)+len(c.events) > 0 {
					t.Fatalf("it does not come to rest: %v, %v", c.writes, c.events)
				}
			},
		})
	})
}

func TestADeploymentsReplicaSetIsLeftAlone(t *testing.T) {
	const (
		underAWindow = `annotations: {tideway.io/replicas: '{"base":1,"written":2}'}`
		owned        = ", ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: a, controller: true}]"
	)
	for _, annotations := range []string{underAWindow, draining} {
		for metadata, want := range map[string]bool{annotations: true, annotations + owned: false} {
			set := build.Object("{apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: shop, name: web-1, " + metadata + "}, spec: {replicas: 2}}")
			if got := NeedsLimits(set, SettingsOf(set, true), true); got != want {
				t.Errorf("with %s, that it needs a decision is %t, want %t", metadata, got, want)
			}
		}
	}
}
