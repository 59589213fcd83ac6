package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// TestOverview has status, doctor and the dashboard watch one fleet as it goes from good to bad. Each step builds on the last.
func TestOverview(t *testing.T) {
	ownLane(t)
	program := findBrowser(t)
	f := ownFleet(t, 2)
	const namespace = "shop"
	v := visit{f.in(t, namespace), startBrowser(t, program)}
	v.kubectl(f.hub, "create", "namespace", namespace)
	// The window opens within the week, and not during the test.
	tomorrow := time.Now().UTC().Add(24 * time.Hour)
	v.apply(f.hub, deployment(4), workload("StatefulSet", "db", 1), policy("web", deployments, evenly), policy("db", "{apiVersion: apps/v1, kind: StatefulSet}", inMember1),
		scalingPlan("hours", tier("web", 0), window("sale", fmt.Sprintf("from: %q, until: %q", tomorrow.Format(time.RFC3339), tomorrow.Add(48*time.Hour).Format(time.RFC3339)), "minReplicas: 20")))
	v.awaitRollout(web)
	url, stop := v.openDashboard(f.hub.path)

	for _, step := range []struct {
		name string
		run  func(visit)
	}{
		{"healthy", visit.overviewOfHealthyFleet},
		{"guards", func(v visit) { v.overviewGuards(url) }},
		{"live scale", visit.overviewOfLiveScale},
		{"markup", visit.overviewOfMarkup},
		{"stopped member", visit.overviewOfStoppedMember},
		{"tenant", visit.overviewOfTenant},
		{"renewed token", visit.overviewOfRenewedToken},
		{"standalone", visit.overviewOfStandalone},
		{"unreachable hub", func(v visit) { v.overviewOfLostHub(url, stop) }},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(visit{f.in(t, namespace), v.browser}) }) {
			return
		}
	}
}

var columnGaps = regexp.MustCompile(` +`)

// reports waits for a command's output, with single spaces, and for its exit code.
func (v visit) reports(code int, kubeconfig, command string, wants ...string) {
	v.Helper()
	v.until("tidectl "+command, fmt.Sprintf("exit %d: *%s*", code, strings.Join(wants, "*")), func() (string, error) {
		output, err := tidectl(append(strings.Fields(command), "--kubeconfig", kubeconfig)...)
		var got int
		if failed, is := errors.AsType[*exec.ExitError](err); is {
			got, err = failed.ExitCode(), nil
		}
		return fmt.Sprintf("exit %d: %s", got, columnGaps.ReplaceAllString(output, " ")), err
	})
}

func (v visit) overviewOfHealthyFleet() {
	v.reports(0, v.hub.path, "status", "2 of 2 clusters Ready, 2 workloads, 5 of 5 replicas ready, nothing stuck.", "member1 Ready 3/3", "2 3/3\n",
		"Deployment shop/web ready 4/4 member1 2/2, member2 2/2 set by a person", "4 -> 20 window sale of ScalingPlan hours")
	v.reports(0, v.hub.path, "status -n default", "0 workloads in default")
	v.reports(0, v.hub.path, "doctor", "ok client certificate expires in", "ok controllers", "ok webhook certificate",
		"cluster member1", "ok credentials the member accepts", "ok token has no expiry date", "cluster member2", "ok stuck nothing is stuck", "0 failed, 0 skipped")

	var status struct {
		Hub       struct{ Leadership string }
		Workloads []struct {
			Name, State    string
			Desired, Ready int
		}
	}
	if err := json.Unmarshal([]byte(must(v.T)(tidectl("status", "--kubeconfig", v.hub.path, "-o", "json"))), &status); err != nil {
		v.Fatal(err)
	} else if got, want := fmt.Sprint(status), "{{active} [{db ready 1 1} {web ready 4 4}]}"; got != want {
		v.Errorf("the JSON has %s, want %s", got, want)
	}
	report := must(v.T)(tidectl("doctor", "--kubeconfig", v.hub.path, "-o", "json"))
	if !json.Valid([]byte(report)) || !strings.Contains(report, `"expires": "`) || strings.Contains(report, "eyJ") {
		v.Errorf("want JSON with dates and without tokens, got:\n%s", report)
	}

	v.sees(".cluster", "member1 Ready*3/3 nodes CPU * / 96 *3/3 replicas ready | member2 Ready*2/2 replicas ready")
	v.sees("#alert", "")
	v.press("3")
	v.sees(".events li", "*shop/web 4 ↗ 20 window sale of ScalingPlan hours | *shop/web 20 ↘ 4 end of window sale*")
	v.press("4")
	v.sees(".empty", "Nothing is stuck")

	const background = "getComputedStyle(document.body).backgroundColor"
	light, dark := "rgb(245, 247, 250)", "rgb(13, 19, 27)"
	if first, err := chromedp.Run(v.ctx, chromedp.Evaluate[string](background)); err == nil && first == dark {
		light, dark = dark, light // the machine prefers it
	}
	v.press("t")
	v.finds(background, dark)
	v.press("t")
	v.finds(background, light)
}

