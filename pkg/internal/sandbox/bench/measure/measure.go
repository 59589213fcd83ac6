// Package measure has what the benchmarks on real and on simulated members share: the measured processes, their
// metrics, and the report.
package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// Report prints figures as they come, and remembers the bounds that were missed.
type Report struct {
	Out    io.Writer
	missed []string
}

// Figure prints one line.
func (r *Report) Figure(name, format string, values ...any) {
	fmt.Fprintf(r.Out, "%-52s %s\n", name, fmt.Sprintf(format, values...))
}

// Bound makes the run fail if it is not kept, once the rest has been measured.
func (r *Report) Bound(kept bool, what string) {
	if !kept {
		r.missed = append(r.missed, what)
	}
}

// Err names the bounds that were missed, or is nil.
func (r *Report) Err() error {
	if r.missed == nil {
		return nil
	}
	return errors.New("missed: " + strings.Join(r.missed, "; "))
}

// Each makes up to 16 calls at once, and starts no more after one has failed.
func Each(n int, do func(i int) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(16)
	for i := 0; i < n && failed.Err() == nil; i++ {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

// Until polls until something holds or ctx ends.
func Until(ctx context.Context, what string, every time.Duration, holds func() bool) error {
	for !holds() {
		if ctx.Err() != nil {
			return fmt.Errorf("gave up waiting for %s: %w", what, context.Cause(ctx))
		}
		time.Sleep(every)
	}
	return nil
}

// Times are samples of one duration.
type Times []time.Duration

// Percentile returns the sample that has that share of all before it. There must be a sample, and percent is below 100.
func (t Times) Percentile(percent int) time.Duration {
	return slices.Sorted(slices.Values(t))[len(t)*percent/100]
}

// Median is the upper one of an even number of samples.
func (t Times) Median() time.Duration { return t.Percentile(50) }

// String gives the median, the 90th percentile and the number of samples.
func (t Times) String() string {
	const precision = 100 * time.Microsecond
	return fmt.Sprintf("median %v, 90%% within %v, %d samples", t.Median().Round(precision), t.Percentile(90).Round(precision), len(t))
}
