package scenarios

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/fleetview"
	"github.com/tideway-io/tideway/pkg/internal/cli/grant"
	policies "github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/explain/doctor"
	"github.com/tideway-io/tideway/pkg/internal/explain/forecast"
	"github.com/tideway-io/tideway/pkg/internal/explain/overview"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

func TestAGrantReachesEveryMemberAndStaysWithItsPolicy(t *testing.T) {
	s := newScope(t, pulling(member2)).in("team")
	const binding, groups = "rolebindings/tideway-grant-view", "{.subjects[*].name}"
	run := func(group string, revoke bool) {
		_, err := grant.Run(t.Context(), s.config(hub), grant.Request{Namespace: s.namespace, Groups: []string{group}, Role: "view", Revoke: revoke}, false)
		s.must(err)
	}
	s.apply(hub, "{apiVersion: v1, kind: Namespace, metadata: {name: team}}",
		policy("all", "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding}", inMember1+", priority: 1000"))
	s.unjoin(member3)
	s.taint(member1, "NoSchedule")
	s.taint(member2, "NoExecute")
	run("a", false)
	s.awaitEach(binding, groups, "a", "a", absent)

	s.apply(hub, policy("eager", "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, name: tideway-grant-view}", inMember1+", priority: 1000, preemption: Always"))
	s.join(member3)
	run("b", false)
	s.advance(time.Hour)
	s.awaitEach(binding, groups, "a b", "a b", "a b")

	s.kubectl(hub, "delete", "propagationpolicies/all")
	s.kubectl(hub, "delete", "propagationpolicies/eager")
	s.kubectl(hub, "delete", "propagationpolicies/tideway-grant")
	s.settle()
	run("a", true)
	s.awaitEach(binding, groups, "b", "b", "b")
	run("b", true)
	s.awaitEach(binding, uid, absent, absent, absent)
}

// teamTransport refuses what a RoleBinding to admin does not give, as the simulated server has no RBAC.
type teamTransport struct {
	namespace string
	view      http.Handler
	hub       http.RoundTripper
}

func (team teamTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	infos := request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	info, err := infos.NewRequestInfo(r)
	if err != nil {
		return nil, err
	}
	answer := httptest.NewRecorder()
	switch {
	case !info.IsResourceRequest:
		return team.hub.RoundTrip(r)
	case info.Namespace != team.namespace || info.Subresource == "scale" && info.APIGroup != "apps":
		http.Error(answer, "forbidden", http.StatusForbidden)
	case info.Resource == fleetview.Resource:
		team.view.ServeHTTP(answer, r.WithContext(request.WithRequestInfo(r.Context(), info)))
	default:
		return team.hub.RoundTrip(r)
	}
	return answer.Result(), nil
}

// teamSees returns what some commands print for a user who has only the namespace. view answers for the fleet view.
func (s scope) teamSees(view http.Handler) map[string]string {
	s.Helper()
	config := s.config(hub)
	config.Wrap(func(hub http.RoundTripper) http.RoundTripper { return teamTransport{s.namespace, view, hub} })
	return s.printedWith(config)
}

func (s scope) printedWith(config *rest.Config) map[string]string {
	s.Helper()
	ctx, scope, printed := s.Context(), overview.Scope{Own: s.namespace}, map[string]string{}
	var out strings.Builder
	keep := func(command string, err error) {
		s.must(err)
		printed[command] = out.String()
		out.Reset()
	}
	for _, object := range []string{"deployment/web", "configmap/settings", "configmap/loose"} {
		facts, err := why.Read(ctx, config, s.namespace, object)
		s.must(err)
		keep(object, why.Explain(facts, s.now()).Print(&out))
	}
	model, err := overview.Read(ctx, config, scope)
	s.must(err)
	keep("status", model.Status().Print(&out, true))
	printed["timeline"] = strings.Join(model.Timeline().Notes, "\n")
	report, err := doctor.Run(ctx, config, scope)
	s.must(err)
	keep("doctor", report.Print(&out))
	objects, err := forecast.Read(ctx, config, s.namespace, nil)
	s.must(err)
	from := time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC)
	future, err := forecast.Run(objects, s.now(), from, from.Add(72*time.Hour))
	s.must(err)
	keep("forecast", future.Print(&out, time.UTC))
	return printed
}

