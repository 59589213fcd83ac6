package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tideway-io/tideway/operator"
	"github.com/tideway-io/tideway/pkg/hub"
)

func operatorCommand() *cobra.Command {
	var options operator.Options
	var path, contextName string
	command := &cobra.Command{
		Use:   "operator",
		Short: "Run a hub for each ControlPlane in a host cluster, upgrade it and renew its certificates",
		Example: `  # Run against a host cluster. In a pod, no flag is needed.
  tideway operator --kubeconfig host.kubeconfig`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := hub.LoadConfig(path, contextName)
			if err != nil {
				return err
			}
			if options.LeaseNamespace == "" {
				rules := clientcmd.NewDefaultClientConfigLoadingRules()
				rules.ExplicitPath, rules.MigrationRules = path, nil
				loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: contextName})
				if options.LeaseNamespace, _, err = loader.Namespace(); err != nil {
					return fmt.Errorf("finding a namespace for the lease: %w", err)
				}
			}
			ctx := command.Context()
			if err := operator.Run(ctx, config, options); err != nil && ctx.Err() == nil {
				return err
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&path, "kubeconfig", "", "the host cluster's kubeconfig (default: $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringVar(&contextName, "context", "", "the kubeconfig's context to use")
	flags.StringVar(&options.MetricsBindAddress, "metrics-bind-address", ":8080", "where to serve /metrics; 0 is off")
	flags.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "where to serve /healthz and /readyz; 0 is off")
	flags.BoolVar(&options.LeaderElect, "leader-elect", true, "wait for a lease before acting, so that several processes can stand by")
	flags.StringVar(&options.LeaseNamespace, "leader-elect-resource-namespace", "", "the lease's namespace (default: the context's, or the pod's)")
	return command
}
