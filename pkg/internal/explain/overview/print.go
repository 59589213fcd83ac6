package overview

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// What fits on one screen.
const (
	screenClusters, screenProblems, screenWorkloads, screenChanges = 10, 5, 10, 5
	screenShares, screenCauses                                     = 4, 3
	screenMessage                                                  = 200
)

// Status is a model with the changes of the coming day.
type Status struct {
	*Model
	Changes []Change `json:"changes"`
}

// Status works the timeline out, if that has not been done.
func (m *Model) Status() Status {
	s := Status{m, []Change{}}
	for _, c := range m.Timeline().Changes {
		if c.At.Sub(m.At) <= 24*time.Hour {
			s.Changes = append(s.Changes, c)
		}
	}
	return s
}

// Print writes the status for a person: all of it, or the worst of it on one screen.
func (s Status) Print(out io.Writer, all bool) error {
	p := printer{Status: s, out: tabwriter.NewWriter(out, 0, 0, 3, ' ', 0), all: all}
	fmt.Fprintln(p.out, terminal.Plain(s.headline()))

	stuck, waiting := s.Problems[:s.Totals.Stuck], s.Problems[s.Totals.Stuck:]
	clusters := slices.Clone(s.Clusters)
	slices.SortStableFunc(clusters, func(a, b Cluster) int { return cmp.Compare(a.rank(), b.rank()) })
	workloadHeading := "WORKLOAD\tSTATE\tREADY\tWHERE\tWHY"
	if s.Hub.Standalone {
		workloadHeading = "WORKLOAD\tSTATE\tREADY\tWHY"
	}
	pinned := slices.DeleteFunc(slices.Clone(s.Workloads), func(w Workload) bool { return w.Pin == nil })
	section(p, s.Freezes, screenProblems, "FROZEN\tENDS IN\tSTOPS\tBY", p.freeze)
	section(p, pinned, screenProblems, "PINNED\tENDS IN\tCOUNT\tBY", p.pin)
	section(p, stuck, screenProblems, "STUCK\tFOR\tWHY", p.problem)
	section(p, clusters, screenClusters, "CLUSTER\tSTATE\tNODES\tCPU\tMEMORY\tPODS\tWORKLOADS\tREPLICAS", p.cluster)
	section(p, s.Workloads, screenWorkloads, workloadHeading, p.workload)
	section(p, waiting, screenProblems, "WAITING\tFOR\tWHY", p.problem)
	section(p, s.Changes, screenChanges, "NEXT\tIN\tCHANGE\tWHY", p.change)

	notes := slices.Clone(s.Notes)
	if len(stuck) > 0 {
		notes = append(notes, "tidectl doctor says what to do about what is stuck.")
	}
	if len(notes) > 0 {
		fmt.Fprintln(p.out)
	}
	for _, note := range notes {
		fmt.Fprintln(p.out, terminal.Plain(note))
	}
	return p.out.Flush()
}

func (s Status) headline() string {
	t, what := s.Totals, "Hub "
	var parts []string
	if s.Hub.Standalone {
		what = "Standalone cluster "
	} else if !s.MembersHidden() {
		parts = append(parts, fmt.Sprintf("%d of %s Ready", t.ReadyClusters, Count(t.Clusters, "cluster")))
	}
	if t.NodelessClusters > 0 {
		parts = append(parts, fmt.Sprint(t.NodelessClusters, " without a Ready node"))
	}
	if t.Workloads+t.Stuck == 0 && s.workloadsHidden() {
		return what + s.Hub.Server + ": " + strings.Join(append(parts, "you may not list its workloads"), ", ") + "."
	}
	workloads := Count(t.Workloads, "workload")
	if s.Hub.Namespace != "" {
		workloads += " in " + s.Hub.Namespace
	}
	stuck := fmt.Sprint(t.Stuck, " stuck")
	if t.Stuck == 0 {
		stuck = "nothing stuck"
	}
	parts = append(parts, workloads, fmt.Sprintf("%s of %s ready", number(t.KnownReady()), Count(int(t.Desired), "replica")), stuck)
	return what + s.Hub.Server + ": " + strings.Join(parts, ", ") + "."
}

type printer struct {
	Status
	out *tabwriter.Writer
	all bool
}

// shown is how many of some rows to print. One more than fits takes the place of the line that would count it.
func (p printer) shown(rows, most int) int {
	if p.all || rows <= most+1 {
		return rows
	}
	return most
}

// section prints the first items of a table, and says how many are left out.
func section[T any](p printer, items []T, most int, heading string, printItem func(T)) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(p.out, "\n%s\n", heading)
	shown := p.shown(len(items), most)
	for _, item := range items[:shown] {
		printItem(item)
	}
	if len(items) > shown {
		fmt.Fprintf(p.out, "and %d more, which --all shows\n", len(items)-shown)
	}
}

