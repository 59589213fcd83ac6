package overview

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

func TestAListOfManyPagesIsWholeAndLapsesNoLease(t *testing.T) {
	const version, rules = "autoscaling.karmada.io/v1alpha1", "cronfederatedhpas"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		what, at := path.Base(r.URL.Path), now
		if what != leaseName {
			at = now.Add(time.Minute)
		}
		w.Header().Set("Date", at.Format(http.TimeFormat))
		switch what {
		case leaseName:
			fmt.Fprintf(w, `{"metadata": {"name": %q}, "spec": {"holderIdentity": "one", "leaseDurationSeconds": 15, "renewTime": %q}}`, leaseName, now.Format("2006-01-02T15:04:05.000000Z"))
		case "apis":
			fmt.Fprintf(w, `{"groups": [{"name": %q, "versions": [{"groupVersion": %q, "version": %q}]}]}`, path.Dir(version), version, path.Base(version))
		case path.Base(version):
			fmt.Fprintf(w, `{"groupVersion": %q, "resources": [{"name": %q, "kind": "CronFederatedHPA", "namespaced": true, "verbs": ["get", "list", "watch", "delete"]}]}`, version, rules)
		case rules:
			page := r.URL.Query().Get("continue")
			fmt.Fprintf(w, `{"metadata": {"continue": %q}, "items": [{"metadata": {"name": "rule%s", "namespace": "shop"}}]}`, map[string]string{"": "2", "2": "3"}[page], page)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	m, err := Read(t.Context(), &rest.Config{Host: server.URL}, Scope{})
	if err != nil {
		t.Fatal(err)
	}
	if m.Hub.Leadership != LeaderActive || len(m.snapshot.all) != 3 {
		t.Errorf("the leader is %s, and there are %d objects", m.Hub.Leadership, len(m.snapshot.all))
	}
}
