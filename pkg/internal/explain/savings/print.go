package savings

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

const stampLayout = "Mon 2006-01-02 15:04:05 MST"

// Print writes the report for a person: one namespace by workload, and all by namespace.
func (r Report) Print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	scope := "all namespaces"
	if r.Namespace != "" {
		scope = "namespace " + terminal.Plain(r.Namespace)
	}
	period := "until " + r.Until.Format(stampLayout)
	if !r.From.IsZero() {
		period = "from " + r.From.Format(stampLayout) + " " + period
	}
	if len(r.Namespaces) == 0 {
		fmt.Fprintf(table, "No window is recorded to have saved or added anything in %s, %s.\n", scope, period)
	} else {
		fmt.Fprintf(table, "What windows saved against the base in %s, %s:\n\n", scope, period)
		r.printTable(table)
	}
	if len(r.Notes) > 0 {
		fmt.Fprintln(table)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(table, terminal.Plain(note))
	}
	return table.Flush()
}

func (r Report) printTable(table io.Writer) {
	row := func(name string, s Sum) {
		replicas, cpu := s.ReplicaHours, s.CPUHours
		fmt.Fprintf(table, "  %s\t%.1f\t%.1f\t%s\t%.2f\t%.2f\t%s\t%s\n",
			terminal.Plain(name), replicas.Saved, replicas.Added, signed(replicas.Net, 1), cpu.Saved, cpu.Added, signed(cpu.Net, 2), describeNow(s.ReplicasNow))
	}
	const headings = "REPLICA-HOURS SAVED\tADDED\tNET\tCPU-HOURS SAVED\tADDED\tNET\tNOW"
	if r.Namespace == "" {
		fmt.Fprintln(table, "  NAMESPACE\t"+headings)
		for _, namespace := range r.Namespaces {
			row(namespace.Name, namespace.Sum)
		}
	} else {
		fmt.Fprintln(table, "  WORKLOAD\t"+headings)
		for _, workload := range r.Namespaces[0].Workloads {
			row(strings.ToLower(workload.Kind)+"/"+workload.Name, workload.Sum)
		}
	}
	row("(total)", r.Total)
}

// signed has no minus before a number that is rounded to zero.
func signed(number float64, decimals int) string {
	text := strconv.FormatFloat(number, 'f', decimals, 64)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

func describeNow(fewer int64) string {
	switch {
	case fewer > 0:
		return fmt.Sprint(fewer, " fewer")
	case fewer < 0:
		return fmt.Sprint(-fewer, " more")
	}
	return "-"
}
