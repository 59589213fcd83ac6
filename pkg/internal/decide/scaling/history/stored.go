package history

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

// Annotation holds a History. It is never sent to members.
const Annotation = "tideway.io/history"

// stored is a History in short: each change is a row of numbers, and each text is there once.
type stored struct {
	UID     types.UID `json:"uid"`
	Last    *state    `json:"last"`
	Dropped bool      `json:"dropped,omitempty"`
	Texts   []string  `json:"texts,omitempty"`
	Rows    [][]int64 `json:"changes,omitempty"`
}

// The columns of a row, which leaves out the zeros at its end. A time is in Unix seconds. A text is its place in Texts,
// counted from 1, or 0 if it is empty.
const (
	columnAt = iota
	columnFrom
	columnTo
	columnKind
	columnName
	columnDetail
	columnLimitedBy
	columnAtTheLatest
	columnSteps
	columnUntil
	columnLowest
	columnHighest
	columns
)

// lastSecond is the end of the year 9999, after which a time has no JSON form.
const lastSecond = 253402300799

var format = record.Format[stored]{Key: Annotation, Version: 1, Check: stored.check}

// Read takes the annotation's value, and the workload's UID. It returns an empty History if there is none, or only that of
// another object. Its error is a *record.Error, after which the annotation must be left as it is.
func Read(text string, uid types.UID) (History, error) {
	s, err := format.Read(text)
	if err != nil || s.UID != uid {
		return History{UID: uid}, err
	}
	h := History{UID: uid, Dropped: s.Dropped, last: s.Last, Changes: make([]Change, len(s.Rows), len(s.Rows)+1)}
	texts := slices.Insert(s.Texts, 0, "")
	for i, short := range s.Rows {
		var row [columns]int64
		copy(row[:], short)
		h.Changes[i] = Change{
			At: unix(row[columnAt]), AtTheLatest: row[columnAtTheLatest] != 0, From: int32(row[columnFrom]), To: int32(row[columnTo]),
			By:        Author{Kind: Kind(texts[row[columnKind]]), Name: texts[row[columnName]], Detail: texts[row[columnDetail]]},
			LimitedBy: texts[row[columnLimitedBy]],
		}
		if steps := row[columnSteps]; steps > 0 {
			h.Changes[i].Run = &Run{Steps: int32(steps), Until: unix(row[columnUntil]), Lowest: int32(row[columnLowest]), Highest: int32(row[columnHighest])}
		}
	}
	return h, nil
}

func unix(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() }

// String is the annotation's value, which is empty if nothing has been observed.
func (h History) String() string {
	if h.last == nil {
		return ""
	}
	s := stored{UID: h.UID, Last: h.last, Dropped: h.Dropped, Rows: make([][]int64, len(h.Changes))}
	place := func(text string) int64 {
		if text != "" && !slices.Contains(s.Texts, text) {
			s.Texts = append(s.Texts, text)
		}
		return int64(slices.Index(s.Texts, text) + 1)
	}
	for i, c := range h.Changes {
		row := make([]int64, columns)
		row[columnAt], row[columnFrom], row[columnTo] = c.At.Unix(), int64(c.From), int64(c.To)
		row[columnKind], row[columnName], row[columnDetail] = place(string(c.By.Kind)), place(c.By.Name), place(c.By.Detail)
		row[columnLimitedBy] = place(c.LimitedBy)
		if c.AtTheLatest {
			row[columnAtTheLatest] = 1
		}
		if r := c.Run; r != nil {
			row[columnSteps], row[columnUntil] = int64(r.Steps), r.Until.Unix()
			row[columnLowest], row[columnHighest] = int64(r.Lowest), int64(r.Highest)
		}
		for len(row) > 0 && row[len(row)-1] == 0 {
			row = row[:len(row)-1]
		}
		s.Rows[i] = row
	}
	return format.Write(s)
}

// check refuses what no writer can have stored. A count is as the workload had it, which may be negative for a custom kind.
func (s stored) check() error {
	if s.UID == "" || s.Last == nil {
		return errors.New("it lacks the workload's UID or its last count")
	}
	if len(s.Rows) > MostChanges {
		return fmt.Errorf("it has %d changes, and at most %d are kept", len(s.Rows), MostChanges)
	}
	for i, row := range s.Rows {
		for column, value := range row {
			if least, most := s.rangeOf(column); value < least || value > most {
				return fmt.Errorf("its change %d has the number %d in place %d", i+1, value, column+1)
			}
		}
	}
	return nil
}

func (s stored) rangeOf(column int) (least, most int64) {
	switch column {
	case columnAt, columnUntil:
		return 0, lastSecond
	case columnKind, columnName, columnDetail, columnLimitedBy:
		return 0, int64(len(s.Texts))
	}
	return math.MinInt32, math.MaxInt32
}
