package scenarios

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/explain/changes"
	"github.com/tideway-io/tideway/pkg/internal/explain/savings"
)

const (
	historyText = `{.metadata.annotations.tideway\.io/history}`
	savingsText = `{.metadata.annotations.tideway\.io/savings}`
	// fromOne is open for ten minutes from 13:00. The clock starts at noon.
	fromOne = `start: "0 13 * * *", duration: 10m`
)

// onHubAndStandalone runs a test in both modes, with the Deployment web at rest with 6 replicas. holder has its history.
func onHubAndStandalone(t *testing.T, test func(s scope, holder string)) {
	t.Run("hub", func(t *testing.T) {
		s := newScope(t)
		s.createPlainly(hub, deployment(6))
		s.apply(hub, policy("web", deployments, evenly))
		s.rest()
		test(s, webBinding)
	})
	t.Run("standalone", func(t *testing.T) {
		s := newScope(t, standalone)
		s.createPlainly(hub, deployment(6))
		s.rest()
		test(s, web)
	})
}

// advanceToMinute takes minutes after 13:00 on the first day.
func (s scope) advanceToMinute(minute int) {
	s.advance(s.now().Truncate(24 * time.Hour).Add(13*time.Hour + time.Duration(minute)*time.Minute).Sub(s.now()))
}

// asTeam is for a user who may read only the namespace.
func (s scope) asTeam() *rest.Config {
	config := s.config(hub)
	config.Wrap(func(hub http.RoundTripper) http.RoundTripper {
		return teamTransport{s.namespace, http.NotFoundHandler(), hub}
	})
	return config
}

// checkHistory takes each change as "FROM>TO why", in which * stands for any text.
func (s scope) checkHistory(wants ...string) changes.Report {
	s.Helper()
	s.settle()
	report, err := changes.Read(s.Context(), s.asTeam(), s.namespace, web)
	s.must(err)
	var got []string
	for _, c := range report.Changes {
		got = append(got, fmt.Sprintf("%d>%d %s", c.From, c.To, c.Message))
	}
	if text, want := strings.Join(got, "\n"), strings.Join(wants, "\n"); len(got) != len(wants) || !matches(text, want) {
		s.Errorf("the history is\n%s\nwant\n%s", text, want)
	}
	return report
}

// checkSavings takes the replica-minutes saved and added, and the net CPU-minutes.
func (s scope) checkSavings(saved, added, cpu float64) {
	s.Helper()
	s.settle()
	recorded, err := savings.Read(s.Context(), s.asTeam(), s.namespace)
	s.must(err)
	total := savings.AddUp(recorded, time.Time{}, s.now()).Total
	const layout = "%.0f saved, %.0f added, %.0f of CPU"
	got := fmt.Sprintf(layout, 60*total.ReplicaHours.Saved, 60*total.ReplicaHours.Added, 60*total.CPUHours.Net)
	if want := fmt.Sprintf(layout, saved, added, cpu); got != want {
		s.Errorf("the minutes are %s, want %s", got, want)
	}
}

func (s scope) checkRestartWritesNothing() {
	s.Helper()
	s.rest()
	writes := s.countWrites(nil)
	s.restartHub()
	s.advance(20 * time.Second)
	if sent := writes(); len(sent) > 0 {
		s.Errorf("a restart caused these writes: %q", sent)
	}
}

// writesOf leaves the status out.
func writesOf(writes []string, kind string) (count int) {
	for _, write := range writes {
		if strings.Contains(write, kind) && !strings.Contains(write, "status") {
			count++
		}
	}
	return count
}

