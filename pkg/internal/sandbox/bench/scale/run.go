// Package scale measures a tideway hub with a real API server and many simulated members.
package scale

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/simulated"
)

// Options shapes a run.
type Options struct {
	Members, Workloads, Namespaces int
	// Spread is the number of members over which each workload is divided.
	Spread int
	// Pods is the number of running pods in the first member.
	Pods    int
	Latency time.Duration
	// Phases are those to run after join, namespaces and create.
	Phases []string
	// Timeout is the time that each phase has.
	Timeout time.Duration
	// Profiles is a folder for each phase's profiles, or empty for none.
	Profiles string
}

type phase struct {
	name string
	run  func(*fleet, context.Context) error
}

// optionalPhases run in this order. The last two add workloads, and so come after all that those would change.
func optionalPhases() []phase {
	return []phase{
		{"cron", (*fleet).cron}, {"idle", (*fleet).idle}, {"single", (*fleet).single}, {"relabel", (*fleet).relabel},
		{"outage", (*fleet).outage}, {"restart", (*fleet).restart}, {"wide", (*fleet).wide}, {"slow", (*fleet).slow},
	}
}

// Phases are the names that Options.Phases can have.
func Phases() []string {
	var names []string
	for _, p := range optionalPhases() {
		names = append(names, p.name)
	}
	return names
}

// DefaultPhases leaves out wide, whose bound is for a fleet with a few workloads on very many members.
func DefaultPhases() []string {
	return slices.DeleteFunc(Phases(), func(name string) bool { return name == "wide" })
}

// fleet is the state of one run.
type fleet struct {
	Options
	launcher *measure.Launcher
	report   *measure.Report

	hub       *hub
	members   []*simulated.Member
	workloads []*workload
	// tideway is nil while no process runs. profiling is where it serves its profiles, if they are wanted.
	tideway   *measure.Process
	profiling string
	// abort ends the run with a cause.
	abort context.CancelCauseFunc
	// stopWatchingTideway is called before a process is stopped on purpose.
	stopWatchingTideway context.CancelFunc

	// costs are those of the phases so far, by name.
	costs   map[string]cost
	peakMiB float64
}

// Run measures on the launcher's sandbox, which must be up with neither members nor a tideway process.
// A bound that is missed goes to the report. A phase that does not end in time is an error.
func Run(ctx context.Context, options Options, launcher *measure.Launcher, report *measure.Report) (err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	f := &fleet{Options: options, launcher: launcher, report: report, abort: abort, costs: map[string]cost{}}
	defer func() {
		for _, m := range f.members {
			err = errors.Join(err, m.Close())
		}
	}()
	fmt.Fprintf(report.Out, "%d simulated members with a latency of %v and %d pods; %d workloads, each on %d members\n",
		f.Members, f.Latency, f.Pods, f.Workloads, f.Spread)
	if err := f.start(ctx); err != nil {
		return err
	}

	phases := []phase{{"join", (*fleet).join}, {"namespaces", (*fleet).namespaces}, {"create", (*fleet).create}}
	for _, p := range optionalPhases() {
		if slices.Contains(f.Phases, p.name) {
			phases = append(phases, p)
		}
	}
	for _, p := range phases {
		fmt.Fprintf(report.Out, "\n%s\n", p.name)
		if err := p.run(f, ctx); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	f.summarize()
	return nil
}

// start brings up the members and the tideway process. No member has joined yet.
func (f *fleet) start(ctx context.Context) (err error) {
	f.hub, err = connect(ctx, f.launcher.Folder)
	if err != nil {
		return err
	}
	// Before tideway starts, the hub serves only what a plain cluster does.
	catalog, err := simulated.CopyCatalog(ctx, f.hub.raw)
	if err != nil {
		return err
	}
	for i := range f.Members {
		options := simulated.Options{Name: fmt.Sprint("member", i+1), Catalog: catalog, Clock: clock.RealClock{}}
		if i == 0 {
			options.Pods = f.Pods
		}
		member, err := simulated.Start(options)
		if err != nil {
			return err
		}
		member.SetLatency(f.Latency)
		f.members = append(f.members, member)
	}

	if f.Profiles != "" {
		f.profiling, err = measure.FreeAddress()
		if err := errors.Join(err, os.MkdirAll(f.Profiles, 0o750)); err != nil {
			return err
		}
	}
	if err := f.startTideway(); err != nil {
		return err
	}
	limited, cancel := f.withTimeout(ctx)
	defer cancel()
	if err := f.tideway.AwaitReady(limited); err != nil {
		return err
	}
	return f.hub.follow(ctx)
}

// startTideway starts a process whose end, unless stopWatchingTideway came first, ends the run.
func (f *fleet) startTideway() error {
	var flags []string
	if f.profiling != "" {
		flags = []string{"--profiling-bind-address", f.profiling}
	}
	process, err := f.launcher.StartHub(flags...)
	if err != nil {
		return err
	}
	watching, stop := context.WithCancel(context.Background())
	f.tideway, f.stopWatchingTideway = process, stop
	go func() {
		<-process.Exited
		if watching.Err() == nil {
			f.abort(errors.New("the tideway process has ended"))
		}
	}()
	return nil
}

func (f *fleet) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, f.Timeout, fmt.Errorf("the phase did not end within the -timeout of %v", f.Timeout))
}

// sleep returns early, with the cause, if ctx ends.
func sleep(ctx context.Context, span time.Duration) error {
	select {
	case <-time.After(span):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