func (v visit) overviewGuards(url string) {
	page, _, _ := strings.Cut(url, "?")
	for _, c := range []struct {
		url, host string
		want      int
	}{{url, "", http.StatusOK}, {page, "", http.StatusUnauthorized}, {page + "api/fleet", "", http.StatusUnauthorized}, {url, "shop.example", http.StatusForbidden}} {
		request, err := http.NewRequestWithContext(v.Context(), http.MethodGet, c.url, nil)
		if err != nil {
			v.Fatal(err)
		}
		request.Host = c.host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			v.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != c.want {
			v.Errorf("%s with the Host %q has status %d, want %d", c.url, c.host, response.StatusCode, c.want)
		}
	}
	v.reports(1, v.hub.path, "dashboard --listen "+strings.Trim(strings.TrimPrefix(page, "http:"), "/"), "choose another port")
	// Without a kubeconfig it could not start even if the address were let through.
	v.reports(1, filepath.Join(v.TempDir(), "missing"), "dashboard --listen :0", "not on loopback")
	for _, command := range []string{"status", "doctor", "dashboard"} {
		v.reports(1, v.members[0].path, command, "does not have Tideway's kinds")
	}
}

func (v visit) overviewOfLiveScale() {
	v.press("2")
	v.sees("tbody .name", "shop/db StatefulSet | shop/web Deployment")
	v.press("/")
	v.finds("document.activeElement.id", "search")
	v.press("shop WEB")
	v.sees("tbody tr", "shop/web Deployment Ready 4/4 member1 2/2 member2 2/2 set by a person or a pipeline")
	v.scale(v.hub, web, 6)
	v.sees("tbody tr", "shop/web Deployment Ready 6/6 member1 3/3 member2 3/3 set by a person or a pipeline")
	v.finds("[document.activeElement.id, document.activeElement.value]", "search,shop WEB")

	v.press(kb.ArrowDown + kb.Enter)
	v.sees("h1", "shop/web Ready")
	v.sees(".lane > :first-child", "member1 3 to 10 | member2 3 to 10")
	v.schedule(v.hub, func(due time.Time) string {
		return cron("rush", targetDeployment("web"), "{name: open, targetReplicas: 8, schedule: "+once(due)+"}")
	})
	v.sees(".total", "8 / 8 ready")
	v.sees(".chain li", "Base 8, set by rule open of CronFederatedHPA rush* | Division 8 is Divided by weight*")
	v.sees(".card", "*Firing history *open CronFederatedHPA rush set replicas to 8")
	v.sees(".lane > :first-child", "member1 4 to 10 | member2 4 to 10")
	v.press(kb.Escape)
	v.sees("h1", "Workloads")

	// The next step passes the time until the hub gives up on it.
	must(v.T)(v.sandbox("stop", "member2"))
}

