package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/cli/moves"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

const (
	aggregated = "placement: {replicaScheduling: {replicaDivisionPreference: Aggregated}}"
	taintKeys  = "{.spec.taints[*].key}"
)

// fleetFeed is a command's watch. It runs the fleet while the command waits, and times out after the scope's patience.
type fleetFeed struct {
	s       scope
	cluster string
	end     time.Time
	// read is how much of the fleet's trace it has passed on.
	read int
}

func (f *fleetFeed) Next(context.Context) (changes []moves.Change, err error) {
	if f.read == 0 {
		f.read = len(f.s.fleet.Trace)
		for _, object := range f.s.server(hub).All() {
			changes = f.add(changes, object, false)
		}
		return changes, nil
	}
	for len(changes) == 0 {
		if f.read == len(f.s.fleet.Trace) && !f.s.step() && !f.s.tick(f.end) {
			return nil, context.DeadlineExceeded
		}
		for _, change := range f.s.fleet.Trace[f.read:] {
			switch {
			case change.Server != hub.name:
			case change.New == nil:
				changes = f.add(changes, change.Old, true)
			default:
				changes = f.add(changes, change.New, false)
			}
		}
		f.read = len(f.s.fleet.Trace)
	}
	return changes, nil
}

func (f *fleetFeed) add(changes []moves.Change, object *apiserver.Object, deleted bool) []moves.Change {
	change := moves.Change{Deleted: deleted}
	switch {
	case object.GroupKind.Kind == "ResourceBinding":
		change.Binding = &workv1alpha2.ResourceBinding{}
		f.s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Unstructured().Object, change.Binding))
	case object.GroupKind.Kind == "Cluster" && object.Name == f.cluster:
		change.Cluster = &clusterv1alpha1.Cluster{}
		f.s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Unstructured().Object, change.Cluster))
	default:
		return changes
	}
	return append(changes, change)
}

// moving returns all that tidectl drain, undrain or rebalance prints, with single spaces. An error comes last.
func (s scope) moving(dryRun bool, command func(*moves.Hub) (*moves.Report, error)) string {
	s.Helper()
	var out strings.Builder
	h, err := moves.Connect(s.config(hub), &out)
	s.must(err)
	h.Watch = func(_ context.Context, cluster string) (moves.Feed, error) {
		return &fleetFeed{s: s, cluster: cluster, end: s.now().Add(patience)}, nil
	}
	report, err := command(h)
	switch {
	case report != nil && dryRun:
		s.must(report.Print(&out))
	case report != nil:
		s.must(report.PrintRest(&out))
	}
	if err == nil {
		err = report.Err()
	}
	if err != nil {
		fmt.Fprintln(&out, "error:", err)
	}
	var lines []string
	for line := range strings.Lines(out.String()) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n")
}

func (s scope) carryOut(d moves.Direction, member *cluster) string {
	return s.moving(false, func(h *moves.Hub) (*moves.Report, error) { return d.Run(s.Context(), h, member.name) })
}

func (s scope) dryRun(d moves.Direction, member *cluster) string {
	return s.moving(true, func(h *moves.Hub) (*moves.Report, error) { return d.Preview(s.Context(), h, member.name) })
}

func (s scope) printed(got string, want ...string) {
	s.Helper()
	if all := strings.Join(want, "\n"); !matches(got, all) || strings.Contains(got, "error: ") != strings.Contains(all, "error: ") {
		s.Errorf("tidectl printed:\n%s\nwant:\n%s", got, all)
	}
}

func (s scope) setDrain(member *cluster, on bool) {
	taints := "null"
	if on {
		taints = `[{"key": "tideway.io/drain", "effect": "NoSchedule"}]`
	}
	s.patch(hub, "clusters/"+member.name, `{"spec":{"taints":`+taints+`}}`)
}

// keepReady fails the test if a change in any member leaves the Deployment web with fewer ready pods in all.
func (s scope) keepReady(total int64) {
	ref := s.ref(hub, web)
	ready := map[string]int64{}
	for _, member := range s.members {
		if held := s.server(member).Get(ref); held != nil {
			ready[member.name] = held.Int("status", "readyReplicas")
		}
		s.server(member).OnChange(func(change apiserver.Change) {
			switch {
			case change.New != nil && change.New.Ref == ref:
				ready[member.name] = min(change.New.Int("status", "readyReplicas"), change.New.Int("spec", "replicas"))
			case change.New == nil && change.Old.Ref == ref:
				ready[member.name] = 0
			default:
				return
			}
			var sum int64
			for _, count := range ready {
				sum += count
			}
			if sum < total {
				s.Errorf("only %v are ready, of %d", ready, total)
			}
		})
	}
}

