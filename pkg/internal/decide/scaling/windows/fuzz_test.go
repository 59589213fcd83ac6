package windows

import "testing"

func FuzzParseDuration(f *testing.F) {
	for _, text := range []string{"90m", "1.5h", "1d6h", "4w", "-1s", "300y", "9223372036854775807ms", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		duration, err := ParseDuration(text)
		if again, _ := ParseDuration(duration.String()); err == nil && (duration < 0 || again != duration) {
			t.Fatalf("it is read as %v, and that as %v", duration, again)
		}
	})
}
