//go:build browser

package e2e

// overviewOfPinsAndFreezes leaves the fleet as it finds it, with web at 4.
func (v visit) overviewOfPinsAndFreezes() {
	const markup = `<img src=x><b id=planted>launch</b>`
	inert := func() { v.finds("document.querySelectorAll('#planted, .page img').length", "0") }
	freeze := lastingFreeze("ClusterScalingFreeze", markup)
	v.apply(v.hub, lastingPin("launch", targetDeployment("web"), 6, markup), lastingPin("typo", targetDeployment("wbe"), 6, ""), freeze)

	v.press("4")
	v.sees(".problems li", "*shop/typo ScalingPin*Deployment shop/wbe does not exist*kubectl delete scalingpin/typo -n shop*")
	v.sees(".freeze", "The fleet is frozen until *"+markup+" ClusterScalingFreeze incident: nothing automatic lowers a count.*")
	v.press("2")
	v.sees("tbody tr", "shop/web Deployment Ready 6/6 * pinned at 6, by ScalingPin launch: "+markup+" Pinned until * | shop/db *")
	inert()

	v.click("tbody a.row")
	v.sees("h1", "shop/web Ready Pinned Frozen")
	v.sees(".chain li", "Base 4, * | Freeze nothing automatic lowers the count until *"+markup+" | Pin 6 until *"+markup+" | Division *")
	v.sees(".lane > :first-child", "member1 3 | member2 3") // the sale's window makes no difference now
	inert()
	for _, width := range []int64{390, 768} {
		v.resize(width, 800)
		v.fits()
	}

	v.remove(v.hub, "scalingpins/launch", "scalingpins/typo")
	v.unapply(v.hub, freeze)
	v.sees("h1", "shop/web Ready")
	v.sees(".freeze", "")
	v.sees(".total", "4 / 4 ready")

	v.press("1")
	must(v.T)(tidectl("cordon", "member2", "--kubeconfig", v.hub.path))
	v.sees(".cluster .chip", "cordoned")
	must(v.T)(tidectl("uncordon", "member2", "--kubeconfig", v.hub.path))
	v.sees(".cluster .chip", "")
}
