package scenarios

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/fleetview"
	"github.com/tideway-io/tideway/pkg/internal/cli/oncall"
	policies "github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
)

// operator runs the commands for an incident, and returns all that each has printed, with its error.
type operator struct {
	s       scope
	options oncall.Options
}

func (s scope) operator() operator {
	s.apply(hub, "{apiVersion: v1, kind: Namespace, metadata: {name: "+s.namespace+"}}")
	return operator{s, oncall.Options{Config: s.config(hub), Namespace: s.namespace, Timeout: 15 * time.Second, Clock: fleetClock{s}}}
}

func (o operator) ofFleet() operator {
	o.options.Namespace = ""
	return o
}

// ofTeam has only the namespace, and the fleet view.
func (o operator) ofTeam() operator {
	o.options.Config = o.s.config(hub)
	o.options.Config.Wrap(func(inner http.RoundTripper) http.RoundTripper {
		return teamTransport{o.s.namespace, o.s.fleetView(), inner}
	})
	return o
}

func (s scope) fleetView() http.Handler {
	return fleetview.New(s.server(hub).Connect("view", nil).ControllerRuntime(nil), policies.DefaultSkip())
}

func (o operator) run(command func(oncall.Session) error) string {
	var out strings.Builder
	o.options.Out = &out
	session, err := oncall.Connect(o.options)
	o.s.must(err)
	if err := command(session); err != nil {
		out.WriteString("error: " + err.Error())
	}
	return strings.ReplaceAll(out.String(), o.s.namespace, "NS")
}

func (o operator) pin(workload string, count int32, reason string) string {
	return o.run(func(session oncall.Session) error {
		return session.Pin(o.s.Context(), oncall.PinRequest{Workload: workload, Replicas: count, Term: oncall.Term{Length: 2 * time.Hour, Reason: reason}})
	})
}

func (o operator) unpin() string {
	return o.run(func(session oncall.Session) error { return session.Unpin(o.s.Context(), web) })
}

func (o operator) freeze(all bool, length time.Duration, reason string) string {
	return o.run(func(session oncall.Session) error {
		return session.Freeze(o.s.Context(), oncall.FreezeRequest{All: all, Term: oncall.Term{Length: length, Reason: reason}})
	})
}

func (o operator) thaw() string {
	return o.run(func(session oncall.Session) error { return session.Thaw(o.s.Context()) })
}

func (o operator) warnings(workload string, count int32) string {
	o.s.settle()
	return o.run(func(session oncall.Session) error {
		object, err := lookup.Find(o.s.Context(), o.options.Config, o.s.namespace, workload)
		session.WarnOfEdit(o.s.Context(), []*unstructured.Unstructured{object.Unstructured}, count)
		return err
	})
}

// says compares the whole output with lines in which * stands for any text.
func (o operator) says(output string, lines ...string) {
	o.s.Helper()
	if want := strings.Join(lines, "\n"); !matches(strings.TrimSpace(output), want) {
		o.s.Errorf("it printed\n%s\nwant\n%s", output, want)
	}
}

const specCount = "{.spec.replicas}"

func dayPlan() string {
	return scalingPlan("hours", targetDeployment("web"), window("day", opened, "minReplicas: 9, maxReplicas: 15"))
}

func TestPinAndUnpinSayWhatBecomesOfTheCount(t *testing.T) {
	for name, options := range map[string][]option{"hub": nil, "standalone": {standalone}} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t, options...).in("team")
			o := s.operator()
			if options == nil {
				s.apply(hub, policy("web", deployments, evenly))
			}
			s.apply(hub, deployment(3), dayPlan())
			s.await(hub, web, specCount, "9")

			o.says(o.pin(web, 50, "launch\x1b[2J"),
				"Deployment NS/web is pinned by ScalingPin web-*: the count is 50 until *.",
				"Afterwards it goes to what is due then. Now that would be 9, in place of its base of 3: 9 to 15, by window day of ScalingPlan hours.",
				"To end it sooner: tidectl unpin deployment/web -n NS")
			s.check(hub, web, specCount, "50")
			s.awaitWhy(hub, web, "9 to 15, by window day of ScalingPlan hours; the pin overrides it\n  pin *50 until *, by ScalingPin web-*: launch [2J",
				"Next change\n*ScalingPin web-* expires")

			o.says(o.pin(web, 20, ""), "Replacing ScalingPin web-*, of 50 until * (launch [2J).", "Deployment NS/web is pinned by *: the count is 20 until *")
			s.check(hub, web, specCount, "20")

			o.says(o.unpin(), "Deployment NS/web is no longer pinned, and has 9 replicas, in place of its base of 3: 9 to 15, by window day of ScalingPlan hours.")
			s.check(hub, web, specCount, "9")
			o.says(o.unpin(), "Deployment NS/web is not pinned.")
		})
	}
}

