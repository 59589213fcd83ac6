package savings

import "testing"

func TestANetSumIsNeverMinusZero(t *testing.T) {
	for number, want := range map[float64]string{-0.04: "0.0", -0.06: "-0.1", -10: "-10.0", 0: "0.0", 2.5: "2.5"} {
		if got := signed(number, 1); got != want {
			t.Errorf("%v is shown as %s, want %s", number, got, want)
		}
	}
}
