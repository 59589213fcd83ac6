package forecast

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

func pinFor(target, rest string) string {
	return "{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPin, metadata: {name: rush}, spec: {scaleTargetRef: " + target + ", " + rest + "}}"
}

func freezeOf(kind, spec string) string {
	return "{apiVersion: scaling.tideway.io/v1alpha1, kind: " + kind + ", metadata: {name: incident}, spec: {" + spec + "}}"
}

const untilNoon, untilEight = `until: "2027-01-01T12:00:00Z"`, `until: "2027-01-01T20:00:00Z"`

func TestPinsAndFreezes(t *testing.T) {
	plan, pin, freeze := planFor(toWeb, day+","+night), pinFor(toWeb, "replicas: 50, "+untilNoon), freezeOf("ScalingFreeze", untilEight)
	lunch := planFor(toWeb, `{name: lunch, start: "0 11 * * *", duration: 2h, minReplicas: 6, perCluster: {}}`)
	for name, c := range map[string]struct {
		documents []string
		want      string
	}{
		"a pin alone":                       {[]string{web, pin}, "00h 50, 12h 4"},
		"a pin beats a window":              {[]string{web, plan, pin}, "00h 50, 12h 10, 18h 0"},
		"and an autoscaler":                 {[]string{web, fhpa, pin}, "00h 50, 12h 2 to 20"},
		"a rule sets the base in it":        {[]string{web, pin, rulesFor(toWeb, `{name: five, schedule: "0 9 * * *", targetReplicas: 5}`)}, "00h 50, 12h 5"},
		"a share is free under a pin":       {[]string{web, pin, lunch}, "00h 50, 12h 4, 12h at least 6 in each cluster, 13h no bounds in each cluster"},
		"a freeze keeps a floor":            {[]string{web, plan, freeze}, "00h 4, 08h 10, 20h 0"},
		"and a share's":                     {[]string{web, lunch, freeze}, "00h 4, 11h at least 6 in each cluster, 20h no bounds in each cluster"},
		"and a pin that expires":            {[]string{web, plan, pin, freeze}, "00h 50, 20h 0"},
		"and an autoscaler's count":         {[]string{web, fhpa, plan, freeze}, "00h 4 to 20, 08h 10 to 20, 20h 0"},
		"and a pin of members' autoscalers": {[]string{web, hpa, pin, freeze}, "00h 50, 20h 2 to 20"},
		"a freeze of everything":            {[]string{web, plan, freezeOf("ClusterScalingFreeze", "stops: All, "+untilNoon)}, "00h 4, 12h 10, 18h 0"},
		"another namespace's freeze":        {[]string{web, plan, strings.Replace(freeze, "name: incident", "name: incident, namespace: other", 1)}, "00h 4, 08h 10, 18h 0"},
		"a CronJob's sleep comes late":      {[]string{planFor("{apiVersion: batch/v1, kind: CronJob, name: mail}", night), freeze}, "00h active, 20h suspended"},
	} {
		t.Run(name, func(t *testing.T) {
			_, f, err := oneDay(c.documents...)
			if got, _, _ := strings.Cut(summary(f), ", uses"); got != c.want || err != nil {
				t.Errorf("got %q, %v\nwant %q", got, err, c.want)
			}
		})
	}
}