func TestPinSaysThatEachClusterRunsTheCountOfADuplicatedWorkload(t *testing.T) {
	s := newScope(t).in("team")
	o := s.operator()
	long := strings.Repeat("a", 39) + "." + strings.Repeat("b", 23)
	s.apply(hub, policy("all", deployments, "placement: {}"), workload("Deployment", long, 1))
	s.awaitRollout("deployments/" + long)
	o.says(o.pin("deployment/"+long, 2, ""), "* by ScalingPin "+long[:39]+"-*", "Each of its 3 clusters runs that many.", "*Now that would be 1.", "*")
}

func TestAPinThatCanNeverActIsRemovedAndCostsNoEarlierOne(t *testing.T) {
	s := newScope(t).in("team")
	o := s.operator()
	s.apply(hub, policy("web", deployments, inMember1), retaining(deployment(3)))
	s.awaitRollout(web)
	o.says(o.pin(web, 0, ""), "Deployment NS/web is pinned by *")

	o.says(o.pin(web, 5, ""), "error: nothing was pinned: Deployment NS/web can only be pinned at 0, *")
	s.settle()
	s.check(hub, "scalingpins", "{.items[*].spec.replicas}", "0")
	s.await(member1, web, specCount, "0")
}

func TestTheCommandsSayWhenTidewayDoesNotAnswer(t *testing.T) {
	s := newScope(t).in("team")
	o := s.operator()
	s.apply(hub, policy("web", deployments, inMember1), deployment(3))
	o.pin(web, 8, "")
	s.awaitReady(member1, web, 8)

	start := s.killHub()
	o.says(o.pin(web, 6, ""), "Replacing *", "error: ScalingPin web-* is stored, but Tideway has not taken it up within 15s, *")
	o.says(o.freeze(false, time.Second, ""), "error: ScalingFreeze freeze-* is stored, but Tideway has not taken it up within 15s, *")
	s.awaitWhy(hub, web, "its latest edit has not been read")
	start()
	s.until("the count, which must not pass through the base", "6", func() (string, error) {
		count := s.get(hub, web, specCount)
		if count == "3" {
			t.Fatal("the count fell to its base between two pins")
		}
		return count, nil
	})
	s.settle()

	start = s.killHub()
	o.says(o.unpin(), "error: the pin is deleted, but Tideway has not restored the count within 15s. *")
	start()
	s.await(hub, web, specCount, "3")
}

func TestFreezeAndThawNameWhatElseHolds(t *testing.T) {
	s := newScope(t).in("team")
	admin := s.operator()
	team := admin.ofTeam()
	admin.says(admin.freeze(false, time.Minute, ""), "*", "Namespace NS has no Deployment or StatefulSet. *")
	s.apply(hub, policy("web", deployments, evenly), deployment(3), configMap("settings", "a"), configMap("loose", "a"))
	s.advance(2 * time.Minute)

	admin.says(admin.ofFleet().freeze(true, time.Hour, "the database"),
		"The fleet is frozen until *, by ClusterScalingFreeze freeze-*.",
		"No rule, window or autoscaler changes a count, and no Watchdog begins to stop or restore its dependents.",
		"Edits and pins still act, and failover goes on.",
		"To end it sooner: tidectl thaw -A")
	team.says(team.freeze(false, 2*time.Hour, "checkout"),
		"Namespace NS is frozen until *", "No rule, window or autoscaler lowers a count, *", "Edits *",
		"Also in effect: ClusterScalingFreeze freeze-* stops all automatic changes until * (the database).",
		"To end it sooner: tidectl thaw -n NS")
	s.check(hub, "scalingfreezes", "{.items[*].spec.reason} {.items[*].spec.stops}", "checkout Decreases") // the expired one is gone

	printed := s.teamSees(s.fleetView())
	contains(t, printed["deployment/web"], "nothing automatic changes the count until", ": the database", "nothing automatic lowers the count until", ": checkout")
	contains(t, printed["status"], "FROZEN", "every namespace", ": the database", "namespace team", "nothing stuck")

	team.says(team.thaw(), "Ended ScalingFreeze freeze-* (checkout).", "Still frozen: ClusterScalingFreeze freeze-* (the database). To end that: tidectl thaw -A")
	team.freeze(false, time.Hour, "again")
	admin.says(admin.ofFleet().thaw(), "Ended ClusterScalingFreeze freeze-* (the database).", "Still frozen: ScalingFreeze freeze-* (again). To end that: tidectl thaw -n NS")
	team.says(team.thaw(), "Ended *", "Namespace NS is no longer frozen, and each workload goes to what is due now.")
}

