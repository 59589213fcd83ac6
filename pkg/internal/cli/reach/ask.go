package reach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// Group is the sites that one command asks.
type Group struct {
	Sites []Site
	// Deadline is how long each has to answer.
	Deadline time.Duration
	Warnings io.Writer
}

// Warn reports a site's failure.
func (g Group) Warn(site string, err error) {
	fmt.Fprintf(g.Warnings, "warning: %s: %s\n", site, terminal.Plain(err.Error()))
}

// Answer is what one site said. A site that failed halfway has a Value too.
type Answer[T any] struct {
	Site  Site
	Value T
	// Err is a failure. That an object does not exist is none.
	Err     error
	missing []string
}

// Answers are in the order of the sites.
type Answers[T any] []Answer[T]

// Call asks one site. The question need not heed its context: it is left behind when the deadline passes.
func Call[T any](ctx context.Context, site Site, deadline time.Duration, question func(context.Context, Site) (T, error)) Answer[T] {
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, fmt.Errorf("gave no answer in %s; if it is only slow, allow more with --member-timeout", deadline))
	defer cancel()
	done := make(chan Answer[T], 1)
	go func() {
		answer := Answer[T]{Site: site}
		// Discovery would try a dead site several times, and then say that it lacks the kind.
		if answer.Err = site.Ping(ctx); answer.Err == nil {
			answer.Value, answer.Err = question(ctx, site)
		}
		answer.Err = utilerrors.Reduce(utilerrors.FilterOut(answer.Err, func(err error) bool {
			if apierrors.IsNotFound(err) {
				answer.missing = append(answer.missing, err.Error())
			}
			return apierrors.IsNotFound(err)
		}))
		done <- answer
	}()
	select {
	case answer := <-done:
		if answer.Err == nil || ctx.Err() == nil {
			return answer
		}
	case <-ctx.Done():
	}
	return Answer[T]{Site: site, Err: context.Cause(ctx)}
}

// Reachable returns why a site cannot be called now, or nil.
func (g Group) Reachable(ctx context.Context, site Site) error {
	return Call(ctx, site, g.Deadline, func(context.Context, Site) (struct{}, error) { return struct{}{}, nil }).Err
}

// Ask asks all the sites at once, and warns of each that fails. It returns an error only if all do.
func Ask[T any](ctx context.Context, g Group, question func(context.Context, Site) (T, error)) (Answers[T], error) {
	answers := make(Answers[T], len(g.Sites))
	var calls sync.WaitGroup
	for i, site := range g.Sites {
		calls.Go(func() { answers[i] = Call(ctx, site, g.Deadline, question) })
	}
	calls.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	failed := slices.DeleteFunc(slices.Clone(answers), func(a Answer[T]) bool { return a.Err == nil })
	if len(failed) == len(answers) && !slices.ContainsFunc(failed, func(a Answer[T]) bool { return a.Err.Error() != failed[0].Err.Error() }) {
		return answers, fmt.Errorf("%s: %s", names(failed), terminal.Plain(failed[0].Err.Error()))
	}
	for _, answer := range failed {
		g.Warn(answer.Site.Name, answer.Err)
	}
	if len(failed) == len(answers) {
		return answers, errors.New("no cluster answered; 'tidectl status' shows their health")
	}
	return answers, nil
}

// Complete says whether every site answered.
func (all Answers[T]) Complete() bool {
	return !slices.ContainsFunc(all, func(a Answer[T]) bool { return a.Err != nil })
}

func (all Answers[T]) heard() Answers[T] {
	return slices.DeleteFunc(slices.Clone(all), func(a Answer[T]) bool { return a.Err != nil })
}

// Missing returns an error for the objects that were asked for by name, and that no site which answered has.
func (all Answers[T]) Missing() error {
	heard := all.heard()
	if len(heard) == 0 {
		return nil
	}
	nowhere := slices.DeleteFunc(slices.Clone(heard[0].missing), func(message string) bool {
		return slices.ContainsFunc(heard, func(a Answer[T]) bool { return !slices.Contains(a.missing, message) })
	})
	if len(nowhere) == 0 {
		return nil
	}
	return fmt.Errorf("%s in %s; check the name, and -n", terminal.Plain(strings.Join(nowhere, ", ")), names(heard))
}

// Nothing is the sentence for an empty result. It claims nothing of the sites that failed.
func (all Answers[T]) Nothing(namespace string) string {
	text := "No resources found"
	if namespace != "" {
		text += " in " + namespace + " namespace"
	}
	if !all.Complete() {
		text += " in the clusters that answered"
	}
	return text + "."
}

func names[T any](answers Answers[T]) string {
	var list []string
	for _, answer := range answers {
		list = append(list, answer.Site.Name)
	}
	return strings.Join(list, ", ")
}