func TestTheHistoryNamesRulesWindowsPinsFreezesAndEdits(t *testing.T) {
	onHubAndStandalone(t, func(s scope, holder string) {
		s.apply(hub, scalingPlan("shop", targetDeployment("web"), sleeping(fromOne)), cron("hours", targetDeployment("web"),
			`{name: up, schedule: "50 12 * * *", targetReplicas: 9}, {name: down, schedule: "30 13 * * *", targetReplicas: 3}`))
		s.checkHistory()
		s.check(hub, holder, historyText+savingsText, "")
		s.advanceToMinute(5)
		s.checkRestartWritesNothing()
		s.advanceToMinute(11)
		s.apply(hub, s.scalingPin(12, time.Minute))
		s.advanceToMinute(25)
		s.apply(hub, s.scalingFreeze("Decreases", 10*time.Minute))
		s.advanceToMinute(40)
		s.scale(hub, web, 4)
		report := s.checkHistory(
			"6>9 rule up of CronFederatedHPA hours",
			"9>0 window night of ScalingPlan shop", "0>9 the end of window night of ScalingPlan shop",
			"9>12 ScalingPin web", "12>9 the end of ScalingPin web",
			"9>3 the end of ScalingFreeze incident",
			"3>4 an edit by *, through /scale",
		)
		if at := report.Changes[1].At.Format(time.TimeOnly); at != "13:00:00" {
			s.Errorf("the sleep began at %s", at)
		}
		s.checkSavings(90, 0, 9)
		s.checkRestartWritesNothing()
		if holder == webBinding {
			s.check(member1, web, historyText+savingsText, "")
			s.check(hub, web, historyText+savingsText, "")
		}

		s.kubectl(hub, "delete", web)
		s.createPlainly(hub, deployment(2))
		s.rest()
		s.checkHistory()
		s.checkSavings(0, 0, 0)
	})
}

func TestTheHistoryCostsNoWrite(t *testing.T) {
	onHubAndStandalone(t, func(s scope, holder string) {
		s.apply(hub, cron("hours", targetDeployment("web"), `{name: up, schedule: "* 13 * * *", targetReplicas: 9}`))
		isOfCluster := func(write string) bool { return strings.Contains(write, " Cluster/") } // its sums of pods
		wantFiring, wantScale := 5, 3
		if holder == web {
			wantFiring, wantScale = 2, 0
		}
		s.advanceToMinute(-1)
		for range 2 {
			writes := s.countWrites(hub)
			s.advance(s.now().Truncate(time.Minute).Add(70 * time.Second).Sub(s.now()))
			firing := slices.DeleteFunc(writes(), isOfCluster)
			writes = s.countWrites(hub)
			s.scale(hub, web, 3)
			s.advance(10 * time.Second)
			if scale := slices.DeleteFunc(writes(), isOfCluster); len(firing) != wantFiring || len(scale) != wantScale {
				s.Errorf("a firing cost %q, and a scale %q", firing, scale)
			}
		}
		s.checkHistory("6>9 rule up *", "9>3 an edit by *", "3>9 rule up *", "9>3 an edit by *")
	})
}

func TestTheHistoryHasAnAutoscalersReason(t *testing.T) {
	onHubAndStandalone(t, func(s scope, _ string) {
		s.load(web, "--cpu", "900m")
		s.apply(hub, federatedHPA("web", targetDeployment("web"), "maxReplicas: 20, "+byCPU+", "+promptly))
		s.await(hub, web, replicas, "9")
		s.checkHistory("6>9 FederatedHPA web: cpu is 150% of its request*")
	})
}

func TestAnEditBeyondAWindowKeepsItsManager(t *testing.T) {
	onHubAndStandalone(t, func(s scope, holder string) {
		s.apply(hub, scalingPlan("shop", targetDeployment("web"), window("day", opened, "minReplicas: 7, maxReplicas: 9")))
		s.rest()
		s.scale(hub, web, 20)
		s.await(hub, web, replicas, "9")
		if holder == web {
			s.checkHistory("6>7 window day *", "7>20 an edit by *, through /scale", "20>9 window day of ScalingPlan shop")
		} else {
			s.checkHistory("6>7 window day *", "7>9 an edit by *, through /scale; limited by window day of ScalingPlan shop")
		}
	})
}

func TestAStandaloneHoldIsInTheHistoryAndSavesNothing(t *testing.T) {
	s := newScope(t, standalone)
	s.apply(hub, deployment(6), workload("Deployment", "db", 1), scalingPlan("shop", targetDeployment("web"), window("calm", opened, "maxReplicas: 6")),
		watchdog("guard", "dependsOn: "+targetDeployment("db"), dependent("web", "", "")))
	s.advance(time.Minute)
	s.scale(hub, "deployments/db", 0)
	s.await(hub, web, replicas, "0")
	s.advance(5 * time.Minute)
	s.scale(hub, "deployments/db", 1)
	s.await(hub, web, replicas, "6")
	s.checkHistory("6>0 a hold of Watchdog guard", "0>6 the end of a hold of Watchdog guard")
	s.checkSavings(0, 0, 0)
}

