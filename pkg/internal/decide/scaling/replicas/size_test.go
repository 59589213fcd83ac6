package replicas

import (
	"fmt"
	"testing"
)

func TestTheRecordOfSyncBackNamesEachOfAThousandMembersOnce(t *testing.T) {
	in := Input{Live: Values{Count: 1}, Members: map[string]int32{}}
	for i := range 1000 {
		in.Members[fmt.Sprintf("c%047d", i)] = 100
	}
	var d Decision
	in.syncBack(&d)
	if size := len(format.Write(d.Record)); size > 64<<10 || len(d.Record.Members) != 1000 {
		t.Errorf("the record has %d bytes for %d members", size, len(d.Record.Members))
	}
	if got, want := d.Record.By.Why, "the own counts of 1000 members add up to 100000"; got != want {
		t.Errorf("the reason is %.100q, want %q", got, want)
	}
}