func (v visit) overviewOfMarkup() {
	// A member's refusal reaches the binding's status word for word.
	const markup = `<img src=x onerror=document.title=1><b id=planted>no</b>`
	v.apply(v.members[0], `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: fixed}, spec: {
		matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [statefulsets]}]},
		validations: [{expression: "object.spec.replicas < 2", message: "`+markup+`\e[31m"}]}}`,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: fixed}, spec: {policyName: fixed, validationActions: [Deny]}}`)
	v.until("member1's answer", "*planted*", func() (string, error) {
		answer, _ := v.try(v.members[0], "", "patch", "statefulsets/db", "--dry-run=server", "-p", `{"spec":{"replicas":2}}`) // it is to fail
		return answer, nil
	})
	v.scale(v.hub, "statefulsets/db", 2)

	inert := func() { v.finds("document.querySelectorAll('#planted, main img').length", "0") }
	v.press("1")
	v.sees(".problems li", "*shop/db StatefulSet*member1: *"+markup+"*")
	inert()
	v.press("4")
	v.sees("h1", "Stuck")
	v.press("/planted")
	v.sees(".heading + .card .row", "shop/db")
	v.sees(".problems li", "*"+markup+"*tidectl why statefulset/db -n shop*")
	inert()
	v.press(kb.Enter + kb.Enter)
	v.sees("h1", "shop/db Stuck")
	v.sees(".chain", "*"+markup+"*")
	inert()

	v.reports(0, v.hub.path, "status --all", "STUCK", "StatefulSet shop/db", markup+" [31m")
	v.reports(1, v.hub.path, "doctor", "FAILED StatefulSet shop/db member1: ", markup+" [31m", "-> Mend")
	v.scale(v.hub, "statefulsets/db", 1)
	v.sees("h1", "shop/db Ready")
}

func (v visit) overviewOfStoppedMember() {
	v.press("1")
	v.sees(".cluster.down", "member2 Not Ready*connection refused 1 workload ?/4 replicas ready")
	v.sees("tbody tr", "shop/web Deployment Unknown 4/8 member1 4/4 member2 ?/4 rule open* | shop/db StatefulSet Ready*")
	v.sees("#stuck-count", "1")
	v.reports(0, v.hub.path, "status", "1 of 2 clusters Ready", "Cluster member2", "with 4 replicas of 1 workload", "member2 NotReady ? ? ? ? 1 ?/4", "shop/web unknown 4/8")
	v.reports(1, v.hub.path, "doctor", "cluster member1", "ok health", "cluster member2", "FAILED health not Ready", "tidectl unjoin member2", "1 check failed")
}

func (v visit) overviewOfTenant() {
	v.kubectl(v.hub, "create", "serviceaccount", "tenant")
	v.kubectl(v.hub, "create", "role", "tenant", "--verb=list,watch", "--resource=deployments.apps,resourcebindings.work.karmada.io")
	v.kubectl(v.hub, "create", "rolebinding", "tenant", "--role=tenant", "--serviceaccount=shop:tenant")
	with := func(token string) string {
		config, err := clientcmd.LoadFromFile(v.hub.path)
		if err != nil {
			v.Fatal(err)
		}
		current, path := config.Contexts[config.CurrentContext], filepath.Join(v.TempDir(), "kubeconfig")
		current.Namespace, config.AuthInfos[current.AuthInfo] = v.namespace, &clientcmdapi.AuthInfo{Token: token}
		if err := clientcmd.WriteToFile(*config, path); err != nil {
			v.Fatal(err)
		}
		return path
	}
	tenant := with(v.kubectl(v.hub, "create", "token", "tenant"))
	v.reports(0, tenant, "status", ": 1 workload, 4 of 8", "shop/web", "member1 4/4, member2 ?/4", "of shop alone", "You may not list", "Clusters", "StatefulSets")
	v.reports(1, tenant, "doctor", "ok token expires in", "skipped controllers", "skipped members", "FAILED Deployment shop/web member2: the cluster is not Ready")
	v.openDashboard(tenant)
	v.sees("tbody .name", "shop/web Deployment")
	v.sees("#notes", "*Deployments, ResourceBindings of shop alone*You may not list*Clusters*")
	v.sees(".cluster", "")

	for _, command := range []string{"status", "doctor", "dashboard"} {
		v.reports(1, with("stale"), command, "refuses the kubeconfig's credentials")
	}
}

func (v visit) overviewOfRenewedToken() {
	must(v.T)(tidectl("join", "member1", "--kubeconfig", v.hub.path, "--cluster-kubeconfig", v.members[0].path))
	v.reports(1, v.hub.path, "doctor", "cluster member1", "ok credentials", "ok token expires in", "ok token renewal the hub renews it in", "cluster member2")
}

func (v visit) overviewOfStandalone() {
	own := visit{v.in(v.T, "default"), v.browser}
	c := v.members[0]
	process := exec.CommandContext(v.Context(), filepath.Join(binDir, "tideway"), append([]string{"standalone", "--kubeconfig", c.path}, servingNothing...)...)
	if err := process.Start(); err != nil {
		v.Fatal(err)
	}
	v.Cleanup(func() { _ = process.Wait() }) // the context has killed it
	own.awaitEstablished(c, "scalingplans.scaling.tideway.io")
	own.apply(c, workload("Deployment", "api", 1), scalingPlan("floor", tier("api", 0), window("always", opened, "minReplicas: 2")))
	v.reports(0, c.path, "status", "Standalone cluster", "Deployment default/api ready 2/2 at least 2, by window always of ScalingPlan floor")
	v.reports(0, c.path, "doctor", "warning controllers", "nothing is stuck")
	v.openDashboard(c.path)
	v.sees(".heading", "Fleet One standalone cluster")
	v.sees("tbody tr", "default/api Deployment Ready 2/2 at least 2*")
	v.press("j" + kb.Enter)
	v.sees(".lane > :first-child", "Replicas 2")
}

func (v visit) overviewOfLostHub(url string, stopDashboard func()) {
	v.do(chromedp.Navigate(url))
	must(v.T)(v.sandbox("stop", "tideway"))
	system, credentials := v.in(v.T, "tideway-system"), v.in(v.T, "karmada-cluster")
	// As it would be after 15 s.
	system.patch(v.hub, "leases/tideway-hub", `{"spec":{"leaseDurationSeconds":1}}`)
	credentials.patch(v.hub, "secrets/member1", `{"stringData":{"token":"revoked"}}`)
	credentials.kubectl(v.hub, "delete", "secrets/member2")
	v.sees("#alert", "Tideway is not running*")
	v.reports(1, v.hub.path, "doctor", "FAILED controllers", "FAILED credentials the member refuses", "tidectl join member1", "FAILED credentials the Secret karmada-cluster/member2 is missing")

	must(v.T)(v.sandbox("stop", "hub"))
	v.sees("#alert", "The hub is unreachable What you see is as it was at *connection refused*")
	v.sees("tbody .name", "shop/web Deployment | shop/db StatefulSet")
	v.reports(1, v.hub.path, "status", "cannot reach the API server")
	v.reports(1, v.hub.path, "doctor", "ok client certificate", "FAILED API server cannot reach")

	must(v.T)(v.sandbox("start", "hub"))
	v.apply(v.hub, workload("Deployment", "late", 1))
	v.sees("tbody .name", "*shop/late Deployment*")
	v.finds("document.getElementById('alert').innerText.includes('unreachable')", "false")
	stopDashboard()
	v.sees("#alert", "This page has lost tidectl dashboard*")
}
