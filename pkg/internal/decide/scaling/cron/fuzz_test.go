package cron

import (
	"testing"
	"time"
)

func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"45 7 * * mon-fri", "*/5 0 1 L * ? 2030", "0 0 15W * *", "0 0 * * 5#3", "0 0 * * 7L", "TZ=Europe/Oslo 30 2 * 3,10 sun", "CRON_TZ=", "@every 90m", "@daily", "0 0 29 2 *",
	} {
		f.Add(text, uint32(1774746000))
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		s, err := Parse(text, time.UTC)
		if err != nil {
			return
		}
		after := time.Unix(int64(seconds), 0)
		next := s.Next(after)
		if next.IsZero() {
			return
		}
		if !next.After(after) {
			t.Fatalf("after %v it fires at %v", after, next)
		}
		if again := s.Next(next.Add(-time.Second)); !s.Relative() && !again.Equal(next) {
			t.Fatalf("it fires at %v, but a second earlier it says %v", next, again)
		}
	})
}
