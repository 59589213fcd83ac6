package wakeups

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/cron"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func named(name string) model.Ref { return model.NewRef("apps/v1", "Deployment", "shop", name) }

func parse(t *testing.T, text string) *cron.Schedule {
	t.Helper()
	schedule, err := cron.Parse(text, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	return schedule
}

// fixture is a Table on gocron, in a bubble whose clock is fake and begins at midnight on 1 January 2000.
type fixture struct {
	*testing.T
	gocron *Gocron
	table  *Table

	mu    sync.Mutex
	woken []string
}

func withFixture(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		gocron, err := NewGocron(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		f := &fixture{T: t, gocron: gocron}
		f.table = NewTable(gocron, func(targets ...model.Ref) {
			f.mu.Lock()
			defer f.mu.Unlock()
			for _, target := range targets {
				f.woken = append(f.woken, time.Now().UTC().Format("Jan 2 15:04 ")+target.Name)
			}
		})
		test(f)
	})
}

func (f *fixture) set(target string, schedules ...Schedule) {
	f.Helper()
	if err := f.table.Set(named(target), schedules...); err != nil {
		f.Fatal(err)
	}
}

// expect lets the fake time pass, and checks who was woken meanwhile.
func (f *fixture) expect(during time.Duration, woken ...string) {
	f.Helper()
	time.Sleep(during)
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	if diff := cmp.Diff(woken, f.woken); diff != "" {
		f.Errorf("(-want +got):\n%s", diff)
	}
	f.woken = nil
}

func (f *fixture) expectJobs(want int) {
	f.Helper()
	if got := len(f.gocron.jobs.Jobs()); got != want {
		f.Errorf("there are %d jobs for %s, want %d", got, strings.Join(slices.Sorted(maps.Keys(f.table.jobs)), ", "), want)
	}
}

func TestAJobIsSharedAndGoesWithItsLastTarget(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.set("b", parse(f.T, "0 8 * * *"), parse(f.T, "0 8 * * *"))
		f.set("a", parse(f.T, "0 0 8 * * *"), parse(f.T, "TZ=Europe/Oslo 0 8 * * *"))
		f.expectJobs(2)
		f.expect(24*time.Hour, "Jan 1 07:00 a", "Jan 1 08:00 a", "Jan 1 08:00 b")

		f.set("a", parse(f.T, "0 9 L * *"))
		f.expectJobs(2)
		f.expect(24*time.Hour, "Jan 2 08:00 b")
		f.set("b")
		f.expectJobs(1)
		f.expect(30*24*time.Hour, "Jan 31 09:00 a")
		f.set("a")
		f.expectJobs(0)
	})
}

func TestOurGrammarDecidesAtClockChanges(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		schedule string
		want     []string
	}{
		"a skipped time fires at the jump":      {"30 2 26 3 *", []string{"Mar 26 01:00 a"}},
		"a repeated time fires once":            {"30 2 29 10 *", []string{"Oct 29 00:30 a"}},
		"a schedule that is over never fires":   {"0 0 8 * * * 1999", nil},
		"a schedule that ends fires until then": {"0 0 8 1,2 1 * 2000", []string{"Jan 1 07:00 a", "Jan 2 07:00 a"}},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				f.set("a", parse(f.T, "TZ=Europe/Oslo "+c.schedule))
				f.expect(400*day, c.want...)
				f.set("a")
				f.expectJobs(0)
			})
		})
	}
	t.Run("an hourly schedule fires in both of the repeated hours", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			f.expect(time.Until(time.Date(2000, time.October, 29, 0, 0, 0, 0, time.UTC)))
			f.set("a", parse(f.T, "TZ=Europe/Oslo 30 * * * *"))
			f.expect(2*time.Hour, "Oct 29 00:30 a", "Oct 29 01:30 a")
		})
	})
}

func TestAnIntervalKeepsThePhaseOfItsRule(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.set("a", parse(f.T, "@every 1h").Through(time.Now().Add(10*time.Minute)))
		f.expect(2*time.Hour, "Jan 1 00:10 a", "Jan 1 01:10 a")
	})
}

func BenchmarkAddAndRemoveAmongManyJobs(b *testing.B) {
	gocron, err := NewGocron(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	table := NewTable(gocron, func(...model.Ref) {})
	set := func(i int) {
		schedule, err := cron.Parse(fmt.Sprintf("%d %d %d 1 1 *", i%60, i/60%60, i/3600%24), time.UTC)
		if err == nil {
			err = table.Set(named(fmt.Sprint(i%2000)), schedule)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	for i := range 2000 {
		set(i)
	}
	for i := 2000; b.Loop(); i++ {
		set(i)
	}
}
