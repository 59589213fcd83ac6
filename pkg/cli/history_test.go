package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
	"github.com/tideway-io/tideway/pkg/internal/explain/savings"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

func createWithAnnotations(t *testing.T, hub *apiserver.Server, manifest string, annotations map[string]string) {
	t.Helper()
	object := build.Object(manifest)
	object.SetAnnotations(annotations)
	if _, err := hub.Writer("helm").Create(object); err != nil {
		t.Fatal(err)
	}
}

func TestHistoryShowsWhatIsRecordedAsText(t *testing.T) {
	hub, kubeconfigPath := serveHub(t)
	args := func(more ...string) []string {
		return append([]string{"history", "--kubeconfig", kubeconfigPath}, more...)
	}
	createWithAnnotations(t, hub, `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: web}, spec: {replicas: 4,
  selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}}`, nil)
	createWithAnnotations(t, hub, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: settings}}", nil)
	prints(t, "Deployment default/web has a count of 4.\n\nNo change of it is recorded.\nIt was last set by the field manager \"helm\", at or before *", args("deployment/web")...)
	prints(t, `*"changes": [],*"manager": "helm"*`, args("deployment/web", "-o", "json")...)
	refuses(t, `there is no Deployment "wbe" in namespace default`, args("deployment/wbe")...)
	refuses(t, "has no replica count", args("configmap/settings")...)
	refuses(t, "must have the form KIND/NAME", args("web")...)

	web := model.NewRef("apps/v1", "Deployment", "default", "web")
	annotate := func(text string) {
		if _, err := hub.Writer("tideway").Patch(web, map[string]any{"metadata": map[string]any{"annotations": map[string]any{history.Annotation: text}}}); err != nil {
			t.Fatal(err)
		}
	}
	annotate(fmt.Sprintf(`{"uid":%q,"last":{"count":9},"texts":["Edit","a\u001b[2J\tb\n"],"changes":[[1799064000,6,9,1,2]]}`, hub.Get(web).Field("metadata", "uid")))
	output := prints(t, "*TIME*FROM*TO*WHY\n  Mon 2027-01-04 12:00:00 UTC * 6 * 9 * an edit by a [2J b \n* or earlier   9 * 4 * an edit by helm\n\nOf the edits*", args("deployment/web")...)
	if strings.Contains(output, "\x1b") {
		t.Errorf("it steers the terminal: %q", output)
	}
	prints(t, "*Last changes\n  Mon 2027-01-04 12:00:00 UTC   6 to 9: an edit by a [2J b*", "why", "deployment/web", "--kubeconfig", kubeconfigPath)
	annotate("{")
	prints(t, "*its changes are not recorded: *", "why", "deployment/web", "--kubeconfig", kubeconfigPath)
	refuses(t, "the record tideway.io/history cannot be used", args("deployment/web")...)
}

func TestSavingsAreShownByNamespaceAndByWorkload(t *testing.T) {
	hub, kubeconfigPath := serveHub(t)
	args := func(more ...string) []string {
		return append([]string{"savings", "--kubeconfig", kubeconfigPath}, more...)
	}
	prints(t, "No window is recorded to have saved or added anything in namespace default, until *", args()...)
	refuses(t, `there is no namespace "shop"`, args("-n", "shop")...)
	refuses(t, "leave one out", args("-n", "shop", "-A")...)
	for since, want := range map[string]string{"3h": "neither a date", "": "neither a date", "-1d": "neither a date", "90d": "kept only from", "2999-01-01": "still to come"} {
		refuses(t, want, args("--since", since)...)
	}

	began := time.Now().UTC().Truncate(history.Day).AddDate(0, 0, -10)
	bind := func(namespace, name, text string) {
		createWithAnnotations(t, hub, fmt.Sprintf(`{apiVersion: work.karmada.io/v1alpha2, kind: ResourceBinding, metadata: {namespace: %s, name: %s-deployment,
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: %[2]s, uid: %[2]s, controller: true}]}}`, namespace, name),
			map[string]string{history.SavingsAnnotation: text})
	}
	web, db := history.Savings{UID: "web"}, history.Savings{UID: "db"}
	web.SetRate(history.Rate{Replicas: 6, MilliCPU: 500}, began)
	web.SetRate(history.Rate{}, began.Add(10*time.Hour))
	db.SetRate(history.Rate{Replicas: -2, MilliCPU: 1000}, began.AddDate(0, 0, 5))
	db.SetRate(history.Rate{}, began.AddDate(0, 0, 5).Add(time.Hour))
	bind("default", "web", web.String())
	bind("kube-system", "db", db.String())
	bind("kube-system", "broken", "{")

	from := began.Format("Mon 2006-01-02 15:04:05 MST")
	prints(t, "*in namespace default, from "+from+" until *WORKLOAD*deployment/web   60.0 * 0.0 * 60.0 * 30.00 *", args()...)
	prints(t, "*NAMESPACE*default * 60.0 *kube-system * -2.0 *(total) * 60.0 * 2.0 * 58.0 * 28.00 *broken-deployment is left out*", args("-A")...)
	var report savings.Report
	err := json.Unmarshal([]byte(prints(t, "{*}", args("-A", "--since", "7d", "-o", "json")...)), &report)
	if err != nil || len(report.Namespaces) != 1 || report.Total.CPUHours != (history.Hours{Added: 2, Net: -2}) || !report.From.After(began) {
		t.Errorf("the last week is %+v, with the error %v", report, err)
	}
}
