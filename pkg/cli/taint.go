package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/cli/taints"
)

func (k *kube) cordon(on bool) *cobra.Command {
	cmd := &cobra.Command{Use: "uncordon NAME...", Short: "Let a cordoned cluster take new workloads again"}
	if on {
		cmd.Use, cmd.Short = "cordon NAME...", "Keep new workloads away from a cluster"
		cmd.Long = "Keep new workloads away from a cluster, by the taint " + clusterv1alpha1.TaintUnschedulable + ":NoSchedule.\nThose that it has stay; 'tidectl drain' moves them."
	}
	cmd.Example, cmd.ValidArgsFunction = "  tidectl "+cmd.Name()+" east", k.completeClusters
	taint := corev1.Taint{Key: clusterv1alpha1.TaintUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	edit := taints.Edit{Changes: []taints.Change{{Taint: taint, Remove: !on}}, Overwrite: true, Lenient: true}
	cmd.Flags().BoolVar(&edit.DryRun, "dry-run", false, "store nothing")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(names) == 0 {
			return errors.New("name a cluster; 'tidectl get clusters' lists them")
		}
		return k.editTaints(cmd, names, edit, cmd.Name()+"ed", "already "+cmd.Name()+"ed")
	}
	return cmd
}

func (k *kube) taint() *cobra.Command {
	var edit taints.Edit
	cmd := &cobra.Command{
		Use:   "taint clusters NAME... KEY[=VALUE]:EFFECT...",
		Short: "Add or remove a cluster's taints",
		Long: `Add a taint to a cluster, or remove one by ending it with a dash. Of the workloads whose policy does not tolerate it,
NoSchedule keeps new ones away, and NoExecute also evicts those that are there.`,
		Example: `  tidectl taint clusters east dedicated=batch:NoSchedule
  tidectl taint clusters east maintenance:NoExecute
  tidectl taint clusters east maintenance-`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return []string{"clusters"}, cobra.ShellCompDirectiveNoFileComp
			}
			return k.completeClusters(cmd, args, typed)
		},
	}
	cmd.Flags().BoolVar(&edit.Overwrite, "overwrite", false, "allow giving a taint another value")
	cmd.Flags().BoolVar(&edit.DryRun, "dry-run", false, "store nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		misuse := errors.New("give clusters and then taints, as in: tidectl taint clusters east maintenance:NoSchedule")
		if len(args) == 0 {
			return misuse
		}
		words := slices.Concat(strings.SplitN(args[0], "/", 2), args[1:])
		first := slices.IndexFunc(words, func(word string) bool { return strings.ContainsAny(word, "=:") || strings.HasSuffix(word, "-") })
		if first < 2 || strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(words[0]), ".cluster.karmada.io"), "s") != "cluster" {
			return misuse
		}
		for _, word := range words[first:] {
			change, err := taints.Parse(word)
			if err != nil {
				return err
			}
			edit.Changes = append(edit.Changes, change)
		}
		outcome := "untainted"
		if slices.ContainsFunc(edit.Changes, func(c taints.Change) bool { return !c.Remove }) {
			outcome = "tainted"
		}
		return k.editTaints(cmd, words[1:first], edit, outcome, "unchanged")
	}
	return cmd
}

func (k *kube) editTaints(cmd *cobra.Command, names []string, edit taints.Edit, ifChanged, otherwise string) error {
	hub, err := k.connect()
	if err != nil {
		return err
	}
	clusters, err := hub.Clusters(cmd.Context(), names...)
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		changed, err := edit.Store(cmd.Context(), hub, cluster.Name)
		if err != nil {
			return err
		}
		cmd.Printf("cluster/%s %s%s\n", cluster.Name, map[bool]string{true: ifChanged, false: otherwise}[changed], map[bool]string{true: " (dry run)"}[edit.DryRun])
	}
	return nil
}