// runSlowWeb has six replicas, each of which takes a while to turn Ready.
func (s scope) runSlowWeb(placement string) {
	s.apply(hub, deployment(6))
	s.patch(hub, web, startup("20s"))
	s.apply(hub, policy("web", targetDeployment("web"), placement))
	s.awaitRollout(web)
	s.rest()
	s.keepReady(6)
}

func TestADrainAndAnUndrainNeverDipThoughTheHubRestarts(t *testing.T) {
	for name, placement := range map[string]string{
		"static weights": weighted, "dynamic weights": "placement: {" + byCapacity + "}",
		"Aggregated": aggregated, "Duplicated": "placement: {" + inOrder + "}",
		"a short grace period": "propagateDeps: true, failover: {application: {decisionConditions: {tolerationSeconds: 600}, gracePeriodSeconds: 1}}, " + weighted,
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t, pulling(member2))
			s.runSlowWeb(placement)
			before := s.get(hub, webBinding, shares)
			restartOften := func() {
				for range 6 {
					s.advance(5 * time.Second)
					s.restartHub()
				}
			}

			s.setDrain(member1, true)
			restartOften()
			s.await(member1, web, replicas, absent)
			s.rest()
			s.checkWhy(hub, "deployment/web", "a drain of member1 has placed it in other clusters")

			s.setDrain(member1, false)
			restartOften()
			s.awaitRollout(web)
			s.check(hub, webBinding, shares, before)
		})
	}
}

func TestDrainAndUndrainWaitAndReport(t *testing.T) {
	s := newScope(t)
	s.apply(hub, workload("Deployment", "other", 2), policy("other", targetDeployment("other"), inMember2),
		configMap("settings", "a"), policy("settings", configMaps, duplicated))
	s.runSlowWeb(weighted)
	const out, back = "member1 3 -> 0, member2 2 -> 4, member3 1 -> 2", "member1 0 -> 3, member2 4 -> 2, member3 2 -> 1"
	const kept = "Staying, with no replicas to move: ConfigMap (1)"
	untouched := s.get(hub, "resourcebindings/other-deployment", version)

	changes := len(s.fleet.Trace)
	s.printed(s.dryRun(moves.Drain, member1), "Would move:", "Deployment test/web "+out, kept)
	if s.settle(); len(s.fleet.Trace) != changes {
		t.Errorf("a dry run has changed %v", s.fleet.Trace[changes:])
	}
	s.printed(s.carryOut(moves.Drain, member1), "cluster/member1 draining", "moving Deployment test/web: "+out, "moved Deployment test/web (1 of 1)", kept)
	s.check(member1, web, replicas, absent)
	s.check(member1, settings, managed, "true")
	s.checkWhy(hub, "deployment/web", "member1   is drained")
	s.printed(s.carryOut(moves.Drain, member1), "cluster/member1 already draining", kept)

	s.printed(s.dryRun(moves.Undrain, member1), "Would move:", "Deployment test/web "+back)
	s.printed(s.carryOut(moves.Undrain, member1), "cluster/member1 undraining", "moving Deployment test/web: "+back, "moved Deployment test/web (1 of 1)")
	s.check(member1, web, settledAt, "3 3")
	s.check(hub, "resourcebindings/other-deployment", version, untouched)
	s.printed(s.carryOut(moves.Undrain, member1), "error: the cluster is not drained")
}

