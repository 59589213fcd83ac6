// Package savings adds up what windows have really saved, from the records of the workloads.
package savings

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
)

// Report is the answer. Its JSON form is what scripts read, so fields may be added and not changed.
type Report struct {
	// Namespace is empty for all.
	Namespace string `json:"namespace,omitempty"`
	// From is absent if nothing is recorded and no first day was asked for.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until"`

	Total      Sum         `json:"total"`
	Namespaces []Namespace `json:"namespaces"`
	// Notes say what is missing.
	Notes []string `json:"notes,omitempty"`
}

// Namespace is one in which a window has made a difference.
type Namespace struct {
	Name string `json:"name"`
	Sum
	Workloads []Workload `json:"workloads"`
}

// Workload is one to which a window has made a difference.
type Workload struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Sum
}

// Sum is what windows have saved and added.
type Sum struct {
	ReplicaHours history.Hours `json:"replicaHours"`
	CPUHours     history.Hours `json:"cpuHours"`
	// ReplicasNow is how many fewer run at present. It is negative if more do.
	ReplicasNow int64 `json:"replicasNow"`

	amount history.Amount
}

func (s *Sum) add(amount history.Amount, replicasNow int64) {
	s.amount = s.amount.Plus(amount)
	s.ReplicaHours, s.CPUHours = s.amount.ReplicaHours(), s.amount.CPUHours()
	s.ReplicasNow += replicasNow
}

// ParseSince returns the start of a day in UTC, which is named by its date, or as "7d" by how many days ago it was.
func ParseSince(text string, now time.Time) (time.Time, error) {
	today := now.UTC().Truncate(history.Day)
	day, err := time.Parse(time.DateOnly, text)
	if number, isDays := strings.CutSuffix(text, "d"); isDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		day = today.AddDate(0, 0, -int(days))
	}
	switch first := today.AddDate(0, 0, 1-history.DaysKept); {
	case err != nil:
		return day, fmt.Errorf("%q is neither a date such as %s nor a number of days such as 7d; savings are kept by the day", text, today.Format(time.DateOnly))
	case day.After(today):
		return day, fmt.Errorf("%s is still to come in UTC; tidectl forecast looks ahead", text)
	case day.Before(first):
		return day, fmt.Errorf("single days are kept only from %s on; leave it out for all that is recorded", first.Format(time.DateOnly))
	}
	return day, nil
}

// AddUp takes a result of ParseSince, or zero for all that is recorded. A window that is open counts until now.
func AddUp(recorded Recorded, since, now time.Time) Report {
	r := Report{Namespace: recorded.Namespace, From: since, Until: now.UTC().Truncate(time.Second), Namespaces: []Namespace{}, Notes: recorded.Notes}
	inOrder := slices.SortedFunc(slices.Values(recorded.Workloads), func(a, b Record) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	// A workload has two bindings for a moment, while one that was deleted is replaced.
	counted := sets.New[types.UID]()
	for _, record := range inOrder {
		amount := record.Sum(now)
		if !since.IsZero() {
			amount = record.SumSince(since, now)
		}
		if counted.Has(record.UID) || amount == (history.Amount{}) && record.Rate.Replicas == 0 {
			continue
		}
		counted.Insert(record.UID)
		if began := time.Unix(record.Began, 0).UTC(); since.IsZero() && (r.From.IsZero() || began.Before(r.From)) {
			r.From = began
		}
		r.add(record, amount)
	}
	return r
}

// add takes the records in order of namespace.
func (r *Report) add(record Record, amount history.Amount) {
	if len(r.Namespaces) == 0 || r.Namespaces[len(r.Namespaces)-1].Name != record.Namespace {
		r.Namespaces = append(r.Namespaces, Namespace{Name: record.Namespace})
	}
	namespace, workload := &r.Namespaces[len(r.Namespaces)-1], Workload{Kind: record.Kind, Name: record.Name}
	for _, sum := range []*Sum{&r.Total, &namespace.Sum, &workload.Sum} {
		sum.add(amount, record.Rate.Replicas)
	}
	namespace.Workloads = append(namespace.Workloads, workload)
}
