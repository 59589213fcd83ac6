// Package wakeups queues the targets of cron rules when those fire. A wake-up decides nothing: what is due follows from
// the stored records, so one that is lost, early or repeated does no harm.
package wakeups

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Schedule is a set of instants.
type Schedule interface {
	// Next returns the first instant strictly after a time, or the zero time if there is none.
	Next(after time.Time) time.Time
	// String is the same only for schedules that have the same instants.
	String() string
}

// Scheduler runs jobs. It must be safe for concurrent use.
type Scheduler interface {
	// Add runs a task at each instant of a schedule until remove is called. Neither Add nor remove runs the task, or
	// waits for it.
	Add(schedule Schedule, task func()) (remove func(), err error)
}

// Table keeps one job for each distinct schedule, for as long as a target uses it. It is safe for concurrent use.
type Table struct {
	scheduler Scheduler
	wake      func(targets ...model.Ref)

	mu sync.Mutex
	// jobs are by schedule, and used has the schedules of each target.
	jobs map[string]*job
	used map[model.Ref][]string
}

type job struct {
	targets sets.Set[model.Ref]
	remove  func()
}

// NewTable returns an empty Table. wake must not block.
func NewTable(scheduler Scheduler, wake func(targets ...model.Ref)) *Table {
	return &Table{scheduler: scheduler, wake: wake, jobs: map[string]*job{}, used: map[model.Ref][]string{}}
}

// Set replaces the schedules that wake a target. With none, the target is forgotten.
func (t *Table) Set(target model.Ref, schedules ...Schedule) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var keys []string
	var errs []error
	for _, schedule := range schedules {
		if err := t.join(target, schedule); err != nil {
			errs = append(errs, err)
			continue
		}
		keys = append(keys, schedule.String())
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	for _, key := range t.used[target] {
		if _, kept := slices.BinarySearch(keys, key); !kept {
			t.leave(target, key)
		}
	}
	if len(keys) == 0 {
		delete(t.used, target)
	} else {
		t.used[target] = keys
	}
	return errors.Join(errs...)
}

func (t *Table) join(target model.Ref, schedule Schedule) error {
	key := schedule.String()
	if t.jobs[key] == nil {
		added := &job{targets: sets.New[model.Ref]()}
		remove, err := t.scheduler.Add(schedule, func() { t.fire(added) })
		if err != nil {
			return fmt.Errorf("scheduling %q: %w", key, err)
		}
		added.remove = remove
		t.jobs[key] = added
	}
	t.jobs[key].targets.Insert(target)
	return nil
}

func (t *Table) leave(target model.Ref, key string) {
	shared := t.jobs[key]
	shared.targets.Delete(target)
	if len(shared.targets) == 0 {
		shared.remove()
		delete(t.jobs, key)
	}
}

func (t *Table) fire(due *job) {
	t.mu.Lock()
	targets := slices.SortedFunc(maps.Keys(due.targets), model.Ref.Compare)
	t.mu.Unlock()
	t.wake(targets...)
}