func TestADrainListsWhatCannotMoveAsItsDryRunDoes(t *testing.T) {
	s := newScope(t)
	claiming := strings.Replace(workload("StatefulSet", "db", 3), "template: {", "volumeClaimTemplates: [{metadata: {name: data}}], template: {", 1)
	s.apply(hub, claiming, policy("db", statefulSets, evenly), migrationJob("1h", "completions: 1"), policy("jobs", jobs, "placement: {"+inOrder+"}"))
	for name, placement := range map[string]string{"all": duplicated, "broken": evenly, "only": inMember1, "orphan": evenly} {
		s.apply(hub, workload("Deployment", name, 3), policy(name, targetDeployment(name), placement))
	}
	s.awaitRollout("deployments/broken")
	s.awaitRollout("deployments/orphan")
	s.kubectl(hub, "delete", "propagationpolicies/orphan")
	s.patch(hub, "resourcebindings/broken-deployment", `{"metadata":{"annotations":{"tideway.io/progress":"{"}}}`)
	s.settle()

	blocked := []string{
		"Cannot move:", "Deployment test/all Duplicated: *", "Deployment test/broken Frozen: *", "Deployment test/only NoClusterFit: *member1 is drained*",
		"Deployment test/orphan Frozen: no policy *", "Job test/migrate Running: *", "StatefulSet test/db VolumeClaims: *", "error: 6 workloads cannot move",
	}
	s.printed(s.dryRun(moves.Drain, member1), append([]string{"Nothing would move."}, blocked...)...)
	writes := s.countWrites(member1)
	s.printed(s.carryOut(moves.Drain, member1), append([]string{"cluster/member1 draining"}, blocked...)...)
	if s.advance(10 * time.Minute); len(writes()) > 0 {
		t.Errorf("the drained member got the writes %q", writes())
	}
	s.checkWhy(hub, "statefulset/db", "member1: it stays though the cluster is drained: its volumes are there")
}

func TestADrainThatTimesOutGoesOn(t *testing.T) {
	s := newScope(t)
	s.runSlowWeb(weighted)
	s.fleet.Member(member2.name).SetUnschedulable(true)
	s.printed(s.carryOut(moves.Drain, member1), "cluster/member1 draining", "moving *",
		"waiting for Deployment test/web: *it keeps 2 until more replicas are ready*", "error: timed out while waiting for 1 workload; the hub goes on")
	s.fleet.Member(member2.name).SetUnschedulable(false)
	s.printed(s.carryOut(moves.Drain, member1), "cluster/member1 already draining", "moving Deployment test/web: already on its way", "moved Deployment test/web (1 of 1)")
}

func TestUndrainLeavesACordon(t *testing.T) {
	s := newScope(t)
	s.runSlowWeb(weighted)
	s.patch(hub, "clusters/member1", `{"spec":{"taints":[{"key": "cluster.karmada.io/unschedulable", "effect": "NoSchedule"}]}}`)
	s.carryOut(moves.Drain, member1)
	s.printed(s.carryOut(moves.Undrain, member1), "cluster/member1 undraining", "Cannot move:", "Deployment test/web Unavailable: the cluster is cordoned*",
		"Note: member1 keeps its cordon*", "error: 1 workload cannot move")
	s.check(hub, "clusters/member1", taintKeys, "cluster.karmada.io/unschedulable")
	s.rest()
	s.patch(hub, "clusters/member1", `{"spec":{"taints":null}}`)
	s.awaitEach(web, settledAt, "3 3", "2 2", "1 1")
}

func TestADrainOfAMemberThatIsDownDoesNotHang(t *testing.T) {
	s := newScope(t)
	s.apply(hub, deployment(6), policy("web", deployments, weighted))
	s.rest()
	end := s.outage(member1)
	s.await(hub, "clusters/member1", condition("Ready", "status"), "False")
	s.printed(s.carryOut(moves.Drain, member1), "cluster/member1 draining", "Cannot move:", "Deployment test/web Unavailable: it is no longer placed there*", "error: *")
	s.awaitReady(member2, web, 4)
	end()
	s.await(member1, web, replicas, absent)
}

func TestTheLastClusterIsNotDrained(t *testing.T) {
	s := newScope(t, withMembers(2))
	s.apply(hub, deployment(2), policy("web", deployments, evenly))
	s.rest()
	s.carryOut(moves.Drain, member1)
	s.printed(s.carryOut(moves.Drain, member2), "error: no other cluster is Ready and not drained*")
	s.check(hub, "clusters/member2", taintKeys, "")
}

