package forecast

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/cli/textfile"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
)

const (
	web   = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 4}}"
	toWeb = "{apiVersion: apps/v1, kind: Deployment, name: web}"
	hpa   = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {scaleTargetRef: " + toWeb + ", minReplicas: 2, maxReplicas: 20}}"
	fhpa  = "{apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA, metadata: {name: web}, spec: {scaleTargetRef: " + toWeb + ", minReplicas: 2, maxReplicas: 20}}"
	toHPA = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: web}"
	day   = `{name: day, start: "0 8 * * *", duration: 10h, minReplicas: 10}`
	night = `{name: night, start: "0 18 * * *", duration: 6h, sleep: true}`
)

func planFor(target, windows string) string {
	return "{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPlan, metadata: {name: hours}, spec: {targets: [" + target + "], windows: [" + windows + "]}}"
}

func rulesFor(target, rules string) string {
	return "{apiVersion: autoscaling.karmada.io/v1alpha1, kind: CronFederatedHPA, metadata: {name: clock}, spec: {scaleTargetRef: " + target + ", rules: [" + rules + "]}}"
}

// oneDay reads a file as tidectl does, and forecasts New Year's Day.
func oneDay(documents ...string) (o Objects, f Forecast, err error) {
	text, err := textfile.Read("-", strings.NewReader(strings.Join(documents, "\n---\n")))
	if err == nil {
		err = o.AddManifests(text, "shop")
	}
	if err == nil {
		f, err = Run(o, newYear, newYear, newYear.Add(24*time.Hour))
	}
	return o, f, err
}

func summary(f Forecast) string {
	var parts []string
	for _, s := range f.Workloads {
		for _, c := range s.Changes {
			parts = append(parts, c.At.Format("15h ")+s.Count(c))
		}
		for _, c := range s.ClusterChanges {
			parts = append(parts, c.At.Format("15h ")+c.Bounds+" in "+c.Cluster)
		}
		parts = append(parts, fmt.Sprint("uses ", s.ReplicaHours, " saves ", s.SavedReplicaHours))
	}
	return strings.Join(parts, ", ")
}

func TestRun(t *testing.T) {
	const five = `{name: five, schedule: "0 9 * * *", targetReplicas: 5}`
	for name, c := range map[string]struct {
		documents []string
		want      string
	}{
		"a floor and a sleep":           {[]string{web, planFor(toWeb, day+","+night)}, "00h 4, 08h 10, 18h 0, uses 132 saves 108"},
		"a rule under a floor":          {[]string{web, planFor(toWeb, day), rulesFor(toWeb, five)}, "00h 4, 08h 10, 18h 5, uses 162 saves 78"},
		"an autoscaler's range":         {[]string{web, fhpa, planFor(toWeb, day+","+night)}, "00h 2 to 20, 08h 10 to 20, 18h 0, uses 360 saves 120"},
		"a rule that is overruled":      {[]string{web, fhpa, rulesFor(toWeb, `{name: off-peak, schedule: "0 9 * * *", targetReplicas: 0}`)}, "00h 2 to 20, uses 480 saves 0"},
		"an HPA leaves zero alone":      {[]string{strings.Replace(web, "4", "0", 1), hpa, planFor(toWeb, day)}, "00h 0, uses 0 saves 0"},
		"a CronJob only sleeps":         {[]string{planFor("{apiVersion: batch/v1, kind: CronJob, name: mail}", day+","+night)}, "00h active, 18h suspended, uses 18 saves 6"},
		"a workload that is not there":  {[]string{planFor(toWeb, day)}, "00h 1, 08h 10, 18h 1, uses 114 saves 126"},
		"a selector that finds nothing": {[]string{planFor("{apiVersion: apps/v1, kind: Deployment, selector: {matchExpressions: [{key: tier, operator: In, values: [web]}, {key: team, operator: Exists}]}}", night)}, "00h 1, 18h 0, uses 18 saves 6"},
		"a workload that is asleep now": {[]string{
			`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {tideway.io/replicas: '{"base":3,"written":0}'}}, spec: {replicas: 0}}`, planFor(toWeb, night),
		}, "00h 3, 18h 0, uses 54 saves 18"},
		"an early window leaves a lesser plan's higher floor": {[]string{
			web, planFor(toWeb, `{name: rush, start: "0 12 * * *", duration: 1h, leadTime: 2h, minReplicas: 5}`), strings.Replace(planFor(toWeb, day), "hours", "lesser", 1),
		}, "00h 4, 08h 10, 12h 5, 13h 10, 18h 4, uses 151 saves 89"},
		"a refused bound acts once it fits": {[]string{
			web, hpa, rulesFor(toHPA, `{name: least, schedule: "0 6 * * *", targetMinReplicas: 25}, {name: most, schedule: "0 12 * * *", targetMaxReplicas: 30}`),
		}, "00h 2 to 20, 12h 25 to 30, uses 600 saves 120"},
		"each cluster in its zone": {[]string{
			web, planFor(toWeb, `{name: lunch, start: "0 12 * * *", duration: 1h, minReplicas: 6, perCluster: {}}`),
			"{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: east, annotations: {tideway.io/time-zone: Asia/Tokyo}}}",
		}, "00h 4, 03h at least 6 in east, 04h no bounds in east, uses 96 saves 0"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, f, err := oneDay(c.documents...); summary(f) != c.want || err != nil {
				t.Errorf("got %q, %v\nwant %q", summary(f), err, c.want)
			}
		})
	}
}

