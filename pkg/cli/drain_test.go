package cli

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// serveClusters has the members east and west, of which only east is Ready. It returns a command's arguments.
func serveClusters(t *testing.T) (hub *apiserver.Server, args func(line string) []string) {
	hub, path := serveHub(t)
	writer := hub.Writer("test")
	for name, ready := range map[string]string{"east": "True", "west": "False"} {
		cluster, err := writer.Create(&clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}})
		if err == nil {
			_, err = writer.SetStatus(cluster.Ref, map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": ready}}})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	cache := t.TempDir()
	return hub, func(line string) []string {
		return append(strings.Fields(line), "--kubeconfig", path, "--cache-dir", cache)
	}
}

func TestDrainAndRebalanceRefuseBadInput(t *testing.T) {
	hub, args := serveClusters(t)
	hub.OnChange(func(change apiserver.Change) { t.Errorf("something was written: %v", change) })
	for line, want := range map[string]string{
		"drain":                               "give one cluster's name",
		"drain north":                         `there is no cluster "north"`,
		"undrain north":                       `there is no cluster "north"`,
		"drain east":                          "no other cluster is Ready and not drained",
		"drain east --dry-run":                "no other cluster is Ready and not drained",
		"drain west --timeout -1s":            "must not be negative",
		"drain west --ignore Volumes":         `"Volumes" is no reason; use NoClusterFit,`,
		"drain west -o yaml":                  "use text or json",
		"rebalance":                           "say what to rebalance",
		"rebalance -A -n shop":                "either -n or -A",
		"rebalance -A --selector=":            "must not be empty",
		"rebalance --namespace=":              "must not be empty",
		"rebalance deployment/web -l a=b":     "either names, or -A and -l",
		"rebalance web":                       "must have the form KIND/NAME",
		"rebalance deployment/web -n shop":    `there is no Deployment "web" in namespace shop`,
		"rebalance -l a=b=c":                  "--selector: ",
		"rebalance -n shop -l tier=front":     `nothing that a policy has placed matches "tier=front" in namespace shop`,
		"rebalance -n shop --dry-run":         "nothing that a policy has placed was found in namespace shop",
		"rebalance cluster/east --timeout 1m": "no policy has placed cluster/east",
	} {
		refuses(t, want, args(line)...)
	}
	refuses(t, "must not be empty", append(args("rebalance -A"), "-l", " ")...)
}

func TestDryRunsOfDrainAndUndrain(t *testing.T) {
	hub, args := serveClusters(t)
	hub.OnChange(func(change apiserver.Change) { t.Errorf("something was written: %v", change) })
	prints(t, "Nothing would move.\ncluster/west drained (dry run)", args("drain west --dry-run")...)
	prints(t, "{\n  \"moves\": [],\n  \"blocked\": []\n}*", args("drain west --dry-run -o json")...)
	prints(t, "cluster/east is not drained", args("undrain east --dry-run")...)
}
