package cli

import (
	"github.com/spf13/cobra"

	"github.com/tideway-io/tideway/pkg/internal/explain/changes"
)

func newHistory() *cobra.Command {
	var s server
	var output format
	cmd := &cobra.Command{
		Use:   "history KIND/NAME",
		Short: "Show when a workload's replica count changed, and who changed it",
		Long: `Show when a workload's replica count changed, from what to what, and by which rule, window, autoscaler, pin or field
manager. It works on a hub, and on a cluster that tideway standalone runs on.`,
		Example: "  tidectl history deployment/web -n shop\n  tidectl history deployment/web -n shop -o json",
		Args:    oneArgument("KIND/NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := s.load()
			if err != nil {
				return err
			}
			report, err := changes.Read(cmd.Context(), config, s.namespace, args[0])
			if err != nil {
				return err
			}
			return output.print(cmd, report, report.Print)
		},
	}
	s.addFlags(cmd, true)
	output.addFlag(cmd)
	return cmd
}
