package moves

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/explain/preview"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// Report is what a command has done, or in a dry run would do.
type Report struct {
	Moves []Workload `json:"moves"`
	// Blocked are the workloads that cannot move.
	Blocked []Workload `json:"blocked"`
	// Skipped are those that a selector matched, and that move only if they are named.
	Skipped []Workload `json:"skipped,omitempty"`
	// Unchanged counts those whose placement from scratch is the one that they have.
	Unchanged int `json:"unchanged,omitempty"`
	// Kept counts, by kind, the objects that keep their copies in a drained cluster, since they have no replicas or have finished.
	Kept  map[string]int `json:"kept,omitempty"`
	Notes []string       `json:"notes,omitempty"`
}

// Workload is one template.
type Workload struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// From and To are its shares by cluster.
	From    map[string]int32 `json:"from,omitempty"`
	To      map[string]int32 `json:"to,omitempty"`
	Reason  model.Reason     `json:"reason,omitempty"`
	Message string           `json:"message,omitempty"`

	// hasCount is false if its shares mean nothing.
	hasCount bool
}

// NewReport returns an empty one.
func NewReport() *Report {
	return &Report{Moves: []Workload{}, Blocked: []Workload{}, Kept: map[string]int{}}
}

// workloadOf has only From.
func workloadOf(b *bindings.Binding) Workload {
	ref := bindings.Ref(b)
	hasCount := b.Spec.Replicas > 0 || b.Spec.ReplicaRequirements != nil
	return Workload{Kind: ref.GroupKind.Kind, Namespace: ref.Namespace, Name: ref.Name, From: sharesOf(b), hasCount: hasCount}
}

func sharesOf(b *bindings.Binding) map[string]int32 {
	shares := make(map[string]int32, len(b.Spec.Clusters))
	for _, target := range b.Spec.Clusters {
		shares[target.Name] = target.Replicas
	}
	return shares
}

// add files a workload by where it has come to. One that is still on its way counts as a move.
func (r *Report) add(w Workload, v verdict) {
	switch v.state {
	case blocked:
		w.To, w.Reason, w.Message = nil, v.why.Reason, v.why.Message
		r.Blocked = append(r.Blocked, w)
	case kept:
		r.Kept[w.Kind]++
	case unchanged:
		r.Unchanged++
	default:
		r.Moves = append(r.Moves, w)
	}
}

// addPreview takes the verdict on the binding that the hub would write.
func (r *Report) addPreview(move preview.Move, v verdict) {
	w := workloadOf(move.Before)
	w.To = sharesOf(move.After)
	if v.state == done && maps.Equal(w.From, w.To) {
		v.state = unchanged
	}
	r.add(w, v)
}

func (r *Report) sort() {
	for _, list := range [][]Workload{r.Moves, r.Blocked, r.Skipped} {
		slices.SortFunc(list, compareWorkloads)
	}
}

func compareWorkloads(a, b Workload) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
}

func (w Workload) title() string {
	return w.Kind + " " + strings.TrimPrefix(w.Namespace+"/"+w.Name, "/")
}

// change names the clusters whose shares differ, as in "east 2 -> 0, west 2 -> 4".
func (w Workload) change() string {
	const mostNamed = 8
	clusters := slices.AppendSeq(slices.Collect(maps.Keys(w.From)), maps.Keys(w.To))
	slices.Sort(clusters)
	var parts []string
	for _, cluster := range slices.Compact(clusters) {
		from, had := w.From[cluster]
		to, has := w.To[cluster]
		switch {
		case w.hasCount && from != to:
			parts = append(parts, fmt.Sprintf("%s %d -> %d", cluster, from, to))
		case had && !has:
			parts = append(parts, "leaves "+cluster)
		case has && !had:
			parts = append(parts, "goes to "+cluster)
		}
	}
	if len(parts) > mostNamed {
		parts = append(parts[:mostNamed], fmt.Sprintf("and %d more", len(parts)-mostNamed))
	}
	return cmp.Or(strings.Join(parts, ", "), "already on its way")
}

// Print is for a dry run.
func (r *Report) Print(out io.Writer) error {
	if len(r.Moves) == 0 {
		fmt.Fprintln(out, "Nothing would move.")
	}
	printTable(out, "Would move:", r.Moves, Workload.change)
	return r.PrintRest(out)
}

// PrintRest leaves out the moves, which a command has printed as they happened.
func (r *Report) PrintRest(out io.Writer) error {
	why := func(w Workload) string { return string(w.Reason) + ": " + w.Message }
	printTable(out, "Cannot move:", r.Blocked, why)
	printTable(out, "Skipped:", r.Skipped, why)
	var lines, kinds []string
	if r.Unchanged > 0 {
		lines = append(lines, fmt.Sprintf("Unchanged: %d", r.Unchanged))
	}
	for _, kind := range slices.Sorted(maps.Keys(r.Kept)) {
		kinds = append(kinds, fmt.Sprintf("%s (%d)", kind, r.Kept[kind]))
	}
	if len(kinds) > 0 {
		lines = append(lines, "Staying, with no replicas to move: "+strings.Join(kinds, ", "))
	}
	for _, note := range r.Notes {
		lines = append(lines, "Note: "+note)
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(out, terminal.Plain(line)); err != nil {
			return err
		}
	}
	return nil
}

// printTable prints nothing if there is no workload.
func printTable(out io.Writer, heading string, workloads []Workload, describe func(Workload) string) {
	if len(workloads) == 0 {
		return
	}
	fmt.Fprintln(out, heading)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, w := range workloads {
		fmt.Fprintf(table, "  %s\t%s\n", terminal.Plain(w.title()), terminal.Plain(describe(w)))
	}
	_ = table.Flush() // as for the lines before it, nothing can be done about a closed output
}

// Err is an error if any workload cannot move, but for some reasons.
func (r *Report) Err(ignored ...model.Reason) error {
	var count int
	for _, w := range r.Blocked {
		if !slices.Contains(ignored, w.Reason) {
			count++
		}
	}
	if count == 0 {
		return nil
	}
	return fmt.Errorf("%s cannot move", workloads(count))
}

func workloads(count int) string {
	if count == 1 {
		return "1 workload"
	}
	return fmt.Sprintf("%d workloads", count)
}
