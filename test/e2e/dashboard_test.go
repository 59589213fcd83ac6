//go:build browser

package e2e

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// TestDashboard has the page watch one fleet as it goes from good to bad. Each step builds on the last.
func TestDashboard(t *testing.T) {
	ownLane(t)
	program := findBrowser(t)
	f := ownFleet(t, 2)
	const namespace = "shop"
	v := visit{f.in(t, namespace), startBrowser(t, program)}
	v.apply(f.hub, ownNamespace)
	v.openShop()
	url, stop := v.openDashboard(f.hub.path)

	for _, step := range []struct {
		name string
		run  func(visit)
	}{
		{"healthy", visit.overviewOfHealthyFleet},
		{"pins and freezes", visit.overviewOfPinsAndFreezes},
		{"live scale", visit.overviewOfLiveScale},
		{"wide workload", visit.rowOfWideWorkload},
		{"markup", visit.overviewOfMarkup},
		{"stopped member", visit.overviewOfStoppedMember},
		{"tenant", visit.overviewOfTenant},
		{"standalone", visit.overviewOfStandalone},
		{"unreachable hub", func(v visit) { v.overviewOfLostHub(url, stop) }},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(visit{f.in(t, namespace), v.browser}) }) {
			return
		}
	}
}

func (v visit) overviewOfHealthyFleet() {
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
	v.sees(".card", "*Firing history *open CronFederatedHPA rush set replicas to 8 | Last changes *")
	v.sees(".lane > :first-child", "member1 4 to 10 | member2 4 to 10")
	v.press(kb.Escape)
	v.sees("h1", "Workloads")

	// The next step passes the time until the hub gives up on it.
	must(v.T)(v.sandbox("stop", "member2"))
}

// rowOfWideWorkload gives the page's own code more clusters than a sandbox has.
func (v visit) rowOfWideWorkload() {
	v.finds(`import('/static/workload-table.js').then(({ workloadTable }) => {
		const healthy = (name) => ({ name, ready: 1, desired: 1, health: 'ready' });
		const clusters = [...'abcd'].map(healthy).concat(
			{ name: 'omitted', desired: 1, health: 'unknown' }, { ...healthy('short'), health: 'waiting' }, { ...healthy('refusing'), health: 'waiting' });
		const chips = workloadTable([{ name: 'web', state: 'stuck', clusters }], {}, 'd').querySelectorAll('.chip');
		window.shownChips = [...chips].map((chip) => chip.firstChild.textContent).join(', ');
	}) && window.shownChips`, "d, short, refusing, omitted, a, 2 more")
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

	v.scale(v.hub, "statefulsets/db", 1)
	v.sees("h1", "shop/db Ready")
}

func (v visit) overviewOfStoppedMember() {
	v.press("1")
	v.sees(".cluster.down", "member2 Not Ready*connection refused 1 workload ?/4 replicas ready")
	v.sees("tbody tr", "shop/web Deployment Unknown 4/8 member1 4/4 member2 ?/4 rule open*member2: the cluster is not Ready | shop/db StatefulSet Ready*")
	v.sees("#stuck-count", "1")
	v.reports("1", v.hub.path, "doctor", "cluster member1", "ok health", "cluster member2", "FAILED health not Ready", "tidectl unjoin member2", "1 check failed")
}

func (v visit) overviewOfTenant() {
	tenant := v.admitReader().path
	v.reports("0", tenant, "status", ": 1 workload, 4 of 8", "shop/web", "member1 4/4, member2 ?/4", "of shop alone", "You may not list", "Clusters", "StatefulSets")
	v.reports("1", tenant, "doctor", "ok token expires in", "skipped controllers", "skipped members", "FAILED Deployment shop/web member2: the cluster is not Ready")
	v.openDashboard(tenant)
	v.sees("tbody .name", "shop/web Deployment")
	v.sees("#notes", "*Deployments, ResourceBindings of shop alone*You may not list*Clusters*")
	v.sees(".cluster", "")
}

func (v visit) overviewOfStandalone() {
	own := visit{v.in(v.T, "default"), v.browser}
	c := v.members[0]
	v.startTideway("standalone", "--kubeconfig", c.path, unelected)
	own.awaitEstablished(c, "scalingplans.scaling.tideway.io")
	own.apply(c, workload("Deployment", "api", 1), scalingPlan("floor", tier("api", 0), window("always", opened, "minReplicas: 2")))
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
	credentials.remove(v.hub, "secrets/member2")
	v.sees("#alert", "Tideway is not running*")
	v.reports("1", v.hub.path, "doctor", "FAILED controllers", "FAILED credentials the member refuses", "tidectl join member1", "FAILED credentials the Secret karmada-cluster/member2 is missing")

	must(v.T)(v.sandbox("stop", "hub"))
	v.sees("#alert", "The hub is unreachable What you see is as it was at *connection refused*")
	v.sees("tbody .name", "shop/web Deployment | shop/db StatefulSet")
	v.reports("1", v.hub.path, "status", "cannot reach the API server")
	v.reports("1", v.hub.path, "doctor", "ok client certificate", "FAILED API server cannot reach")

	must(v.T)(v.sandbox("start", "hub"))
	v.apply(v.hub, workload("Deployment", "late", 1))
	v.sees("tbody .name", "*shop/late Deployment*")
	v.finds("document.getElementById('alert').innerText.includes('unreachable')", "false")
	stopDashboard()
	v.sees("#alert", "This page has lost tidectl dashboard*")
}
