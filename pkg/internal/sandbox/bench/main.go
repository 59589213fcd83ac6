// Bench measures bin/tideway from outside, on a sandbox whose members run no pods. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tideway-io/tideway/pkg/internal/sandbox"
)

// phases run in this order, after the floors and the creation of the workloads.
var phases = []struct {
	name string
	run  func(*bench)
}{
	{"single", (*bench).single}, {"cron", (*bench).cron}, {"idle", (*bench).idle}, {"frozen", (*bench).frozen},
	{"restart", (*bench).restart}, {"standby", (*bench).standby}, {"pods", (*bench).pods}, {"proxy", (*bench).proxy},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	err := run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	var known []string
	for _, phase := range phases {
		known = append(known, phase.name)
	}
	b := &bench{ctx: ctx}
	serve := flag.Bool("serve", false, "be the sandbox's supervisor")
	members := flag.Int("members", 5, "the number of members, at least 2")
	wanted := flag.String("phases", strings.Join(known, ","), "what to measure")
	flag.IntVar(&b.workloads, "workloads", 200, "the number of Deployments, each divided over all members")
	flag.StringVar(&b.program, "tideway", "bin/tideway", "the program to measure")
	if flag.Parse(); *serve {
		return sandbox.Serve(ctx)
	}
	for name := range strings.SplitSeq(*wanted, ",") {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no phase %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	if *members < 2 || b.workloads < 1 {
		return errors.New("it takes at least 2 members and 1 workload")
	}

	dir, err := os.MkdirTemp("", "tideway-bench-")
	if err != nil {
		return err
	}
	b.folder = sandbox.Folder(dir)
	defer func() {
		for _, p := range b.processes {
			p.stop(syscall.SIGKILL)
		}
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err = errors.Join(err, b.folder.Down(context.Background(), false)); err != nil {
			err = fmt.Errorf("%w; the logs are in %s", err, b.folder.Logs())
		} else {
			err = os.RemoveAll(dir)
		}
	}()
	check(b.folder.Up(ctx, sandbox.Options{Members: members, Bare: new(true), Inert: true}, []string{"-serve"}, io.Discard))
	fmt.Printf("%d members, %d workloads\n", *members, b.workloads)
	b.assemble(*members)
	b.floors()
	b.create()
	for _, phase := range phases {
		if slices.Contains(strings.Split(*wanted, ","), phase.name) {
			phase.run(b)
		}
	}
	if b.broken != nil {
		return errors.New("missed: " + strings.Join(b.broken, "; "))
	}
	return nil
}

// check ends the run, which cleans up after itself. Only the main goroutine may call it.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func report(figure, format string, values ...any) {
	fmt.Printf("%-52s %s\n", figure, fmt.Sprintf(format, values...))
}
