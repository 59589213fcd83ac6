package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/explain/dashboard"
	"github.com/tideway-io/tideway/pkg/internal/explain/doctor"
	"github.com/tideway-io/tideway/pkg/internal/explain/overview"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

func overviewCommands() []*cobra.Command {
	return []*cobra.Command{newFleetStatus(), newDoctor(), newDashboard()}
}

// wholeFleet holds the flags of a command that reads every namespace unless it is given one.
type wholeFleet struct{ server }

func (f *wholeFleet) addFlags(cmd *cobra.Command) {
	f.server.addFlags(cmd, true)
	cmd.Flags().Lookup("namespace").Usage = "the one namespace to read (default: all, or the context's if you may not read all)"
}

func (f *wholeFleet) load() (*rest.Config, overview.Scope, error) {
	only := f.namespace
	if problems := validation.IsDNS1123Label(only); only != "" && len(problems) > 0 {
		return nil, overview.Scope{}, fmt.Errorf("--namespace is %q, which no namespace can be called; leave it out to read them all", only)
	}
	config, err := f.server.load()
	return config, overview.Scope{Only: only, Own: f.namespace}, err
}

func newFleetStatus() *cobra.Command {
	var f wholeFleet
	var output format
	var all bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the fleet on one screen: what is stuck, what is scaled where and why, and what changes next",
		Long: `Show the fleet on one screen: what is stuck, each cluster's health and capacity, what is scaled where and why, and
the changes of the coming day. The worst comes first. It works on a hub, and on a cluster that tideway standalone runs on.
It fails only if it cannot read the fleet; tidectl doctor also fails if something is wrong with it.`,
		Example: "  tidectl status\n  tidectl status -n shop --all\n  tidectl status -o json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, scope, err := f.load()
			if err != nil {
				return err
			}
			model, err := overview.Read(cmd.Context(), config, scope)
			if err != nil {
				return err
			}
			status := model.Status()
			return output.print(cmd, status, func(out io.Writer) error { return status.Print(out, all) })
		},
	}
	f.addFlags(cmd)
	output.addFlag(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "show every row, and not just what fits on a screen")
	return cmd
}

func newDoctor() *cobra.Command {
	var f wholeFleet
	var output format
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the hub, its members, credentials and expiry dates, and say what to do",
		Long: `Check the hub and its controllers, each member and the hub's credentials for it, the expiry dates of certificates and
tokens, and whether anything is stuck, and say what to do. It changes nothing, and skips what you may not read. It exits
with 1 if a check fails, and with 0 if there are only warnings.`,
		Example: "  tidectl doctor\n  tidectl doctor --kubeconfig hub.kubeconfig -o json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, scope, err := f.load()
			if err != nil {
				return err
			}
			report, err := doctor.Run(cmd.Context(), config, scope)
			if err != nil {
				return err
			}
			return errors.Join(output.print(cmd, report, report.Print), report.Err())
		},
	}
	f.addFlags(cmd)
	output.addFlag(cmd)
	return cmd
}

func newDashboard() *cobra.Command {
	var f wholeFleet
	var listen string
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve a live web page of the fleet on this machine",
		Long: `Serve a live web page of the fleet on this machine, until you interrupt it: clusters, workloads and why they have their
counts, the coming week, and what is stuck. It only reads, with your kubeconfig's rights. It listens on loopback, and
answers only to the URL that it prints, whose token is new each time.`,
		Example: "  tidectl dashboard\n  tidectl dashboard --listen 127.0.0.1:8080 -n shop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			address, err := dashboard.ParseAddress(listen)
			if err != nil {
				return err
			}
			config, scope, err := f.load()
			if err != nil {
				return err
			}
			source, err := overview.NewSource(config, scope)
			if err != nil {
				return err
			}
			// An outage may end, but a wrong server or credential stays wrong.
			if err := source.Refresh(cmd.Context()); errors.Is(err, overview.ErrUnreachable) {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning:", terminal.Plain(err.Error()))
			} else if err != nil {
				return err
			}
			server, err := dashboard.Listen(address)
			if err != nil {
				return err
			}
			go source.Follow(cmd.Context())
			fmt.Fprintln(cmd.ErrOrStderr(), "Open this URL in a browser. Ctrl-C stops the dashboard.")
			fmt.Fprintln(cmd.OutOrStdout(), server.URL())
			return server.Serve(cmd.Context(), source.Model)
		},
	}
	f.addFlags(cmd)
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "the loopback address and port to serve on; port 0 is any that is free")
	return cmd
}