func TestACountThatIsAssumedSaysSo(t *testing.T) {
	const rules = `{name: five, schedule: "0 9 * * *", targetReplicas: 5}, {name: one, schedule: "0 12 * * *", targetReplicas: 1}`
	const window = "window day of ScalingPlan hours"
	for name, c := range map[string]struct{ documents, want []string }{
		"a workload that is missing": {[]string{planFor(toWeb, day)}, []string{"its own count; 1 is assumed", window, "no window is open; 1 is assumed"}},
		"one that is there":          {[]string{strings.Replace(web, "4", "1", 1), planFor(toWeb, day)}, []string{"its own count", window, "no window is open"}},
		"until a rule sets it": {
			[]string{rulesFor(toWeb, rules)},
			[]string{"its own count; 1 is assumed", "rule five of CronFederatedHPA clock", "rule one of CronFederatedHPA clock"},
		},
	} {
		_, f, err := oneDay(c.documents...)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, change := range f.Workloads[0].Changes {
			got = append(got, change.Why)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFilesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	calendar := `{apiVersion: scaling.tideway.io/v1alpha1, kind: Calendar, metadata: {name: holidays}, spec: {dates: ["2027-01-01"]}}`
	plan := planFor(toWeb, strings.Replace(day, "}", ", except: {calendars: [holidays]}}", 1)+`, {name: sale, from: "2027-01-01T13:00:00+01:00", until: "2027-01-01T14:00:00Z", minReplicas: 8}`)
	clean := strings.Join([]string{web, calendar, plan}, "\n---\n") + "\n"
	for name, text := range map[string]string{
		"clean":           clean,
		"CRLF and a mark": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"empty documents": "# hours\n---\n---\n" + clean + "--- # the end\n",
		"unquoted dates":  strings.NewReplacer(`"2027`, "2027", `-01"`, "-01", `:00"`, ":00", `Z"`, "Z").Replace(clean),
		"a list":          "{apiVersion: v1, kind: List, items: [" + strings.Join([]string{plan, calendar, web}, ",") + "]}",
		"other kinds":     clean + "---\n{apiVersion: v1, kind: Service, metadata: {name: web}}\n---\n{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}",
	} {
		if _, f, err := oneDay(text); summary(f) != "00h 4, 12h 8, 14h 4, uses 104 saves 88" || err != nil {
			t.Errorf("%s: got %q, %v", name, summary(f), err)
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for name, c := range map[string]struct{ text, says string }{
		"no YAML":             {"a: [", "document 2"},
		"no object":           {"hello", "no Kubernetes object"},
		"no kind":             {"{metadata: {name: a}}", "needs apiVersion, kind"},
		"a misspelt field":    {planFor(toWeb, strings.Replace(day, "minReplicas", "minReplica", 1)), "spec.windows[0].minReplica"},
		"a field twice":       {planFor(toWeb, strings.Replace(day, "}", ", minReplicas: 3}", 1)), "minReplicas"},
		"a count in quotes":   {strings.Replace(web, "4", `"4"`, 1), "spec.replicas"},
		"a bound in quotes":   {planFor(toWeb, strings.Replace(day, "minReplicas: 10", `minReplicas: "10"`, 1)), "spec.windows.minReplicas: a string"},
		"an HPA's in quotes":  {strings.Replace(hpa, "minReplicas: 2", `minReplicas: "2"`, 1), "spec.minReplicas"},
		"a misspelt kind":     {strings.Replace(planFor(toWeb, day), "ScalingPlan", "Scalingplan", 1), "kind: ScalingPlan"},
		"a missing Calendar":  {planFor(toWeb, strings.Replace(day, "}", ", except: {calendars: [holidays]}}", 1)), "ScalingPlan hours: spec.windows[0].except.calendars[0]"},
		"a bad rule":          {rulesFor(toWeb, `{name: r, schedule: "0 25 * * *", targetReplicas: 1}`), "CronFederatedHPA clock: spec.rules[0].schedule"},
		"an HPA as a target":  {planFor("{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, selector: {}}", day), "spec.targets[0]"},
		"a date with no time": {planFor(toWeb, "{name: sale, from: 2027-01-01, until: 2027-01-02}"), `spec.windows[0].from: "2027-01-01" is no time`},
	} {
		if _, _, err := oneDay(web, c.text); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, and want an error that says %q", name, err, c.says)
		}
	}
}

func TestClusterHasNoStandIns(t *testing.T) {
	o, f, err := oneDay(planFor("{apiVersion: apps/v1, kind: StatefulSet, selector: {}}", day))
	if err != nil || len(f.Workloads) != 1 || f.Workloads[0].Name != "(any)" {
		t.Fatalf("from a file: %+v, %v", f, err)
	}
	o.complete = true
	var notes []string
	if got := o.subjects(&notes); len(got) > 0 || len(notes) != 1 {
		t.Errorf("from a cluster: %v, with the notes %q", got, notes)
	}
}

func TestRetainedCountsAreNotBounded(t *testing.T) {
	_, f, err := oneDay(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {resourcetemplate.karmada.io/retain-replicas: "true"}}, spec: {replicas: 4}}`, planFor(toWeb, day))
	if err != nil || f.Workloads[0].Peak != 4 {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestAWindowBoundsWhatAScaledObjectSizes(t *testing.T) {
	const web = `{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 4},
		metadata: {name: web, labels: {resourcetemplate.karmada.io/retain-replicas: "true"}, annotations: {tideway.io/retained-for: ScaledObject/web}}}`
	_, f, err := oneDay(strings.ReplaceAll(web, "\t", " "), planFor(toWeb, day))
	if err != nil || f.Workloads[0].Peak != 10 {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestOnly(t *testing.T) {
	for asked, want := range map[string][]string{
		"deploy/web": {"web"}, "deployments.apps/api": {"api"}, "sp/hours": {"web"}, "cronfederatedhpa/clock": {"api"}, "federatedhpa/web": {"web"}, "deployment/db": nil,
	} {
		o, f, err := oneDay(web, fhpa, planFor(toWeb, day), rulesFor(strings.Replace(toWeb, "web", "api", 1), `{name: r, schedule: "0 9 * * *", targetReplicas: 5}`))
		if err != nil {
			t.Fatal(err)
		}
		kind, name, _ := strings.Cut(asked, "/")
		var got []string
		if o, err = o.Only(kind, name); err == nil {
			f, err = Run(o, newYear, newYear, newYear.Add(time.Hour))
			for _, s := range f.Workloads {
				got = append(got, s.Name)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || (err != nil) != (want == nil) {
			t.Errorf("%s: %v\n%s", asked, err, diff)
		}
	}
}

func TestPrint(t *testing.T) {
	_, f, err := oneDay(web, planFor(toWeb, day+","+night))
	var out strings.Builder
	if err != nil || f.Print(&out, time.FixedZone("CET", 3600)) != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"Fri 2027-01-01 09:00:00 CET   10         window day of ScalingPlan hours\n",
		"  10 │" + strings.Repeat(" ", 28) + strings.Repeat("█", 35) + "\n",
		"132.0 replica-hours, which adds 36.0 (38%) to the base's 96.0: 24.0 saved and 60.0 added.",
		"Running the peak of 10 throughout would take 240.0.",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from\n%s", want, &out)
		}
	}
}

func TestAWorkloadWithAnUnusableRecordIsLeftOut(t *testing.T) {
	const frozen = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {tideway.io/replicas: '{"base":-5,"written":4}'}}, spec: {replicas: 4}}`
	_, f, err := oneDay(frozen, planFor(toWeb, day))
	const want = "Deployment shop/web is left out: the record tideway.io/replicas cannot be used: its base is -5; mend or remove it"
	if err != nil || len(f.Workloads) > 0 || strings.Join(f.Notes, "; ") != want {
		t.Errorf("got %+v: %v", f, err)
	}
}

func TestRulesWithAnUnusableRecordAreNotForecast(t *testing.T) {
	clock := rulesFor(toWeb, `{name: five, schedule: "0 9 * * *", targetReplicas: 5}`)
	frozen := strings.Replace(clock, "{name: clock}", "{name: clock, annotations: {"+rules.StartsAnnotation+": spoilt}}", 1)
	_, f, err := oneDay(web, frozen)
	const want = "Deployment shop/web is left out: CronFederatedHPA clock: the record " + rules.StartsAnnotation + " cannot be used"
	if err != nil || len(f.Workloads) > 0 || !strings.HasPrefix(strings.Join(f.Notes, "; "), want) {
		t.Errorf("got %+v: %v", f, err)
	}
}
