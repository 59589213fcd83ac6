package copystate

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestOwns(t *testing.T) {
	const manifest = `{kind: K, metadata: {name: a}, spec: {replicas: 2, selector: {app: a}, resources: {}, tags: [x], ports: [{port: 80, name: http}]}}`
	const set = `{"f:spec":{"f:replicas":{},"f:selector":{},"f:tags":{"v:\"x\"":{}},"f:ports":{"k:{\"port\":80}":{".":{},"f:port":{},"f:name":{}}}}}`
	for name, c := range map[string]struct {
		lost, live string
		retained   []string
		want       bool
	}{
		"untouched":                       {want: true},
		"a field was changed":             {lost: `"f:replicas":{},`},
		"a retained one was":              {lost: `"f:replicas":{},`, retained: []string{"spec", "replicas"}, want: true},
		"a field in a list was":           {lost: `,"f:name":{}`},
		"the set was cleared":             {lost: set},
		"a custom kind gained a field":    {live: strings.Replace(manifest, "app: a", "app: a, more: b", 1), want: true},
		"a custom kind's only field went": {live: strings.Replace(manifest, "app: a", "app: b", 1)},
	} {
		var live map[string]any
		if c.live != "" {
			live = build.Object(c.live).Object
		}
		if got := Owns(strings.Replace(set, c.lost, "", 1), build.Object(manifest), c.retained, live); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestOwnsAnItemWhoseKeyHasADefault(t *testing.T) {
	const (
		tcp = `"k:{\"port\":53,\"protocol\":\"TCP\"}":{".":{},"f:port":{}}`
		udp = `"k:{\"port\":53,\"protocol\":\"UDP\"}":{".":{},"f:port":{},"f:protocol":{}}`
	)
	for name, c := range map[string]struct {
		ports, owned string
		want         bool
	}{
		"the key is left out":          {"{port: 53}", tcp, true},
		"it is another port":           {"{port: 54}", tcp, false},
		"it is another protocol":       {"{port: 53, protocol: SCTP}", udp, false},
		"beside one that has the key":  {"{port: 53}, {port: 53, protocol: UDP}", tcp + "," + udp, true},
		"only that other one is there": {"{port: 53}, {port: 53, protocol: UDP}", udp, false},
	} {
		desired := build.Object("{kind: K, spec: {ports: [" + c.ports + "]}}")
		if got := Owns(`{"f:spec":{"f:ports":{`+c.owned+`}}}`, desired, nil, nil); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestRepairsBackOffAndRecover(t *testing.T) {
	var r repairs
	now := time.Unix(1000, 0)
	var waits []string
	for range 10 {
		wait := r.admit(now)
		if now = now.Add(wait); wait > 0 && r.admit(now) != 0 {
			t.Fatal("refused after its wait")
		}
		waits = append(waits, wait.String())
	}
	now = now.Add(time.Hour)
	waits = append(waits, r.admit(now).String(), r.admit(now).String())
	if diff := cmp.Diff("0s 250ms 500ms 1s 2s 4s 8s 16s 30s 30s 0s 250ms", strings.Join(waits, " ")); diff != "" {
		t.Error(diff)
	}
}
