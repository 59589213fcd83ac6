package delivery

import "testing"

func TestOnlyAReportThatIsCertainShowsNothingToRestore(t *testing.T) {
	held := &Copy{}
	held.HeldBy = "plan:night"
	for name, c := range map[string]struct {
		Report
		want bool
	}{
		"a copy at its share":       {Report{State: Applied, Known: true, Copy: &Copy{}}, true},
		"no copy":                   {Report{State: Failed, Known: true}, true},
		"a member that is not read": {Report{State: Syncing}, false},
		"a write on its way":        {Report{State: Pending, Known: true, Copy: &Copy{}}, false},
		"a lost answer":             {Report{State: Failed, Known: true, Copy: &Copy{}, Unconfirmed: true}, false},
		"a window":                  {Report{State: Applied, Known: true, Copy: &Copy{Lowered: true}}, false},
		"a hold":                    {Report{State: Waiting, Known: true, Copy: held}, false},
	} {
		if got := c.NothingToRestore(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
