package scenarios

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/explain/forecast"
)

// The year's test of explain/forecast calls the deciders. This one has the whole controllers, and reads the forecast from their server.
func TestTheControllersDoWhatTheForecastSays(t *testing.T) {
	const hours = 12
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newScope(t, []option{standalone, withMembers(1)}[seed%2]).staging("a")
			random, begin := rand.New(rand.NewPCG(seed, 0)), s.now()
			someHour := func() time.Time { return begin.Add(time.Duration(1+random.IntN(hours-1)) * time.Hour) }
			someWindow := func(name string) string {
				bounds := []string{"sleep: true", fmt.Sprint("minReplicas: ", 1+random.IntN(6)), fmt.Sprint("maxReplicas: ", 1+random.IntN(3))}[random.IntN(3)]
				return window(name, fmt.Sprintf(`start: "0 %d/4 * * *", duration: %dh`, random.IntN(4), 1+random.IntN(3)), bounds)
			}
			s.apply(hub, nightsPlan(someWindow("first"), someWindow("second")), scalingPlan("own", everyDeployment, someWindow("own")),
				cron("clock", targetDeployment("web"), fmt.Sprintf(`{name: up, schedule: "0 1/5 * * *", targetReplicas: 5}, {name: down, schedule: "0 %d/3 * * *", targetReplicas: 1}`, random.IntN(3))))
			s.patch(hub, nights, fmt.Sprintf(`{"spec":{"priority":%d}}`, random.IntN(2)))
			s.advance(time.Minute)
			if random.IntN(3) == 0 {
				s.pauseFor(keptPlan, someHour().Sub(s.now()))
			}
			for _, name := range []string{"first", "second"}[:random.IntN(3)] {
				s.apply(hub, pinOf(name, targetDeployment("web"), random.IntN(9), someHour()))
			}
			for _, kind := range []string{"ClusterScalingFreeze", "ScalingFreeze"}[random.IntN(3):] {
				s.apply(hub, freezeOf(kind, []string{"Decreases", "All"}[random.IntN(2)], someHour()))
			}

			// Each forecast begins with whatever the controllers have stored by then, and all must come true.
			var forecasts [][]forecast.Change
			for hour := range hours {
				s.advance(begin.Add(time.Duration(hour)*time.Hour + 30*time.Minute).Sub(s.now()))
				objects, err := forecast.Read(t.Context(), s.config(hub), s.namespace, nil)
				s.must(err)
				future, err := forecast.Run(objects, s.now(), s.now(), begin.Add(hours*time.Hour))
				s.must(err)
				forecasts = append(forecasts, future.Workloads[0].Changes)
				for made, changes := range forecasts {
					past := slices.DeleteFunc(slices.Clone(changes), func(c forecast.Change) bool { return c.At.After(s.now()) })
					if got, want := s.get(hub, web, replicas), past[len(past)-1]; got != fmt.Sprint(want.Max) {
						t.Fatalf("in hour %d the count is %s, and the forecast of hour %d has %+v. %s", hour, got, made, want, strings.Join(future.Notes, ". "))
					}
				}
			}
		})
	}
}
