package replicas

import (
	"encoding/json"
	"time"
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
}

// Fired identifies a firing that took effect.
type Fired struct {
	Source string    `json:"source"`
	Rule   string    `json:"rule"`
	Due    time.Time `json:"due"`
	At     time.Time `json:"at"`
}

// ReadRecord treats text that it cannot read as no record. The rules' own status then still prevents a replay.
func ReadRecord(annotations map[string]string) Record {
	var record Record
	if json.Unmarshal([]byte(annotations[Annotation]), &record) != nil {
		return Record{}
	}
	return record
}

// String is the annotation's value.
func (r Record) String() string {
	text, _ := json.Marshal(r) // numbers, strings and clock readings always encode
	return string(text)
}
