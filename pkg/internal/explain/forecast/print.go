package forecast

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

const chartWidth, chartHeight = 84, 6

// Print writes the forecast for a person, with its times in a zone.
func (f Forecast) Print(out io.Writer, zone *time.Location) error {
	stamp := func(t time.Time) string { return t.In(zone).Format("Mon 2006-01-02 15:04:05 MST") }
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	if len(f.Workloads) == 0 && len(f.Notes) == 0 {
		fmt.Fprintln(table, "No cron rule or ScalingPlan applies.")
	} else if len(f.Workloads) == 0 {
		fmt.Fprintln(table, "No cron rule or ScalingPlan applies, of what could be taken into account.")
	}
	for _, s := range f.Workloads {
		fmt.Fprintf(table, "%s\n\n  TIME\tREPLICAS\tWHY\n", terminal.Plain(s.Kind+" "+s.Namespace+"/"+s.Name))
		for _, c := range s.Changes {
			fmt.Fprintf(table, "  %s\t%s\t%s\n", stamp(c.At), s.Count(c), terminal.Plain(c.Why))
		}
		if len(s.ClusterChanges) > 0 {
			fmt.Fprint(table, "\n  TIME\tSHARE\tWHY\n")
		}
		for _, c := range s.ClusterChanges {
			fmt.Fprintf(table, "  %s\t%s\t%s\n", stamp(c.At), terminal.Plain(c.Bounds+" in "+c.Cluster), terminal.Plain(c.Why))
		}
		fmt.Fprintln(table)
		if s.Kind == windows.CronJobKind.Kind {
			continue
		}
		if s.Peak > 0 {
			fmt.Fprint(table, s.chart(f.From, f.Until))
			fmt.Fprintf(table, "  %*s %-*s%s\n\n", len(fmt.Sprint(s.Peak))+1, "", chartWidth-len(stamp(f.Until)), stamp(f.From), stamp(f.Until))
		}
		fmt.Fprintf(table, "  %s\n\n", strings.Join(s.describeHours(), "\n  "))
	}
	for _, warning := range f.Warnings {
		fmt.Fprintln(table, "Warning: "+terminal.Plain(warning)+".")
	}
	for _, note := range f.Notes {
		fmt.Fprintln(table, terminal.Plain(note)+".")
	}
	return table.Flush()
}

// Count puts one of the changes into words.
func (s Series) Count(c Change) string {
	switch {
	case s.Kind == windows.CronJobKind.Kind:
		return map[bool]string{true: "suspended", false: "active"}[c.Max == 0]
	case c.Min == c.Max:
		return fmt.Sprint(c.Min)
	}
	return fmt.Sprintf("%d to %d", c.Min, c.Max)
}

// chart draws in each column the highest count of its time: solid up to the minimum, and shaded for an autoscaler's room.
func (s Series) chart(from, until time.Time) string {
	var columns [chartWidth]Change
	// Dividing last keeps a change that is on a column's border out of the column before it.
	place := func(t time.Time) float64 { return t.Sub(from).Seconds() * chartWidth / until.Sub(from).Seconds() }
	for i, c := range s.Changes {
		end := until
		if i+1 < len(s.Changes) {
			end = s.Changes[i+1].At
		}
		for x := int(place(c.At)); x < chartWidth && float64(x) < place(end); x++ {
			columns[x].Min, columns[x].Max = max(columns[x].Min, c.Min), max(columns[x].Max, c.Max)
		}
	}
	var text strings.Builder
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	eighths := func(count int32) int { return int(math.Ceil(8 * chartHeight * float64(count) / float64(s.Peak))) }
	for row := chartHeight - 1; row >= 0; row-- {
		label := map[int]string{chartHeight - 1: fmt.Sprint(s.Peak), 0: "0"}[row]
		line := []rune(fmt.Sprintf("  %*s │", len(fmt.Sprint(s.Peak)), label))
		for _, column := range columns {
			cell := blocks[min(max(eighths(column.Min)-8*row, 0), 8)]
			if cell == ' ' && eighths(column.Max) > 8*row {
				cell = '░'
			}
			line = append(line, cell)
		}
		text.WriteString(strings.TrimRight(string(line), " ") + "\n")
	}
	return text.String()
}
