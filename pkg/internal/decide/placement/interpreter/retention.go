package interpreter

// Retaining returns rules that have only a retention script, or none if source is empty. An agent needs no other.
func Retaining(source string, runner Runner) Rules {
	if source == "" {
		return Rules{}
	}
	return Rules{Scripts: map[Operation][]string{Retain: {source}}, runner: runner}
}
