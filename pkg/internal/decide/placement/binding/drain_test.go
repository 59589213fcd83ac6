package binding

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	byFreeRoom = "placement: {replicaScheduling: {replicaSchedulingType: Divided, weightPreference: {dynamicWeight: AvailableReplicas}}}"
	inAnyOne   = "placement: {spreadConstraints: [{maxGroups: 1}]}"
	withVolume = "spec: {replicas: 4, volumeClaimTemplates: [{metadata: {name: data}}], template: {spec: {containers: [{name: app}]}}}"
)

func (h *hub) mark(cluster, key string) *hub {
	h.clusters[cluster].Spec.Taints = append(h.clusters[cluster].Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	return h
}

func (h *hub) drain(cluster string) *hub { return h.mark(cluster, clusterv1alpha1.TaintDrain) }

func (h *hub) cordon(cluster string) *hub { return h.mark(cluster, clusterv1alpha1.TaintUnschedulable) }

func (h *hub) undrain(cluster string) *hub {
	spec := &h.clusters[cluster].Spec
	spec.Taints = slices.DeleteFunc(spec.Taints, func(taint corev1.Taint) bool { return taint.Key == clusterv1alpha1.TaintDrain })
	return h
}

func (h *hub) withRoom(a, b, c int32) *hub {
	h.free = map[string]int32{"a": a, "b": b, "c": c}
	return h
}

func (h *hub) rebalance(ref model.Ref) *hub {
	return h.editBinding(ref, func(b *bindings.Binding) { b.Spec.RescheduleTriggeredAt = &metav1.Time{Time: h.now} })
}

func (h *hub) drainsOf(ref model.Ref) bindings.Drains {
	record, err := bindings.ReadRecord(h.BindingOf(ref))
	if err != nil {
		h.t.Fatalf("%v", err)
	}
	return record.Drains
}

func reasonsOf(all map[string]bindings.Obstacle) string {
	var parts []string
	for _, cluster := range slices.Sorted(maps.Keys(all)) {
		parts = append(parts, cluster+":"+string(all[cluster].Reason))
	}
	return strings.Join(parts, " ")
}

func TestUndrainRestoresWhatADrainMoved(t *testing.T) {
	for name, c := range map[string]struct{ policy, before, during string }{
		"equal weights":                    {evenly, "a=2 b=2", "b=4"},
		"dynamic weights":                  {byFreeRoom, "a=3 b=1", "b=4"},
		"Aggregated":                       {byRoom, "a=4", "b=4"},
		"a second affinity":                {aThenB, "a=4", "b=4"},
		"Duplicated, with a replacement":   {inAnyOne, "a=4", "b=4"},
		"a returnAfterSeconds is not used": {strings.Replace(evenly, "Weighted", "Weighted, returnAfterSeconds: 3600", 1), "a=2 b=2", "b=4"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t).withRoom(30, 10, 0).policy(web, c.policy).create(web, fourPods).settle()
			h.expect(want{held: c.before})
			record := h.BindingOf(web).Annotations[bindings.RecordAnnotation]

			h.drain("a").settle().expect(want{held: c.during, event: "ClusterDrained"})
			h.restart().watch().settle().expect(want{held: c.during, quiet: true})
			// A placement from scratch would now prefer b.
			h.withRoom(5, 50, 0).undrain("a").settle().expect(want{held: c.before, event: "ClusterUndrained"})
			if got := h.BindingOf(web).Annotations; got[bindings.RecordAnnotation] != record || got[bindings.DrainedAnnotation] != "" {
				t.Errorf("the drain has left %v, want the record %s", got, record)
			}
		})
	}
}

func TestDrain(t *testing.T) {
	cases{
		"keeps the replicas until others are ready": {
			func(h *hub) {
				h.slow.Insert("b")
				h.drain("a").settle().restart().settle()
			}, want{orders: "a=2 b=4"}},
		"waits for no turn": {
			func(h *hub) {
				h.turn = noon.AddDate(0, 0, 1)
				h.drain("a").settle()
			}, want{held: "b=4"}},
		"passes over a cluster without room": {func(h *hub) { h.join("c").withRoom(0, 0, 9).drain("a").settle() }, want{held: "b=2 c=2"}},
		"and a cordoned one":                 {func(h *hub) { h.join("c").cordon("b").drain("a").settle() }, want{held: "b=2 c=2"}},
		"goes on once there is room":         {func(h *hub) { h.withRoom(0, 0, 0).drain("a").settle().withRoom(0, 2, 0).settle() }, want{held: "b=4"}},
		"keeps new workloads away":           {func(h *hub) { h.drain("a").policy(db, evenly).create(db, fourPods).settle() }, want{of: db, held: "b=4"}},
		"and its end does not move those": {
			func(h *hub) { h.drain("a").policy(db, evenly).create(db, fourPods).settle().undrain("a").settle() }, want{of: db, held: "b=4"}},
		"moves a workload at zero": {func(h *hub) { h.scale(web, 0).settle().drain("a").settle() }, want{held: "b=0"}},
		"and brings it back":       {func(h *hub) { h.scale(web, 0).settle().drain("a").settle().undrain("a").settle() }, want{held: "a=0 b=0"}},
		"can be called off halfway, with no room to spare": {
			func(h *hub) {
				h.slow.Insert("b")
				h.drain("a").settle().withRoom(0, 0, 0).undrain("a").settle()
			}, want{orders: "a=2 b=2"}},
	}.check(t, func(h *hub) { runningEvenly(h.withRoom(9, 9, 9)) })
}

