package scale

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
)

type cpuTimes struct{ tideway, hub, bench time.Duration }

type counts struct {
	hubRequests measure.Requests
	// passes are by controller, and memberRequests by verb.
	passes, memberRequests map[string]float64
}

func (f *fleet) readCPU() (cpuTimes, error) {
	var tideway []int
	if f.tideway != nil {
		tideway = []int{f.tideway.PID}
	}
	ours, err1 := measure.CPU(tideway...)
	hub, err2 := measure.CPU(f.hub.pids...)
	bench, err3 := measure.CPU(os.Getpid())
	return cpuTimes{tideway: ours, hub: hub, bench: bench}, errors.Join(err1, err2, err3)
}

func (f *fleet) readCounts(ctx context.Context) (c counts, err error) {
	c = counts{passes: map[string]float64{}, memberRequests: map[string]float64{}}
	for _, m := range f.members {
		for verb, n := range m.Requests() {
			c.memberRequests[verb] += n
		}
	}
	c.hubRequests, err = f.hub.requests(ctx)
	if err != nil || f.tideway == nil {
		return c, err
	}
	metrics, err := f.tideway.Metrics(ctx)
	if err != nil {
		return c, err
	}
	passes, err := metrics.Samples("controller_runtime_reconcile_total")
	for _, sample := range passes {
		c.passes[string(sample.Metric["controller"])] += float64(sample.Value)
	}
	return c, err
}

func (c cpuTimes) since(before cpuTimes) cpuTimes {
	return cpuTimes{tideway: c.tideway - before.tideway, hub: c.hub - before.hub, bench: c.bench - before.bench}
}

func (c counts) since(before counts) counts {
	now, then := c.hubRequests, before.hubRequests
	return counts{
		hubRequests:    measure.Requests{Reads: now.Reads - then.Reads, Writes: now.Writes - then.Writes, Events: now.Events - then.Events},
		passes:         growth(before.passes, c.passes),
		memberRequests: growth(before.memberRequests, c.memberRequests),
	}
}

// growth has only the counts that have changed.
func growth(before, after map[string]float64) map[string]float64 {
	grown := map[string]float64{}
	for name, n := range after {
		if n != before[name] {
			grown[name] = n - before[name]
		}
	}
	return grown
}

func describe(counts map[string]float64) string {
	if len(counts) == 0 {
		return "none"
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %.0f", name, counts[name]))
	}
	return strings.Join(parts, ", ")
}
