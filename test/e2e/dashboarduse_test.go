//go:build browser

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

// TestDashboardInUse has steps that each fill a namespace of their own, and show only that.
func TestDashboardInUse(t *testing.T) {
	ownLane(t)
	program := findBrowser(t)
	f := ownFleet(t, 2)
	tab := startBrowser(t, program)

	for _, step := range []struct {
		namespace string
		run       func(visit)
	}{
		{"lists", visit.useLongLists},
		{"week", visit.readTheWeek},
		{"phone", visit.useAPhone},
		{"blind", visit.lookWithoutBindings},
		{"failing", visit.findWhyPodsFail},
		{"staged", visit.followAStalledRollout},
		// This one leaves a member without nodes.
		{"nodes", visit.loseAllNodes},
	} {
		t.Run(step.namespace, func(t *testing.T) {
			v := visit{f.in(t, step.namespace), tab}
			v.apply(f.hub, ownNamespace)
			step.run(v)
		})
	}
}

func (v visit) openOwnDashboard() {
	v.Helper()
	v.openDashboard(v.hub.path, "-n", v.namespace)
	v.sees("h1", "Fleet")
}

// openWorkload takes a search that finds only one.
func (v visit) openWorkload(name string) {
	v.Helper()
	v.press("2/" + name)
	v.sees(".heading p", "1 workload*")
	v.press(kb.Enter + kb.Enter)
	v.sees("h1", "*"+name+"*")
}

// daily is a window that opens in two hours, and then each day.
func daily(rest string) string {
	opens := time.Now().UTC().Add(2 * time.Hour)
	return window("day", fmt.Sprintf(`start: "%d %d * * *", duration: 6h`, opens.Minute(), opens.Hour()), rest)
}

const focused = "document.activeElement.innerText"

func (v visit) useLongLists() {
	for i := range 60 {
		v.apply(v.hub, workload("Deployment", fmt.Sprintf("item-%02d", i), 0))
	}
	v.apply(v.hub, workload("StatefulSet", "ticker", 1), policy("everywhere", deployments, duplicated), policy("clocks", statefulSets, inMember1),
		scalingPlan("office", everyDeployment, daily("minReplicas: 1")))
	v.openOwnDashboard()

	// No key of a search is taken for a shortcut, however slow the server is.
	v.finds(`void (window.themeBefore = document.documentElement.dataset.theme, window.realFetch = fetch, window.fetch = () => new Promise(() => {}))`, "undefined")
	v.press("/tick")
	v.finds("void (window.fetch = realFetch)", "undefined")
	v.press("er")
	v.finds("[document.activeElement.value, document.documentElement.dataset.theme === themeBefore]", "ticker,true")
	v.sees("tbody .name", "lists/ticker StatefulSet")
	v.sees(".filter", "All 1 | Ready 1")

	v.press(kb.Escape + "2/clocks")
	v.sees("tbody .name", "lists/ticker StatefulSet")
	v.press(kb.Escape + "1")
	v.click(".cluster:nth-child(2) a")
	v.sees(".filter", "All 60 | Idle 60 | In member2 ×")

	// The next page has the whole search, also if the server has not answered its last keys.
	v.press("2/offi")
	v.sees(".filter", "All 60 | Idle 60")
	v.finds(`void (window.fetch = () => new Promise(() => {}))`, "undefined")
	v.press("ce" + kb.Escape)
	v.finds("void (window.fetch = realFetch)", "undefined")
	v.press("]")
	v.sees(".pager .dim", "51–60 of 60")
	for _, goBack := range []func(){func() { v.press(kb.Escape) }, func() { v.click("a.back") }, func() { v.finds("history.back()", "undefined") }} {
		v.finds("document.querySelectorAll('.row')[2].focus()", "undefined")
		v.press(kb.Enter)
		v.sees("h1", "lists/item-52 Idle")
		goBack()
		v.sees(".pager .dim", "51–60 of 60")
		v.finds("["+focused+", document.getElementById('search').value]", "lists/item-52,office")
	}

	v.press("3")
	v.sees(".card:first-of-type .events li:first-child .more", "and 54 more")
	v.click(".events .more")
	v.sees(".pager .dim", "1–50 of 60")
	v.press("j" + kb.Enter)
	v.sees("a.back", "← Timeline")
	v.sees("a.more", "All 14")
	v.click("a.more")
	v.sees(".filter", "Only item-00 ×")
	v.finds("document.querySelectorAll('.events li').length", "14")
}

