package scenarios

import (
	"slices"
	"strings"
	"testing"
)

// bindingPasses runs the fleet until it is idle, and returns the template of each pass of the binding controller.
func (s scope) bindingPasses() (templates []string) {
	for steps := s.fleet.Steps(); len(steps) > 0; steps = s.fleet.Steps() {
		for _, step := range steps {
			_, template, isBinding := strings.Cut(step.String(), ": binding handles ")
			if step.Run() && isBinding {
				templates = append(templates, template)
			}
		}
	}
	return templates
}

// checkRevisited fails unless the passes that follow are over some Deployments, and over nothing else.
func (s scope) checkRevisited(after string, want ...string) {
	s.Helper()
	var got []string
	for _, template := range s.bindingPasses() {
		got = append(got, template[strings.LastIndex(template, "/")+1:])
	}
	slices.Sort(got)
	if got = slices.Compact(got); !slices.Equal(got, want) {
		s.Errorf("%s brought passes over %v, want %v", after, got, want)
	}
}

func TestAChangeRevisitsOnlyTheWorkloadsThatItConcerns(t *testing.T) {
	s := newScope(t)
	for name, affinity := range map[string]string{"one": "clusterNames: [member1]", "two": "clusterNames: [member2]"} {
		s.apply(hub, policy(name, targetDeployment(name), "placement: {clusterAffinity: {"+affinity+"}}"), workload("Deployment", name, 1))
	}
	s.kubectl(hub, "label", "clusters/member1", "tier=gold")
	s.apply(hub, policy("gold", targetDeployment("gold"), "placement: {clusterAffinity: {labelSelector: {matchLabels: {tier: gold}}}}"), workload("Deployment", "gold", 1))
	s.awaitReady(member1, "deployments/gold", 1)
	s.rest()

	s.kubectl(hub, "label", "clusters/member1", "unread=yes")
	s.kubectl(hub, "annotate", "clusters/member1", "unread=yes")
	s.checkRevisited("a label that nothing reads")

	s.patch(hub, "clusters/member2", `{"spec": {"taints": [{"key": "test", "effect": "NoSchedule"}]}}`)
	s.checkRevisited("a taint", "two")

	s.kubectl(hub, "label", "clusters/member3", "tier=gold")
	s.checkRevisited("a label that one policy reads", "gold")
	s.awaitReady(member3, "deployments/gold", 1)
	s.rest()

	s.apply(hub, override("one", targetDeployment("one"), in("member1", "labelsOverrider: [{operator: add, value: {look: new}}]")))
	s.checkRevisited("an override", "one")
	s.check(member1, "deployments/one", "{.metadata.labels.look}", "new")
}

func TestAScaleCostsOneBindingPass(t *testing.T) {
	s := newScope(t)
	s.apply(hub, policy("web", deployments, inTwo), deployment(8))
	s.awaitRollout(web)
	s.rest()
	s.scale(hub, web, 12)
	if passes := s.bindingPasses(); len(passes) != 1 {
		t.Errorf("got %v", passes)
	}
	s.awaitRollout(web)
}

func TestAPolicyLetsGoOfATemplateWithoutABindingThatItNoLongerNames(t *testing.T) {
	const holder = `{.metadata.annotations.propagationpolicy\.karmada\.io/name}`
	s := newScope(t)
	s.apply(hub, deployment(1))
	s.rest()
	s.apply(hub, policy("lazy", targetDeployment("web"), "activationPreference: Lazy, "+inTwo))
	s.await(hub, web, holder, "lazy")
	s.rest()
	s.check(hub, webBinding, shares, absent)
	s.apply(hub, policy("lazy", targetDeployment("other"), "activationPreference: Lazy, "+inTwo))
	s.await(hub, web, holder, "")
}
