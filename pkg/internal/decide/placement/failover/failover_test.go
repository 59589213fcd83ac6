package failover

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func TestTaintDeadline(t *testing.T) {
	cluster := new(build.YAML[clusterv1alpha1.Cluster](`{spec: {taints: [{key: dear, effect: NoSchedule},
		{key: a, effect: NoExecute, timeAdded: "2027-01-01T11:00:00Z"}, {key: b, effect: NoExecute, timeAdded: "2027-01-01T12:00:00Z"}]}}`))
	for tolerations, want := range map[string]string{
		"{key: a, operator: Exists}": "b 12:00",
		"{operator: Exists}":         "never",
		"{key: a, operator: Exists, tolerationSeconds: 7200}, {key: b, operator: Exists, tolerationSeconds: 600}": "b 12:10",
		"{operator: Exists, tolerationSeconds: 60}":                                                               "a 11:01",
	} {
		got := "never"
		if deadline, taint := TaintDeadline(cluster, build.YAML[[]corev1.Toleration]("["+tolerations+"]"), noon); taint != nil {
			got = taint.Key + deadline.UTC().Format(" 15:04")
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", tolerations, got, want)
		}
	}
}

func TestWhenAnEvictedCopyMayGo(t *testing.T) {
	const fresh, old = `creationTimestamp: "2027-01-01T11:55:00Z"`, `creationTimestamp: "2027-01-01T11:50:00Z"`
	healthy, running := Replacement{Healthy: true, Running: true}, Replacement{Running: true}
	for _, c := range []struct {
		task        string
		replacement Replacement
		want        bool
	}{
		{fresh, healthy, true}, {fresh, running, false}, {old, running, true}, {old, Replacement{}, false},
		{fresh + ", gracePeriodSeconds: 60", running, true}, {old + ", suppressDeletion: true", healthy, false}, {fresh + ", suppressDeletion: false", Replacement{}, true},
	} {
		if wait := Awaits(build.YAML[Task]("{"+c.task+"}"), c.replacement, noon); wait.IsZero() != c.want {
			t.Errorf("%s with %+v: got %q", c.task, c.replacement, wait)
		}
	}
}

func TestStateThatCannotBeFoundStopsTheEviction(t *testing.T) {
	for path, found := range map[string]bool{"{.job.id}": true, "{.job.other}": false, "{.job.text}": false, "{": false} {
		b := new(build.YAML[bindings.Binding](fmt.Sprintf(`{spec: {failover: {cluster: {purgeMode: Directly, statePreservation: {rules: [{aliasLabelName: id, jsonPath: %q}]}}}},
			status: {aggregatedStatus: [{clusterName: a, status: {job: {id: 12345678, text: two words}}}]}}`, path)))
		task, err := Evict(b, workv1alpha2.TargetCluster{Name: "a"}, bindings.StoredStatuses(b)["a"], &corev1.Taint{}, noon)
		if (err == nil) != found || found && task.PreservedLabelState["id"] != "12345678" {
			t.Errorf("%s: got %v, %v", path, task.PreservedLabelState, err)
		}
	}
}

func TestFailoverStopsWhileMostMembersAreDownAndALittleLonger(t *testing.T) {
	var outage Outage
	for _, c := range []struct {
		down    int
		at      time.Duration
		stopped bool
	}{{2, 0, false}, {3, 0, true}, {3, time.Hour, true}, {1, time.Hour, true}, {1, time.Hour + afterOutage, false}} {
		outage = outage.Next(4, c.down, noon.Add(c.at))
		if why := outage.Stops(noon.Add(c.at)); why.IsZero() == c.stopped {
			t.Errorf("%d of 4 down at %s: got %q", c.down, c.at, why)
		}
	}
}

func TestTaintPolicies(t *testing.T) {
	const down, absent = `[{conditionType: Ready, operator: NotIn, statusValues: ["True"]}]`, `[{conditionType: Other, operator: NotIn, statusValues: ["True"]}]`
	of := func(name, key, rest string) string {
		return fmt.Sprintf("{metadata: {name: %s}, spec: {taints: [{key: %s, effect: NoExecute}], %s}}", name, key, rest)
	}
	for policies, want := range map[string]string{
		of("a", "new", "addOnConditions: "+down):                                                     "had* new",
		of("a", "new", "addOnConditions: "+absent) + "," + of("b", "had", "removeOnConditions: []"):  "had*",
		of("a", "new", "targetClusters: {exclude: [east]}, addOnConditions: "+down):                  "had*",
		of("a", "had", "addOnConditions: "+down+", removeOnConditions: "+down):                       "",
		of("b", "had", "addOnConditions: "+down) + "," + of("a", "had", "removeOnConditions: "+down): "had*",
	} {
		cluster := build.Cluster("east").NotReady().Taint("had", corev1.TaintEffectNoExecute).Obj()
		cluster.Spec.Taints[0].Value = "*"
		var got []string
		for _, taint := range ApplyTaintPolicies(cluster, build.YAML[[]policyv1alpha1.ClusterTaintPolicy]("["+policies+"]")) {
			got = append(got, taint.Key+taint.Value)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %q", policies, got, want)
		}
	}
}