func (v visit) readTheWeek() {
	v.setZone("Asia/Tokyo")
	v.apply(v.hub, deployment(1), policy("web", deployments, duplicated), scalingPlan("hours", targetDeployment("web"), daily("minReplicas: 5")))
	v.awaitRollout(web)
	due := v.schedule(v.hub, func(due time.Time) string {
		return cron("rush", targetDeployment("web"), "{name: open, targetReplicas: 2, schedule: "+once(due)+"}")
	})
	v.openOwnDashboard()
	v.sees("td.pods", "4/4 2 per cluster")
	v.openWorkload("web")
	v.sees(".total", "4 / 4 ready 2 per cluster")

	inTokyo := due.In(time.FixedZone("JST", 9*3600))
	v.sees(".chain li:first-child", "*due "+inTokyo.Format("Mon 2006-01-02 15:04:05 MST")+"*")
	v.sees(".firings .when", "*, "+inTokyo.Format("15:04")+"*")

	v.finds("document.querySelector('a.back').focus()", "undefined")
	v.press(kb.Tab)
	v.finds("document.activeElement.ariaLabel", "member1 in the coming week")
	v.sees(".readout", "2 from now: * | ")
	v.press(kb.ArrowRight)
	v.sees(".readout", "5 from *: window day of ScalingPlan hours | ")
	v.finds("document.activeElement.ariaValueText", "5 from *")
	v.press(kb.Tab + kb.End)
	v.sees(".readout", " | 2 from *")
}

func (v visit) useAPhone() {
	const long = "a-service-with-a-very-long-name-that-differs-only-at-the-"
	v.apply(v.hub, workload("Deployment", long+"end1", 4), workload("Deployment", long+"end2", 4), policy("near", targetDeployment(long+"end1"), inTwo),
		policy("far", targetDeployment(long+"end2"), "placement: {clusterAffinity: {clusterNames: [nowhere]}}"),
		scalingPlan("hours", everyDeployment, daily("minReplicas: 6")))
	v.openOwnDashboard()
	v.sees("tbody .row", "phone/"+long+"end2 | phone/"+long+"end1")
	v.fits()

	v.resize(390, 844)
	for _, view := range []struct{ key, selector, text string }{
		{"1", "tbody tr", "*end1 Deployment Ready 4/4 member1 2/2 member2 2/2*"},
		{"2", "tbody tr", "*end1 Deployment Ready 4/4 member1 2/2 member2 2/2*"},
		{"3", ".events li", "*end1 4 ↗ 6*"},
		{"4", ".problems li", "*end2*Change PropagationPolicy phone/far*"},
	} {
		v.press(view.key)
		v.sees(view.selector, view.text)
		v.fits()
	}
	v.press("2")
	v.finds("document.querySelector('td.name')?.clientWidth > 120", "true")
	v.openWorkload("end1")
	v.sees(".lane .title", "member1 2 to 3 | member2 2 to 3")
	v.fits()
	v.finds("document.querySelector('.plot').clientWidth > 250", "true")
}

func (v visit) lookWithoutBindings() {
	v.apply(v.hub, deployment(4), policy("web", deployments, inTwo), "{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}",
		role("Role", "reader", "{apiGroups: [apps], resources: [deployments], verbs: [list, watch]}"),
		roleBinding("RoleBinding", "Role", "reader", "{kind: ServiceAccount, namespace: $NS, name: reader}"))
	v.awaitRollout(web)
	v.openDashboard(v.withToken(v.hub, v.tokenOf(v.hub, "reader")).path)
	v.sees(".tile:last-child", "Replicas ready ? / 4 4 unknown")
	v.openWorkload("web")
	v.sees(".heading", "blind/web Unknown*? / 4 ready")
}

