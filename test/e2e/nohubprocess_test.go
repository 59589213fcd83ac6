package e2e

import (
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/discovery"
)

// The sandbox's hub has aggregated APIs, which only a hub process answers.
var aggregatedAPIServices = []string{"v1alpha1.cluster.karmada.io", "v1beta1.metrics.k8s.io"}

func TestCommandsWorkWhileNoHubProcessRuns(t *testing.T) {
	s := exclusiveScope(t)
	s.openShop()
	// quietly fails if a command does, or if it mentions the versions that do not answer.
	quietly := func(input string, args ...string) string {
		t.Helper()
		output := must(t)(run(input, filepath.Join(binDir, "tidectl"), append(args, "--kubeconfig", hub.path)...))
		for _, noise := range []string{"unable to", "couldn't get", "stale", "Warning", "cluster.karmada.io/tideway"} {
			if strings.Contains(output, noise) {
				t.Errorf("tidectl %s says %q:\n%.2000s", args[0], noise, output)
			}
		}
		return manySpaces.ReplaceAllString(output, " ")
	}
	// One cache of the hub's discovery is from before the outage, and the other is filled during it.
	earlierCache, laterCache := "--cache-dir="+t.TempDir(), "--cache-dir="+t.TempDir()
	quietly("", "get", "clusters", earlierCache)
	s.reports(anyCode, hub.path, "doctor -n "+s.namespace, "ok aggregated APIs")

	startHub := shared.stopTideway(t)
	contains(t, quietly("", "status", "-n", s.namespace), "3 of 3 clusters Ready") // the API server has yet to notice
	s.awaitStaleDiscovery()

	for _, cache := range []string{earlierCache, laterCache} {
		contains(t, quietly("", "get", "clusters", cache), "member1", "member3")
		contains(t, quietly("", "get", "clusters", "-o", "yaml", cache), "apiVersion: cluster.karmada.io/v1alpha1")
		contains(t, quietly("", "get", "cluster", "member1", "-o", "jsonpath={.apiVersion}", cache), "cluster.karmada.io/v1alpha1")
	}
	contains(t, quietly("", "status", "-n", s.namespace), "3 of 3 clusters Ready", "member1 2/2, member2 2/2")
	contains(t, quietly("", "why", "deployment/web", "-n", s.namespace), "member1", "member2")
	contains(t, quietly("", "forecast", "-n", s.namespace), "sale")
	const relabelled = "{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: member3, labels: {planned: only}}}"
	contains(t, quietly(s.manifests(relabelled, deployment(6)), "plan", "-f", "-", "-n", s.namespace), "Deployment "+s.namespace+"/web", "member1")
	contains(t, quietly("", "cordon", "member3"), "cordoned")
	contains(t, quietly("", "uncordon", "member3"), "uncordoned")
	contains(t, quietly("", "taint", "clusters", "member3", "a=b:NoSchedule"), "tainted")
	contains(t, must(t)(sandbox("status")), "member3")
	s.reports("1", hub.path, "doctor -n "+s.namespace, "FAILED aggregated APIs v1alpha1.cluster.karmada.io is not Available (FailedDiscoveryCheck: ",
		"no namespace on the hub finishes being deleted", "kubectl delete apiservice "+strings.Join(aggregatedAPIServices, " "), "cluster member1", "ok credentials")
	s.checkDashboardLists("member3")

	quietly("", "unjoin", "member3", "--force", "--wait=1s")
	quietly("", "join", "member3", "--cluster-kubeconfig", member3.kubeconfig())

	startHub()
	s.awaitMember("member3")
	shared.in(t, "karmada-cluster").check(hub, "secrets/member3", "{.metadata.ownerReferences[*].apiVersion}", "cluster.karmada.io/v1alpha1")
	s.scale(hub, web, 6)
	s.await(member1, web, replicas, "3")
	s.await(hub, "namespaces/karmada-es-member3", "{.status.phase}", "Active")
}

// awaitStaleDiscovery waits until the hub's API server has found that its aggregated APIs are down.
func (s scope) awaitStaleDiscovery() {
	s.Helper()
	s.until("the versions that are stale", "cluster.karmada.io/v1alpha1 metrics.k8s.io/v1beta1", func() (string, error) {
		// A change makes it look now, instead of within a minute.
		for _, name := range aggregatedAPIServices {
			s.annotate(hub, "apiservices.apiregistration.k8s.io/"+name, "look="+rand.String(6))
		}
		_, _, err := hub.typed.Discovery().ServerGroupsAndResources()
		failed, _ := discovery.GroupDiscoveryFailedErrorGroups(err)
		var stale []string
		for version := range failed {
			stale = append(stale, version.String())
		}
		slices.Sort(stale)
		return strings.Join(stale, " "), nil
	})
	for _, name := range aggregatedAPIServices {
		s.await(hub, "apiservices.apiregistration.k8s.io/"+name, condition("Available", "status"), "False")
	}
}

func (s scope) checkDashboardLists(member string) {
	s.Helper()
	url, stop := s.startDashboard(hub.path)
	defer stop()
	response, err := http.Get(strings.Replace(url, "/?", "/api/fleet?", 1))
	s.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.must(err)
	contains(s.T, string(body), member)
}
