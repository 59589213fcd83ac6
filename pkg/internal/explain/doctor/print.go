package doctor

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/tideway-io/tideway/pkg/internal/explain/overview"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// mostRows keeps a thousand objects with one cause from pushing that cause off the screen.
const mostRows = 20

// Print writes the report for a person.
func (r Report) Print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	var subject string
	var rows int
	for i, c := range r.Checks {
		if c.Subject != subject {
			if subject, rows = c.Subject, 0; i > 0 {
				fmt.Fprintln(table)
			}
			fmt.Fprintln(table, terminal.Plain(subject))
		}
		if rows++; rows > mostRows {
			if i+1 == len(r.Checks) || r.Checks[i+1].Subject != subject {
				fmt.Fprintf(table, "  and %d more, which -o json shows\n", rows-mostRows)
			}
			continue
		}
		verdict := string(c.Verdict)
		if c.Verdict == Failed {
			verdict = strings.ToUpper(verdict)
		}
		fmt.Fprintf(table, "  %-7s\t%-21s\t%s\n", verdict, terminal.Plain(c.Name), terminal.Plain(c.Message))
		if c.Remedy != "" {
			fmt.Fprintf(table, "\t\t-> %s\n", terminal.Plain(c.Remedy))
		}
	}
	fmt.Fprintf(table, "\n%d ok, %s, %d failed, %d skipped.\n", r.count(Passed), overview.Count(r.count(Warning), "warning"), r.count(Failed), r.count(Skipped))
	return table.Flush()
}
