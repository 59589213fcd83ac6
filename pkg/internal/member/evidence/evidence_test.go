package evidence

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

const (
	ready         = `{phase: Running, conditions: [{type: Ready, status: "True"}]}`
	unschedulable = `{phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`
)

func podOf(deployment, status string) corev1.Pod {
	return build.YAML[corev1.Pod](fmt.Sprintf(`{metadata: {name: %s-abc-1, labels: {pod-template-hash: abc},
		ownerReferences: [{kind: ReplicaSet, name: %[1]s-abc, controller: true}]}, status: %s}`, deployment, status))
}

// read asks a member that has the Deployment web, and an endless list of pods with the same ones on each page.
func read(t *testing.T, page ...corev1.Pod) (pods, queries []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if strings.HasSuffix(r.URL.Path, "/deployments/web") {
			fmt.Fprint(w, `{"apiVersion":"apps/v1","kind":"Deployment","spec":{"selector":{"matchLabels":{"app":"web"}}}}`)
			return
		}
		queries = append(queries, r.FormValue("labelSelector")+" "+r.FormValue("limit")+" "+r.FormValue("continue"))
		list := corev1.PodList{Items: page}
		list.APIVersion, list.Kind, list.Continue = "v1", "PodList", fmt.Sprint(len(queries))
		if err := json.NewEncoder(w).Encode(list); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()
	connection, err := member.ConnectTo(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	query := Query{Ref: model.NewRef("apps/v1", "Deployment", "shop", "web"), Resource: appsv1.SchemeGroupVersion.WithResource("deployments")}
	found, err := Read(t.Context(), connection, clock.RealClock{}, query)
	if err != nil {
		t.Fatal(err)
	}
	for _, pod := range found.Pods {
		pods = append(pods, pod.Name)
	}
	return pods, queries
}

func TestAReadIsBounded(t *testing.T) {
	_, got := read(t, podOf("web", ready))
	want := []string{"app=web 100 ", "app=web 100 1", "app=web 100 2", "app=web 100 3", "app=web 100 4", "app=web 100 "}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAReadEndsAtAFailureOfItsOwnPods(t *testing.T) {
	pods, queries := read(t, podOf("web-canary", unschedulable), podOf("web", unschedulable))
	if len(queries) != 1 || !cmp.Equal(pods, []string{"web-abc-1"}) {
		t.Errorf("it found %q with the requests %q", pods, queries)
	}
}
