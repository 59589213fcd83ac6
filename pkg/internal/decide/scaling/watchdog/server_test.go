package watchdog

import (
	"testing"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestOnlyTheRecordedServerIsCalled(t *testing.T) {
	// Of "shop/guard east". Were it to change, every stored Watchdog would stop probing.
	const east = "e50e1827516a3aafb730b9b46284d5772191f0acbdad29dfd8477f787413eba9"
	for name, c := range map[string]struct {
		status, destination    string
		lacks, allowed, broken bool
	}{
		"nothing is recorded":     {"", "east", true, false, false},
		"another Secret's is":     {"server: {secretName: old, digest: " + east + "}", "east", true, false, false},
		"it leads where it did":   {"server: {secretName: probe, digest: " + east + "}", "east", false, true, false},
		"it leads somewhere else": {"server: {secretName: probe, digest: " + east + "}", "west", false, false, true},
	} {
		w := build.YAML[scalingv1alpha1.Watchdog]("{metadata: {namespace: shop, name: guard}, spec: {kubeConfigSecretName: probe}, status: {" + c.status + "}}")
		refusal, allowed := MayCall(&w, c.destination)
		if LacksServer(&w) != c.lacks || allowed != c.allowed || refusal.Broken != c.broken || refusal.Verdict != Unknown {
			t.Errorf("%s: lacks is %t, allowed is %t, and the finding is %+v", name, LacksServer(&w), allowed, refusal)
		}
	}
}