func TestATeamIsToldWhatAnAdministratorIs(t *testing.T) {
	s := newScope(t)
	s.kubectl(hub, "annotate", "clusters/member1", "tideway.io/time-zone=Asia/Tokyo")
	s.apply(hub, deployment(2), configMap("settings", "a"), configMap("loose", "a"),
		policy("web", deployments+", {apiVersion: v1, kind: ConfigMap, name: settings}", inMember1),
		`{apiVersion: scaling.tideway.io/v1alpha1, kind: Calendar, metadata: {name: holidays}, spec: {dates: ["2099-01-02"]}}`,
		scalingPlan("lunch", targetDeployment("web"), `{name: lunch, start: "0 11 * * *", duration: 30m, minReplicas: 5, perCluster: {}, except: {calendars: [holidays]}}`))
	s.awaitRollout(web)
	s.rest()
	lacks := func(text string, unwanted ...string) {
		t.Helper()
		for _, part := range unwanted {
			if strings.Contains(text, part) {
				t.Errorf("%q is in:\n%s", part, text)
			}
		}
	}

	whole := s.printedWith(s.config(hub))
	team := s.teamSees(fleetview.New(s.server(hub).Connect("view", nil).ControllerRuntime(nil), policies.DefaultSkip()))
	for _, command := range []string{"deployment/web", "configmap/settings", "forecast", "timeline"} {
		if team[command] != whole[command] {
			t.Errorf("for %s the team gets:\n%s\nand an administrator:\n%s", command, team[command], whole[command])
		}
	}
	contains(t, team["forecast"], "at least 5 in member1")
	lacks(team["forecast"], "in member2")
	contains(t, team["configmap/settings"], "Not placed in\n  member2")
	contains(t, team["configmap/loose"], "no policy claims it", "You may not read ClusterPropagationPolicies, so")
	contains(t, team["status"], "3 of 3 clusters Ready, 1 workload, 2 of 2 replicas ready, nothing stuck",
		"this has the objects of "+s.namespace+" alone", "You may not list cluster-wide policies, bindings and scripts, so this may be incomplete.\n")
	contains(t, team["doctor"], "you may not read the leader's Lease", "you may not read the Cluster, which names them")
	lacks(team["doctor"], "FAILED")

	config := s.config(hub)
	config.Wrap(func(hub http.RoundTripper) http.RoundTripper { return teamTransport{namespace: "theirs", hub: hub} })
	stranger, err := overview.Read(t.Context(), config, overview.Scope{Only: s.namespace})
	s.must(err)
	var headline strings.Builder
	s.must(stranger.Status().Print(&headline, false))
	contains(t, headline.String(), ": you may not list its workloads.")

	for code, reason := range map[int]string{http.StatusNotFound: "the hub does not run with --aggregated-apis", http.StatusServiceUnavailable: "no hub process answers"} {
		blind := s.teamSees(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }))
		note := "The fleet view is missing too, since " + reason
		contains(t, blind["deployment/web"], "has 2 replicas", "member1", note)
		contains(t, blind["status"], "1 workload, 2 of 2 replicas ready, nothing stuck", "You may not list Calendars, ClusterScalingFreezes, Clusters", note, "the dates of Calendar holidays")
		contains(t, blind["forecast"], "window lunch", note)
		contains(t, blind["doctor"], "you may not list Clusters")
		lacks(blind["status"]+blind["doctor"]+blind["timeline"], "0 clusters", "FAILED", "no forecast")
	}
}

func TestAGrantGoesOnlyWhereItsNamespaceMayRun(t *testing.T) {
	s := newScope(t).in("team")
	s.kubectl(hub, "label", "clusters/member2", "env=prod")
	s.apply(hub, "{apiVersion: v1, kind: Namespace, metadata: {name: team, annotations: {tideway.io/allowed-clusters: env=prod}}}")
	_, err := grant.Run(t.Context(), s.config(hub), grant.Request{Namespace: s.namespace, Users: []string{"ann"}, Role: "edit"}, false)
	s.must(err)
	s.rest()
	s.awaitEach("rolebindings/tideway-grant-edit", "{.roleRef.name}", absent, "edit", absent)
}
