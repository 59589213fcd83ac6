package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

func newWhy() *cobra.Command {
	var s server
	var output format
	cmd := &cobra.Command{
		Use:   "why KIND/NAME",
		Short: "Explain a workload's replica count, where it runs, and what changes next",
		Long: `Explain a workload's replica count, where it runs, and what changes next. For a cron rule, a pin or a FederatedHPA it
explains the target. It works on a hub, and on a cluster that tideway standalone runs on.`,
		Example: "  tidectl why deployment/web -n shop\n  tidectl why deployment/web -n shop -o json",
		Args:    oneArgument("KIND/NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := s.load()
			if err != nil {
				return err
			}
			facts, err := why.Read(cmd.Context(), config, s.namespace, args[0])
			if err != nil {
				return err
			}
			report := why.ExplainWithHistory(facts, time.Now())
			return output.print(cmd, report, report.Print)
		},
	}
	s.addFlags(cmd, true)
	output.addFlag(cmd)
	return cmd
}
