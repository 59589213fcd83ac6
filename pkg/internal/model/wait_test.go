package model

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestWaitsAreFoundByReasonAndClusterAndShownAsSentences(t *testing.T) {
	waits := Waits{Waitf("Draining", "%d pods drain", 2).In("east"), Waitf("Held", "a Watchdog holds it")}
	if got, want := waits.String(), "east: 2 pods drain; a Watchdog holds it"; got != want {
		t.Errorf("they are shown as %q, want %q", got, want)
	}
	for _, c := range []struct {
		reason  Reason
		cluster string
		want    bool
	}{{"Draining", "east", true}, {"Held", "", true}, {"Draining", "west", false}, {"Draining", "", false}, {"Held", "east", false}} {
		if got := waits.Has(c.reason, c.cluster); got != c.want {
			t.Errorf("Has(%q, %q) is %t", c.reason, c.cluster, got)
		}
	}
	if !(Wait{}).IsZero() || waits[1].IsZero() {
		t.Error("only a Wait without a reason is none")
	}
}

func TestAWaitsMessageFitsACondition(t *testing.T) {
	const longestCondition = 32768
	message := Waitf("Failed", "x%s", strings.Repeat("é", longestCondition)).Message
	if len(message) > longestCondition || !utf8.ValidString(message) {
		t.Errorf("the message has %d bytes, and is valid UTF-8: %t", len(message), utf8.ValidString(message))
	}
}

func TestAWaitSurvivesBeingStored(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for want, wait := range map[string]Wait{
		`{"reason":"Held","message":"held"}`:                                                 Waitf("Held", "held"),
		`{"reason":"Held","cluster":"east","until":"2026-01-01T12:00:00Z","message":"held"}`: Waitf("Held", "held").In("east").Ending(noon),
	} {
		text, err := json.Marshal(wait)
		if err != nil || string(text) != want {
			t.Errorf("it is stored as %s with the error %v, want %s", text, err, want)
		}
		var read Wait
		if err := json.Unmarshal(text, &read); err != nil || !cmp.Equal(wait, read) {
			t.Errorf("%s is read as %+v with the error %v", text, read, err)
		}
	}
}