func TestWhyAndPinSayWhatAFreezeKeepsBack(t *testing.T) {
	s := newScope(t).in("team")
	o := s.operator()
	s.apply(hub, policy("web", deployments, evenly), deployment(6))
	o.freeze(false, 3*time.Hour, "checkout")
	s.apply(hub, cron("clock", targetDeployment("web"), `{name: down, schedule: "*/30 * * * *", targetReplicas: 2}`))
	s.advance(31 * time.Minute)
	s.awaitWhy(hub, web, "base *2, set by rule down", "freeze *6, since nothing automatic lowers the count until *: checkout",
		"Waiting for\n*keeps the count from going to 2", "rule down of CronFederatedHPA clock sets replicas to 2, as far as ScalingFreeze freeze-* allows")

	o.says(o.pin(web, 8, ""), "* is pinned by *", "ScalingFreeze freeze-* lasts longer, so unless you unpin it, the count does not fall before *", "*")
	s.advance(2*time.Hour + time.Minute)
	s.check(hub, web, specCount, "8")
	s.awaitWhy(hub, web, "freeze *8, since nothing automatic lowers the count")
}

func TestScaleWarnsOfWhatWillOverruleIt(t *testing.T) {
	s := newScope(t).in("team")
	o := s.operator().ofTeam()
	const advice = "To have 50 now: tidectl pin deployment/web 50 --for 1h -n NS"
	s.apply(hub, policy("web", deployments, evenly), deployment(3), workload("Deployment", "copy", 3))
	o.says(o.warnings(web, 50), "")

	s.apply(hub, dayPlan())
	o.says(o.warnings(web, 12), "")
	o.says(o.warnings(web, 50), "Warning: Deployment NS/web: the count will be 15, not 50: 9 to 15, by window day of ScalingPlan hours, until 2199-01-01T00:00:00Z. "+
		"It goes to 50 once no window keeps it from that.", advice)
	s.scale(hub, web, 50)
	s.await(hub, web, specCount, "15")

	o.pin(web, 30, "")
	o.says(o.warnings(web, 30), "")
	o.says(o.warnings(web, 50), "Warning: Deployment NS/web: ScalingPin web-* keeps the count at 30 until *, and the 50 counts only after that.", advice)

	s.kubectl(hub, "label", "deployments/copy", "rollout-group=all")
	s.kubectl(hub, "annotate", "deployments/copy", "grafana.com/rollout-mirror-replicas-from-resource-name=web",
		"grafana.com/rollout-mirror-replicas-from-resource-kind=Deployment", "grafana.com/rollout-mirror-replicas-from-resource-api-version=apps/v1")
	o.says(o.warnings("deployment/copy", 5), "Warning: Deployment NS/copy: the workload mirrors Deployment web, which undoes any other count.", "To have 5 now: *")
}

func TestPinSaysWhenSomethingRefusesItsCount(t *testing.T) {
	s := newScope(t).in("team")
	o := s.operator()
	s.apply(hub, policy("web", deployments, inMember1), deployment(3))
	s.kubectl(hub, "label", web, "grafana.com/no-downscale=true")
	o.says(o.pin(web, 1, ""), "error: ScalingPin web-* is stored, but not in effect: *no-downscale*tidectl unpin deployment/web -n NS")
	s.check(hub, web, specCount, "3")
}
