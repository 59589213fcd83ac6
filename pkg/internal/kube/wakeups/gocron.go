package wakeups

import (
	"context"
	"fmt"
	"time"

	"github.com/go-co-op/gocron/v2"
)

// Gocron is the Scheduler of a real process.
type Gocron struct{ jobs gocron.Scheduler }

// NewGocron returns a Scheduler on the wall clock, which runs until ctx ends.
func NewGocron(ctx context.Context) (*Gocron, error) {
	// A Schedule has its own zone, and its own rules for clock changes. In any zone but UTC, gocron would drop a firing
	// that has the same wall time as the one before it.
	jobs, err := gocron.NewScheduler(gocron.WithLocation(time.UTC))
	if err != nil {
		return nil, fmt.Errorf("starting the cron scheduler: %w", err)
	}
	jobs.Start()
	context.AfterFunc(ctx, func() {
		_ = jobs.Shutdown() // it fails only if a task hangs, and the process is ending
	})
	return &Gocron{jobs: jobs}, nil
}

// Add implements Scheduler.
func (g *Gocron) Add(schedule Schedule, task func()) (remove func(), err error) {
	added, err := g.jobs.NewJob(gocron.CronJob(schedule.String(), false), gocron.NewTask(task), gocron.WithCronImplementation(parsed{schedule}))
	if err != nil {
		return nil, err
	}
	return func() {
		_ = g.jobs.RemoveJob(added.ID()) // gocron has already dropped a job that never fires
	}, nil
}

// parsed puts a Schedule behind gocron's Cron interface.
type parsed struct{ schedule Schedule }

// IsValid has nothing to check, since the schedule has been parsed.
func (parsed) IsValid(string, *time.Location, time.Time) error { return nil }

// Next implements gocron.Cron.
func (p parsed) Next(lastRun time.Time) time.Time { return p.schedule.Next(lastRun).UTC() }
