//go:build upgrade

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var upgradeFrom = flag.String("upgrade.from", "", "the commit of the release to upgrade from")

const (
	cronJobs = "{apiVersion: batch/v1, kind: CronJob}"
	// databases is so many that some would wake in the wrong member, if a tie decided.
	databases = 8
)

// TestUpgrade lets an earlier release store a fleet, and then replaces its hub with this one.
func TestUpgrade(t *testing.T) {
	ownLane(t)
	earlier := buildRelease(t, *upgradeFrom)
	must(t)(run("", filepath.Join(earlier, "tidectl"), "sandbox", "up", "--members", "2", "--dir", filepath.Join(fleetsDir, t.Name())))
	f := ownFleet(t, 2)
	awake, asleep := f.newScope(t), f.newScope(t)
	storeRunningWorkloads(awake)
	storeOtherKinds(awake)
	storeSleepingWorkloads(asleep)
	before := slices.Concat(awake.inventory(), asleep.inventory())

	restart := f.stopTideway(t)
	program := filepath.Join(earlier, "tideway")
	if err := os.Remove(program); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(filepath.Join(binDir, "tideway"), program); err != nil {
		t.Fatal(err)
	}
	restart()

	awake.touchEveryCopy()
	asleep.touchEveryCopy()
	after := slices.Concat(awake.inventory(), asleep.inventory())
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("the upgrade changed the members (-before +after):\n%s", diff)
	}
	t.Logf("compared %d objects", len(before))

	// The base counts and the suspension are those that the earlier release recorded.
	awake.apply(f.hub, scalingPlan("day", targetDeployment("raised"), window("day", closed, "minReplicas: 6")))
	awake.awaitEach("deployments/raised", replicas, "1", "1")
	asleep.apply(f.hub, nightPlan(closed))
	asleep.awaitEach(web, replicas, "2", "2")
	asleep.awaitEach("cronjobs/report", "{.spec.suspend}", "false", "false")
	for i := range databases {
		asleep.await(f.hub, fmt.Sprintf("resourcebindings/db%d-statefulset", i), shares, "member1=1")
	}

	// What the earlier release placed can be staged, and no pod is replaced for that.
	const names = "{.items[*].metadata.name}"
	sets := awake.get(f.members[1], "replicasets", names)
	awake.apply(f.hub, strategy(canaryThenApproval(f.members[0])))
	awake.annotate(f.hub, "propagationpolicies/all", "tideway.io/rollout=careful")
	awake.await(f.hub, webRollout, rolloutPhase, "Complete")
	awake.kubectl(f.hub, "set", "image", web, "app=app:2")
	awake.await(f.hub, webRollout, rolloutPhase, "AwaitingApproval")
	awake.check(f.members[0], web, podImage, "app:2")
	awake.check(f.members[1], "replicasets", names, sets)
}

// buildRelease builds the programs of a commit, and returns their folder.
func buildRelease(t *testing.T, commit string) string {
	t.Helper()
	if commit == "" {
		t.Fatal("name the release to upgrade from with -upgrade.from")
	}
	dir := t.TempDir()
	archive := filepath.Join(dir, "source.tar")
	must(t)(run("", "git", "-C", "../..", "archive", "--output", archive, commit))
	must(t)(run("", "tar", "-C", dir, "-xf", archive))
	must(t)(run("", "go", "build", "-C", dir, "-o", "bin/", "./cmd/..."))
	return filepath.Join(dir, "bin")
}

func storeRunningWorkloads(s scope) {
	const volumes = "volumes: [{name: a, configMap: {name: settings}}, {name: b, persistentVolumeClaim: {claimName: data}}, {name: c, secret: {secretName: db}}]"
	s.apply(s.hub,
		policy("all", deployments, "propagateDeps: true, "+evenly),
		override("mirror", "{apiVersion: apps/v1, kind: Deployment, name: web}", in("member2", "imageOverrider: [{component: Registry, operator: replace, value: registry.example}]")),
		claimManifest,
		configMap("settings", "a"),
		"{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: guessable}}",
		deployment(4),
		withPod(workload("Deployment", "files", 2), volumes),
		retaining(workload("Deployment", "own", 2)),
		workload("Deployment", "raised", 2),
		scalingPlan("day", targetDeployment("raised"), window("day", opened, "minReplicas: 6")))
	s.awaitEach(web, settledAt, "2 2", "2 2")
	s.awaitEach("deployments/raised", settledAt, "3 3", "3 3")
	s.awaitEach("deployments/files", "{.status.replicas}", "1", "1")
	s.awaitEach("deployments/own", settledAt, "1 1", "1 1")
	s.scale(s.members[1], "deployments/own", 5)
	s.await(s.hub, "deployments/own", settledAt, "6 6")
}

