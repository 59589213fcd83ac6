package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/kube/kubeconfig"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
	"github.com/tideway-io/tideway/pkg/internal/setup/register"
)

// tokenHub is the hub that the token commands' flags name.
type tokenHub struct {
	path, context string
	config        *rest.Config
}

func (h *tokenHub) run(fn func(*cobra.Command, register.Tokens, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if h.config, err = kubeconfig.Load(h.path, h.context); err != nil {
			return err
		}
		tokens, err := register.TokensOf(cmd.Context(), h.config)
		if err != nil {
			return err
		}
		return fn(cmd, tokens, args)
	}
}

func newToken() *cobra.Command {
	hub := &tokenHub{}
	cmd := &cobra.Command{
		Use:     "token",
		Short:   "Manage the bootstrap tokens with which pull clusters register",
		Example: "  tidectl token create --kubeconfig hub.kubeconfig --print-register-command",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&hub.path, "kubeconfig", "", "the hub's kubeconfig (default: $KUBECONFIG or ~/.kube/config)")
	cmd.PersistentFlags().StringVar(&hub.context, "context", "", "the context to use in the hub's kubeconfig")
	cmd.AddCommand(newTokenCreate(hub), &cobra.Command{
		Use:     "list",
		Short:   "List the tokens, without their secret halves",
		Example: "  tidectl token list --kubeconfig hub.kubeconfig",
		Args:    cobra.NoArgs,
		RunE:    hub.run(listTokens),
	}, &cobra.Command{
		Use:     "delete TOKEN_OR_ID...",
		Short:   "Delete tokens; the clusters that registered with them stay",
		Example: "  tidectl token delete abcdef --kubeconfig hub.kubeconfig",
		Args:    cobra.MinimumNArgs(1),
		RunE: hub.run(func(cmd *cobra.Command, tokens register.Tokens, args []string) (errs error) {
			for _, token := range args {
				id, err := tokens.Delete(cmd.Context(), token)
				if errs = errors.Join(errs, err); err == nil {
					cmd.Printf("The token %s is deleted.\n", id)
				}
			}
			return errs
		}),
	})
	return cmd
}

var plainAddress = regexp.MustCompile(`^[\w.:/-]+$`)

func newTokenCreate(hub *tokenHub) *cobra.Command {
	var ttl time.Duration
	var description string
	var printCommand bool
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Create a token, and print it",
		Long: `Create a token, and print it. Until it expires, its holder can add clusters to the fleet under any free name, provider,
region and zones, and so gets whatever your policies send to such a cluster. It cannot change the clusters that exist.`,
		Example: "  tidectl token create --kubeconfig hub.kubeconfig --ttl 1h --print-register-command",
		Args:    cobra.NoArgs,
		RunE: hub.run(func(cmd *cobra.Command, tokens register.Tokens, _ []string) (err error) {
			if ttl < 0 {
				return errors.New("--ttl may not be negative; 0 never expires")
			}
			var hashes []string
			if printCommand {
				if hashes, err = tokens.Hashes(cmd.Context()); err != nil {
					return err
				}
			}
			token, err := tokens.Create(cmd.Context(), ttl, description)
			if err != nil {
				return err
			}
			if !printCommand {
				cmd.Println(token)
				return nil
			}
			address := strings.TrimPrefix(hub.config.Host, "https://")
			if !plainAddress.MatchString(address) {
				address = "'" + strings.ReplaceAll(terminal.Plain(address), "'", `'\''`) + "'"
			}
			cmd.Printf("tidectl register %s --token %s --discovery-token-ca-cert-hash %s\n", address, token, strings.Join(hashes, ","))
			return nil
		}),
	}
	cmd.Flags().DurationVar(&ttl, "ttl", 24*time.Hour, "how long the token lasts; 0 never expires")
	cmd.Flags().StringVar(&description, "description", "", "what the token is for")
	cmd.Flags().BoolVar(&printCommand, "print-register-command", false, "print a register command, to which you add the member's --kubeconfig and --cluster-name")
	return cmd
}

func listTokens(cmd *cobra.Command, tokens register.Tokens, _ []string) error {
	listed, err := tokens.List(cmd.Context())
	if err != nil {
		return err
	}
	if len(listed) == 0 {
		cmd.PrintErrln("The hub has no tokens; 'tidectl token create' makes one.")
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "ID\tTTL\tEXPIRES\tDESCRIPTION")
	for _, token := range listed {
		left, expires := "expired", token.Expires.UTC().Format(time.RFC3339)
		if token.Expires.IsZero() {
			left, expires = "forever", "never"
		} else if remaining := time.Until(token.Expires); remaining > 0 {
			left = duration.HumanDuration(remaining)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", terminal.Plain(token.ID), left, expires, terminal.Plain(token.Description))
	}
	return table.Flush()
}
