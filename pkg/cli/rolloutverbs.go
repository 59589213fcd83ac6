package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/kubectl/pkg/cmd/rollout"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/util/completion"

	"github.com/tideway-io/tideway/pkg/internal/cli/kubectlfiles"
	"github.com/tideway-io/tideway/pkg/internal/cli/rollouts"
)

// stagedVerb is what one of tidectl rollout's verbs does for a staged workload, and how it treats the others.
type stagedVerb struct {
	run func(*cobra.Command, *rollouts.Workload) error
	// prints is true if it takes -o json.
	prints bool

	// kubectl's verb of the same name serves the workloads of an ordinary cluster. With always, it also serves those on a hub that are
	// not staged, and with inMembers, those in the member that -C names.
	always, inMembers bool
	// ownFlags are those that it lacks, and check, which may be nil, refuses other values that it cannot take.
	ownFlags []string
	check    func() error
}

// namedWorkload is one that the arguments name. Unless it is staged, notStaged says why not.
type namedWorkload struct {
	info      *resource.Info
	staged    *rollouts.Workload
	notStaged error
}

// stagedOnly makes a verb that kubectl does not have.
func (k *kube) stagedOnly(name string, verb stagedVerb) *cobra.Command {
	return &cobra.Command{
		Use: name, ValidArgsFunction: completion.ResourceTypeAndNameCompletionFunc(k.factory),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("name a workload, as in deployment/web; see '%s --help'", cmd.CommandPath())
			}
			workloads, err := k.findWorkloads(cmd, args)
			if err != nil {
				return err
			}
			if len(workloads) != 1 {
				return fmt.Errorf("the arguments name %d workloads; name one, as in deployment/web", len(workloads))
			}
			if workloads[0].staged == nil {
				return workloads[0].notStaged
			}
			return verb.runFor(cmd, workloads[0].staged)
		},
	}
}

// extend has one of kubectl's verbs tell staged workloads from others.
func (k *kube) extend(cmd *cobra.Command, verb stagedVerb) {
	if verb.inMembers {
		k.inOneCluster(cmd, onHub, nil)
	}
	original := cmd.Run
	cmd.Run = nil
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		workloads, err := k.findOnHub(cmd, args)
		isStaged := func(w namedWorkload) bool { return w.staged != nil }
		anyStaged := slices.ContainsFunc(workloads, isStaged)
		if err != nil && (anyStaged || !verb.always || readsStream(cmd)) {
			return err
		}
		if err := verb.checkUnstaged(cmd, workloads); err != nil {
			return err
		}
		if err == nil && (anyStaged || len(workloads) > 0 && readsStream(cmd)) {
			return k.runEach(cmd, verb, workloads)
		}
		if errors.As(err, new(rolloutUnread)) {
			return err
		}
		original(cmd, args) // it reports what is wrong with the arguments, and goes on with the others
		return nil
	}
}

// checkUnstaged refuses what kubectl's verb cannot do.
func (v stagedVerb) checkUnstaged(cmd *cobra.Command, workloads []namedWorkload) error {
	needsKubectl := len(workloads) == 0
	for _, w := range workloads {
		if !v.always && errors.Is(w.notStaged, rollouts.ErrNotStaged) {
			return w.notStaged
		}
		needsKubectl = needsKubectl || w.staged == nil
	}
	if !needsKubectl {
		return nil
	}
	for _, name := range v.ownFlags {
		if flag := cmd.Flag(name); flag.Value.String() != flag.DefValue {
			return fmt.Errorf("--%s is only for a staged workload on the hub", name)
		}
	}
	if v.check != nil {
		return v.check()
	}
	return nil
}

