package history

import (
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

func TestSavedAndAddedHoursAreKeptApart(t *testing.T) {
	s := Savings{UID: "web"}
	if s.SetRate(Rate{}, noon) || s.String() != "" {
		t.Errorf("no saving is stored as %s", s)
	}
	s.SetRate(Rate{Replicas: 6, MilliCPU: 500}, noon)
	s.SetRate(Rate{Replicas: 6, MilliCPU: 1000}, noon.Add(time.Hour))
	s.SetRate(Rate{Replicas: -4, MilliCPU: 1000}, noon.Add(2*time.Hour))
	sum := s.Sum(noon.Add(150 * time.Minute))
	if replicas, cpu := sum.ReplicaHours(), sum.CPUHours(); replicas != (Hours{12, 2, 10}) || cpu != (Hours{9, 2, 7}) {
		t.Errorf("the replica-hours are %+v, and the CPU-hours %+v", replicas, cpu)
	}
}

func TestAClockThatIsSetBackCountsNoHourTwice(t *testing.T) {
	s := Savings{UID: "web"}
	s.SetRate(Rate{Replicas: 1}, noon)
	s.SetRate(Rate{}, noon.Add(time.Hour))
	s.SetRate(Rate{Replicas: 1}, noon)
	if got := s.Sum(noon.Add(time.Hour)).ReplicaHours().Saved; got != 1 {
		t.Errorf("%v hours were saved in one", got)
	}
}

func TestSumsAreThoseOfAddingUpEachHour(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, now := Savings{UID: "web"}, noon
		hourly := map[time.Time]Amount{}
		for range rapid.IntRange(1, 12).Draw(t, "rates") {
			rate := RateOf(rapid.Int64Range(-3, 3).Draw(t, "replicas"), nil)
			s.SetRate(rate, now)
			var err error
			if s, err = ReadSavings(s.String(), "web"); err != nil {
				t.Fatal(err)
			}
			for range rapid.IntRange(0, 50*24).Draw(t, "hours") {
				hourly[now] = Amount{3600 * float64(max(0, rate.Replicas)), 3600 * float64(max(0, -rate.Replicas))}
				now = now.Add(time.Hour)
			}
		}
		first := now.Truncate(Day).AddDate(0, 0, -rapid.IntRange(0, DaysKept-1).Draw(t, "days ago"))
		var total, recent Amount
		for hour, amount := range hourly {
			total = total.Plus(amount)
			if !hour.Before(first) {
				recent = recent.Plus(amount)
			}
		}
		if s.Sum(now) != total || s.SumSince(first, now) != recent {
			t.Fatalf("the sums are %v and %v, want %v and %v", s.Sum(now), s.SumSince(first, now), total, recent)
		}
	})
}

func TestAYearOfSavingsIsSmall(t *testing.T) {
	s := Savings{UID: "0f8fad5b-d9cb-469f-a165-70867728950e"}
	for i := range 365 {
		at := noon.Add(time.Duration(i) * Day)
		s.SetRate(Rate{Replicas: 20, MilliCPU: 500}, at)
		s.SetRate(Rate{Replicas: -5, MilliCPU: 500}, at.Add(8*time.Hour))
		s.SetRate(Rate{}, at.Add(10*time.Hour))
	}
	t.Logf("%d bytes", len(s.String()))
	if saved := s.Total.ReplicaHours().Saved; len(s.String()) > 1500 || saved != 365*8*20 {
		t.Errorf("%v hours are stored as %s", saved, s)
	}
}

func TestSavingsThatCannotBeUsedAreAnErrorAndAnothersAreEmpty(t *testing.T) {
	const head = `{"uid":"web","began":5,"at":6`
	for _, text := range []string{
		head, `{}`, `{"uid":"web","began":5,"at":4}`, head + `,"version":2}`, head + `,"total":[-1]}`, head + `,"days":[[1e300]]}`, head + `,"rate":{"milliCPU":-1}}`,
	} {
		if _, err := ReadSavings(text, "web"); !errors.As(err, new(*record.Error)) {
			t.Errorf("%s gives the error %v", text, err)
		}
	}
	if s, err := ReadSavings(head+"}", "another"); err != nil || s.String() != "" {
		t.Errorf("another object has the savings %+v, with the error %v", s, err)
	}
}
