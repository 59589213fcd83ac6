package main

import (
	"flag"
	"fmt"
	"strings"
	"testing"
)

func TestOptions(t *testing.T) {
	for args, want := range map[string]string{
		"":                                    "spread 5: [single cron idle frozen restart standby pods proxy]",
		"-workloads 2000 -phases frozen,pods": "spread 5: [frozen pods]",
		"-simulated -members 1000":            "spread 10: [cron idle single relabel outage restart slow]",
		"-simulated -spread 2 -phases wide":   "spread 2: [wide]",
		"-latency 100ms":                      "-latency needs -simulated",
		"-simulated -spread 6":                "-spread must be from 1 to the number of members, which is 5",
		"-simulated -pods -1":                 "-pods and -latency cannot be negative",
		"-members 1":                          "it takes at least 2 members, 1 workload and 1 namespace",
		"-simulated -phases proxy":            `there is no phase "proxy"; choose from cron, idle, single, relabel, outage, restart, wide, slow`,
	} {
		o, err := parseOptions(flag.NewFlagSet("bench", flag.ContinueOnError), strings.Fields(args))
		got := fmt.Sprintf("spread %d: %v", o.Spread, o.Phases)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", args, got, want)
		}
	}
}
