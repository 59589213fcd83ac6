package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
)

func TestACommandCanActAsATeamMember(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	const file = "current-context: a\ncontexts: [{name: a, context: {cluster: a}}]\nclusters: [{name: a, cluster: {server: 'https://127.0.0.1:1'}}]"
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	load := func(flags ...string) (*rest.Config, error) {
		var s server
		cmd := &cobra.Command{}
		s.addFlags(cmd, true)
		if err := cmd.ParseFlags(append(flags, "--kubeconfig", path)); err != nil {
			t.Fatal(err)
		}
		return s.load()
	}
	config, err := load("--as", "ada", "--as-group", "shop", "--as-group", "a,b")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(rest.ImpersonationConfig{UserName: "ada", Groups: []string{"shop", "a,b"}}, config.Impersonate); diff != "" {
		t.Error(diff)
	}
	if _, err := load("--as-group", "shop"); err == nil {
		t.Error("a group without a user was ignored")
	}
}
