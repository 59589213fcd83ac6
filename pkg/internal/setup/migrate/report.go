package migrate

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// Report is what a run did, or in a dry run would do.
type Report struct {
	DryRun bool `json:"dryRun"`
	// Kinds counts what the hub has of Karmada's, by kind.
	Kinds map[string]Count `json:"kinds"`
	// Adopted is how many objects in members were marked as the hub's.
	Adopted int `json:"adopted"`
	// NotCarried is left behind by design. Problems need mending, and Held are templates that the hub does not act on yet.
	NotCarried []Finding `json:"notCarried"`
	Problems   []Finding `json:"problems"`
	Held       []Finding `json:"held"`
	// Error says why the run stopped early, and so why the lists may be short.
	Error string `json:"error,omitempty"`

	mu sync.Mutex
}

// newReport has empty lists, since a script cannot loop over null.
func newReport(dryRun bool) *Report {
	return &Report{DryRun: dryRun, Kinds: map[string]Count{}, NotCarried: []Finding{}, Problems: []Finding{}, Held: []Finding{}}
}

// Count says how many objects this run copied, and how many the hub had already.
type Count struct {
	Copied  int `json:"copied"`
	Present int `json:"present"`
}

// Finding is about one object.
type Finding struct {
	Object string `json:"object"`
	Why    string `json:"why"`
}

// Complete says whether nothing is left for a later run.
func (r *Report) Complete() bool { return len(r.Problems) == 0 && len(r.Held) == 0 }

func (r *Report) note(object, why string)    { r.add(&r.NotCarried, Finding{object, why}) }
func (r *Report) problem(object, why string) { r.add(&r.Problems, Finding{object, why}) }
func (r *Report) hold(object, why string)    { r.add(&r.Held, Finding{object, why}) }

// add keeps a list sorted.
func (r *Report) add(list *[]Finding, f Finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i, _ := slices.BinarySearchFunc(*list, f, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Why, b.Why)) })
	*list = slices.Insert(*list, i, f)
}

func (r *Report) count(kind string, copied bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.Kinds[kind]
	if copied {
		c.Copied++
	} else {
		c.Present++
	}
	r.Kinds[kind] = c
}

func (r *Report) adopt() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Adopted++
}

// Print writes the report for people. It writes nothing for a run that stopped before it began to copy.
func (r *Report) Print(w io.Writer) error {
	if len(r.Kinds) == 0 && len(r.Problems) == 0 {
		return nil
	}
	var text strings.Builder
	copied, adopted := "COPIED", "handed over"
	if r.DryRun {
		copied, adopted = "TO COPY", "to hand over"
	}
	fmt.Fprintf(&text, "KIND\t%s\tALREADY THERE\n", copied)
	for _, kind := range slices.Sorted(maps.Keys(r.Kinds)) {
		fmt.Fprintf(&text, "%s\t%d\t%d\n", terminal.Plain(kind), r.Kinds[kind].Copied, r.Kinds[kind].Present)
	}
	fmt.Fprintf(&text, "\nObjects in members %s: %d\n", adopted, r.Adopted)
	for _, section := range []struct {
		title string
		list  []Finding
	}{{"Not carried", r.NotCarried}, {"Problems", r.Problems}, {"On hold, with their copies untouched", r.Held}} {
		if len(section.list) > 0 {
			fmt.Fprintf(&text, "\n%s:\n", section.title)
		}
		for _, f := range section.list {
			fmt.Fprintf(&text, "  %s: %s\n", terminal.Plain(f.Object), terminal.Plain(f.Why))
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	_, err := io.WriteString(table, text.String())
	return cmp.Or(err, table.Flush())
}