func (k *kube) runEach(cmd *cobra.Command, verb stagedVerb, workloads []namedWorkload) error {
	for _, w := range workloads {
		var err error
		if w.staged != nil {
			err = verb.runFor(cmd, w.staged)
		} else {
			err = k.runKubectls(cmd, w.info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v stagedVerb) runFor(cmd *cobra.Command, w *rollouts.Workload) error {
	switch output := formatOf(cmd); {
	case output != "text" && !v.prints:
		return errors.New("--output is not for a staged workload; see 'tidectl rollout status -o json'")
	case output != "text" && output != "json":
		return fmt.Errorf("--output is %q; use text or json", output)
	}
	err := v.run(cmd, w)
	if errors.Is(err, context.Canceled) {
		return errInterrupted
	}
	return err
}

// formatOf reads --output, if the command has it.
func formatOf(cmd *cobra.Command) format {
	if text, _ := cmd.Flags().GetString("output"); text != "" {
		return format(text)
	}
	return "text"
}

// findOnHub returns none for a command that -C points at a member.
func (k *kube) findOnHub(cmd *cobra.Command, args []string) ([]namedWorkload, error) {
	if k.target.RESTClientGetter != k.hub {
		return nil, nil
	}
	return k.findWorkloads(cmd, args)
}

// rolloutUnread is for a workload that exists, and may be staged.
type rolloutUnread struct{ error }

// findWorkloads takes what kubectl's verbs take. After an error, it also returns those that it has found.
func (k *kube) findWorkloads(cmd *cobra.Command, args []string) (found []namedWorkload, err error) {
	namespace, enforced, err := k.hub.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	config, err := k.hub.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	// A flag that the command lacks reads as one that was not given.
	var files resource.FilenameOptions
	files.Filenames, _ = cmd.Flags().GetStringSlice("filename")
	files.Kustomize, _ = cmd.Flags().GetString("kustomize")
	files.Recursive, _ = cmd.Flags().GetBool("recursive")
	selector, _ := cmd.Flags().GetString("selector")
	if len(args) == 0 && cmdutil.IsFilenameSliceEmpty(files.Filenames, files.Kustomize) {
		return nil, fmt.Errorf("name a workload, as in deployment/web; see '%s --help'", cmd.CommandPath())
	}
	infos, findErr := k.factory.NewBuilder().Unstructured().NamespaceParam(namespace).DefaultNamespace().LabelSelectorParam(selector).
		FilenameParam(enforced, &files).ResourceTypeOrNameArgs(true, args...).ContinueOnError().Latest().Flatten().Do().Infos()
	for _, info := range infos {
		template, is := info.Object.(*unstructured.Unstructured)
		if !is {
			continue
		}
		w, err := rollouts.Open(cmd.Context(), config, template, rollouts.RealClock{}, cmd.OutOrStdout())
		if err != nil && !errors.Is(err, rollouts.ErrNotStaged) && !errors.Is(err, rollouts.ErrNoHub) {
			return found, rolloutUnread{err}
		}
		found = append(found, namedWorkload{info: info, staged: w, notStaged: err})
	}
	return found, findErr
}

// readsStream is true if the files cannot be read a second time.
func readsStream(cmd *cobra.Command) bool {
	names, _ := cmd.Flags().GetStringSlice("filename") // all of kubectl's verbs have it
	return slices.ContainsFunc(names, kubectlfiles.IsStream)
}

// runKubectls runs kubectl's verb for one object among several, with the flags that are not about choosing those.
func (k *kube) runKubectls(cmd *cobra.Command, info *resource.Info) error {
	own, _, err := rollout.NewCmdRollout(program, inNamespace{k.factory, info.Namespace}, k.IOStreams).Find([]string{cmd.Name()})
	if err != nil {
		return err
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if own.Flags().Lookup(flag.Name) != nil && !slices.Contains([]string{"filename", "kustomize", "recursive", "selector"}, flag.Name) {
			err = errors.Join(err, own.Flags().Set(flag.Name, flag.Value.String()))
		}
	})
	if err != nil {
		return err
	}
	releaseSignals()
	own.Run(own, []string{info.Mapping.Resource.GroupResource().String() + "/" + info.Name})
	return nil
}

// inNamespace is a factory with another namespace than the flags name.
type inNamespace struct {
	cmdutil.Factory
	namespace string
}

func (f inNamespace) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return namespacedConfig{f.Factory.ToRawKubeConfigLoader(), f.namespace}
}

type (
	clientConfig     = clientcmd.ClientConfig
	namespacedConfig struct {
		clientConfig
		namespace string
	}
)

func (c namespacedConfig) Namespace() (string, bool, error) { return c.namespace, true, nil }

// revisionName is the value of --to-revision, which for kubectl is a number.
type revisionName struct {
	number pflag.Value
	text   string
}

func (*revisionName) Type() string     { return "string" }
func (r *revisionName) String() string { return r.text }

func (r *revisionName) Set(text string) error {
	if r.text = text; text == "" {
		return errors.New("it is empty")
	}
	return nil
}

// checkNumber passes the value on to kubectl's verb.
func (r *revisionName) checkNumber() error {
	if r.text != "" && r.number.Set(r.text) != nil {
		return fmt.Errorf("--to-revision is %q; only a staged workload's revisions have names", r.text)
	}
	return nil
}

func isDryRun(cmd *cobra.Command) (bool, error) {
	strategy, err := cmdutil.GetDryRunStrategy(cmd)
	return strategy != cmdutil.DryRunNone, err
}
