package replicas

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

// Annotation holds a target's Record. It is written in the same patch as the count, and never sent to members.
const Annotation = "tideway.io/replicas"

// Record is what the writer last did to a target. It is what stops a firing from acting twice.
type Record struct {
	// Base is the count that the sources asked for, and Written the one that went into the target.
	Base    *int32 `json:"base,omitempty"`
	Written *int32 `json:"written,omitempty"`
	// Fired is the last firing that set each field.
	Fired map[Field]Fired `json:"fired,omitempty"`
	// By is who asked for Base. It is nil if that was the firing in Fired.
	By *Author `json:"by,omitempty"`
	// Steps are the autoscaler's recent changes, which its rate limits count.
	Steps []Step `json:"steps,omitempty"`
	// Members are the counts that sync-back last added up, by cluster.
	Members map[string]int32 `json:"members,omitempty"`
	// Waits are what keeps the target from its base, and what is wrong with its settings.
	Waits []model.Wait `json:"waits,omitempty"`
	// Rival is set while somebody undoes a window's count, and Narrowed while a window bounds an autoscaler.
	Rival    *Rival    `json:"rival,omitempty"`
	Narrowed *Narrowed `json:"narrowed,omitempty"`
	// Pin is set while the count keeps to one, and Frozen while a freeze keeps it from following Base.
	Pin    *Pin    `json:"pin,omitempty"`
	Frozen *Frozen `json:"frozen,omitempty"`
	// Ended is set if a pin or a freeze has moved the count by ending, since Base was last set. Only the history reads it.
	Ended *Ended `json:"ended,omitempty"`
}

// Ended has the name of a ScalingPin, or the kind and name of a freeze.
type Ended struct {
	Pin    string    `json:"pin,omitempty"`
	Freeze string    `json:"freeze,omitempty"`
	At     time.Time `json:"at"`
}

// Source is a kind of Author.
type Source string

// The sources that act all the time, and not on a schedule.
const (
	Autoscaler Source = "FederatedHPA"
	SyncBack   Source = "SyncBack"
	Forced     Source = "Forced"
	Mirror     Source = "Mirror"
	Leader     Source = "Leader"
	// Edit is anybody else. It is recorded only when a hold or a gate comes between, with the field manager as its Name and the
	// subresource as its Why.
	Edit Source = "Edit"
)

// Leads is true for the source of a Lead.
func (s Source) Leads() bool { return s == Forced || s == Mirror || s == Leader }

// Author is a source that set the count, and its reason.
type Author struct {
	Source Source    `json:"source"`
	Name   string    `json:"name,omitempty"`
	At     time.Time `json:"at"`
	Why    string    `json:"why"`
	// ToZero is true if an Autoscaler asked for zero, and so is to wake the workload.
	ToZero bool `json:"toZero,omitempty"`
}

// Step is one change of the count.
type Step struct {
	At     time.Time `json:"at"`
	Change int32     `json:"change"`
}

// Within says whether the step was made in the period that ends now.
func (s Step) Within(period time.Duration, now time.Time) bool {
	return s.At.After(now.Add(-period)) && !s.At.After(now)
}

// Stands is false if somebody else has set the count since the writer did.
func (r Record) Stands(live int32) bool { return r.Written != nil && *r.Written == live }

// Fired identifies a firing that took effect.
type Fired struct {
	Kind   string    `json:"kind,omitempty"`
	Source string    `json:"source"`
	Rule   string    `json:"rule"`
	Due    time.Time `json:"due"`
	At     time.Time `json:"at"`
}

// Version 2 has the fields of version 1, a pin and a freeze, and a wait may say when it ends.
var format = record.Format[Record]{Key: Annotation, Version: 2, Check: Record.check}

// ReadRecord returns the empty Record if there is none. Its error is a *record.Error, after which the base is unknown and
// neither the count nor the record may be written.
func ReadRecord(annotations map[string]string) (Record, error) {
	return ParseRecord(annotations[Annotation])
}

// ParseRecord is ReadRecord for the annotation's value.
func ParseRecord(text string) (Record, error) { return format.Read(text) }

// String is the annotation's value, which is empty for an empty Record.
func (r Record) String() string { return format.Write(r) }

// check refuses the numbers that no writer can have stored.
func (r Record) check() error {
	if r.Base != nil && *r.Base < 0 {
		return fmt.Errorf("its base is %d", *r.Base)
	}
	if r.Written != nil && *r.Written < 0 {
		return fmt.Errorf("its written count is %d", *r.Written)
	}
	for _, cluster := range slices.Sorted(maps.Keys(r.Members)) {
		if count := r.Members[cluster]; count < 0 {
			return fmt.Errorf("its count for %s is %d", cluster, count)
		}
	}
	if r.Rival != nil && (r.Rival.Count < 0 || r.Rival.Times < 0) {
		return fmt.Errorf("it has a count of %d put back %d times", r.Rival.Count, r.Rival.Times)
	}
	if r.Pin != nil && (r.Pin.Replicas < 0 || r.Pin.Name == "") {
		return fmt.Errorf("it is pinned at %d by %q", r.Pin.Replicas, r.Pin.Name)
	}
	if r.Frozen != nil && r.Frozen.Base < 0 {
		return fmt.Errorf("it is frozen at %d", r.Frozen.Base)
	}
	if r.Narrowed == nil {
		return nil
	}
	for _, field := range slices.Sorted(maps.Keys(r.Narrowed.Written)) {
		own, known := r.Narrowed.Own[field]
		if !known || own < 0 || r.Narrowed.Written[field] < 0 {
			return fmt.Errorf("it has no usable %s to restore", field)
		}
	}
	return nil
}
