package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tideway-io/tideway/pkg/internal/explain/savings"
)

func newSavings() *cobra.Command {
	var s server
	var output format
	var all bool
	var since string
	cmd := &cobra.Command{
		Use:   "savings",
		Short: "Show the replica-hours and CPU-hours that windows have saved",
		Long: `Show the replica-hours and requested CPU-hours that the windows of ScalingPlans have saved against the base, and those
that their floors have added. It counts what has happened, and not the forecast.`,
		Example: "  tidectl savings -n shop\n  tidectl savings -A --since 7d -o json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if all && cmd.Flags().Changed("namespace") {
				return errors.New("-n names one namespace, and -A all; leave one out")
			}
			var firstDay time.Time
			if cmd.Flags().Changed("since") {
				if firstDay, err = savings.ParseSince(since, time.Now()); err != nil {
					return fmt.Errorf("--since: %w", err)
				}
			}
			config, err := s.load()
			if err != nil {
				return err
			}
			if all {
				s.namespace = ""
			}
			recorded, err := savings.Read(cmd.Context(), config, s.namespace)
			if err != nil {
				return err
			}
			report := savings.AddUp(recorded, firstDay, time.Now())
			return output.print(cmd, report, report.Print)
		},
	}
	s.addFlags(cmd, true)
	output.addFlag(cmd)
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "show every namespace")
	cmd.Flags().StringVar(&since, "since", "", "the first day in UTC, as a date or as days ago, such as 7d (default: all that is recorded)")
	return cmd
}