func TestADrainMovesASleepingWorkloadWithoutWakingIt(t *testing.T) {
	s := newScope(t)
	s.apply(hub, deployment(6), policy("web", deployments, weighted))
	s.rest()
	s.apply(hub, `{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPlan, metadata: {name: nights}, spec: {targets: [`+targetDeployment("web")+`],
		windows: [{name: lunch, start: "0 13 * * *", duration: 1h, sleep: true}]}}`)
	s.advance(time.Hour)
	s.awaitEach(web, replicas, "0", "0", "0")
	s.printed(s.carryOut(moves.Drain, member1), "cluster/member1 draining", "moving Deployment test/web: leaves member1", "moved *")
	s.awaitEach(web, replicas, absent, "0", "0")
	s.advance(time.Hour)
	s.awaitEach(web, settledAt, absent, "4 4", "2 2")
	s.carryOut(moves.Undrain, member1)
	s.awaitEach(web, settledAt, "3 3", "2 2", "1 1")
}

func TestADrainKeepsWhatMembersHaveChosenThemselves(t *testing.T) {
	s := newScope(t)
	s.apply(hub, retaining(deployment(2)), policy("web", deployments, inTwo))
	s.awaitRollout(web)
	s.scale(member1, web, 5)
	s.await(hub, web, settledAt, "6 6")
	s.rest()
	s.keepReady(6)
	s.printed(s.carryOut(moves.Drain, member1), "cluster/member1 draining", "moving *", "moved *")
	s.awaitEach(web, settledAt, absent, "6 6")
	s.rest()
	s.printed(s.carryOut(moves.Undrain, member1), "cluster/member1 undraining", "moving *", "moved *")
	s.check(member1, web, managed, "true")
}

func TestADrainKeepsAWorkloadOfComponentsUntilItsReplacementIsHealthy(t *testing.T) {
	s := newScope(t)
	one := s.installWidgets()
	s.apply(member1, widgetCRD)
	s.apply(member2, widgetCRD)
	s.apply(hub, customization("parts", map[string]string{
		"componentResource":    `function GetComponents() return {{name = "manager", replicas = 1}, {name = "worker", replicas = 2}} end`,
		"healthInterpretation": `function InterpretHealth(w) return w.metadata.labels.up == "true" end`,
	}))
	s.rest()
	s.apply(hub, policy("parts", "{apiVersion: $NS.example/v1, kind: Widget}", "placement: {"+inOrder+"}"),
		"{apiVersion: $NS.example/v1, kind: Widget, metadata: {name: one}, spec: {size: 7}}")
	s.awaitEach(one, managed, "true", absent)
	for _, step := range []struct {
		drained  bool
		from, to *cluster
	}{{true, member1, member2}, {false, member2, member1}} {
		s.setDrain(member1, step.drained)
		s.advance(time.Hour)
		s.awaitEach(one, managed, "true", "true")
		s.patch(step.to, one, `{"metadata":{"labels":{"up":"true"}}}`)
		s.await(step.from, one, managed, absent)
	}
}

