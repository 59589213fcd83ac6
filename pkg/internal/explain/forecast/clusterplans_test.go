package forecast

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const staging = "namespaceSelector: {matchLabels: {env: staging}}, "

func clusterPlanFor(selector, windows string) string {
	return "{apiVersion: scaling.tideway.io/v1alpha1, kind: ClusterScalingPlan, metadata: {name: nights}, spec: {" + selector + "targets: [" + toWeb + "], windows: [" + windows + "]}}"
}

func namespaceOf(name, labels string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + ", labels: {" + labels + "}}}"
}

func TestClusterScalingPlansInFiles(t *testing.T) {
	nights := clusterPlanFor(staging, night)
	byName := clusterPlanFor("namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: a}}, ", night)
	for name, c := range map[string]struct {
		documents        []string
		namespaces, says string
	}{
		"by labels":            {[]string{nights, namespaceOf("a", "env: staging"), namespaceOf("b", ""), namespaceOf("c", "env: staging")}, "a c", ""},
		"by name":              {[]string{byName, namespaceOf("a", ""), namespaceOf("b", "")}, "a", ""},
		"never a reserved one": {[]string{nights, namespaceOf("kube-system", "env: staging"), namespaceOf("tideway-system", "env: staging")}, "", "matches no namespace"},
		"no Namespace at all":  {[]string{nights, web}, "shop", "Namespace shop is not in the files, and is taken to match ClusterScalingPlan nights"},
		"nor another name":     {[]string{byName, web}, "", "matches no namespace"},
		"one that is missing":  {[]string{nights, web, namespaceOf("a", "env: staging")}, "a", "Namespace shop is not in the files, and is taken to have no labels"},
		"no selector":          {[]string{clusterPlanFor("", night), web}, "", "ClusterScalingPlan nights: spec.namespaceSelector: Invalid value: it is required"},
		"a label with no text": {[]string{nights, namespaceOf("a", "sleeps: true")}, "", "metadata.labels"},
		"a mistake, told once": {
			[]string{clusterPlanFor(staging, "{name: w, start: dawn, duration: 1h}"), namespaceOf("a", "env: staging"), namespaceOf("b", "env: staging")},
			"", "ClusterScalingPlan nights: spec.windows[0].start",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, f, err := oneDay(c.documents...)
			var namespaces []string
			for _, s := range f.Workloads {
				namespaces = append(namespaces, s.Namespace)
			}
			said := fmt.Sprint(f.Notes, err)
			if got := strings.Join(namespaces, " "); got != c.namespaces || c.says != "" && strings.Count(said, c.says) != 1 || c.says == "" && err != nil {
				t.Errorf("it has the namespaces %q, and says %s", got, said)
			}
		})
	}
}

func TestAClusterScalingPlanCanBeAskedAbout(t *testing.T) {
	o, _, _ := oneDay(web, namespaceOf("shop", "env: staging"), clusterPlanFor(staging, night), planFor("{apiVersion: apps/v1, kind: Deployment, name: api}", day))
	o, err := o.Only("csp", "nights")
	if err != nil {
		t.Fatal(err)
	}
	f, err := Run(o, newYear, newYear, newYear.Add(24*time.Hour))
	if err != nil || len(f.Workloads) != 1 || f.Workloads[0].Changes[1].Why != "window night of ClusterScalingPlan nights" {
		t.Errorf("got %+v, %v", f.Workloads, err)
	}
}

func TestAClusterScalingPlanMissesNoKindInALiveNamespace(t *testing.T) {
	nights := strings.Replace(clusterPlanFor(staging, night), "targets: [", "targets: [{apiVersion: batch/v1, kind: CronJob, selector: {}}, ", 1)
	o, _, _ := oneDay(web, namespaceOf("shop", "env: staging"), nights)
	o = o.withKeptPlans()
	o.complete = true
	f, err := Run(o, newYear, newYear, newYear.Add(24*time.Hour))
	if err != nil || len(f.Workloads) != 1 || len(f.Notes) > 0 {
		t.Errorf("got %d workloads, the notes %q, and %v", len(f.Workloads), f.Notes, err)
	}
}
