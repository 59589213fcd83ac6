package changes

import (
	"fmt"
	"io"
	"strconv"
	"text/tabwriter"
	"time"

	"k8s.io/client-go/tools/cache"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// Print writes the report for a person.
func (r Report) Print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	line := func(format string, args ...any) { fmt.Fprintln(table, terminal.Plain(fmt.Sprintf(format, args...))) }

	line("%s %s has a count of %d.", r.Kind, cache.NewObjectName(r.Namespace, r.Name), r.Replicas)
	line("")
	if len(r.Changes) == 0 {
		line("No change of it is recorded.")
	} else {
		fmt.Fprintln(table, "  TIME\tFROM\tTO\tWHY")
	}
	for _, change := range r.Changes {
		fmt.Fprintf(table, "  %s\t%d\t%d\t%s\n", change.When(), change.From, change.To, terminal.Plain(change.Message))
	}
	if len(r.Changes) > 0 && (r.Dropped || len(r.Notes) > 0) {
		line("")
	}

	switch w := r.LastWriter; {
	case w == nil:
	case w.At.IsZero():
		line("It was last set by the field manager %s.", strconv.Quote(w.Manager))
	default:
		line("It was last set by the field manager %s, at or before %s.", strconv.Quote(w.Manager), stamp(w.At))
	}
	if r.Dropped {
		line("Earlier changes have been dropped: the last %d are kept.", history.MostChanges)
	}
	for _, note := range r.Notes {
		line("%s", note)
	}
	return table.Flush()
}

// When is the time for a person, in UTC.
func (c Change) When() string {
	switch {
	case c.At.IsZero():
		return "not recorded"
	case c.AtTheLatest:
		return stamp(c.At) + " or earlier"
	}
	return stamp(c.At)
}

func stamp(t time.Time) string { return t.UTC().Format("Mon 2006-01-02 15:04:05 MST") }
