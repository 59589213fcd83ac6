package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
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

// hubWithClusterPlan has the ClusterScalingPlan nights in the namespaces a and b, and plans of their own in a and in default.
func hubWithClusterPlan(t *testing.T) (hub *apiserver.Server, kubeconfigPath string) {
	hub, kubeconfigPath = serveHub(t)
	const plan = "{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPlan, metadata: {%s}, spec: {%s}}"
	const night = `{name: night, start: "0 22 * * *", duration: 8h, sleep: true}`
	const sleeps = "windows: [" + night + "]"
	const always = `{name: always, from: "2000-01-01T00:00:00Z", until: "2199-01-01T00:00:00Z", minReplicas: 3}`
	for _, document := range []string{
		"{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {env: staging, team: search}}}",
		"{apiVersion: v1, kind: Namespace, metadata: {name: b, labels: {env: staging}}}",
		"{apiVersion: scaling.tideway.io/v1alpha1, kind: ClusterScalingPlan, metadata: {name: nights, labels: {for: savings}}, spec: {}}",
		fmt.Sprintf(plan, "namespace: a, name: cluster.nights", sleeps+", clusterPlan: {name: nights}"),
		fmt.Sprintf(plan, "namespace: b, name: cluster.nights", sleeps+`, clusterPlan: {name: nights, pausedUntil: "2199-01-01T00:00:00Z"}`),
		fmt.Sprintf(plan, "namespace: a, name: own, labels: {team: ads}", "windows: ["+night+", "+always+"]"),
		fmt.Sprintf(plan, "namespace: default, name: own", sleeps),
		fmt.Sprintf(plan, "namespace: default, name: floor", "windows: ["+always+"]"),
	} {
		if _, err := hub.Writer("test").Create(build.Object(document)); err != nil {
			t.Fatal(err)
		}
	}
	return hub, kubeconfigPath
}

func pausedPlans(hub *apiserver.Server) string {
	var paused []string
	for _, plan := range []string{"a/cluster.nights", "a/own", "b/cluster.nights", "default/floor", "default/own"} {
		namespace, name, _ := strings.Cut(plan, "/")
		if hub.Get(apiserver.RefOf[scalingv1alpha1.ScalingPlan](namespace, name)).Text("spec", "pausedUntil") != "" {
			paused = append(paused, plan)
		}
	}
	return strings.Join(paused, " ")
}

func TestWhichPlansWakePauses(t *testing.T) {
	for args, c := range map[string]struct{ paused, says string }{
		"nights -n a":          {"a/cluster.nights", "ClusterScalingPlan nights is paused in namespace a until *Z."},
		"cluster.nights -n a":  {"a/cluster.nights", "*"},
		"nights -n b":          {"b/cluster.nights", "*until 2199-01-01T00:00:00Z, by its own spec.pausedUntil."},
		"-n a":                 {"a/cluster.nights", "*ScalingPlan own is left alone: window always would lose its floor of 3. To pause it all the same: tidectl wake own -n a*"},
		"own -n a":             {"a/own", "ScalingPlan own is paused until *Its floors are off too*"},
		"nights -A":            {"a/cluster.nights b/cluster.nights", "*"},
		"-A":                   {"a/cluster.nights b/cluster.nights default/own", "*ScalingPlan floor is left alone in namespace default: it never sleeps.*"},
		"-A -l env=staging":    {"a/cluster.nights b/cluster.nights", "*"},
		"-A -l for=savings":    {"a/cluster.nights b/cluster.nights", "*"},
		"-A -l team=search":    {"a/cluster.nights", "*"},
		"-n a -l team=ads":     {"", "nothing was woken"},
		"own -A -l !env":       {"default/own", "*"},
		"nightly -n a":         {"", `there is no ScalingPlan "nightly" in namespace a, nor does a ClusterScalingPlan`},
		"nights -n default":    {"", "nor does a ClusterScalingPlan of that name apply there"},
		"-n empty":             {"", "there is no ScalingPlan in namespace empty"},
		"-A -l env=stagin":     {"", "no ScalingPlan in any namespace matches -l env=stagin"},
		"-n default -l env":    {"", "use -A"},
		"-A -l env=(":          {"", "-l: "},
		"-A --selector=":       {"", "-l is empty"},
		"-A -n a":              {"", "either -n or -A"},
		"nights own -n a":      {"", "at most 1"},
		"nights -n a --for -1": {"", "is no duration"},
	} {
		t.Run(args, func(t *testing.T) {
			hub, path := hubWithClusterPlan(t)
			command := append([]string{"wake", "--kubeconfig", path}, strings.Fields(args)...)
			if c.paused == "" {
				refuses(t, c.says, command...)
			} else {
				prints(t, c.says, command...)
			}
			if got := pausedPlans(hub); got != c.paused {
				t.Errorf("it paused %q, want %q", got, c.paused)
			}
		})
	}
}

func TestWakeGoesOnAfterARefusalAndEndsAPause(t *testing.T) {
	hub, path := hubWithClusterPlan(t)
	refuses(t, "the plan's name is empty", "wake", "", "-A", "--kubeconfig", path)
	limited := serveForbidding(t, hub, []string{"/namespaces/a/scalingplans/cluster.nights", "/namespaces/default/scalingplans"})
	refuses(t, "pausing ClusterScalingPlan nights in namespace a", "wake", "nights", "-A", limited[0], limited[1])
	prints(t, "ScalingPlan own is paused until *", append([]string{"wake", "own"}, limited...)...)
	if got := pausedPlans(hub); got != "b/cluster.nights default/own" {
		t.Errorf("it paused %q", got)
	}
	prints(t, "*ScalingPlan own is not paused in namespace default.*", "wake", "-A", "--for", "0", "--kubeconfig", path)
	if got := pausedPlans(hub); got != "" {
		t.Errorf("%q are still paused", got)
	}
}

func TestOnlyAWakeOfOnePlanShortensAPause(t *testing.T) {
	hub, path := hubWithClusterPlan(t)
	end := func() string {
		return hub.Get(apiserver.RefOf[scalingv1alpha1.ScalingPlan]("a", "cluster.nights")).Text("spec", "pausedUntil")
	}
	prints(t, "*", "wake", "nights", "-n", "a", "--for", "2d", "--kubeconfig", path)
	teams := end()
	for _, args := range []string{"-A", "nights -A", "-n a"} {
		prints(t, "*is paused in namespace a until "+teams+"*", append([]string{"wake", "--kubeconfig", path}, strings.Fields(args)...)...)
	}
	prints(t, "*", "wake", "nights", "-n", "a", "--kubeconfig", path)
	if end() >= teams {
		t.Errorf("the pause lasts until %s, want an hour", end())
	}
}
