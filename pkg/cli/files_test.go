package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/tideway-io/tideway/pkg/internal/cli/kubectlfiles"
)

func TestEveryCommandOfKubectlsGetsPlainLineEnds(t *testing.T) {
	file := savedAs(t, "saved.yaml", "a: b\rc: d\r")
	for _, root := range kubectlCommands(genericiooptions.NewTestIOStreamsDiscard()) {
		walk(root, func(cmd *cobra.Command) {
			for _, name := range []string{"filename", "patch-file", "from-env-file"} {
				flag := cmd.Flags().Lookup(name)
				if flag == nil {
					continue
				}
				var files kubectlfiles.Files
				defer files.Close()
				if err := cmd.Flags().Set(name, file); err != nil {
					t.Fatal(err)
				}
				if err := replaceFileFlags(cmd, &files); err != nil {
					t.Fatal(err)
				}
				path := flag.Value.String()
				if list, is := flag.Value.(pflag.SliceValue); is {
					path = list.GetSlice()[0]
				}
				if got, err := os.ReadFile(path); string(got) != "a: b\nc: d\n" || cmd.Run != nil {
					t.Errorf("%s --%s would read %q (%v)", cmd.CommandPath(), name, got, err)
				}
			}
		})
	}
}

func TestApplyRefusesObjectsThatRunTogether(t *testing.T) {
	_, kubeconfigPath := serveHub(t)
	file := savedAs(t, "all.yaml", strings.Repeat("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n", 2))
	refuses(t, "put a line with --- between two objects", "apply", "-f", file, "--kubeconfig", kubeconfigPath)
}

func TestCalendarImportAsksAndLists(t *testing.T) {
	const event = "BEGIN:VEVENT\nDTSTART:2030DAYT230000Z\nDURATION:P1D\nSUMMARY:NAME\nCATEGORIES:Holiday\nEND:VEVENT\n"
	file := savedAs(t, "holidays.ics", "BEGIN:VCALENDAR\n"+strings.NewReplacer("DAY", "1224", "NAME", "Christmas").Replace(event)+
		strings.NewReplacer("DAY", "1030", "NAME", "Halloween").Replace(event)+"END:VCALENDAR\n")
	_, kubeconfigPath := serveHub(t)
	args := []string{"calendar", "import", file, "--kubeconfig", kubeconfigPath}
	refuses(t, "give --time-zone", args...)
	args = append(args, "--time-zone", "W. Europe Standard Time")
	refuses(t, "Halloween (not marked): 2030-10-31\n  Christmas (not marked): 2030-12-25", args...)
	prints(t, "# Days off:\n#   2030-12-25 * Christmas\napiVersion:*dates:\n  - \"2030-12-25\"\n# Left out*Halloween (not included): 2030-10-31",
		append(args, "--include", "christmas", "--dry-run")...)
	prints(t, "Calendar holidays is created*\n  2030-12-25 * Christmas\nLeft out*Halloween (excluded): 2030-10-31",
		append(args, "--include", "*", "--exclude", "Halloween")...)
}

func TestInitDoesNotMakeTextOfANumber(t *testing.T) {
	const head = "apiVersion: operator.tideway.io/v1alpha1\nkind: ControlPlane\n"
	for text, says := range map[string]string{
		head + "metadata: {name: a, labels: {release: 1.10}}": "metadata.labels",
		head + "metadata: {name: a}\n...\nspec: {}":           "more follows its end",
	} {
		refuses(t, says, "init", "--dry-run", "--config", savedAs(t, "plane.yaml", text))
	}
}
