// Package record reads and writes the JSON records that Tideway keeps in annotations and ConfigMaps. Each has a version.
// One that cannot be read is an error, never an empty record, and its reader must leave the object as it is.
package record

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Reason is that of the condition, Wait or Event by which an object says that a record has frozen it.
const Reason = "UnreadableRecord"

// Format is how records of one type are stored. T must be a struct with no field that JSON calls "version".
type Format[T any] struct {
	// Key is the annotation, for errors.
	Key string
	// Version is the one that is written. A record without a version has version 1.
	Version int
	// Migrate reads a record of an earlier version. If it is nil, those are read like the present one.
	Migrate func(version int, text []byte) (T, error)
	// Check refuses values that Tideway cannot have written, such as a negative count. It may be nil.
	Check func(T) error
}

// Error says why a record cannot be used.
type Error struct {
	Key   string
	Cause error
}

func (e *Error) Error() string {
	return fmt.Sprintf("the record %s cannot be used: %v; mend or remove it", e.Key, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// Read returns the zero T for no text. Its error is an *Error.
func (f Format[T]) Read(text string) (T, error) {
	var none T
	if text == "" {
		return none, nil
	}
	value, err := f.decode([]byte(text))
	if err == nil && f.Check != nil {
		err = f.Check(value)
	}
	if err != nil {
		return none, &Error{Key: f.Key, Cause: err}
	}
	return value, nil
}

func (f Format[T]) decode(text []byte) (T, error) {
	var value T
	// A pointer, because JSON's null leaves a struct as it is and would pass for an empty record.
	header := &struct {
		Version int `json:"version"`
	}{Version: 1}
	if err := json.Unmarshal(text, &header); err != nil {
		return value, err
	}
	switch {
	case header == nil:
		return value, fmt.Errorf("it is %s", text)
	case header.Version < 1 || header.Version > f.Version:
		return value, fmt.Errorf("it has version %d, and this release reads 1 to %d", header.Version, f.Version)
	case header.Version < f.Version && f.Migrate != nil:
		return f.Migrate(header.Version, text)
	}
	err := json.Unmarshal(text, &value)
	return value, err
}

// Write returns no text for a record whose fields are all omitted.
func (f Format[T]) Write(value T) string {
	text, _ := json.Marshal(value) // records hold numbers, strings and clock readings, which always encode
	fields := bytes.TrimPrefix(text, []byte("{"))
	if string(fields) == "}" {
		return ""
	}
	return fmt.Sprintf(`{"version":%d,%s`, f.Version, fields)
}