func TestRebalanceMovesVolumesOnlyByName(t *testing.T) {
	s := newScope(t)
	s.patch(hub, "clusters/member1", `{"spec":{"taints":[{"key": "example.com/new", "effect": "NoSchedule"}]}}`)
	claiming := strings.Replace(workload("StatefulSet", "db", 3), "template: {", "volumeClaimTemplates: [{metadata: {name: data}}], template: {", 1)
	s.apply(hub, claiming, policy("db", statefulSets, evenly), workload("Deployment", "other", 2), policy("other", targetDeployment("other"), inMember2))
	s.runSlowWeb(weighted)
	s.patch(hub, "clusters/member1", `{"spec":{"taints":null}}`)
	s.patch(hub, web, `{"metadata":{"labels":{"tier":"front"}}}`)
	s.advance(time.Second)
	rebalance := func(dryRun bool, selection moves.Selection) string {
		return s.moving(dryRun, func(h *moves.Hub) (*moves.Report, error) {
			if dryRun {
				return selection.Preview(s.Context(), h)
			}
			return selection.Run(s.Context(), h)
		})
	}
	const change, skipped = "member1 0 -> 3, member2 4 -> 2, member3 2 -> 1", "Skipped:\nStatefulSet test/db VolumeClaims: its data would stay behind*"
	db := s.get(hub, "resourcebindings/db-statefulset", shares)

	s.printed(rebalance(false, moves.Selection{Selector: "tier=back"}), `error: nothing that a policy has placed matches "tier=back"`)
	s.printed(rebalance(true, moves.Selection{Selector: "tier=front"}), "Would move:", "Deployment test/web "+change)
	s.printed(rebalance(true, moves.Selection{Namespace: s.namespace}), "Would move:", "Deployment test/web "+change, skipped, "Unchanged: 1")
	s.printed(rebalance(false, moves.Selection{Namespace: s.namespace}), "moving Deployment test/web: "+change, "moved Deployment test/web (1 of 1)", skipped, "Unchanged: 1")
	s.check(member1, web, settledAt, "3 3")
	s.check(hub, "resourcebindings/db-statefulset", shares, db)
	s.check(hub, "workloadrebalancers", "{.items[*].metadata.name}", "")

	s.printed(rebalance(false, moves.Selection{Namespace: s.namespace, Names: []string{"statefulset/db"}}),
		"moving StatefulSet test/db: member1 0 -> 1, *", "moved *", "Note: StatefulSet test/db has volume claims*")

	s.apply(hub, policy("other", targetDeployment("other"), "placement: {clusterAffinity: {clusterNames: [nowhere]}}"))
	s.advance(time.Second)
	for _, dryRun := range []bool{true, false} {
		s.printed(rebalance(dryRun, moves.Selection{Namespace: s.namespace, Names: []string{"deployment/other"}}),
			"*Cannot move:", "Deployment test/other NoClusterFit: *", "error: 1 workload cannot move")
	}
}

func TestADrainSendsNoReplicasWhereAWindowKeepsThemFromRunning(t *testing.T) {
	const stays = "Cannot move:\nDeployment test/web NoRoom: a perCluster window *\nerror: 1 workload cannot move"
	for name, c := range map[string]struct {
		bounds, drain, undrain string
	}{
		"a sleep in one":        {bounds: "sleep: true, perCluster: {clusterNames: [member2]}", drain: "*member1 3 -> 0, member3 1 -> 4*"},
		"a ceiling in one":      {bounds: "maxReplicas: 3, perCluster: {clusterNames: [member2]}", drain: "*member1 3 -> 0, member2 2 -> 3, member3 1 -> 3*"},
		"a ceiling in both":     {bounds: "maxReplicas: 2, perCluster: {clusterNames: [member2, member3]}", drain: "*" + stays},
		"a sleep in every one":  {bounds: "sleep: true, perCluster: {}", drain: "*member1 3 -> 0, member2 2 -> 4, member3 1 -> 2*"},
		"a sleep in the origin": {bounds: "sleep: true, perCluster: {clusterNames: [member1]}", drain: "*member1 3 -> 0*", undrain: "*" + stays},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.apply(hub, policy("web", deployments, weighted), deployment(6), scalingPlan("shop", targetDeployment("web"), window("local", opened, c.bounds)))
			s.rest()
			s.printed(s.dryRun(moves.Drain, member1), c.drain)
			s.printed(s.carryOut(moves.Drain, member1), c.drain)
			s.printed(s.carryOut(moves.Undrain, member1), "cluster/member1 undraining"+cmp.Or(c.undrain, "*"))

			s.patch(hub, shopPlan, `{"spec":{"suspend":true}}`)
			s.awaitEach(web, settledAt, "3 3", "2 2", "1 1")
		})
	}
}

func TestAnUndrainKeepsTheCopyInAClusterThatOnceFailedOver(t *testing.T) {
	s := newScope(t, withMembers(2))
	s.apply(hub, policy("settings", configMaps, duplicated), configMap("settings", "one"))
	s.awaitEach(settings, managed, "true", "true")
	s.patch(hub, "clusters/member1", `{"spec":{"taints":[{"key":"tideway.io/drain","effect":"NoSchedule"}]}}`)
	recovers := s.taint(member2, "NoExecute")
	s.await(member2, settings, uid, absent)
	recovers()
	s.await(member2, settings, managed, "true")
	s.rest()

	before := s.get(member2, settings, uid)
	s.patch(hub, "clusters/member1", `{"spec":{"taints":null}}`)
	s.rest()
	s.check(member2, settings, uid, before)
}
