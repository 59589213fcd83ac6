package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/tideway-io/tideway/pkg/internal/cli/trial"
)

func newInterpret() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "interpret -f FILE (--check | --operation NAME)",
		Short: "Check or run the Lua of a ResourceInterpreterCustomization",
		Long: `Check the Lua of a ResourceInterpreterCustomization, or run one of its scripts and print the results as YAML. It needs
no cluster, and has the hub's libraries and limits.`,
		Example: `  tidectl interpret -f widgets.yaml --check
  tidectl interpret -f widgets.yaml --operation InterpretHealth --observed-file widget.yaml
  tidectl interpret -f widgets.yaml --operation ReviseReplica --observed-file widget.yaml --desired-replica 3`,
		Args: cobra.NoArgs,
	}
	var files trial.Files
	flags := cmd.Flags()
	flags.StringArrayVarP(&files.Customizations, "filename", "f", nil, "a file with customizations, or - for stdin; may be repeated")
	check := flags.Bool("check", false, "check every script's syntax, and that no two are for the same operation")
	operation := flags.String("operation", "", "the script to run: "+strings.Join(trial.Operations(), ", "))
	flags.StringVar(&files.Observed, "observed-file", "", "the object as a member has it")
	flags.StringVar(&files.Desired, "desired-file", "", "the object as the hub has it")
	flags.StringVar(&files.Status, "status-file", "", "for AggregateStatus, the items of a binding's status.aggregatedStatus")
	replicas := flags.Int32("desired-replica", 0, "for ReviseReplica, the member's share")
	_ = cmd.RegisterFlagCompletionFunc("operation", cobra.FixedCompletions(trial.Operations(), cobra.ShellCompDirectiveNoFileComp)) // the flag is new
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if len(files.Customizations) == 0 {
			return errors.New("name the customization's file with -f")
		} else if *check == (*operation != "") {
			return errors.New("give either --check or --operation")
		}
		customizations, input, err := files.Read(cmd.InOrStdin())
		if err != nil {
			return err
		} else if *check {
			return trial.Check(customizations, cmd.OutOrStdout())
		}
		if flags.Changed("desired-replica") {
			input.Replicas = replicas
		}
		results, err := trial.Run(cmd.Context(), customizations, *operation, input)
		if err != nil {
			return err
		}
		text, err := yaml.Marshal(results)
		cmd.Print(string(text))
		return err
	}
	return cmd
}
