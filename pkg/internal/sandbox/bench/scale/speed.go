package scale

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/bench/measure"
)

const (
	// samples is how many single scales give a median, and pause lets the fleet come to rest between two.
	samples = 20
	pause   = 300 * time.Millisecond
)

// cron gives every workload a rule for the same second, and times the fleet from then on.
func (f *fleet) cron(ctx context.Context) error {
	// The counters are read a little before the rules are due, so that reading them is no part of the burst.
	const lead, timeForEachRule = 3 * time.Second, 30 * time.Millisecond
	due := time.Now().Add(lead + 3*quietFor + time.Duration(f.Workloads)*timeForEachRule).Truncate(time.Second)
	preparing, cancel := context.WithDeadlineCause(ctx, due.Add(-lead), errors.New("the rules were due before the hub had taken them in"))
	defer cancel()
	err := measure.Each(f.Workloads, func(i int) error {
		w := f.workloads[i]
		w.share++
		return f.hub.Create(preparing, measure.CronRule(w.Namespace, w.Name, due, w.total()))
	})
	if err != nil {
		return err
	}
	if err := f.awaitQuiet(preparing); err != nil {
		return err
	}
	if err := sleep(ctx, time.Until(due)-lead); err != nil {
		return err
	}
	return f.measure(ctx, step{name: "cron", run: func(ctx context.Context, _ time.Time) error {
		if err := awaitMembers(ctx, f.workloads...); err != nil {
			return err
		}
		f.reportTime("all rules due at once, until the members have it", due)
		if err := f.awaitReady(ctx, f.workloads...); err != nil {
			return err
		}
		f.reportTime("the same, until the hub shows all ready", due)
		return nil
	}})
}

// idle counts what tideway does in 30 seconds with nothing to do.
func (f *fleet) idle(ctx context.Context) error {
	err := f.measure(ctx, step{name: "idle", atRest: true, run: func(ctx context.Context, _ time.Time) error { return sleep(ctx, 30*time.Second) }})
	if err != nil {
		return err
	}
	metrics, err := f.tideway.Metrics(ctx)
	if err != nil {
		return err
	}
	goroutines, err1 := metrics.Sum("go_goroutines", "")
	heap, err2 := metrics.Sum("go_memstats_heap_inuse_bytes", "")
	stacks, err3 := metrics.Sum("go_memstats_stack_inuse_bytes", "")
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	cores, _ := f.coresAtRest()
	f.report.Figure("tideway at rest", "%.3f cores, %.0f goroutines, %.0f MiB of heap, %.0f MiB of stacks", cores, goroutines, heap/(1<<20), stacks/(1<<20))
	f.report.Figure("its /metrics", "%.0f KiB", float64(len(metrics))/1024)
	f.report.Bound(f.costs["idle"].hubRequests.Writes == 0, "a settled fleet's hub gets no writes")
	return nil
}

// single scales one workload at a time on a quiet fleet.
func (f *fleet) single(ctx context.Context) error {
	return f.measure(ctx, step{name: "single", run: func(ctx context.Context, _ time.Time) error {
		var toMembers, toReady measure.Times
		for i := range samples {
			w, began := f.workloads[i%f.Workloads], time.Now()
			took, err := f.timeScale(ctx, w)
			if err != nil {
				return err
			}
			if err := f.awaitReady(ctx, w); err != nil {
				return err
			}
			toMembers, toReady = append(toMembers, took), append(toReady, time.Since(began))
			time.Sleep(pause)
		}
		f.report.Figure("one scale, until the members have it", "%v", toMembers)
		f.report.Figure("the same, until the hub shows it ready", "%v", toReady)
		return nil
	}})
}

// timeScale returns how long a workload's members take to get a new count, from before its write on the hub.
func (f *fleet) timeScale(ctx context.Context, w *workload) (time.Duration, error) {
	began := time.Now()
	if err := f.scale(ctx, w); err != nil {
		return 0, err
	}
	err := awaitMembers(ctx, w)
	return time.Since(began), err
}

// relabel gives one cluster a label that no policy reads. Its figures are the passes and the CPU.
func (f *fleet) relabel(ctx context.Context) error {
	// Tideway may gather the changes of Clusters for some seconds before it acts on them.
	const delayedWork = 6500 * time.Millisecond
	return f.measure(ctx, step{name: "relabel", run: func(ctx context.Context, _ time.Time) error {
		cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: f.members[0].Name}}
		patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"owner":"bench"}}}`))
		if err := f.hub.Patch(ctx, cluster, patch); err != nil {
			return err
		}
		return sleep(ctx, delayedWork)
	}})
}