func (p printer) row(cells ...string) {
	for i := range cells {
		cells[i] = terminal.Plain(cells[i])
		if text := []rune(cells[i]); len(text) > screenMessage && !p.all {
			cells[i] = string(text[:screenMessage]) + "..."
		}
	}
	fmt.Fprintln(p.out, strings.Join(cells, "\t"))
}

// command has a row of its own, and is never cut.
func (p printer) command(text string) {
	if text != "" {
		fmt.Fprintf(p.out, "\t\t-> %s\n", terminal.Plain(text))
	}
}

func (p printer) problem(problem Problem) {
	p.row(problem.Object.Title(), p.age(problem.Since), cmp.Or(problem.Summary, problem.Message))
	p.command(problem.Command)
	shown := p.shown(len(problem.Causes), screenCauses)
	for _, c := range problem.Causes[:shown] {
		p.row("  in "+c.Cluster, p.age(c.Since), c.Message)
		p.command(c.Command)
	}
	if more := len(problem.Causes) - shown; more > 0 {
		p.row("", "", fmt.Sprintf("and %d more clusters, which --all shows", more))
	}
}

func (p printer) freeze(f Freeze) {
	scope, stops := "every namespace", "decreases"
	if f.Namespace != "" {
		scope = "namespace " + f.Namespace
	}
	if f.All {
		stops = "all automatic changes"
	}
	p.row(scope, duration.HumanDuration(f.Until.Sub(p.At)), stops, f.Source+reasonSuffix(f.Reason))
}

func (p printer) pin(w Workload) {
	left := "expired"
	if !w.Pin.Expired {
		left = duration.HumanDuration(w.Pin.Until.Sub(p.At))
	}
	p.row(w.Title(), left, fmt.Sprint(w.Pin.Replicas), w.Pin.Source+reasonSuffix(w.Pin.Reason))
}

func (p printer) cluster(c Cluster) {
	state, nodes := "NotReady", "?"
	switch {
	case c.Nodeless:
		state = "NoReadyNode"
	case c.Ready:
		state = "Ready"
	}
	if c.Nodes != nil {
		nodes = fmt.Sprintf("%d/%d", c.Nodes.Used, c.Nodes.Total)
	}
	workloads, replicas := fmt.Sprint(c.Workloads), fraction(c.ReadyReplicas, &c.Desired)
	if p.PlacementsHidden {
		workloads, replicas = "?", "?"
	}
	p.row(c.Name, strings.Join(append([]string{state}, c.Taints...), ","), nodes, c.CPU.percent(), c.Memory.percent(), c.Pods.percent(), workloads, replicas)
}

// rank has the worst first.
func (c Cluster) rank() int {
	switch {
	case !c.Ready:
		return 0
	case c.Nodeless:
		return 1
	case c.Maintenance != "":
		return 2
	}
	return 3
}

func (p printer) workload(w Workload) {
	ready, reason := fraction(w.Ready, w.Desired), w.Why
	if w.State == Unplaced {
		ready = "-"
	}
	if w.PerCluster != nil {
		reason = fmt.Sprintf("%d per cluster, %s", *w.PerCluster, reason)
	}
	if w.Rollout != nil {
		reason += "; " + w.Rollout.title()
	}
	if p.Hub.Standalone {
		p.row(w.Title(), string(w.State), ready, reason)
		return
	}
	p.row(w.Title(), string(w.State), ready, p.where(w), reason)
}

var worstCopies = []State{Waiting, Unknown, Ready}

// where has the clusters with a problem first, if not all fit.
func (p printer) where(w Workload) string {
	copies := w.Clusters
	shown := p.shown(len(copies), screenShares)
	if shown < len(copies) {
		copies = slices.Clone(copies)
		slices.SortStableFunc(copies, func(a, b Copy) int {
			return cmp.Compare(slices.Index(worstCopies, a.Health), slices.Index(worstCopies, b.Health))
		})
	}
	var parts []string
	for _, c := range copies[:shown] {
		parts = append(parts, c.Name+" "+fraction(c.Ready, c.Desired))
	}
	if shown < len(copies) {
		parts = append(parts, fmt.Sprint(len(copies)-shown, " more"))
	}
	return cmp.Or(strings.Join(parts, ", "), "-")
}

func (p printer) change(c Change) {
	what := c.From + " -> " + c.To
	if c.Cluster != "" {
		what += " in " + c.Cluster
	}
	p.row(c.Workload.Title(), duration.HumanDuration(c.At.Sub(p.At)), what, c.Why)
}

func (p printer) age(since time.Time) string {
	if since.IsZero() {
		return "-"
	}
	return duration.HumanDuration(max(0, p.At.Sub(since)))
}

func number[T int32 | int64](n *T) string {
	if n == nil {
		return "?"
	}
	return fmt.Sprint(*n)
}

func fraction[T int32 | int64](part, whole *T) string { return number(part) + "/" + number(whole) }

func (u *Usage) percent() string {
	switch {
	case u == nil:
		return "?"
	case u.Total == 0:
		return "-"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(u.Used)/float64(u.Total))
}
