package overview

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// chartOf has each lane's counts, and then the changes.
func chartOf(m *Model) (lines []string) {
	week := m.Detail(m.Workloads[0].Name, time.UTC).Week
	for _, lane := range week.Lanes {
		line := lane.Cluster
		for _, c := range lane.Counts {
			line += fmt.Sprintf(" %s=%d", c.At.Format("Mon15"), c.Max)
		}
		lines = append(lines, line)
	}
	return append(lines, changeLines(week.Changes)...)
}

func changeLines(changes []Change) (lines []string) {
	for _, c := range changes {
		lines = append(lines, strings.TrimSpace(c.At.Format("Jan 2 15h ")+c.To+" "+c.Cluster))
	}
	return lines
}

func TestTheChartShowsWhatWillRun(t *testing.T) {
	plain, well := web(6, "", ""), bindingOf(running(2, 2), "")
	invalid := func(level, windows string) string {
		return fmt.Sprintf(`{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPlan, metadata: {name: hours, namespace: shop},
			spec: {targets: [{apiVersion: apps/v1, kind: Deployment, name: web}], windows: [{name: open, start: never, duration: 1h}, %s]},
			status: {levels: [{level: 0, window: open, %s}], openWindows: [open], nextChange: {time: "2030-01-07T12:00:00Z"},
				targets: [{apiVersion: apps/v1, kind: Deployment, name: web, level: 0}], conditions: [%s]}}`, windows, level, condition("Ready", "False", "InvalidSpec", 0))
	}
	onlyEast := strings.NewReplacer("replicas: 4}, {name: west, replicas: 2}", "replicas: 6}", "placement: {", "placement: {clusterAffinity: {clusterNames: [east]}, ").Replace(well)
	for name, c := range map[string]struct {
		documents []string
		want      []string
	}{
		"an invalid plan's floor stays": {
			[]string{plain, well, invalid("minReplicas: 30", "")}, []string{"east Mon10=20", "west Mon10=10"},
		},
		"an invalid plan's sleep ends when it was to, and a sound window still raises": {
			[]string{plain, well, invalid("sleep: true", `{name: sale, start: "0 9 * * tue", duration: 1h, minReplicas: 30}`)},
			[]string{"east Mon10=0 Mon12=4 Tue09=20", "west Mon10=0 Mon12=2 Tue09=10", "Jan 7 12h 6", "Jan 8 09h 30"},
		},
		"copies without a policy keep their counts": {
			[]string{"{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}, spec: {replicas: 60}}", well, cron("0 20 * * mon", "")},
			[]string{"east Mon10=4", "west Mon10=2"},
		},
		"a suspended cluster keeps its count": {
			[]string{plain, strings.Replace(well, "spec: {", "spec: {suspension: {dispatchingOnClusters: {clusterNames: [west]}}, ", 1), cron("0 20 * * mon", "")},
			[]string{"east Mon10=4 Mon20=6", "west Mon10=2", "Jan 7 20h 9"},
		},
		"an override keeps its count": {
			[]string{plain, withRecord(well, `"overriddenCounts":{"west":7}`)}, []string{"east Mon10=4", "west Mon10=7"},
		},
		"a perCluster window acts only where it is placed": {
			[]string{plain, onlyEast, plan(`{name: lunch, start: "0 12 * * mon", duration: 1h, minReplicas: 8, perCluster: {}}`, "")},
			[]string{"east Mon10=6 Mon12=8 Mon13=6", "Jan 7 12h at least 8 east", "Jan 7 13h no bounds east"},
		},
		"a monthly rule": {
			[]string{plain, well, cron("0 9 1 * *", "")}, []string{"east Mon10=4", "west Mon10=2", "Feb 1 09h 9"},
		},
		"a window that ends in 11 days": {
			[]string{plain, well, plan(`{name: sale, from: "2030-01-01T00:00:00Z", until: "2030-01-18T10:00:00Z", minReplicas: 30}`, "")},
			[]string{"east Mon10=20", "west Mon10=10", "Jan 18 10h 6"},
		},
	} {
		m := modelOf(t, c.documents...)
		if diff := cmp.Diff(c.want, chartOf(m)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		changes := slices.DeleteFunc(c.want, func(line string) bool { return strings.Contains(line, "=") })
		if got := changeLines(m.Timeline().Changes); !slices.Equal(got, changes) {
			t.Errorf("%s: the timeline has %q, want %q", name, got, changes)
		}
	}
}

func TestAWindowIsTheReasonOnlyIfItChangesTheCount(t *testing.T) {
	const edit = "set by a person or a pipeline"
	for level, want := range map[string]string{
		"{level: 0, window: night, minReplicas: 2}":                edit,
		"{level: 0, window: night, minReplicas: 6}":                edit,
		"{level: 0, window: night, minReplicas: 7}":                "at least 7, by window night of ScalingPlan hours",
		"{level: 0, window: night, sleep: true}":                   "asleep, by window night of ScalingPlan hours",
		"{level: 0, window: night, maxReplicas: 5, cluster: west}": edit,
		"{level: 0, window: night, minReplicas: 5, cluster: west}": "at least 5 in west, by window night of ScalingPlan hours",
	} {
		if got := modelOf(t, web(6, "", ""), bindingOf(running(2, 2), ""), plan("", level)).Workloads[0].Why; got != want {
			t.Errorf("under %s the reason is %q, want %q", level, got, want)
		}
	}
}

func TestSourcesNameWhatHasNoSayNow(t *testing.T) {
	m := modelOf(t, web(6, "", ""), bindingOf(running(2, 2), ""), plan("", ""), cron("0 9 1 * *", ""))
	if diff := cmp.Diff([]string{"CronFederatedHPA clock", "PropagationPolicy shop/all", "ScalingPlan hours"}, m.Workloads[0].Sources); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestADetailHasItsTimesInTheReadersZone(t *testing.T) {
	const record = `'{"base":6,"written":6,"fired":{"replicas":{"source":"clock","rule":"up","due":"2030-01-07T09:00:00Z","at":"2030-01-07T09:00:00Z"}}}'`
	m := modelOf(t, strings.Replace(web(6, "", ""), "annotations: {", "annotations: {tideway.io/replicas: "+record+", ", 1))
	got := m.Detail(m.Workloads[0].Name, time.FixedZone("JST", 9*3600)).Report.Steps[0].Message
	if !strings.HasSuffix(got, "due Mon 2030-01-07 18:00:00 JST") {
		t.Errorf("the first step is %q", got)
	}
}
