package history

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

// SavingsAnnotation holds Savings. It is never sent to members.
const SavingsAnnotation = "tideway.io/savings"

const (
	// DaysKept is how many days, in UTC, Savings can tell apart. Today is one of them.
	DaysKept = 35
	// Day is the length of one.
	Day = 24 * time.Hour
	// mostAmount is more than any fleet can save, and small enough that sums of it stay finite.
	mostAmount = 1e30
)

// Rate is what windows do to a workload at one time. The zero value is nothing.
type Rate struct {
	// Replicas is how many fewer it runs for them, in all its clusters. It is negative if it runs more.
	Replicas int64 `json:"replicas"`
	// MilliCPU is what each of those requests.
	MilliCPU int64 `json:"milliCPU,omitempty"`
}

// RateOf takes what a replica needs, which may be nil.
func RateOf(fewerReplicas int64, needs *workv1alpha2.ReplicaRequirements) Rate {
	if fewerReplicas == 0 || needs == nil {
		return Rate{Replicas: fewerReplicas}
	}
	cpu := needs.ResourceRequest[corev1.ResourceCPU]
	return Rate{Replicas: fewerReplicas, MilliCPU: max(0, cpu.MilliValue())}
}

// Over is what the rate comes to between two times, which are cut to the second. It is nothing if they are not in order.
func (r Rate) Over(from, until time.Time) Amount {
	replicaSeconds := float64(r.Replicas) * float64(max(0, until.Unix()-from.Unix()))
	saved, added := max(0, replicaSeconds), max(0, -replicaSeconds)
	return Amount{saved, added, saved * float64(r.MilliCPU), added * float64(r.MilliCPU)}
}

// Amount is the replica-seconds saved and added, and then the millicore-seconds saved and added. An array keeps it short as JSON.
type Amount [4]float64

// Plus adds two amounts.
func (a Amount) Plus(b Amount) Amount {
	for i := range a {
		a[i] = min(a[i]+b[i], mostAmount)
	}
	return a
}

// Hours is what windows have saved and added of one thing. Its JSON form is what scripts read.
type Hours struct {
	Saved float64 `json:"saved"`
	Added float64 `json:"added"`
	Net   float64 `json:"net"`
}

func hoursOf(saved, added, perHour float64) Hours {
	return Hours{Saved: saved / perHour, Added: added / perHour, Net: (saved - added) / perHour}
}

// ReplicaHours is the part about replicas.
func (a Amount) ReplicaHours() Hours { return hoursOf(a[0], a[1], 3600) }

// CPUHours is the part about requested cores.
func (a Amount) CPUHours() Hours { return hoursOf(a[2], a[3], 3600*1000) }

// Savings is what windows have done to one workload. Times are in Unix seconds.
type Savings struct {
	UID types.UID `json:"uid"`
	// Began is when a window first made a difference. It is zero if none has.
	Began int64 `json:"began"`
	// Total is the sum until At, and Rate has held since.
	At    int64  `json:"at"`
	Total Amount `json:"total"`
	Rate  Rate   `json:"rate,omitzero"`
	// Days are the latest parts of Total: that of the day of At, that of the day before, and so on.
	Days []Amount `json:"days,omitempty"`
}

var savingsFormat = record.Format[Savings]{Key: SavingsAnnotation, Version: 1, Check: Savings.check}

// ParseSavings takes the annotation's value. Its error is a *record.Error, after which the annotation must be left as it is.
func ParseSavings(text string) (Savings, error) { return savingsFormat.Read(text) }

// ReadSavings is ParseSavings, but returns empty Savings for those of another object.
func ReadSavings(text string, uid types.UID) (Savings, error) {
	s, err := ParseSavings(text)
	if s.UID != uid {
		s = Savings{UID: uid}
	}
	return s, err
}

// String is the annotation's value, which is empty if no window has made a difference.
func (s Savings) String() string {
	if s.Began == 0 {
		return ""
	}
	return savingsFormat.Write(s)
}

// SetRate ends the rate that has held, and begins another. It says whether they differ.
func (s *Savings) SetRate(rate Rate, now time.Time) (differs bool) {
	if rate == s.Rate {
		return false
	}
	if s.Began == 0 {
		s.Began, s.At = now.Unix(), now.Unix()
	}
	*s = s.until(now)
	s.Rate = rate
	return true
}

// until returns the Savings with the present rate added up to a time. A clock that has been set back adds nothing twice.
func (s Savings) until(now time.Time) Savings {
	from := unix(s.At)
	if !now.After(from) {
		return s
	}
	today := now.Truncate(Day)
	passed := int(min(today.Sub(from.Truncate(Day))/Day, DaysKept))
	days := make([]Amount, DaysKept)
	copy(days[passed:], s.Days)
	for i := range days {
		start := today.Add(-time.Duration(i) * Day)
		days[i] = days[i].Plus(s.Rate.Over(later(start, from), earlier(start.Add(Day), now)))
	}
	for len(days) > 0 && days[len(days)-1] == (Amount{}) {
		days = days[:len(days)-1]
	}
	s.At, s.Total, s.Days = now.Unix(), s.Sum(now), days
	return s
}

// Sum is all that there has been until now.
func (s Savings) Sum(now time.Time) Amount { return s.Total.Plus(s.Rate.Over(unix(s.At), now)) }

// SumSince begins with the day of a time, which must be one of the last DaysKept.
func (s Savings) SumSince(day, now time.Time) (sum Amount) {
	s = s.until(now)
	lastDay := unix(s.At).Truncate(Day)
	for i, amount := range s.Days {
		if !lastDay.Add(-time.Duration(i) * Day).Before(day.Truncate(Day)) {
			sum = sum.Plus(amount)
		}
	}
	return sum
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// check refuses what no writer can have stored.
func (s Savings) check() error {
	isAbsurd := func(a Amount) bool { return slices.Min(a[:]) < 0 || slices.Max(a[:]) > mostAmount }
	switch {
	case s.UID == "":
		return errors.New("it lacks the workload's UID")
	case s.Began <= 0 || s.At < s.Began || s.At > lastSecond:
		return fmt.Errorf("it runs from the second %d to the second %d", s.Began, s.At)
	case len(s.Days) > DaysKept:
		return fmt.Errorf("it has %d days, and at most %d are kept", len(s.Days), DaysKept)
	case s.Rate.MilliCPU < 0 || isAbsurd(s.Total) || slices.ContainsFunc(s.Days, isAbsurd):
		return errors.New("it has an amount that is negative or too large")
	}
	return nil
}
