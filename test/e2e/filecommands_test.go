package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

const widgetScripts = `apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata: {name: widgets}
spec:
  target: {apiVersion: example.com/v1, kind: Widget}
  customizations:
    retention: {luaScript: "function Retain(d, o) d.spec.size = o.spec.size return d end"}
    replicaResource: {luaScript: "function GetReplicas(w) return w.spec.size, {resourceRequest = {cpu = '1'}} end"}
    componentResource: {luaScript: "function GetComponents(w) return {{name = 'main', replicas = w.spec.size}} end"}
    replicaRevision: {luaScript: "function ReviseReplica(w, n) w.spec.size = n return w end"}
    statusReflection: {luaScript: "function ReflectStatus(w) return {seen = w.status.ready} end"}
    statusAggregation: {luaScript: "function AggregateStatus(w, all) w.status = {ready = all[1].status.ready + all[2].status.ready} return w end"}
    healthInterpretation: {luaScript: "function InterpretHealth(w) return w.status.ready == w.spec.size end"}
    dependencyInterpretation: {luaScript: "function GetDependencies(w) return {{apiVersion = 'v1', kind = 'Secret', name = w.metadata.name}} end"}
`

func TestInterpretRunsScriptsFromFiles(t *testing.T) {
	ownLane(t)
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}, spec: {size: %d}, status: {ready: 4}}"
	scripts, observed := savedAs(t, "scripts.yaml", widgetScripts), savedAs(t, "observed.yaml", fmt.Sprintf(widget, 4))
	desired := savedAs(t, "desired.yaml", fmt.Sprintf(widget, 9))
	items := savedAs(t, "status.yaml", "{clusterName: a, status: {ready: 1}}\n---\n{clusterName: b, status: {ready: 2}}")
	for operation, want := range map[string]string{
		"retain": "retained:*size: 4*", "InterpretReplica": "replica: 4\nrequires:*cpu: \"1\"", "InterpretComponent": "components:\n- name: main\n  replicas: 4",
		"ReviseReplica": "revised:*size: 6*", "InterpretStatus": "status:\n  seen: 4", "AggregateStatus": "aggregatedStatus:\n  ready: 3",
		"InterpretHealth": "healthy: true", "InterpretDependency": "dependencies:*kind: Secret\n  name: one",
	} {
		got := must(t)(tidectl("interpret", "-f", scripts, "--operation", operation,
			"--observed-file", observed, "--desired-file", desired, "--status-file", items, "--desired-replica", "6"))
		if !matches(got, want) {
			t.Errorf("%s printed:\n%s\nwant:\n%s", operation, got, want)
		}
	}
	contains(t, must(t)(tidectl("interpret", "-f", scripts, "--operation", "InterpretHealth", "--observed-file", desired)), "healthy: false")
	contains(t, must(t)(tidectl("interpret", "-f", scripts, "--check")), "widgets, for example.com/v1 Widget, is valid")
	for want, change := range map[string][2]string{
		"spec.customizations.retention.luaScript": {"return d end", "return d"},
		`"spec.customizations.retain"`:            {"retention:", "retain:"},
	} {
		refused(t, want)(tidectl("interpret", "--check", "-f", savedAs(t, "broken.yaml", strings.Replace(widgetScripts, change[0], change[1], 1))))
	}
	refused(t, "needs both")(tidectl("interpret", "-f", scripts, "--operation", "Retain", "--observed-file", observed))
}

func TestForecastWithAnImportedCalendar(t *testing.T) {
	s := parallelScope(t)
	// The days are far enough ahead that no window opens while the test runs.
	day := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 10)
	holiday := day.AddDate(0, 0, 1)
	ics := savedAs(t, "holidays.ics", "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nBEGIN:VEVENT\r\nUID:1\r\nDTSTART;VALUE=DATE:"+holiday.Format("20060102")+"\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n")
	calendar := must(t)(tidectl("calendar", "import", ics, "--name", s.namespace, "--dry-run"))
	s.check(hub, "calendars/"+s.namespace, uid, absent)
	contains(t, must(t)(tidectl("calendar", "import", ics, "--name", s.namespace, "--kubeconfig", hub.kubeconfig(), "--karmada-context", "hub")), "is created")
	t.Cleanup(func() { s.kubectl(hub, "delete", "calendars.scaling.tideway.io", s.namespace) })
	s.check(hub, "calendars/"+s.namespace, "{.spec.dates[*]}", holiday.Format(time.DateOnly))
	refused(t, "notes.ics")(tidectl("calendar", "import", savedAs(t, "notes.ics", "no calendar"), "--dry-run"))

	plan := `{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPlan, metadata: {name: hours}, spec: {targets: [` + targetDeployment("web") + `], windows: [
		{name: first, start: "0 8 ` + day.Format("2 1") + ` *", duration: 10h, minReplicas: 5, except: {calendars: [$NS]}},
		{name: second, start: "0 8 ` + holiday.Format("2 1") + ` *", duration: 10h, minReplicas: 7, except: {calendars: [$NS]}}]}}`
	s.apply(hub, deployment(2), plan)
	period := []string{"forecast", "deployment/web", "-n", s.namespace, "--at", day.Format(time.DateOnly), "--for", "2d"}
	file := savedAs(t, "shop.yaml", s.manifests(deployment(2), plan, calendar))
	for _, source := range [][]string{{"-f", file}, {"--kubeconfig", hub.kubeconfig()}} {
		var forecast struct {
			Workloads []struct {
				Changes []struct {
					At          time.Time
					MinReplicas int
				}
			}
		}
		must(t)("", json.Unmarshal([]byte(must(t)(tidectl(append(period, source[0], source[1], "-o", "json")...))), &forecast))
		var got []string
		for _, workload := range forecast.Workloads {
			for _, change := range workload.Changes {
				got = append(got, fmt.Sprint(change.At.Sub(day).Hours(), "h=", change.MinReplicas))
			}
		}
		if want := "0h=2 8h=5 18h=2"; strings.Join(got, " ") != want {
			t.Errorf("the forecast with %s is %v, want %s", source[0], got, want)
		}
	}
	contains(t, must(t)(tidectl(append(period, "-f", file)...)), "126.0 replica-hours")
	refused(t, "start")(tidectl("forecast", "-f", savedAs(t, "bad.yaml", s.manifests(strings.Replace(plan, "0 8", "0 88", 1), calendar))))
}