func TestUndrain(t *testing.T) {
	cases{
		"keeps the replicas elsewhere until those that return are ready": {
			func(h *hub) {
				h.slow.Insert("a")
				h.undrain("a").settle().restart().settle()
			}, want{orders: "a=2 b=4"}},
		"divides a count that has changed": {func(h *hub) { h.scale(web, 8).settle().undrain("a").settle() }, want{held: "a=4 b=4"}},
		"follows a placement that has changed": {
			func(h *hub) { h.policy(web, aThenB).settle().undrain("a").settle() }, want{held: "a=4"}},
		"moves nothing if that leaves the cluster out": {
			func(h *hub) { h.policy(web, onlyIn("b", evenly)).settle().undrain("a").settle() }, want{held: "b=4"}},
		"waits for the end of a cordon": {func(h *hub) { h.cordon("a").undrain("a").settle() }, want{held: "b=4", remark: ReasonCannotReturn}},
		"and then goes on":              {func(h *hub) { h.cordon("a").undrain("a").settle().taint("a").settle() }, want{held: "a=2 b=2"}},
		"waits for room":                {func(h *hub) { h.withRoom(1, 9, 9).undrain("a").settle() }, want{held: "b=4", remark: ReasonCannotReturn}},
		"forgets a cluster that has left": {
			func(h *hub) { h.unjoin("a", false).settle().join("a").settle() }, want{held: "b=4"}},
	}.check(t, func(h *hub) {
		runningEvenly(h.withRoom(9, 9, 9))
		h.drain("a").settle()
	})
}

func TestTwoDrainsEndInEitherOrder(t *testing.T) {
	for _, order := range [][2]string{{"a", "b"}, {"b", "a"}} {
		h := newHub(t).join("c").withRoom(30, 20, 10).policy(web, byFreeRoom).create(web, fourPods).scale(web, 6).settle()
		h.expect(want{held: "a=3 b=2 c=1"})
		h.drain("a").settle().drain("b").settle().expect(want{held: "c=6"})
		h.undrain(order[0]).settle().undrain(order[1]).settle().expect(want{held: "a=3 b=2 c=1"})
	}
}

func TestWhatADrainCannotMoveStaysAndSaysWhy(t *testing.T) {
	const directly = "failover: {cluster: {purgeMode: Directly}}, "
	suspend := func(b *bindings.Binding) { b.Spec.Suspension = &workv1alpha2.Suspension{Scheduling: new(true)} }
	for name, c := range map[string]struct {
		of             model.Ref
		policy, fields string
		then           func(*hub)
		want           model.Reason
	}{
		"only that cluster fits": {web, inA, fourPods, nothing, bindings.ObstacleNoClusterFit},
		"no room, by weight":     {web, evenly, fourPods, func(h *hub) { h.withRoom(9, 1, 0) }, bindings.ObstacleNoRoom},
		"no room, by capacity":   {web, byFreeRoom, fourPods, func(h *hub) { h.withRoom(9, 1, 0) }, bindings.ObstacleNoRoom},
		"no room for a whole":    {web, inAnyOne, fourPods, func(h *hub) { h.withRoom(9, 3, 0) }, bindings.ObstacleNoRoom},
		"the other is down":      {web, evenly, fourPods, func(h *hub) { h.down("b") }, bindings.ObstacleNoRoom},
		"Duplicated everywhere":  {web, "placement: {}", fourPods, nothing, bindings.ObstacleDuplicated},
		"volume claims":          {db, evenly, withVolume, nothing, bindings.ObstacleVolumeClaims},
		"a Job":                  {job, aThenB, "spec: {template: {spec: {containers: [{name: app}]}}}", nothing, bindings.ObstacleRunning},
		"purgeMode Directly":     {web, directly + aThenB, fourPods, nothing, bindings.ObstacleNoOverlap},
		"a toleration": {
			web, strings.Replace(evenly, "{", "{clusterTolerations: [{key: tideway.io/drain, operator: Exists}], ", 1), fourPods, nothing, bindings.ObstacleTolerated},
		"suspended dispatching": {
			web, evenly, fourPods, func(h *hub) { h.policy(web, "suspension: {dispatching: true}, "+evenly) }, bindings.ObstacleSuspended},
		"suspended scheduling": {web, evenly, fourPods, func(h *hub) { h.editBinding(web, suspend) }, bindings.ObstacleSuspended},
		"no policy":            {web, evenly, fourPods, func(h *hub) { h.noPolicy(web) }, bindings.ObstacleFrozen},
		"a ConfigMap":          {settings, "placement: {}", "data: {}", nothing, bindings.ObstacleNothingRuns},
		"a volume claim":       {data, aThenB, "spec: {}", nothing, bindings.ObstacleNothingRuns},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t).withRoom(10, 9, 0).policy(c.of, c.policy).create(c.of, c.fields).settle()
			before := h.held(c.of)
			c.then(h)
			h.drain("a").settle().expect(want{of: c.of, held: before})
			if got := reasonsOf(h.drainsOf(c.of).Stays); got != "a:"+string(c.want) {
				t.Errorf("it stays for %q, want %s", got, c.want)
			}
			h.undrain("a").settle().expect(want{of: c.of, held: before})
			if text := h.BindingOf(c.of).Annotations[bindings.RecordAnnotation]; strings.Contains(text, "drains") {
				t.Errorf("the record is still %s", text)
			}
		})
	}
}

