package measure

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// PeakMiB is the most resident memory that a process has had.
func PeakMiB(pid int) (float64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	var kib float64
	_, line, _ := strings.Cut(string(text), "VmHWM:")
	if _, err := fmt.Sscan(line, &kib); err != nil {
		return 0, fmt.Errorf("reading the memory of process %d: %w", pid, err)
	}
	return kib / 1024, nil
}

// CPU is how much some processes have used so far.
func CPU(pids ...int) (total time.Duration, err error) {
	const tick = 10 * time.Millisecond
	for _, pid := range pids {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil {
			return 0, err
		}
		var user, system time.Duration
		fields := strings.Fields(string(text[strings.LastIndex(string(text), ")"):]))
		if _, err := fmt.Sscan(fields[12]+" "+fields[13], &user, &system); err != nil {
			return 0, fmt.Errorf("reading the CPU time of process %d: %w", pid, err)
		}
		total += (user + system) * tick
	}
	return total, nil
}
