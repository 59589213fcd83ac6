package scenarios

import (
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/explain/why"
	"github.com/tideway-io/tideway/pkg/internal/simulation/fleet"
)

// config is a user's kubeconfig, for the function behind a command.
func (s scope) config(c *cluster) *rest.Config {
	return s.server(c).Connect(fleet.UserName, nil).Config()
}

// why returns what tidectl why prints.
func (s scope) why(c *cluster, object string) (string, error) {
	facts, err := why.Read(s.Context(), s.config(c), s.namespace, object)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = why.Explain(facts, s.now()).Print(&text)
	return text.String(), err
}

// awaitWhy waits until tidectl why prints each text, in which * stands for any. It asks only when the fleet has settled.
func (s scope) awaitWhy(c *cluster, object string, wants ...string) {
	s.Helper()
	for _, want := range wants {
		s.until("tidectl why", "*"+want+"*", func() (string, error) {
			s.settle()
			return s.why(c, object)
		})
	}
}

// contains fails for each text that is missing.
func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// checkWhy fails for each text that tidectl why does not print once the fleet has settled.
func (s scope) checkWhy(c *cluster, object string, wants ...string) {
	s.Helper()
	s.settle()
	text, err := s.why(c, object)
	s.must(err)
	contains(s.T, text, wants...)
}
