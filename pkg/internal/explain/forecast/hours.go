package forecast

import (
	"fmt"
	"math"
	"time"
)

// addHours counts a time in which neither the count nor the base changes.
func (s *Series) addHours(count, base Change, length time.Duration) {
	hours := length.Hours()
	s.Peak = max(s.Peak, count.Max)
	s.ReplicaHours += float64(count.Max) * hours
	s.BaseReplicaHours += float64(base.Max) * hours
	s.SavedAgainstBase += float64(max(base.Max-count.Max, 0)) * hours
	s.AddedToBase += float64(max(count.Max-base.Max, 0)) * hours
	s.autoscaled = s.autoscaled || count.Min != count.Max || base.Min != base.Max
}

// finishHours takes the length of the whole forecast.
func (s *Series) finishHours(length time.Duration) {
	s.SavedReplicaHours = float64(s.Peak)*length.Hours() - s.ReplicaHours
	for _, hours := range []*float64{&s.ReplicaHours, &s.SavedReplicaHours, &s.BaseReplicaHours, &s.SavedAgainstBase, &s.AddedToBase} {
		*hours = math.Round(100**hours) / 100
	}
}

// describeHours compares them with the base's first, and then with the peak's.
func (s Series) describeHours() (sentences []string) {
	difference := s.ReplicaHours - s.BaseReplicaHours
	amount := fmt.Sprintf("%.1f", math.Abs(difference))
	if s.BaseReplicaHours > 0 {
		amount += fmt.Sprintf(" (%.0f%%)", 100*math.Abs(difference)/s.BaseReplicaHours)
	}
	comparison := "the same as the base's"
	if difference < 0 {
		comparison = fmt.Sprintf("which saves %s against the base's %.1f", amount, s.BaseReplicaHours)
	} else if difference > 0 {
		comparison = fmt.Sprintf("which adds %s to the base's %.1f", amount, s.BaseReplicaHours)
	}
	if s.SavedAgainstBase > 0 && s.AddedToBase > 0 {
		comparison += fmt.Sprintf(": %.1f saved and %.1f added", s.SavedAgainstBase, s.AddedToBase)
	}
	sentences = append(sentences, fmt.Sprintf("%.1f replica-hours, %s.", s.ReplicaHours, comparison))
	if atPeak := s.ReplicaHours + s.SavedReplicaHours; s.SavedReplicaHours > 0 && math.Abs(atPeak-s.BaseReplicaHours) >= 0.05 {
		sentences = append(sentences, fmt.Sprintf("Running the peak of %d throughout would take %.1f.", s.Peak, atPeak))
	}
	if s.autoscaled {
		sentences = append(sentences, "These are at the top of the autoscaler's range.")
	}
	return sentences
}
