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
	screenClusters, screenProblems, screenWorkloads, screenChanges, screenShares = 10, 5, 10, 5, 4
	screenMessage                                                                = 200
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

type printer struct {
	*tabwriter.Writer
	all bool
}

// section prints the first rows of a table, and says how many are left out.
func section[T any](p printer, items []T, most int, heading string, row func(T) []string) {
	if len(items) == 0 {
		return
	} else if p.all || len(items) == most+1 {
		most = len(items)
	}
	fmt.Fprintf(p, "\n%s\n", heading)
	for _, item := range items[:min(most, len(items))] {
		cells := row(item)
		for i := range cells {
			cells[i] = terminal.Plain(cells[i])
			if text := []rune(cells[i]); len(text) > screenMessage && !p.all {
				cells[i] = string(text[:screenMessage]) + "..."
			}
		}
		fmt.Fprintln(p, strings.Join(cells, "\t"))
	}
	if len(items) > most {
		fmt.Fprintf(p, "and %d more, which --all shows\n", len(items)-most)
	}
}

// Print writes the status for a person: all of it, or the worst of it on one screen.
func (s Status) Print(out io.Writer, all bool) error {
	p := printer{tabwriter.NewWriter(out, 0, 0, 3, ' ', 0), all}
	fmt.Fprintln(p, terminal.Plain(s.headline()))

	stuck := s.Problems[:s.Totals.Stuck]
	problem := func(p Problem) []string { return []string{p.Object.Title(), s.age(p.Since), p.Message} }
	section(p, stuck, screenProblems, "STUCK\tFOR\tWHY", problem)

	clusters := slices.Clone(s.Clusters)
	slices.SortStableFunc(clusters, func(a, b Cluster) int { return cmp.Compare(fmt.Sprint(a.Ready), fmt.Sprint(b.Ready)) })
	section(p, clusters, screenClusters, "CLUSTER\tSTATE\tNODES\tCPU\tMEMORY\tPODS\tWORKLOADS\tREPLICAS", func(c Cluster) []string {
		state, nodes := "NotReady", "?"
		if c.Ready {
			state = "Ready"
		}
		if c.Nodes != nil {
			nodes = fmt.Sprintf("%d/%d", c.Nodes.Used, c.Nodes.Total)
		}
		return []string{
			c.Name, strings.Join(append([]string{state}, c.Taints...), ","), nodes, c.CPU.percent(), c.Memory.percent(), c.Pods.percent(),
			fmt.Sprint(c.Workloads), fraction(c.ReadyReplicas, &c.Desired),
		}
	})

	heading := "WORKLOAD\tSTATE\tREADY\tWHERE\tWHY"
	if s.Hub.Standalone {
		heading = "WORKLOAD\tSTATE\tREADY\tWHY"
	}
	section(p, s.Workloads, screenWorkloads, heading, func(w Workload) []string {
		cells := []string{w.Title(), string(w.State), fraction(w.Ready, w.Desired), w.where(all), w.Why}
		if w.State == Unplaced {
			cells[2] = "-"
		}
		if s.Hub.Standalone {
			return slices.Delete(cells, 3, 4)
		}
		return cells
	})
	section(p, s.Problems[len(stuck):], screenProblems, "WAITING\tFOR\tWHY", problem)
	section(p, s.Changes, screenChanges, "NEXT\tIN\tCHANGE\tWHY", func(c Change) []string {
		return []string{c.Workload.Title(), duration.HumanDuration(c.At.Sub(s.At)), strings.TrimSuffix(c.From+" -> "+c.To+" in "+c.Cluster, " in "), c.Why}
	})

	notes := slices.Clone(s.Notes)
	if len(stuck) > 0 {
		notes = append(notes, "tidectl doctor says what to do about what is stuck.")
	}
	if len(notes) > 0 {
		fmt.Fprintln(p)
	}
	for _, note := range notes {
		fmt.Fprintln(p, terminal.Plain(note))
	}
	return p.Flush()
}

func (s Status) headline() string {
	t, what := s.Totals, "Hub "
	var parts []string
	if s.Hub.Standalone {
		what = "Standalone cluster "
	} else if !s.MembersHidden() {
		parts = append(parts, fmt.Sprintf("%d of %s Ready", t.ReadyClusters, Count(t.Clusters, "cluster")))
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
	parts = append(parts, workloads, fmt.Sprintf("%d of %s ready", t.Ready, Count(int(t.Desired), "replica")), stuck)
	return what + s.Hub.Server + ": " + strings.Join(parts, ", ") + "."
}

func (s Status) age(since time.Time) string {
	if since.IsZero() {
		return "-"
	}
	return duration.HumanDuration(max(0, s.At.Sub(since)))
}

func (w Workload) where(all bool) string {
	var parts []string
	for i, c := range w.Clusters {
		if i == screenShares && !all {
			parts = append(parts, fmt.Sprint(len(w.Clusters)-i, " more"))
			break
		}
		parts = append(parts, c.Name+" "+fraction(c.Ready, c.Desired))
	}
	return cmp.Or(strings.Join(parts, ", "), "-")
}

func fraction[T int32 | int64](part, whole *T) string {
	text := func(n *T) string {
		if n == nil {
			return "?"
		}
		return fmt.Sprint(*n)
	}
	return text(part) + "/" + text(whole)
}

func (u *Usage) percent() string {
	if u == nil {
		return "?"
	} else if u.Total == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(u.Used)/float64(u.Total))
}