// storeOtherKinds has what later releases place or render otherwise.
func storeOtherKinds(s scope) {
	const others = `{apiVersion: v1, kind: Service}, {apiVersion: v1, kind: ServiceAccount, name: robot}, {apiVersion: batch/v1, kind: Job}, ` + cronJobs
	s.apply(s.hub, policy("others", others, evenly), cronJob("invoice", true),
		"{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, selector: {app: web}, ports: [{port: 80}]}}",
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}, imagePullSecrets: [{name: registry}]}",
		"{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}")
	s.awaitEach("cronjobs/invoice", "{.spec.suspend}", "true", "true")
	s.awaitEach("services/web", "{.spec.type}", "NodePort", "NodePort")
	s.awaitEach("serviceaccounts/robot", "{.imagePullSecrets[*].name}", "registry", "registry")
	s.await(s.hub, "jobs/once", condition("Complete", "status"), "True")
}

func storeSleepingWorkloads(s scope) {
	// The databases get their volumes in member1, and sleep when member2 could take them too.
	uncordon := s.taint(s.members[1], "NoSchedule")
	s.apply(s.hub, policy("databases", statefulSets, evenly))
	for i := range databases {
		name := fmt.Sprint("db", i)
		s.apply(s.hub, strings.Replace(workload("StatefulSet", name, 1), "spec: {",
			"spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}], ", 1))
		s.await(s.members[0], "statefulsets/"+name, "{.status.replicas}", "1")
	}
	uncordon()

	s.apply(s.hub, policy("web", deployments, evenly), deployment(4), policy("report", cronJobs, duplicated), cronJob("report", false))
	s.awaitEach(web, settledAt, "2 2", "2 2")
	s.apply(s.hub, nightPlan(opened))
	s.awaitEach("cronjobs/report", "{.spec.suspend}", "true", "true")
	s.awaitEach("pods", "{.items[*].metadata.name}", "", "")
}

func nightPlan(times string) string {
	const others = "{apiVersion: apps/v1, kind: StatefulSet, selector: {}}, {apiVersion: batch/v1, kind: CronJob, selector: {}}"
	return scalingPlan("night", everyDeployment+", "+others, sleeping(times))
}

// inventory has a line for each object in the members, with its identity and what it runs.
func (s scope) inventory() (lines []string) {
	const line = `{range .items[*]}{.metadata.namespace}/{.metadata.name} ` + alive + ` {.spec.replicas}{.spec.suspend}` +
		`{.spec.clusterIPs}{.spec.ipFamilies}{.spec.ports[*].nodePort}{.imagePullSecrets}{"\n"}{end}`
	for _, member := range s.members {
		for _, resource := range strings.Fields("pods deployments replicasets statefulsets jobs cronjobs services serviceaccounts configmaps secrets persistentvolumeclaims") {
			for object := range strings.Lines(s.get(member, resource, line)) {
				lines = append(lines, member.name+" "+resource+" "+object)
			}
		}
	}
	return lines
}

// touchEveryCopy labels every template, and waits until the hub has written each copy anew.
func (s scope) touchEveryCopy() {
	const resources = "deployments,statefulsets,cronjobs,services,configmaps,secrets,persistentvolumeclaims"
	s.kubectl(s.hub, "label", resources, "--all", "example.com/touched=true")
	for _, member := range s.members {
		s.until("the copies without the label in "+member.name, "", func() (string, error) {
			return s.try(member, "", "get", resources, "--selector", "karmada.io/managed,!example.com/touched", "--output", "name")
		})
	}
}

const (
	// alive is an object's identity, and whether it is being deleted.
	alive = uid + "{.metadata.deletionTimestamp}"

	claimManifest = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}"
)

// taint sets a member's only taint, until the function that it returns is called or the test ends.
func (s scope) taint(member *cluster, effect string) (end func()) {
	set := func(taints string) {
		object := "clusters/" + member.name
		s.patch(s.hub, object, `{"spec":{"taints":`+taints+`}}`)
		s.untilTrue("that the hub has seen the taints of "+member.name, func() bool {
			generation, observed, _ := strings.Cut(s.get(s.hub, object, "{.metadata.generation} "+condition("Ready", "observedGeneration")), " ")
			return generation == observed
		})
	}
	set(`[{"key":"example.com/test","effect":"` + effect + `"}]`)
	end = func() { set("null") }
	s.Cleanup(end)
	return end
}