func TestAnAutoscalersOwnZeroLeavesItOn(t *testing.T) {
	const record = `tideway.io/replicas: '{"base":0,"written":0,"by":{"source":"%s","toZero":%t,"at":"2026-12-31T00:00:00Z"}}'`
	atZero := func(by replicas.Source) string {
		return fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {"+record+"}}, spec: {replicas: 0}}", by, by == replicas.Autoscaler)
	}
	toZero, plan := strings.Replace(fhpa, "minReplicas: 2", "minReplicas: 0", 1), planFor(toWeb, day+","+night)
	for want, documents := range map[string][]string{
		"00h 0 to 20, 08h 10 to 20, 18h 0": {atZero(replicas.Autoscaler), toZero, plan, rulesFor(toWeb, `{name: five, schedule: "0 3 * * *", targetReplicas: 5}`)},
		"00h 0 to 20":                      {atZero(replicas.Autoscaler), toZero},
		"00h 0, 12h 0 to 20":               {atZero(replicas.Autoscaler), toZero, freezeOf("ScalingFreeze", "stops: All, "+untilNoon)},
		"00h 0, 08h 10, 18h 0":             {atZero(replicas.Edit), toZero, plan},
		"00h 1 to 20, 08h 10 to 20, 18h 0": {web, strings.Replace(fhpa, "minReplicas: 2, ", "", 1), plan},
		"00h 0, 12h 10 to 20, 18h 0":       {atZero(replicas.Autoscaler), toZero, plan, freezeOf("ScalingFreeze", "stops: All, "+untilNoon)},
		"00h 0 to 20, 08h 10 to 20, 20h 0": {atZero(replicas.Autoscaler), toZero, plan, freezeOf("ScalingFreeze", untilEight)},
	} {
		_, f, err := oneDay(documents...)
		if got, _, _ := strings.Cut(summary(f), ", uses"); got != want || err != nil {
			t.Errorf("got %q, %v, %q\nwant %q", got, err, f.Notes, want)
		}
	}
}

func TestAForecastThatBeginsLaterKnowsWhatAFreezeHasKept(t *testing.T) {
	o, _, _ := oneDay(web, planFor(toWeb, day+","+night), freezeOf("ScalingFreeze", untilEight))
	f, err := Run(o, newYear, newYear.Add(19*time.Hour), newYear.Add(22*time.Hour))
	if err != nil {
		t.Fatal(err)
	}
	want := []Change{
		{At: newYear.Add(19 * time.Hour), Min: 10, Max: 10, Why: "window day of ScalingPlan hours, under ScalingFreeze incident"},
		{At: newYear.Add(20 * time.Hour), Why: "window night of ScalingPlan hours, now that ScalingFreeze incident has ended"},
	}
	if diff := cmp.Diff(want, f.Workloads[0].Changes) + cmp.Diff([]string{"ScalingFreeze incident stops automatic decreases until 2027-01-01T20:00:00Z"}, f.Notes); diff != "" {
		t.Error(diff)
	}
}

func TestAPinOrAFreezeThatCannotActSaysWhy(t *testing.T) {
	for document, want := range map[string]string{
		pinFor(toWeb, "replicas: 5"):                                "spec.until: a pin needs an end",
		pinFor(toWeb, untilNoon):                                    "spec.replicas: give a count",
		pinFor(toWeb, "replicas: -1, "+untilNoon):                   "spec.replicas: give a count",
		pinFor(toWeb, "replicas: 5, until: 2h"):                     `spec.until: "2h" is no time`,
		pinFor("{}", "replicas: 5, "+untilNoon):                     "spec.scaleTargetRef: give",
		pinFor(toHPA, "replicas: 5, "+untilNoon):                    "is an autoscaler; pin its workload",
		pinFor(toWeb, `replicas: 5, until: "2026-01-01T00:00:00Z"`): "ScalingPin rush ends at 2026-01-01T00:00:00Z, before this forecast begins",
		freezeOf("ClusterScalingFreeze", "stops: All"):              "spec.until: a freeze needs an end",
		freezeOf("ScalingFreeze", "stops: all, "+untilNoon):         `spec.stops: "all" is neither`,
		freezeOf("ScalingFreeze", `until: "2026-01-01T00:00:00Z"`):  "before this forecast begins",
	} {
		_, f, err := oneDay(web, document)
		got := strings.Join(f.Notes, "\n")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || len(f.Workloads) > 0 {
			t.Errorf("%s gives %q and %q, want %q", document, summary(f), got, want)
		}
	}
}
