package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestWhyStatusAndDoctor(t *testing.T) {
	inParallel(t, parts{
		"why":                    whyExplainsACount,
		"status and doctor":      statusAndDoctorOfAHealthyFleet,
		"the dashboard's guards": dashboardGuards,
	})
}

// anyCode is for a command whose exit code depends on what other tests are doing.
const anyCode = "*"

// reports waits for a command's exit code, and for its output with single spaces.
func (s scope) reports(code, kubeconfig, command string, wants ...string) {
	s.Helper()
	s.until("tidectl "+command, fmt.Sprintf("exit %s: *%s*", code, strings.Join(wants, "*")), func() (string, error) {
		output, err := tidectl(append(strings.Fields(command), "--kubeconfig", kubeconfig)...)
		var got int
		if failed, is := errors.AsType[*exec.ExitError](err); is {
			got, err = failed.ExitCode(), nil
		}
		return fmt.Sprintf("exit %d: %s", got, manySpaces.ReplaceAllString(output, " ")), err
	})
}

// openShop runs two workloads, of which one has a window that opens tomorrow.
func (s scope) openShop() {
	tomorrow := time.Now().UTC().Add(24 * time.Hour)
	sale := fmt.Sprintf("from: %q, until: %q", tomorrow.Format(time.RFC3339), tomorrow.Add(48*time.Hour).Format(time.RFC3339))
	s.apply(s.hub, deployment(4), workload("StatefulSet", "db", 1), policy("web", deployments, inTwo), policy("db", statefulSets, inMember1),
		scalingPlan("hours", tier("web", 0), window("sale", sale, "minReplicas: 20")))
	s.awaitRollout(web)
	s.awaitRollout("statefulsets/db")
}

// admitReader returns the hub as one sees it who may list only the namespace's Deployments and bindings.
func (s scope) admitReader() *cluster {
	s.apply(s.hub, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}",
		role("Role", "reader", "{apiGroups: [apps, work.karmada.io], resources: [deployments, resourcebindings], verbs: [list, watch]}"),
		roleBinding("RoleBinding", "Role", "reader", "{kind: ServiceAccount, namespace: $NS, name: reader}"))
	return s.withToken(s.hub, s.tokenOf(s.hub, "reader"))
}

func statusAndDoctorOfAHealthyFleet(s scope) {
	s.openShop()
	here := " -n " + s.namespace
	s.reports("0", hub.path, "status"+here, "3 of 3 clusters Ready, 2 workloads in "+s.namespace+", 5 of 5 replicas ready, nothing stuck.", "member1 Ready 3/3", "2 3/3\n",
		"Deployment "+s.namespace+"/web ready 4/4 member1 2/2, member2 2/2 set by a person", "4 -> 20 window sale of ScalingPlan hours")
	s.reports("0", hub.path, "status -n kube-public", "0 workloads in kube-public")
	s.reports("0", hub.path, "doctor"+here, "ok client certificate expires in", "ok controllers", "ok webhook certificate",
		"cluster member1", "ok credentials the member accepts", "ok token has no expiry date", "cluster member2", "ok stuck nothing is stuck", "0 failed, 0 skipped")

	s.until("the status as JSON", "{{active} [{db ready 1 1} {web ready 4 4}]}", func() (string, error) {
		var status struct {
			Hub       struct{ Leadership string }
			Workloads []struct {
				Name, State    string
				Desired, Ready int
			}
		}
		err := json.Unmarshal([]byte(must(s.T)(tidectl("status", "--kubeconfig", hub.path, "-n", s.namespace, "-o", "json"))), &status)
		return fmt.Sprint(status), err
	})
	var report string
	s.until("the checks as JSON", "", func() (_ string, err error) {
		report, err = tidectl("doctor", "--kubeconfig", hub.path, "-n", s.namespace, "-o", "json")
		return "", err
	})
	if !json.Valid([]byte(report)) || !strings.Contains(report, `"expires": "`) || strings.Contains(report, "eyJ") {
		s.Errorf("want JSON with dates and without tokens, got:\n%s", report)
	}

	reader := s.admitReader()
	s.reports("0", reader.path, "status", ": 1 workload, 4 of 4", "of "+s.namespace+" alone", "You may not list", "Clusters", "StatefulSets")
	s.reports("0", reader.path, "doctor", "ok token expires in", "skipped controllers", "skipped members")
	for _, command := range []string{"status", "doctor", "dashboard"} {
		s.reports("1", s.withToken(hub, "stale").path, command, "refuses the kubeconfig's credentials")
		s.reports("1", member1.path, command, "does not have Tideway's kinds")
	}
}

func dashboardGuards(s scope) {
	url, _ := s.startDashboard(hub.path)
	page, _, _ := strings.Cut(url, "?")
	for _, c := range []struct {
		url, host string
		want      int
	}{{url, "", http.StatusOK}, {page, "", http.StatusUnauthorized}, {page + "api/fleet", "", http.StatusUnauthorized}, {url, "shop.example", http.StatusForbidden}} {
		request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, c.url, nil)
		s.must(err)
		request.Host = c.host
		response, err := http.DefaultClient.Do(request)
		s.must(err)
		s.must(response.Body.Close())
		if response.StatusCode != c.want {
			s.Errorf("%s with the Host %q has status %d, want %d", c.url, c.host, response.StatusCode, c.want)
		}
	}
	s.reports("1", hub.path, "dashboard --listen "+strings.Trim(strings.TrimPrefix(page, "http:"), "/"), "choose another port")
}

// startDashboard runs tidectl dashboard until the function that it returns interrupts it, or the test ends.
func (s scope) startDashboard(kubeconfig string, flags ...string) (url string, stop func()) {
	s.Helper()
	var log strings.Builder
	arguments := append([]string{"dashboard", "--kubeconfig", kubeconfig, "--listen", "127.0.0.1:0"}, flags...)
	process := exec.Command(filepath.Join(binDir, "tidectl"), arguments...)
	process.Stderr = &log
	output, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		s.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		_ = process.Process.Signal(os.Interrupt) // Wait says if it has ended by itself
		if err := process.Wait(); err != nil {
			s.Errorf("tidectl dashboard: %v\n%s", err, &log)
		}
	})
	s.Cleanup(stop)
	if url, err = bufio.NewReader(output).ReadString('\n'); err != nil {
		s.Fatal("tidectl dashboard printed no URL")
	}
	return strings.TrimSpace(url), stop
}
