package scenarios

import "testing"

// The hub writes to a policy after each edit. That does not make the policy newer than a template that came in between.
func TestLazyPolicyTellsNewTemplatesFromOldAfterARestart(t *testing.T) {
	s := newScope(t)
	lazy := func(placement string) string {
		return policy("lazy", configMaps, "activationPreference: Lazy, "+placement)
	}
	s.apply(hub, lazy(inMember1), configMap("first", "a"))
	s.await(member1, "configmaps/first", managed, "true")
	s.rest()

	catchUp := s.lag("ConfigMap")
	s.apply(hub, configMap("before", "a"), lazy(duplicated), configMap("after", "a"))
	s.await(hub, "propagationpolicies/lazy", condition("Ready", "observedGeneration"), "2")
	start := s.killHub()
	s.check(hub, "resourcebindings", "{.items[*].metadata.name}", "first-configmap")
	catchUp()
	start()

	s.awaitEach("configmaps/after", managed, "true", "true", "true")
	s.rest()
	s.check(hub, "resourcebindings", "{.items[*].metadata.name}", "after-configmap first-configmap")
	s.checkWhy(hub, "configmaps/before", "it is lazy, and waits for this object's next edit")
}
