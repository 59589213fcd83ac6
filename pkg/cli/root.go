// Package cli is the entry point of tidectl.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Run runs tidectl with args, which exclude the program's name, and returns its exit code. An
// error is printed once, to standard error. The first interrupt asks the command to clean up and
// end; a second one ends the process.
func Run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop)

	ctrllog.SetLogger(logr.Discard())
	root := newRoot()
	root.SetArgs(args)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		return 1
	}
	return 0
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "tidectl",
		Short:         "Manage a Tideway fleet, or run one on this machine",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.SetOut(os.Stdout)
	root.AddCommand(newJoin(), newUnjoin(), newWhy(), newForecast(), newWake(), newCalendar(), newSandbox())
	root.AddCommand(slices.Concat(overviewCommands(), planCommands(), installCommands(), pullCommands(), migrateCommands())...)
	return root
}
