package rollouts

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// Screen shows one View after another. last is true for that with which the command ends.
type Screen interface {
	Show(v View, now time.Time, last bool) error
}

func (v View) title() string {
	return v.Kind + " " + cache.NewObjectName(v.Namespace, v.Name).String()
}

func (v View) phase() string { return why.Rollout{Phase: v.Phase, Stage: v.Stage}.Title() }

func (v View) rows() (rows []row) {
	for _, stage := range v.Stages {
		rows = append(rows, rowsOf(stage)...)
	}
	return rows
}

// revisions has a line for the stable one and the candidate.
func (v View) revisions() (lines []string) {
	if v.Stable != nil {
		lines = append(lines, "stable:    "+describeRevision(*v.Stable, false))
	}
	if v.Candidate != nil {
		lines = append(lines, "candidate: "+describeRevision(*v.Candidate, true))
	}
	return lines
}

func describeRevision(r rolloutv1alpha1.RevisionStatus, withChanges bool) string {
	text := fmt.Sprintf("%s (number %d)", r.Name, r.Number)
	if len(r.Images) > 0 {
		text += ", with " + strings.Join(r.Images, ", ")
	}
	if withChanges && len(r.Changes) > 0 {
		text += "; it changes " + strings.Join(r.Changes, ", ")
	}
	return text
}

// remarks are the lines after the clusters.
func (v View) remarks() (lines []string) {
	for _, c := range v.Conditions {
		lines = append(lines, fmt.Sprintf("%s is False: %s", c.Type, c.Message))
	}
	for _, note := range v.Notes {
		lines = append(lines, "Note: "+note+".")
	}
	for _, action := range v.Actions {
		lines = append(lines, action.Purpose+": "+action.Command)
	}
	if v.Phase == rolloutv1alpha1.PhaseComplete {
		lines = append(lines, v.title()+" successfully rolled out")
	}
	return lines
}

// lines are the whole view, and are safe to print.
func (v View) lines(now time.Time) []string {
	lines := []string{v.title() + ": " + v.phase(), "  " + v.Message}
	for _, line := range v.revisions() {
		lines = append(lines, "  "+line)
	}
	rows := v.rows()
	if len(rows) > 0 {
		cells := [][]string{{"STAGE", "CLUSTER", "REVISION", "STATE", "TIME LEFT"}}
		for _, r := range rows {
			cells = append(cells, []string{v.stageCell(r.stage), r.clusters, r.revision, r.state, r.left(now)})
		}
		table := align(cells)
		lines = append(lines, "", table[0])
		for i, r := range rows {
			lines = append(lines, table[i+1])
			if r.detail != "" {
				lines = append(lines, "    "+r.detail)
			}
			if r.command != "" {
				lines = append(lines, "    to see more: "+r.command)
			}
		}
	}
	if remarks := v.remarks(); len(remarks) > 0 {
		lines = slices.Concat(lines, []string{""}, remarks)
	}
	for i := range lines {
		lines[i] = terminal.Plain(lines[i])
	}
	return lines
}

// stageCell marks a stage that is still to come, and takes an approval.
func (v View) stageCell(name string) string {
	for _, stage := range v.Stages {
		if stage.Name == name && stage.Approval && (stage.Phase == rolloutv1alpha1.PhasePending || stage.Phase == rolloutv1alpha1.PhaseAwaitingApproval) {
			return name + " (approval)"
		}
	}
	return name
}

// align returns one line for each row of a table.
func align(rows [][]string) []string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, cells := range rows {
		for i := range cells {
			cells[i] = terminal.Plain(cells[i])
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // a Builder takes all
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
}

func writeLines(out io.Writer, lines []string) error {
	for _, line := range lines {
		if _, err := fmt.Fprintln(out, terminal.Plain(line)); err != nil {
			return err
		}
	}
	return nil
}

// Log is the Screen for a pipe or a file. It prints the first view of a rollout whole, and after that a line for each change.
type Log struct {
	Out io.Writer
	// shown are the facts of the last view, and hasTable is true once one with clusters was printed.
	shown    sets.Set[string]
	hasTable bool
}

// Show implements Screen.
func (l *Log) Show(v View, now time.Time, _ bool) error {
	var news []string
	facts := sets.New[string]()
	// A line is printed once, with the time that was left then.
	add := func(fact, timeLeft string) {
		if facts.Insert(fact); !l.shown.Has(fact) {
			news = append(news, fact+timeLeft)
		}
	}
	for _, line := range v.revisions() {
		add(line, "")
	}
	for _, r := range v.rows() {
		fact, timeLeft := fmt.Sprintf("  %s, %s: %s at revision %s", r.stage, r.clusters, r.state, r.revision), ""
		if r.detail != "" {
			fact += ": " + r.detail
		}
		if !r.until.IsZero() {
			timeLeft = " (" + r.left(now) + " left)"
		}
		add(fact, timeLeft)
		if r.command != "" {
			add("    to see more: "+r.command, "")
		}
	}
	add(v.phase()+": "+v.Message, "")
	for _, line := range v.remarks() {
		add(line, "")
	}

	switch {
	case !l.hasTable && len(v.Stages) > 0:
		news, l.hasTable = v.lines(now), true
	case l.shown == nil:
		news = v.lines(now)
	}
	l.shown = facts
	return writeLines(l.Out, news)
}

// Terminal is the Screen that draws each view over the one before.
type Terminal struct {
	Out io.Writer
	// Size returns the present columns and rows, or zeros if those are not known.
	Size func() (width, height int)
	// drawn is how many rows the last view took.
	drawn int
}

// Show implements Screen.
func (t *Terminal) Show(v View, now time.Time, last bool) error {
	lines := v.lines(now)
	if !last {
		width, height := t.Size()
		lines = fit(lines, cmp.Or(width, 80), cmp.Or(height, 24))
	}
	var text strings.Builder
	if t.drawn > 0 {
		fmt.Fprintf(&text, "\x1b[%dA\r\x1b[J", t.drawn) // up, and erase all below
	}
	t.drawn = len(lines)
	text.WriteString(strings.Join(lines, "\n") + "\n")
	_, err := io.WriteString(t.Out, text.String())
	return err
}

// fit breaks lines as the terminal would, and drops rows from the middle, since the cursor cannot return to what has scrolled away.
func fit(lines []string, width, height int) (rows []string) {
	for _, line := range lines {
		rows = append(rows, breakLine(line, width)...)
	}
	room := max(height-1, 3)
	if len(rows) <= room {
		return rows
	}
	tail := room / 4
	head := room - tail - 1
	gap := breakLine(fmt.Sprintf("... %d more lines; --watch=false prints all", len(rows)-head-tail), width)[:1]
	return slices.Concat(rows[:head], gap, rows[len(rows)-tail:])
}

// breakLine counts two columns for each character that may be wide.
func breakLine(line string, width int) (rows []string) {
	const firstWide = 0x1100
	start, used := 0, 0
	for i, character := range line {
		columns := 1
		if character >= firstWide {
			columns = 2
		}
		if used+columns > width && i > start {
			rows, start, used = append(rows, line[start:i]), i, 0
		}
		used += columns
	}
	return append(rows, line[start:])
}
