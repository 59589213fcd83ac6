package scenarios

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

const (
	nights, keptPlan = "clusterscalingplans/nights", "scalingplans/cluster.nights"
	namespaceCounts  = "{.status.namespaces} {.status.wokenNamespaces}"
)

func nightsPlan(windows ...string) string {
	return fmt.Sprintf(`{apiVersion: scaling.tideway.io/v1alpha1, kind: ClusterScalingPlan, metadata: {name: nights},
		spec: {namespaceSelector: {matchLabels: {env: staging}}, targets: [%s], windows: [%s]}}`, everyDeployment, strings.Join(windows, ", "))
}

// staging makes a namespace that the plan nights selects, with the Deployment web of 2 replicas.
func (s scope) staging(name string) scope {
	s.Helper()
	s.apply(hub, "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+", labels: {env: staging}}}")
	s.in(name).apply(hub, deployment(2))
	return s.in(name)
}

func (s scope) pauseFor(plan string, duration time.Duration) time.Time {
	s.Helper()
	until := s.now().Add(duration).Truncate(time.Second)
	s.patch(hub, plan, fmt.Sprintf(`{"spec":{"pausedUntil":%q}}`, until.Format(time.RFC3339)))
	return until
}

func TestAClusterScalingPlanFollowsItsNamespaces(t *testing.T) {
	for name, mode := range map[string]option{"on a hub": withMembers(1), "standalone": standalone} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t, mode)
			s.apply(hub, deployment(2), nightsPlan(sleeping(opened)))
			system := s.staging("kube-addons")
			s.await(hub, nights, verdict("Ready"), "NoNamespaces: spec.namespaceSelector matches no namespace*")

			a, b := s.staging("a"), s.staging("b")
			a.await(hub, web, replicas, "0")
			b.await(hub, web, replicas, "0")
			s.await(hub, nights, verdict("Ready")+" "+namespaceCounts+" {.status.openWindows[*]}", "InEffect: night: asleep 2 0 night")
			a.awaitEvent(hub, "WindowApplied: *by window night of ClusterScalingPlan nights*")
			s.check(hub, web, replicas, "2")
			system.check(hub, web, replicas, "2")

			s.advance(time.Minute)
			written := s.countWrites(nil)
			s.restartHub()
			s.advance(2 * time.Minute)
			if writes := written(); len(writes) > 0 {
				t.Errorf("a restart wrote %q", writes)
			}

			s.patch(hub, "namespaces/a", `{"metadata":{"labels":{"env":"production"}}}`)
			a.await(hub, keptPlan, uid, absent)
			a.check(hub, web, replicas, "2")
			s.await(hub, nights, namespaceCounts, "1 0")

			// The garbage collector is told to do nothing, and the plan goes only once its targets are back.
			s.kubectl(hub, "delete", nights, "--cascade=orphan")
			b.check(hub, web, replicas, "2")
			b.check(hub, keptPlan, uid, absent)
		})
	}
}

func TestATeamsPauseOutlastsWhatHappensToTheClusterScalingPlan(t *testing.T) {
	s := newScope(t, standalone)
	a, b := s.staging("a"), s.staging("b")
	h := a.record(hub, "deployments")
	s.apply(hub, nightsPlan(sleeping(opened)))
	a.await(hub, web, replicas, "0")
	until := a.pauseFor(keptPlan, time.Hour)
	a.await(hub, web, replicas, "2")
	s.await(hub, nights, namespaceCounts+" {.status.woken[*].namespace}", "2 1 a")
	b.check(hub, web, replicas, "0")

	s.apply(hub, nightsPlan(window("day", closed, "minReplicas: 4"), sleeping(opened)))
	a.await(hub, keptPlan, "{.spec.windows[*].name}", "day night")
	s.pauseFor(nights, 3*time.Hour)
	b.await(hub, web, replicas, "2")
	s.await(hub, nights, verdict("Ready"), "Suspended: paused until *")
	s.patch(hub, nights, `{"spec":{"pausedUntil":null}}`)
	b.await(hub, web, replicas, "0")
	s.restartHub()

	s.advance(time.Hour)
	a.check(hub, web, replicas, "0")
	if slept := h.reached("web", 0).at; !slept.Equal(until) {
		t.Errorf("it slept again at %s, want %s", slept, until)
	}
	s.check(hub, nights, namespaceCounts, "2 0")
}

func TestAClusterScalingPlanLeavesATeamsOwnPlanAlone(t *testing.T) {
	s := newScope(t, standalone)
	a := s.staging("a")
	a.apply(hub, scalingPlan("cluster.nights", everyDeployment, window("later", closed, "minReplicas: 3")))
	s.apply(hub, nightsPlan(sleeping(opened)))
	a.await(hub, web, replicas, "0")
	a.check(hub, keptPlan, "{.metadata.generation} {.spec.windows[*].name}", "1 later")

	// At equal priority it wins, though it is last by name.
	a.apply(hub, scalingPlan("release", everyDeployment, window("now", opened, "minReplicas: 5")))
	a.await(hub, web, replicas, "5")
	s.patch(hub, nights, `{"spec":{"priority":1}}`)
	a.await(hub, web, replicas, "0")

	s.kubectl(hub, "delete", nights)
	a.await(hub, web, replicas, "5")
	a.check(hub, "scalingplans", "{.items[*].metadata.name}", "cluster.nights release")
}

