// Package trial checks and runs the Lua of ResourceInterpreterCustomizations from files, as the hub would.
package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/kube/script"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// Input is what an operation is tried on.
type Input struct {
	// Observed is a member's copy and Desired the template. Where one object is needed, either will do.
	Observed, Desired *unstructured.Unstructured
	Items             []workv1alpha2.AggregatedStatusItem
	Replicas          *int32
}

func (in Input) object() *unstructured.Unstructured { return cmp.Or(in.Observed, in.Desired) }

func (in Input) member() aggregate.Member {
	text, _ := in.object().MarshalJSON() // it was decoded from JSON
	return aggregate.Member{Exists: true, Object: text}
}

// result has a script's return values by name.
type result = map[string]any

type operation struct {
	// name is karmadactl's.
	name     string
	function interpreter.Operation
	run      func(interpreter.Rules, Input) (result, error)
}

var operations = []operation{
	{"Retain", interpreter.Retain, func(r interpreter.Rules, in Input) (result, error) {
		if in.Observed == nil || in.Desired == nil {
			return nil, errors.New("the operation needs both --desired-file and --observed-file")
		}
		object, err := r.Hooks().Retain(in.Desired.Object, in.Observed.Object)
		return result{"retained": object}, err
	}},
	{"InterpretReplica", interpreter.GetReplicas, func(r interpreter.Rules, in Input) (result, error) {
		size, err := r.Size(in.object())
		return result{"replica": size.Replicas, "requires": size.Requirements}, err
	}},
	{"InterpretComponent", interpreter.GetComponents, func(r interpreter.Rules, in Input) (result, error) {
		size, err := r.Size(in.object())
		return result{"components": size.Components}, err
	}},
	{"ReviseReplica", interpreter.ReviseReplica, func(r interpreter.Rules, in Input) (result, error) {
		if in.Replicas == nil || *in.Replicas < 0 {
			return nil, errors.New("the operation needs a --desired-replica of 0 or more")
		}
		object, err := r.Hooks().Revise(in.object().Object, *in.Replicas)
		return result{"revised": object}, err
	}},
	{"InterpretStatus", interpreter.ReflectStatus, func(r interpreter.Rules, in Input) (result, error) {
		status, err := r.Reflect(in.object(), in.member())
		return result{"status": json.RawMessage(status)}, err
	}},
	{"AggregateStatus", interpreter.AggregateStatus, func(r interpreter.Rules, in Input) (result, error) {
		status, err := r.Aggregate(in.object(), in.Items)
		return result{"aggregatedStatus": status}, err
	}},
	{"InterpretHealth", interpreter.InterpretHealth, func(r interpreter.Rules, in Input) (result, error) {
		health, err := r.Health(in.object(), in.member())
		return result{"healthy": health == workv1alpha2.ResourceHealthy}, err
	}},
	{"InterpretDependency", interpreter.GetDependencies, func(r interpreter.Rules, in Input) (result, error) {
		dependencies, err := r.Dependencies(in.object())
		return result{"dependencies": dependencies}, err
	}},
}

// Operations are the names that Run takes.
func Operations() (names []string) {
	for _, o := range operations {
		names = append(names, o.name)
	}
	return names
}

func rulesFor(kind model.Kind, all []interpreter.Customization, runner *script.Runner) interpreter.Rules {
	kind.Versions = []string{kind.GVK.Version}
	return interpreter.For(kind, all, runner)
}

// Run returns the results of one operation by name. The operation may also be given as the name of its Lua function.
func Run(ctx context.Context, all []interpreter.Customization, name string, in Input) (map[string]any, error) {
	i := slices.IndexFunc(operations, func(o operation) bool {
		return strings.EqualFold(o.name, name) || strings.EqualFold(string(o.function), name)
	})
	if i < 0 {
		return nil, fmt.Errorf("there is no operation %q; use one of %s", name, strings.Join(Operations(), ", "))
	} else if in.object() == nil {
		return nil, errors.New("give the object to try it on, with --observed-file or --desired-file")
	}
	o, rules := operations[i], rulesFor(model.Kind{GVK: in.object().GroupVersionKind()}, all, script.NewRunner(ctx))
	if !rules.Has(o.function) {
		return nil, fmt.Errorf("no customization has a script for %s of %s %s; --check lists what they have", o.name, in.object().GetAPIVersion(), in.object().GetKind())
	}
	rules.Scripts = map[interpreter.Operation][]string{o.function: rules.Scripts[o.function]}
	return o.run(rules, in)
}

// Check reports on each customization, and returns an error if the hub would refuse any.
func Check(all []interpreter.Customization, out io.Writer) error {
	failed := 0
	for i := range all {
		c := &all[i]
		rules, has := rulesFor(model.Kind{GVK: interpreter.TargetOf(c)}, all[i:i+1], nil), []string{}
		for _, o := range operations {
			if rules.Has(o.function) {
				has = append(has, o.name)
			}
		}
		problems, verdict := interpreter.Check(c, all, script.Check), "is valid"
		if len(problems) > 0 {
			failed, verdict = failed+1, "is invalid"
		}
		fmt.Fprintln(out, terminal.Plain(fmt.Sprintf("%s, for %s %s, %s. Its scripts: %s.",
			c.Name, c.Spec.Target.APIVersion, c.Spec.Target.Kind, verdict, cmp.Or(strings.Join(has, ", "), "none"))))
		for _, problem := range problems {
			fmt.Fprintln(out, " ", terminal.Plain(problem.Error()))
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d customizations are invalid", failed, len(all))
	}
	return nil
}
