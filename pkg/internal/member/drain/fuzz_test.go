package drain

import (
	"testing"
	"time"
)

func FuzzReadReply(f *testing.F) {
	const date = "Fri, 25 Dec 2026 12:00:00 GMT"
	for _, body := range []string{`{"timestamp":1798199000}`, `{"timestamp":9223372036854775807}`, `{"timestamp":"1"}`, `{"timestamp":-1}`, "<html>"} {
		f.Add([]byte(body), date)
	}
	now := time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, body []byte, date string) {
		timestamp, began, err := readReply(body, date, now)
		if err == nil && (timestamp <= 0 || began.After(now)) {
			t.Fatalf("the pod began at %d, which is %v by our clock", timestamp, began)
		}
		if _, _, usual := readReply(nil, "", now); err != nil && err.Error() != usual.Error() {
			t.Fatalf("the error may quote the reply: %v", err)
		}
	})
}