func TestAHistoryFromBeforeThePolicyGoesOn(t *testing.T) {
	s := newScope(t)
	s.apply(hub, deployment(6), scalingPlan("shop", targetDeployment("web"), sleeping(fromOne)))
	s.advanceToMinute(5)
	s.checkHistory("6>0 window night *")
	s.checkSavings(0, 0, 0)
	s.apply(hub, policy("web", deployments, evenly))
	s.advanceToMinute(15)
	s.checkHistory("6>0 window night *", "0>6 the end of window night *")
	s.checkSavings(30, 0, 3)
	s.check(member1, web, historyText, "")
}

func TestAnUnreadableHistoryStopsNoScalingAndIsKept(t *testing.T) {
	onHubAndStandalone(t, func(s scope, holder string) {
		s.patch(hub, holder, `{"metadata":{"annotations":{"tideway.io/history":"{","tideway.io/savings":"{"}}}`)
		s.apply(hub, scalingPlan("shop", targetDeployment("web"), window("calm", opened, "maxReplicas: 3")))
		s.await(hub, web, settledAt, "3 3")
		s.awaitEvent(hub, "UnreadableHistory: scaling goes on, but is not recorded: the record tideway.io/*")
		s.check(hub, holder, historyText+savingsText, "{{")
		s.checkRestartWritesNothing()
		if _, err := changes.Read(s.Context(), s.asTeam(), s.namespace, web); err == nil || !strings.Contains(err.Error(), "tideway.io/history cannot be used") {
			s.Errorf("tidectl history has the error %v", err)
		}

		s.kubectl(hub, "annotate", holder, "tideway.io/history-", "tideway.io/savings-")
		s.kubectl(hub, "delete", shopPlan)
		s.await(hub, web, settledAt, "6 6")
		s.checkHistory("3>6 *")
	})
}

func TestSavingsFollowTheBaseTheRequestsAndPins(t *testing.T) {
	onHubAndStandalone(t, func(s scope, _ string) {
		s.apply(hub, cron("hours", targetDeployment("web"), `{name: up, schedule: "2 13 * * *", targetReplicas: 10}, {name: down, schedule: "25 13 * * *", targetReplicas: 2}`),
			scalingPlan("shop", targetDeployment("web"), sleeping(fromOne), window("rush", `start: "20 13 * * *", duration: 10m`, "minReplicas: 12")))
		s.advanceToMinute(4)
		s.checkSavings(6*2+10*2, 0, 3.2)
		s.kubectl(hub, "patch", web, "--type=json", `-p=[{"op": "replace", "path": "/spec/template/spec/containers/0/resources/requests/cpu", "value": "200m"}]`)
		s.advanceToMinute(6)
		s.apply(hub, s.scalingPin(0, 2*time.Minute))
		s.advanceToMinute(15)
		s.checkSavings(32+10*2+10*2, 0, 3.2+8)
		s.advanceToMinute(35)
		s.checkSavings(72, 2*5+10*5, 11.2-12)
	})
}

func TestSavingsGoByWhatHappenedWhileTidewayWasDown(t *testing.T) {
	onHubAndStandalone(t, func(s scope, _ string) {
		s.apply(hub, scalingPlan("shop", targetDeployment("web"), sleeping(fromOne)))
		s.advanceToMinute(-1)
		start := s.killHub()
		s.advanceToMinute(5)
		start()
		s.advanceToMinute(8)
		start = s.killHub()
		s.advanceToMinute(20)
		start()
		s.advanceToMinute(30)
		s.checkSavings(6*15, 0, 9)
	})
}

