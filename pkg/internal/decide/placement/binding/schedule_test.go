package binding

import (
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestFailoverForATaint(t *testing.T) {
	const evict = corev1.TaintEffectNoExecute
	const directly = "failover: {cluster: {purgeMode: Directly}}, "
	cases{
		"keeps the old copy until the new one is healthy": {
			func(h *hub) {
				h.slow.Insert("b")
				h.taint("a", evict).settle().restart().settle()
			}, want{orders: "a:freeze(Evicted) b=4", event: "EvictWorkloadFromClusterSucceed", remark: failover.ReasonReplacing}},
		"and then deletes it": {func(h *hub) { h.taint("a", evict).settle() }, want{held: "b=4"}},
		"deletes it first if the policy says so": {
			func(h *hub) { h.policy(web, directly+aThenB).taint("a", evict).pass(web) }, want{orders: "a:delete(PlacementDropped) b:freeze(PurgePending)"}},
		"but not for a copy that cannot be written": {
			func(h *hub) {
				h.policy(web, directly+"suspension: {dispatchingOnClusters: {clusterNames: [b]}}, "+aThenB).taint("a", evict).settle()
			}, want{orders: "a=4", remark: ReasonCannotEvict}},
		"does not begin with nowhere to go": {
			func(h *hub) { h.taint("b", evict).taint("a", evict).settle() }, want{orders: "a=4", remark: ReasonCannotEvict, event: "EvictWorkloadFromClusterFailed"}},
		"and warns of that once": {func(h *hub) { h.taint("b", evict).taint("a", evict).settle().watch().settle() }, want{quiet: true}},
		"waits for its turn": {
			func(h *hub) {
				h.turn = noon.Add(time.Minute)
				h.taint("a", evict).settle()
			}, want{orders: "a=4", remark: ReasonEvictionTurn}},
		"stops while most members are down": {
			func(h *hub) { h.join("c").down("a").down("c").taint("a", evict).settle() }, want{orders: "a=4", remark: failover.ReasonOutage}},
		"and for a moment after": {
			func(h *hub) {
				h.memory.Outage.Ended = noon
				h.taint("a", evict).settle()
			}, want{orders: "a=4", remark: failover.ReasonOutage}},
		"even if the hub restarts in that moment": {
			func(h *hub) { h.join("c").down("a").cameBack("c").taint("a", evict).restart().settle() },
			want{orders: "a=4", remark: failover.ReasonOutage}},
		"and no longer": {
			func(h *hub) {
				h.join("c").down("a").cameBack("c").taint("a", evict).restart().after(45 * time.Second).settle()
			},
			want{held: "a=4 b=4"}},
		"does not stop because a single member was down": {
			func(h *hub) { h.join("d").cameBack("d").taint("a", evict).restart().settle() }, want{held: "b=4"}},
		"or because one has just joined": {
			func(h *hub) {
				h.join("c").cameBack("c").clusters["c"].CreationTimestamp.Time = h.now.Add(-time.Second)
				h.down("a").taint("a", evict).restart().settle()
			}, want{held: "a=4 b=4"}},
	}.check(t, func(h *hub) { h.policy(web, aThenB).create(web, fourPods).settle() })
}

func TestFailoverAndReturn(t *testing.T) {
	const returning = "placement: {replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted, returnAfterSeconds: 60}}"
	cases{
		"replicas stay away while the cluster has not been well for long": {func(h *hub) { h.after(59 * time.Second).settle() }, want{held: "b=4"}},
		"and then return":                   {func(h *hub) { h.restart().after(time.Minute).settle() }, want{held: "a=2 b=2", event: "ReplicasReturned"}},
		"a second failover goes back early": {func(h *hub) { h.taint("b", corev1.TaintEffectNoExecute).settle() }, want{held: "a=4"}},
	}.check(t, func(h *hub) {
		h.policy(web, returning).create(web, fourPods).settle().taint("a", corev1.TaintEffectNoExecute).settle().taint("a").settle()
	})
}

func TestFailoverForAnUnhealthyCopy(t *testing.T) {
	cases{
		"waits for the toleration":       {func(h *hub) { h.after(59 * time.Second).settle() }, want{held: "a=4"}},
		"whose clock outlasts a restart": {func(h *hub) { h.restart().after(time.Minute).settle() }, want{held: "b=4"}},
		"but needs a report after one":   {func(h *hub) { h.restart().after(time.Minute).pass(web) }, want{orders: "a=4"}},
		"and begins anew after a recovery": {
			func(h *hub) {
				h.slow.Delete("a")
				h.settle().slow.Insert("a")
				h.after(time.Minute).settle()
			}, want{held: "a=4"}},
	}.check(t, func(h *hub) {
		h.slow.Insert("a")
		h.policy(web, "failover: {application: {decisionConditions: {tolerationSeconds: 60}}}, "+aThenB).create(web, fourPods).settle()
	})
}

func TestSpills(t *testing.T) {
	const spilling = "placement: {replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted, spillAfterSeconds: 60}}"
	start := func(h *hub) {
		h.slow.Insert("a")
		h.policy(web, spilling).create(web, fourPods).settle()
	}
	stuck := func(h *hub, generation int64) *hub {
		h.memory.StuckPods = map[string]StuckPods{"a": {Generation: generation, At: h.now, Count: 1}}
		return h
	}
	cases{
		"stuck pods move":                    {func(h *hub) { stuck(h, 1).pass(web) }, want{orders: "a=1 b=3", event: "DescheduleBindingSucceed"}},
		"not by a count for an earlier copy": {func(h *hub) { stuck(h, 0).pass(web) }, want{orders: "a=2 b=2"}},
		"nor if no other cluster can take them": {
			func(h *hub) { stuck(h, 1).policy(web, onlyIn("a", spilling)).pass(web) }, want{remark: ReasonCannotSpill, event: "DescheduleBindingFailed"}},
	}.check(t, start)

	h := newHub(t)
	start(h)
	if diff := gocmp.Diff(map[string]PodQuery{"a": {Due: true, Generation: 1, Since: noon.Add(-time.Minute)}}, h.last.StuckPods); diff != "" {
		t.Errorf("only the copy that lacks pods is to be counted: %s", diff)
	}
}

func TestRoom(t *testing.T) {
	request := capacity.Request{{Name: corev1.ResourceCPU, Milli: 1000}, {Name: corev1.ResourcePods, Milli: 1000}}
	for name, c := range map[string]struct {
		policy string
		free   map[string]int32
		want   Room
	}{
		"fixed weights reserve, and count on nothing": {evenly, nil, Room{Added: map[string]int32{"a": 2, "b": 2}, Request: request}},
		"a placement by capacity counts on what it takes": {
			byRoom, map[string]int32{"a": 9, "b": 1}, Room{Added: map[string]int32{"a": 4}, Needed: map[string]int32{"a": 4}, Request: request, Yields: true}},
		"one that does not fit waits":          {byRoom, map[string]int32{"a": 1, "b": 1}, Room{Lacking: true}},
		"one that no room would help does not": {nowhere, nil, Room{}},
	} {
		h := newHub(t).policy(web, c.policy).create(web, fourPods)
		h.free = c.free
		if diff := gocmp.Diff(c.want, h.pass(web).last.Room, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestQuota(t *testing.T) {
	const exceeded = workv1alpha2.ReasonQuotaExceeded
	cases{
		"allows growth up to it": {func(h *hub) { h.scale(web, 6).settle() }, want{held: "a=3 b=3", failure: "none"}},
		"refuses more replicas":  {func(h *hub) { h.scale(web, 8).settle() }, want{orders: "a=2 b=2", failure: exceeded}},
		"counts other workloads": {func(h *hub) { h.policy(db, inA).create(db, fourPods).settle() }, want{of: db, held: "none", failure: exceeded}},
		"freezes larger replicas": {
			func(h *hub) {
				h.edit(web, "{spec: {template: {spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}}}}").settle().restart().settle()
			},
			want{orders: "a:freeze(QuotaExceeded) b:freeze(QuotaExceeded)", failure: exceeded}},
	}.check(t, func(h *hub) {
		h.surroundings.Quotas = []policyv1alpha1.FederatedResourceQuota{build.YAML[policyv1alpha1.FederatedResourceQuota]("{spec: {overall: {cpu: 6}}}")}
		runningEvenly(h)
		if !slices.ContainsFunc(h.asked, func(ask Questions) bool { return ask.Exclusive }) {
			t.Error("it was decided beside the namespace's other workloads")
		}
	})
}

func TestWorkloadAffinity(t *testing.T) {
	const labelled = "metadata: {labels: {group: one}}, " + fourPods
	grouped := func(field string) string {
		return "placement: {workloadAffinity: {" + field + ": {groupByLabelKey: group}}}"
	}
	run := func(field string) func(*hub) {
		return func(h *hub) {
			h.policy(db, onlyIn("a", grouped(field))).create(db, labelled).settle()
			h.policy(web, grouped(field)).create(web, labelled).settle()
		}
	}
	cases{"joins its group": {run("affinity"), want{held: "a=4"}}, "avoids its group": {run("antiAffinity"), want{held: "b=4"}}}.check(t, nothing)
}

func TestARescheduleHappensOnce(t *testing.T) {
	reschedule := func(b *bindings.Binding) { b.Spec.RescheduleTriggeredAt = &metav1.Time{Time: noon} }
	cases{
		"without one, nothing moves":   {func(h *hub) { h.settle() }, want{held: "a=2 b=2"}},
		"with one, the shares are new": {func(h *hub) { h.scale(web, 6).editBinding(web, reschedule).settle() }, want{held: "a=2 b=2 c=2"}},
		"and then stand":               {func(h *hub) { h.scale(web, 6).editBinding(web, reschedule).settle().join("d").restart().settle() }, want{held: "a=2 b=2 c=2"}},
	}.check(t, func(h *hub) {
		runningEvenly(h)
		h.join("c")
	})
}

func TestJobs(t *testing.T) {
	const divided = "spec: {parallelism: 2, completions: 4, template: {spec: {containers: [{name: app}]}}}"
	completions := func(h *hub) map[string]int32 {
		stored, _ := bindings.ReadRecord(h.BindingOf(job))
		return stored.Completions
	}
	cases{
		"one that is divided stays where it began": {
			func(h *hub) {
				h.create(job, divided).settle().policy(job, onlyIn("a", evenly)).pass(job)
				if diff := gocmp.Diff(map[string]int32{"a": 2, "b": 2}, completions(h)); diff != "" {
					t.Error(diff)
				}
			}, want{of: job, orders: "a b", remark: ReasonPlacementFallsShort}},
		"and does not fail over": {
			func(h *hub) { h.create(job, divided).settle().taint("a", corev1.TaintEffectNoExecute).settle() }, want{of: job, held: "a b", remark: ReasonCannotEvict}},
		"an Indexed one is not divided": {
			func(h *hub) { h.create(job, divided).edit(job, "{spec: {completionMode: Indexed}}").settle() },
			want{of: job, held: "none", failure: workv1alpha2.ReasonSchedulerError}},
		"one that has finished is not run again": {
			func(h *hub) {
				h.create(job, divided).settle().edit(job, `{status: {conditions: [{type: Complete, status: "True"}]}}`).policy(job, inA).settle()
			},
			want{of: job, orders: "a:freeze(JobFinished) b:freeze(JobFinished)"}},
	}.check(t, func(h *hub) { h.policy(job, evenly) })
}

func TestAFinishedPartPassesItsParallelismOn(t *testing.T) {
	before := []workv1alpha2.TargetCluster{{Name: "a", Replicas: 1}, {Name: "b"}}
	for finished, want := range map[string]map[string]int32{"": {"a": 1, "b": 0}, "a": {"a": 0, "b": 1}, "ab": {"a": 1, "b": 0}} {
		after := passOnParallelism(before, map[string]int32{"a": 2, "b": 2}, func(cluster string) bool { return strings.Contains(finished, cluster) })
		if diff := gocmp.Diff(want, sharesOf(after)); diff != "" {
			t.Errorf("with %q finished: %s", finished, diff)
		}
	}
}
