package e2e

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	prepared   = `grafana.com/prepare-downscale: "true"`
	unprepared = "would skip the preparation"
)

// awaitDecrease waits until trial decreases of a workload, by a patch and through its scale subresource, get these answers.
func (s scope) awaitDecrease(c *cluster, object, patched, scaled string) {
	s.Helper()
	objects, name, err := s.locate(c, object)
	s.must(err)
	await := func(want, patch string, subresource ...string) {
		s.Helper()
		s.until("the answer to a decrease of "+object, "*"+want+"*", func() (string, error) {
			_, err := objects.Patch(s.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}, subresource...)
			return answerOf(err), nil
		})
	}
	await(patched, `{"spec":{"replicas":1}}`)
	await(scaled, `{"spec":{"replicas":0}}`, "scale")
}

func noDownscaleRefusesEveryDecrease(s scope) {
	for _, kind := range []string{"StatefulSet", "Deployment", "ReplicaSet"} {
		kept, free := strings.ToLower(kind)+"s/kept", strings.ToLower(kind)+"s/free"
		s.apply(hub, workload(kind, "kept", 3), workload(kind, "free", 3))
		s.label(hub, kept, "grafana.com/no-downscale=true")
		s.awaitDecrease(hub, kept, "forbids lowering", "forbids lowering")
		s.scale(hub, kept, 4)
		s.scale(hub, free, 0)
	}
}

func aMemberRefusesAnUnpreparedDecrease(s scope) {
	s.apply(hub, policy("all", statefulSets, inMember1), set("ledger", 3, prepared, hooked))
	s.awaitReady(member1, ledger, 3)
	s.awaitDecrease(member1, ledger, unprepared, "scale its template on the hub")
	s.scale(hub, ledger, 2)
	s.await(member1, ledger, replicas, "2")
	s.await(member1, "events", calls, "ledger-2 POST :8080/shutdown")
}

// onlyAPreparedDecreasePasses is for a cluster where tideway standalone runs.
func onlyAPreparedDecreasePasses(s scope, c *cluster) {
	const object = "statefulsets/hooked"
	s.apply(c, set("hooked", 3, prepared, hooked), set("plain", 2, ""), set("copy", 2, prepared, hooked, "tideway.io/hub: another"))
	s.awaitReady(c, object, 3)
	s.awaitDecrease(c, object, unprepared, "have it mirror a ReplicaTemplate")
	s.awaitDecrease(c, "statefulsets/plain", "accepted", "accepted")
	s.awaitDecrease(c, "statefulsets/copy", "scale its template on the hub", "scale its template on the hub")
	s.apply(c, cron("night", "{apiVersion: apps/v1, kind: StatefulSet, name: hooked}", `{name: down, schedule: "@every 1s", targetReplicas: 2}`))
	s.await(c, object, replicas, "2")

	// A webhook counts in its own namespace, for the resources that it sees, and for as long as it exists.
	elsewhere := s.in(s.T, s.namespace+"-other")
	elsewhere.apply(c, ownNamespace, set("hooked", 2, prepared, hooked))
	webhook := `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: $NS}, webhooks: [{
		name: prepare-downscale.example.com, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore,
		clientConfig: {url: "https://` + freeAddress() + `"}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
		rules: [{apiGroups: [apps], apiVersions: ["*"], operations: [UPDATE], resources: [statefulsets]}]}]}`
	s.apply(c, webhook)
	s.awaitDecrease(c, object, "accepted", unprepared)
	elsewhere.awaitDecrease(c, object, unprepared, unprepared)
	s.unapply(c, webhook)
	s.awaitDecrease(c, object, unprepared, unprepared)
}