func (v visit) findWhyPodsFail() {
	huge := strings.Replace(workload("Deployment", "huge", 1), "cpu: 100m", "cpu: 64", 1)
	v.apply(v.hub, deployment(4), huge, policy("web", targetDeployment("web"), inTwo), policy("huge", targetDeployment("huge"), inMember1))
	v.awaitRollout(web)
	v.openOwnDashboard()
	v.openWorkload("web")
	v.sees("h1", "failing/web Ready")

	v.patch(v.hub, web, `{"spec":{"template":{"metadata":{"annotations":{"sandbox.tideway.io/startup":"never"}}}}}`)
	v.sees(".causes li", "member1 for *an update waits for 1 new pod: Pending*tidectl describe pod/web-* -n failing -C member1 | member2 for *-C member2")
	v.sees(".heading", "failing/web Waiting*4 / 4 ready")
	v.sees(".copies td.text", "an update waits* | an update waits*")

	v.press("4/huge")
	v.sees(".heading p", "0 stuck, 1 waiting")
	v.sees(".causes li", "member1 for *0 of 1 pods are Ready: Unschedulable: *Insufficient cpu*tidectl describe pod/huge-* -n failing -C member1")
	v.reports("0", v.hub.path, "status -n failing", "failing/huge", "in member1", "Unschedulable", "-> tidectl describe pod/huge-", "failing/web", "in member2", "Pending")
	v.resize(390, 844)
	v.fits()
}

func (v visit) followAStalledRollout() {
	const strategy = `{apiVersion: rollout.tideway.io/v1alpha1, kind: RolloutStrategy, metadata: {name: careful}, spec: {deadline: 1h, stages: [
		{name: canary, clusters: {clusterNames: [member1]}}, {name: others, approval: true}]}}`
	const rollout = "stagedrollouts.rollout.tideway.io/web-deployment"
	staged := strings.Replace(policy("web", deployments, inTwo), "metadata: {", "metadata: {annotations: {tideway.io/rollout: careful}, ", 1)
	withImage := func(image string) string { return strings.Replace(deployment(4), "app:1", image, 1) }
	v.apply(v.hub, strategy, staged, deployment(4))
	v.await(v.hub, rollout, "{.status.phase}", "Complete")
	v.openOwnDashboard()
	v.sees("td.status", "Ready")

	v.apply(v.hub, withImage("app:missing"))
	v.sees("tbody tr", "staged/web Deployment Waiting 4/4 *Rollout Progressing in stage canary: *ImagePullBackOff*")
	v.openWorkload("web")
	v.sees(".stage > header", "canary Progressing | others Pending*")
	v.sees(".stage li", "member1 Updating Revision 2 candidate * deadline in *ImagePullBackOff* | member2 Waiting Revision 1 stable*")
	v.sees(".problems", "*tidectl describe pod/web-* -n staged -C member1*")
	v.resize(390, 844)
	v.fits()

	v.patch(v.hub, rollout, fmt.Sprintf(`{"spec":{"abort":%q}}`, v.get(v.hub, rollout, "{.status.candidate}")))
	v.sees(".problems > li", "*rollout RolledBack*tidectl rollout retry deployment/web -n staged.")
	v.sees("h1", "staged/web Stuck")
	v.sees(".stage li", "member1 * Revision 1 stable* | member2 * Revision 1 stable*")

	// One who may not read StagedRollouts has no stages, and still no green.
	v.openDashboard(v.admitReader().path)
	v.openWorkload("web")
	v.sees("h1", "staged/web Stuck")
	v.sees(".problems > li", "*rollout RolledBack*")
	v.sees(".stage", "")

	v.apply(v.hub, withImage("app:2"))
	v.reports("0", v.hub.path, "doctor -n staged", "Deployment staged/web rollout AwaitingApproval in stage others", "tidectl rollout approve deployment/web -n staged")
	v.openOwnDashboard()
	v.sees(".problems > li", "staged/web*rollout AwaitingApproval in stage others*")
}

func (v visit) loseAllNodes() {
	v.apply(v.hub, deployment(4), policy("web", deployments, inTwo))
	v.awaitRollout(web)
	for i := range 3 {
		v.label(v.members[1], fmt.Sprint("nodes/member2-node", i+1), "sandbox.tideway.io/heartbeat=stopped")
	}
	v.openOwnDashboard()
	v.sees(".cluster.down", "member2 No Ready node*0/3 nodes*?/2 replicas ready")
	v.sees(".tile:nth-child(2)", "Clusters Ready 1 / 2 1 without a Ready node")
	v.sees("tbody tr", "nodes/web Deployment Unknown 2/4 member1 2/2 member2 ?/2 *member2: the cluster has no Ready node")
	v.reports("1", v.hub.path, "doctor -n nodes", "cluster member2", "FAILED health 0 of 3 nodes Ready", "tidectl get nodes -C member2")
}