func TestAWorkloadThatStaysGrowsElsewhere(t *testing.T) {
	cases{
		"if there is room":            {func(h *hub) { h.withRoom(9, 9, 0).scale(db, 8).settle() }, want{of: db, held: "a=2 b=6"}},
		"and otherwise by its policy": {func(h *hub) { h.withRoom(9, 0, 0).scale(db, 8).settle() }, want{of: db, held: "a=4 b=4"}},
		"but wakes beside its volumes": {
			func(h *hub) { h.withRoom(9, 9, 0).scale(db, 0).settle().scale(db, 4).settle() }, want{of: db, held: "a=2 b=2"}},
	}.check(t, func(h *hub) { h.policy(db, evenly).create(db, withVolume).settle().drain("a").settle() })
}

func TestAChangeOfPlacementEndsAStayInTheSameWrite(t *testing.T) {
	h := newHub(t).policy(db, evenly).create(db, withVolume).settle().drain("a").settle()
	h.slow.Insert("b")
	if stays := reasonsOf(h.policy(db, onlyIn("b", evenly)).pass(db).drainsOf(db).Stays); stays != "" {
		t.Errorf("it is on its way out, and is said to stay for %s", stays)
	}
}

func TestARebalancerMovesWhatADrainDoesNot(t *testing.T) {
	cases{
		"a workload with claims": {
			func(h *hub) {
				h.policy(db, evenly).create(db, withVolume).settle().drain("a").settle().rebalance(db).settle()
			},
			want{of: db, held: "b=4", event: "VolumeClaimsLeftBehind"}},
		"which does not come back to older data": {
			func(h *hub) {
				h.policy(db, evenly).create(db, withVolume).settle().drain("a").rebalance(db).settle().undrain("a").settle()
			}, want{of: db, held: "b=4"}},
		"one that must not run twice, which stops first": {
			func(h *hub) {
				h.turn = noon.AddDate(0, 0, 1)
				h.policy(web, "failover: {application: {purgeMode: Directly}}, "+aThenB).create(web, fourPods).settle().drain("a").rebalance(web).pass(web)
			}, want{orders: "a:delete(PlacementDropped) b:freeze(PurgePending)"}},
	}.check(t, nothing)
}

func TestAnObjectWithoutReplicasAccompaniesTheWorkloads(t *testing.T) {
	h := newHub(t).withRoom(9, 9, 0).policy(web, aThenB).create(web, fourPods).policy(settings, aThenB).create(settings, "data: {}").settle()
	inAOnly := h.held(settings)
	clusters := func(want string) {
		t.Helper()
		if got := strings.Join(slices.Sorted(maps.Keys(h.copies[settings])), " "); got != want {
			t.Fatalf("the ConfigMap is in %q, want %q", got, want)
		}
	}
	h.drain("a").settle()
	clusters("a b")
	h.restart().watch().settle().expect(want{quiet: true})

	h.slow.Insert("a")
	h.undrain("a").settle().expect(want{orders: "a=4 b=4"})
	clusters("a b")
	h.slow.Delete("a")
	h.settle().settle().expect(want{of: settings, held: inAOnly})
}

func TestACronJobMovesBetweenItsJobs(t *testing.T) {
	nightly := model.NewRef("batch/v1", "CronJob", "shop", "nightly")
	policy := strings.Replace(aThenB, "{", "{replicaScheduling: {replicaSchedulingType: Divided}, ", 1)
	h := newHub(t).withRoom(9, 9, 0).policy(nightly, policy).create(nightly, "spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: app}]}}}}}").settle()
	clusters := func() string { return strings.Join(namesOf(h.BindingOf(nightly).Spec.Clusters), " ") }

	h.copies[nightly]["a"].Status = []byte(`{"active": [{"name": "nightly-1"}]}`)
	if h.drain("a").pass(nightly); clusters() != "a" || reasonsOf(h.drainsOf(nightly).Stays) != "a:Running" {
		t.Fatalf("with a Job running it is in %q, for %v", clusters(), h.drainsOf(nightly))
	}
	h.copies[nightly]["a"].Status = []byte(`{}`)
	if h.settle(); clusters() != "b" {
		t.Fatalf("after the Job it is in %q, want b", clusters())
	}
	if h.undrain("a").settle(); clusters() != "a" {
		t.Fatalf("after the drain it is in %q, want a", clusters())
	}
}
