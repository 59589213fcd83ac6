// Tideway runs the controllers of a multi-cluster federation.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/tideway-io/tideway/pkg/hub"
)

func main() {
	root := &cobra.Command{
		Use:           "tideway",
		Short:         "Run workloads across Kubernetes clusters, and size them by the clock",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	logFlags := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(logFlags)
	root.PersistentFlags().AddGoFlag(logFlags.Lookup("v"))
	root.AddCommand(hubCommand())
	ctrl.SetLogger(klog.Background())

	err := root.ExecuteContext(ctrl.SetupSignalHandler())
	klog.Flush()
	if err != nil {
		fmt.Fprintln(os.Stderr, "tideway:", err)
		os.Exit(1)
	}
}

func hubCommand() *cobra.Command {
	var options hub.Options
	var path, context string
	command := &cobra.Command{
		Use:   "hub",
		Short: "Install or upgrade the API on a hub, then run every hub controller",
		Example: `  # Run against a hub.
  tideway hub --kubeconfig hub.kubeconfig

  # Also have schedules and time zones checked when they are applied.
  tideway hub --kubeconfig hub.kubeconfig --webhook-url https://127.0.0.1:9443`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := hub.LoadConfig(path, context)
			if err != nil {
				return err
			}
			ctx := command.Context()
			if err := hub.Run(ctx, config, options); err != nil && ctx.Err() == nil {
				return err
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&path, "kubeconfig", "", "the hub's kubeconfig (default: $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringVar(&context, "context", "", "the kubeconfig's context to use")
	flags.StringVar(&options.MetricsBindAddress, "metrics-bind-address", ":8080", "where to serve /metrics; 0 is off")
	flags.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "where to serve /healthz and /readyz; 0 is off")
	flags.BoolVar(&options.LeaderElect, "leader-elect", true, "wait for a lease before acting, so that several processes can stand by")
	flags.StringVar(&options.WebhookURL, "webhook-url", "", "https://HOST:PORT at which to serve the validating webhook; without it there is none")
	flags.StringSliceVar(&options.SkippedNamespaces, "skipped-propagating-namespaces", []string{hub.DefaultSkippedNamespaces}, "regular expressions for the namespaces that stay on the hub")
	flags.StringVar(&options.SkippedAPIs, "skipped-propagating-apis", "", "kinds that stay on the hub, as in 'batch;v1/Secret;apps/v1/DaemonSet,ReplicaSet'")
	return command
}
