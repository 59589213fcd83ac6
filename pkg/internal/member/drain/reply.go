package drain

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"
)

// readReply returns when a pod began to prepare: by its own clock, and by ours. date is the reply's Date header.
func readReply(body []byte, date string, now time.Time) (timestamp int64, began time.Time, err error) {
	var answer struct {
		Timestamp int64 `json:"timestamp"`
	}
	if json.Unmarshal(body, &answer) != nil || answer.Timestamp <= 0 {
		return 0, began, errors.New(`its reply is not JSON with a "timestamp" in Unix seconds`)
	}
	// The Date is from the same clock as the timestamp, so their difference is free of skew.
	if sent, err := http.ParseTime(date); err == nil && sent.Unix() > answer.Timestamp {
		now = now.Add(-sent.Sub(time.Unix(answer.Timestamp, 0)))
	}
	return answer.Timestamp, now, nil
}
