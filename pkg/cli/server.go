package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/kube/kubeconfig"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

// server holds the flags by which a command reaches a hub or a standalone cluster.
type server struct {
	path, context, namespace string
	as                       rest.ImpersonationConfig
}

func (s *server) addFlags(cmd *cobra.Command, namespaced bool) {
	flags := cmd.Flags()
	flags.StringVar(&s.path, "kubeconfig", "", "the hub's kubeconfig (default: $KUBECONFIG or ~/.kube/config)")
	flags.StringVar(&s.context, "context", "", "the kubeconfig's context to use")
	if namespaced {
		flags.StringVar(&s.as.UserName, "as", "", "a user to impersonate, to see what they would")
		flags.StringArrayVar(&s.as.Groups, "as-group", nil, "a group of that user; may be repeated")
		flags.StringVarP(&s.namespace, "namespace", "n", "", "the namespace (default: the context's)")
	}
}

// load also fills the namespace in.
func (s *server) load() (*rest.Config, error) {
	if s.as.UserName == "" && len(s.as.Groups) > 0 {
		return nil, errors.New("--as-group needs --as")
	}
	config, err := kubeconfig.Load(s.path, s.context)
	if err == nil && s.as.UserName != "" {
		config.Impersonate = s.as
	}
	if err == nil && s.namespace == "" {
		s.namespace, err = kubeconfig.Namespace(s.path, s.context)
	}
	return config, err
}

func (s *server) client() (client.Client, error) {
	config, err := s.load()
	if err != nil {
		return nil, err
	}
	return client.New(lookup.Interactive(config), client.Options{Scheme: scheme.New(), FieldOwner: "tidectl"})
}

// format is the value of --output.
type format string

func (f *format) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP((*string)(f), "output", "o", "text", "text or json")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *f != "text" && *f != "json" {
			return fmt.Errorf("--output is %q; use text or json", *f)
		}
		return nil
	}
}

func (f format) print(cmd *cobra.Command, value any, text func(io.Writer) error) error {
	if f == "text" {
		return text(cmd.OutOrStdout())
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
