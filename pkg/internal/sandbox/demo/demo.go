// Package demo applies the examples to a sandbox and shows a cron rule scaling them.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/artifacts"
	"github.com/tideway-io/tideway/pkg/internal/kube/kubeconfig"
	"github.com/tideway-io/tideway/pkg/internal/sandbox"
)

// Members is how many members the examples name.
const Members = 3

const (
	ruleName = "demo"
	notice   = 5 * time.Second
	patience = 2 * time.Minute
)

// web names the examples' Deployment, and their policy and rules too.
var web = client.ObjectKey{Namespace: "default", Name: "web"}

type demo struct {
	// clusters are the hub and then the members.
	clusters []cluster
	screen   *screen
	// ruleAdded is false while the status may still show the rule of an earlier demo.
	ruleAdded bool
}

type cluster struct {
	client.Client
	name string
}

// Run returns once the rule has fired and every pod is Ready. The sandbox must be up.
func Run(ctx context.Context, folder sandbox.Folder, out io.Writer) error {
	d := &demo{screen: newScreen(out)}
	if err := d.connect(folder); err != nil {
		return err
	}
	d.screen.say("\nApplying the examples: a Deployment, a policy that divides it 3:2:1, and its cron rules.\n")
	if err := d.applyExamples(ctx); err != nil {
		return err
	}
	if err := d.watch(ctx, view.settled); err != nil {
		return err
	}

	rule, due, err := d.addRule(ctx, notice)
	// A rule does not fire for a time before it was stored, which a slow machine may have let pass.
	for lead := 2 * notice; err == nil && time.Now().After(due) && lead < patience; lead *= 2 {
		rule, due, err = d.addRule(ctx, lead)
	}
	if err != nil {
		return fmt.Errorf("adding a rule: %w", err)
	}
	d.ruleAdded = true
	d.screen.say(fmt.Sprintf("\nRather than wait for the morning, adding the rule %q: scale to %d, once, in %v.\n", rule.Schedule, *rule.TargetReplicas, time.Until(due).Round(time.Second)))
	return d.watch(ctx, func(v view) bool { return v.fired(rule) && v.settled() })
}

func (d *demo) connect(folder sandbox.Folder) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), autoscalingv1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	names := []string{sandbox.Hub}
	for i := range Members {
		names = append(names, fmt.Sprint("member", i+1))
	}
	for _, name := range names {
		config, err := kubeconfig.Load(folder.Kubeconfig(name), "")
		if err != nil {
			return fmt.Errorf("the demo needs a sandbox with %d members: %w", Members, err)
		}
		config.QPS = -1
		// kubectl's own name, so that a later 'kubectl apply --server-side' meets no conflict.
		c, err := client.New(config, client.Options{Scheme: scheme, FieldOwner: "kubectl"})
		if err != nil {
			return err
		}
		d.clusters = append(d.clusters, cluster{c, name})
	}
	return nil
}

func (d *demo) applyExamples(ctx context.Context) error {
	return fs.WalkDir(artifacts.Examples, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var object unstructured.Unstructured
		text, err := artifacts.Examples.ReadFile(path)
		if err == nil {
			err = yaml.Unmarshal(text, &object)
		}
		if err == nil {
			err = d.clusters[0].Apply(ctx, client.ApplyConfigurationFromUnstructured(&object), client.ForceOwnership)
		}
		if err != nil {
			return fmt.Errorf("applying %s: %w", path, err)
		}
		return nil
	})
}

// addRule repeats the first rule with a schedule of one moment, so that it never undoes what the user tries next.
func (d *demo) addRule(ctx context.Context, lead time.Duration) (rule autoscalingv1alpha1.CronFederatedHPARule, due time.Time, err error) {
	hub := d.clusters[0]
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var rules autoscalingv1alpha1.CronFederatedHPA
		if err := hub.Get(ctx, web, &rules); err != nil {
			return err
		}
		due = time.Now().UTC().Add(lead).Round(time.Second)
		rule = autoscalingv1alpha1.CronFederatedHPARule{Name: ruleName, Schedule: due.Format(scheduleLayout), TargetReplicas: rules.Spec.Rules[0].TargetReplicas}
		rules.Spec.Rules = slices.DeleteFunc(rules.Spec.Rules, func(r autoscalingv1alpha1.CronFederatedHPARule) bool { return r.Name == ruleName })
		rules.Spec.Rules = append(rules.Spec.Rules, rule)
		return hub.Update(ctx, &rules)
	})
	return rule, due, err
}

func (d *demo) watch(ctx context.Context, done func(view) bool) error {
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		v, err := d.look(ctx)
		if err != nil {
			return false, err
		}
		d.screen.show(v.table())
		return done(v), nil
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return fmt.Errorf("the fleet has not settled after %v; 'kubectl describe resourcebinding web-deployment' on the hub says why", patience)
	}
	return err
}