func TestSavingsCountEveryCluster(t *testing.T) {
	const duplicated, divided = "placement: {}", evenly
	eight := override("eight", deployments, in("member1", "plaintext: [{path: /spec/replicas, operator: replace, value: 8}]"))
	for name, c := range map[string]struct {
		placement, bounds string
		manifests         []string
		fewer             float64
	}{
		"a sleep":                     {divided, "sleep: true", []string{deployment(6)}, 6},
		"a floor":                     {divided, "minReplicas: 10", []string{deployment(6)}, -4},
		"a duplicated ceiling":        {duplicated, "maxReplicas: 2", []string{deployment(6)}, 12},
		"a duplicated floor":          {duplicated, "minReplicas: 7", []string{deployment(6)}, -3},
		"a sleep in one cluster":      {divided, "sleep: true, perCluster: {clusterNames: [member2]}", []string{deployment(6)}, 2},
		"a floor in each cluster":     {divided, "minReplicas: 5, perCluster: {}", []string{deployment(6)}, -9},
		"a sleep with an override":    {divided, "sleep: true", []string{deployment(6), eight}, 12},
		"a ceiling with an override":  {divided, "maxReplicas: 3", []string{deployment(6), eight}, 2},
		"a sleep of members' counts":  {divided, "sleep: true", []string{retaining(deployment(6))}, 6},
		"a ceiling on members' count": {divided, "maxReplicas: 3", []string{retaining(deployment(6))}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScope(t)
			s.apply(hub, c.manifests...)
			s.apply(hub, policy("web", deployments, c.placement), scalingPlan("shop", targetDeployment("web"), window("w", fromOne, c.bounds)))
			s.advanceToMinute(-1)
			writes := s.countWrites(hub)
			s.advanceToMinute(5)
			if sent := writes(); writesOf(sent, "ResourceBinding") > 2 {
				t.Errorf("the window's start cost %q", sent)
			}
			s.checkRestartWritesNothing()
			s.advanceToMinute(20)
			s.checkSavings(max(0, 10*c.fewer), max(0, -10*c.fewer), c.fewer)
		})
	}
}

func TestAWindowThatWasOpenBeforeSavingsWereRecordedRewritesNothing(t *testing.T) {
	onHubAndStandalone(t, func(s scope, holder string) {
		s.apply(hub, scalingPlan("shop", targetDeployment("web"), sleeping(opened)))
		s.await(hub, web, replicas, "0")
		s.rest()
		start := s.killHub()
		s.kubectl(hub, "annotate", holder, "tideway.io/history-", "tideway.io/savings-")
		start()
		s.advance(time.Minute)
		s.check(hub, holder, historyText+savingsText, "")
	})
}

func TestARateThatARollbackBringsBackSavesNothing(t *testing.T) {
	s := newScope(t, standalone)
	s.apply(hub, deployment(6), scalingPlan("shop", targetDeployment("web"), sleeping(`start: "0,30 13 * * *", duration: 10m`)))
	s.advanceToMinute(5)
	earlier := s.get(hub, web, "{.metadata.annotations}")
	s.advanceToMinute(35)
	s.patch(hub, web, `{"metadata":{"annotations":`+earlier+`}}`)
	s.advanceToMinute(45)
	s.checkSavings(6*5, 0, 3)
	s.checkRestartWritesNothing()
}

// withoutBindings answers a team as a cluster does that lacks the kind: it is not discovered, and RBAC refuses to list it.
type withoutBindings struct{ http.RoundTripper }

func (w withoutBindings) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	switch rest, isOfGroup := strings.CutPrefix(r.URL.Path, "/apis/work.karmada.io/v1alpha2"); {
	case !isOfGroup:
		return w.RoundTripper.RoundTrip(r)
	case rest == "":
		http.NotFound(answer, r)
	default:
		http.Error(answer, "forbidden", http.StatusForbidden)
	}
	return answer.Result(), nil
}

func TestATeamReadsItsSavingsInAClusterWithoutBindings(t *testing.T) {
	s := newScope(t, standalone)
	s.apply(hub, deployment(6), scalingPlan("shop", targetDeployment("web"), sleeping(opened)))
	s.await(hub, web, replicas, "0")
	config := s.asTeam()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return withoutBindings{next} })
	recorded, err := savings.Read(s.Context(), config, s.namespace)
	if err != nil || len(recorded.Workloads) != 1 || recorded.Workloads[0].Rate.Replicas != 6 {
		t.Errorf("it reads %+v, with the error %v", recorded, err)
	}
}

func TestAPinThatEndedWithoutAChangeIsNotTheAuthorOfTheNext(t *testing.T) {
	onHubAndStandalone(t, func(s scope, _ string) {
		s.apply(hub, s.scalingPin(9, 2*time.Minute), s.scalingFreeze("Decreases", time.Hour),
			scalingPlan("shop", targetDeployment("web"), window("day", s.between(5, 90), "minReplicas: 12")))
		s.advance(7 * time.Minute)
		s.checkHistory("6>9 ScalingPin web", "9>12 window day of ScalingPlan shop")
	})
}
