package cli

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tideway-io/tideway/pkg/internal/kubeconfig"
	"github.com/tideway-io/tideway/pkg/internal/why"
)

func newWhy() *cobra.Command {
	var path, context, namespace, output string
	cmd := &cobra.Command{
		Use:   "why KIND/NAME",
		Short: "Explain a workload's replica count, where it runs, and what changes next",
		Long: `Explain a workload's replica count, where it runs, and what changes next. For a cron rule or a FederatedHPA it
explains the target. It works on a hub, and on a cluster that tideway standalone runs on.`,
		Example: "  tidectl why deployment/web -n shop\n  tidectl why deployment/web -n shop -o json",
		Args:    oneArgument("KIND/NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output != "text" && output != "json" {
				return fmt.Errorf("--output is %q; use text or json", output)
			}
			config, err := kubeconfig.Load(path, context)
			if err == nil && namespace == "" {
				namespace, err = kubeconfig.Namespace(path, context)
			}
			if err != nil {
				return err
			}
			facts, err := why.Read(cmd.Context(), config, namespace, args[0])
			if err != nil {
				return err
			}
			report := why.Explain(facts, time.Now())
			if output == "text" {
				return report.Print(cmd.OutOrStdout())
			}
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(report)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&path, "kubeconfig", "", "the hub's kubeconfig (default: $KUBECONFIG or ~/.kube/config)")
	flags.StringVar(&context, "context", "", "the kubeconfig's context to use")
	flags.StringVarP(&namespace, "namespace", "n", "", "the workload's namespace (default: the context's)")
	flags.StringVarP(&output, "output", "o", "text", "text or json")
	return cmd
}
