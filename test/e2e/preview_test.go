package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func (s scope) preview(documents ...string) (string, error) {
	return run(s.manifests(documents...), filepath.Join(binDir, "tidectl"), "plan", "--kubeconfig", hub.kubeconfig(), "-n", s.namespace, "-f", "-")
}

// foretells checks a plan's whole text, up to the totals.
func (s scope) foretells(want string, documents ...string) {
	s.Helper()
	got, _, _ := strings.Cut(must(s.T)(s.preview(documents...)), "\n\nCLUSTER")
	if want = strings.NewReplacer("$NS", s.namespace, "\t", "").Replace(want); !matches(got, want) {
		s.Errorf("the plan is\n%s\nwant\n%s", got, want)
	}
}

func TestPlan(t *testing.T) {
	inParallel(t, parts{
		"foretells what apply then does":             planForetellsWhatApplyThenDoes,
		"follows dependencies and hides Secrets":     planFollowsDependenciesAndHidesSecrets,
		"takes a new namespace and refuses mistakes": planTakesANewNamespaceAndRefusesMistakes,
	})
}

func planForetellsWhatApplyThenDoes(s scope) {
	s.foretells("No member would change.\nNote: Deployment $NS/web stays on the hub: no policy propagates it.", deployment(6))
	first := []string{policy("all", deployments, weighted), deployment(6)}
	s.foretells(`Deployment $NS/web
		  + member1: gains it, with 3 replicas
		  + member2: gains it, with 2 replicas
		  + member3: gains it, with 1 replica`, first...)
	s.check(hub, web, uid, absent)
	s.check(hub, "propagationpolicies/all", uid, absent)
	s.kubectlApply(first...)
	s.awaitEach(web, replicas, "3", "2", "1")
	s.awaitRollout(web)
	s.foretells("No member would change.", first...)

	// Neither file names the Deployment.
	second := []string{policy("all", deployments, inTwo), override("mirror", deployments, in("member2", "imageOverrider: [{component: Tag, operator: replace, value: v2}]"))}
	before := s.get(hub, webBinding, "{.metadata.generation}")
	s.foretells(`Deployment $NS/web
		  ~ member2: 2 -> 3 replicas
		      spec.template.spec.containers[0].image: "app:1" -> "app:v2"
		  - member3: loses it, with 1 replica`, second...)
	s.check(hub, webBinding, "{.metadata.generation}", before)
	s.kubectlApply(second...)
	s.awaitEach(web, replicas+" {..image}", "3 app:1", "3 app:v2", absent)

	// A field that leaves the manifest leaves the copies.
	s.foretells(`Deployment $NS/web
		  ~ member1: changes
		      spec.template.spec.containers[0].resources.requests.cpu: "100m" -> (none)
		  ~ member2*`, strings.Replace(deployment(6), "resources: {requests: {cpu: 100m}}, ", "", 1))
	s.foretells(`Deployment $NS/web
		  = member1: gets no changes: no policy selects the template*`, policy("all", configMaps, inTwo))
}

func planFollowsDependenciesAndHidesSecrets(s scope) {
	secret := func(name, value string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, data: {key: " + value + "}}"
	}
	using := func(name string) string { return withPod(deployment(1), "imagePullSecrets: [{name: "+name+"}]") }
	s.kubectlApply(policy("all", deployments, "propagateDeps: true, "+inMember1), secret("old", "b2xk"), secret("new", "bmV3"), using("old"))
	s.await(member1, "secrets/old", managed, "true")
	s.foretells(`Secret $NS/old
		  ~ member1: changes
		      data.key: "(hidden)" -> "(hidden)"`, secret("old", "bmV3"))
	// The hub quotes the whole of a patch that it refuses.
	if output, err := s.preview(strings.Replace(secret("old", "bmV3"), "kind:", "tipe: Opaque, kind:", 1)); err == nil ||
		!strings.Contains(output+err.Error(), `unknown field "tipe"`) || strings.Contains(output+err.Error(), "bmV3") {
		s.Errorf("a misspelt Secret gives %s, %v", output, err)
	}
	for _, how := range []string{"--server-side=false", "--server-side"} {
		output, err := run(s.manifests(secret("old", "987654")), filepath.Join(binDir, "tidectl"), "plan", "--kubeconfig", hub.kubeconfig(), "-n", s.namespace, "-f", "-", how)
		if err == nil || strings.Contains(output, "987654") {
			s.Errorf("with %s, want a refusal without the value, got: %s", how, output)
		}
	}
	s.foretells(`Deployment $NS/web
		  ~ member1: changes
		      spec.template.spec.imagePullSecrets[0].name: "old" -> "new"

		Secret $NS/new
		  + member1: gains it

		Secret $NS/old
		  - member1: loses it`, using("new"))
	s.kubectlApply(using("new"))
	s.await(member1, "secrets/new", managed, "true")
	s.await(member1, "secrets/old", managed, absent)
}

func planTakesANewNamespaceAndRefusesMistakes(s scope) {
	fresh := shared.in(s.T, s.namespace+"-new")
	fresh.foretells(`Namespace $NS
		  + member1: gains it
		  + member2: gains it
		  + member3: gains it

		Deployment $NS/web
		  + member1: gains it, with 2 replicas`, "{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}", policy("all", deployments, inMember1), deployment(2))
	refused(s.T, "put it earlier in the files")(fresh.preview(deployment(1)))
	refused(s.T, "! cannot be placed")(s.preview(policy("all", deployments, "placement: {clusterAffinity: {clusterNames: [nowhere]}}"), deployment(1)))
	refused(s.T, "! member1: gets no changes")(s.preview(policy("all", deployments, inMember1), deployment(1),
		override("bad", deployments, in("member1", "plaintext: [{path: /spec/nothing/here, operator: remove}]"))))
	refused(s.T, `unknown field "spec.replica"`)(s.preview(strings.Replace(deployment(1), "replicas", "replica", 1)))
	refused(s.T, "apply its CRD first")(s.preview("{apiVersion: example.com/v1, kind: Thing, metadata: {name: one}}"))
	refused(s.T, "document 2: it needs apiVersion")(s.preview(deployment(1), "{kind: Deployment}"))
	refused(s.T, "is no hub")(run(s.manifests(deployment(1)), filepath.Join(binDir, "tidectl"), "plan", "--kubeconfig", member1.kubeconfig(), "-f", "-"))
}