func TestAnEditOrADeletionOfAKeptPlanIsPutRight(t *testing.T) {
	s := newScope(t, standalone)
	a := s.staging("a")
	s.apply(hub, nightsPlan(sleeping(opened)))
	a.await(hub, web, replicas, "0")
	a.patch(hub, keptPlan, `{"metadata":{"ownerReferences":null},"spec":{"suspend":true,"priority":9}}`)
	a.await(hub, keptPlan, "{.spec.suspend}{.spec.priority}{.metadata.ownerReferences[*].name}", "nights")

	first := a.get(hub, keptPlan, uid)
	a.kubectl(hub, "delete", keptPlan)
	a.await(hub, keptPlan, verdict("Ready"), "InEffect: night: asleep")
	a.await(hub, web, replicas, "0")
	if a.get(hub, keptPlan, uid) == first {
		t.Error("the plan was never deleted")
	}
}

func TestAnInvalidClusterScalingPlansSleepStillEnds(t *testing.T) {
	for field, mistake := range map[string]string{
		"spec.timeZone":          `{"spec":{"timeZone":"Mars/Olympus"}}`,
		"spec.namespaceSelector": `{"spec":{"namespaceSelector":{"matchExpressions":[{"key":"env","operator":"Is"}]}}}`,
	} {
		t.Run(field, func(t *testing.T) {
			s := newScope(t, standalone)
			a := s.staging("a")
			morning := s.now().Add(time.Hour).Truncate(time.Second)
			h := a.record(hub, "deployments")
			s.apply(hub, nightsPlan(sleeping(fmt.Sprintf(`from: "2020-01-01T00:00:00Z", until: %q`, morning.Format(time.RFC3339))),
				window("again", fmt.Sprintf(`from: %q, until: "2199-01-01T00:00:00Z"`, morning.Add(time.Minute).Format(time.RFC3339)), "sleep: true")))
			a.await(hub, web, replicas, "0")
			s.patch(hub, nights, mistake)
			s.await(hub, nights, verdict("Ready"), "InvalidSpec: "+field+": *")
			late := s.staging("late")

			s.advance(2 * time.Hour)
			a.check(hub, web, replicas, "2")
			if woke := h.reached("web", 2).at; !woke.Equal(morning) {
				t.Errorf("it woke at %s, want %s", woke, morning)
			}
			late.check(hub, keptPlan, uid, absent)

			s.patch(hub, nights, `{"spec":{"timeZone":null,"namespaceSelector":{"matchExpressions":null}}}`)
			a.await(hub, web, replicas, "0")
			late.await(hub, web, replicas, "0")
		})
	}
}

func TestANamespaceThatRefusesItsPlanHoldsUpNoOther(t *testing.T) {
	s := newScope(t, standalone)
	a, b := s.staging("a"), s.staging("b")
	end := s.onRequest(hub, "scalingplans", func(request apiserver.Request, serve func() error) error {
		if request.IsWrite() && request.Namespace == "a" {
			return apierrors.NewForbidden(schema.GroupResource{Resource: "scalingplans"}, request.Name, errors.New("exceeded quota"))
		}
		return serve()
	})
	s.apply(hub, nightsPlan(sleeping(opened)))
	b.await(hub, web, replicas, "0")
	s.await(hub, nights, verdict("Ready"), "NamespaceProblem: in namespace a: writing ScalingPlan cluster.nights: *exceeded quota")
	s.advance(time.Minute)
	before := s.get(hub, nights, version)
	s.restartHub()
	s.advance(time.Minute)
	s.check(hub, nights, version, before)

	end()
	a.await(hub, web, replicas, "0")
	s.await(hub, nights, verdict("Ready"), "InEffect: night: asleep")
}

func TestALateWatchOfNamespacesWakesNothing(t *testing.T) {
	s := newScope(t, standalone)
	a := s.staging("a")
	s.apply(hub, nightsPlan(sleeping(opened)))
	a.await(hub, web, replicas, "0")
	first := a.get(hub, keptPlan, uid)

	catchUp := s.lag("cache of Namespace")
	s.patch(hub, "namespaces/a", `{"metadata":{"labels":{"sleeps":"yes"}}}`)
	s.patch(hub, nights, `{"spec":{"namespaceSelector":{"matchLabels":{"sleeps":"yes"}}}}`)
	s.advance(10 * time.Second)
	catchUp()
	s.await(hub, nights, condition("Ready", "observedGeneration")+" "+verdict("Ready"), "2 InEffect: night: asleep")
	a.check(hub, keptPlan, uid, first)
}

func TestManyNamespacesCostAClusterScalingPlanFewWrites(t *testing.T) {
	s := newScope(t, standalone)
	const count = 250
	for i := range count {
		s.apply(hub, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: team-%d, labels: {env: staging}}}", i))
	}
	written := s.countWrites(hub)
	s.apply(hub, nightsPlan(sleeping(fmt.Sprintf(`from: %q, until: "2199-01-01T00:00:00Z"`, s.now().Add(30*time.Second).Format(time.RFC3339)))))
	s.advance(time.Minute)
	s.check(hub, nights, verdict("Ready")+" "+namespaceCounts, fmt.Sprintf("InEffect: night: asleep %d 0", count))
	var own []string
	for _, write := range written() {
		if strings.Contains(write, "ClusterScalingPlan") {
			own = append(own, write)
		}
	}
	// These are its finalizer, and the status while the namespaces follow, once they do, and once the window is open.
	if len(own) < 3 || len(own) > 4 {
		t.Errorf("it was written %d times: %q", len(own), own)
	}
}
