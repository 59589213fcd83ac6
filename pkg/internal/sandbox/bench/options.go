package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/scale"
)

// options are the command line. A run on real members uses Members, Workloads and Phases of the embedded ones.
type options struct {
	scale.Options
	program          string
	serve, simulated bool
}

func parseOptions(flags *flag.FlagSet, args []string) (options, error) {
	var known []string
	for _, phase := range phases() {
		known = append(known, phase.name)
	}
	var o options
	flags.BoolVar(&o.serve, "serve", false, "be the sandbox's supervisor")
	flags.BoolVar(&o.simulated, "simulated", false, "serve the members from memory, so that there can be thousands")
	flags.IntVar(&o.Members, "members", 5, "the number of members, at least 2")
	flags.IntVar(&o.Workloads, "workloads", 200, "the number of Deployments")
	flags.StringVar(&o.program, "tideway", "bin/tideway", "the program to measure")
	wanted := flags.String("phases", "", fmt.Sprintf("what to measure, of %s (default: all); with -simulated, of %s (default: all but wide)",
		strings.Join(known, ","), strings.Join(scale.Phases(), ",")))

	const onlySimulated = "with -simulated: "
	flags.IntVar(&o.Spread, "spread", 0, onlySimulated+"the number of members over which each Deployment is divided (default: 10, or all if there are fewer)")
	flags.IntVar(&o.Namespaces, "namespaces", 10, onlySimulated+"the number of namespaces that hold the Deployments")
	flags.IntVar(&o.Pods, "pods", 0, onlySimulated+"the number of running pods in the first member")
	flags.DurationVar(&o.Latency, "latency", 0, onlySimulated+"the delay of a member's every answer and watch event")
	flags.DurationVar(&o.Timeout, "timeout", 3*time.Minute, onlySimulated+"the time after which a phase fails")
	flags.StringVar(&o.Profiles, "profiles", "", onlySimulated+"a folder for each phase's CPU and heap profiles")
	err := flags.Parse(args)
	flags.Visit(func(f *flag.Flag) {
		if !o.simulated && strings.HasPrefix(f.Usage, onlySimulated) {
			err = fmt.Errorf("-%s needs -simulated", f.Name)
		}
	})
	if err != nil {
		return o, err
	}

	o.Phases = known
	if o.simulated {
		known, o.Phases = scale.Phases(), scale.DefaultPhases()
	}
	if *wanted != "" {
		o.Phases = strings.Split(*wanted, ",")
	}
	o.Spread = cmp.Or(o.Spread, min(10, o.Members))
	return o, o.check(known)
}

func (o options) check(knownPhases []string) error {
	for _, name := range o.Phases {
		if !slices.Contains(knownPhases, name) {
			return fmt.Errorf("there is no phase %q; choose from %s", name, strings.Join(knownPhases, ", "))
		}
	}
	switch {
	case o.Members < 2 || o.Workloads < 1 || o.Namespaces < 1:
		return errors.New("it takes at least 2 members, 1 workload and 1 namespace")
	case o.Spread < 1 || o.Spread > o.Members:
		return fmt.Errorf("-spread must be from 1 to the number of members, which is %d", o.Members)
	case o.Pods < 0 || o.Latency < 0:
		return errors.New("-pods and -latency cannot be negative")
	case o.Timeout <= 0:
		return errors.New("-timeout must be positive")
	}
	return nil
}
