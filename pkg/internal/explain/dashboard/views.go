package dashboard

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/cron"
	"github.com/tideway-io/tideway/pkg/internal/explain/overview"
)

// The page is sent one screenful at a time, so its work does not grow with the fleet.
const (
	pageSize = 50
	// glance is the length of each list on the first page, and of the changes shown for one event.
	glance = 6
	// bannerFreezes is how many freezes get a banner. A workload's page names its own.
	bannerFreezes = 3
)

// reply has what every view shows, and the view's own part.
type reply struct {
	At               time.Time       `json:"at"`
	Hub              overview.Hub    `json:"hub"`
	Totals           overview.Totals `json:"totals"`
	MembersHidden    bool            `json:"membersHidden,omitempty"`
	PlacementsHidden bool            `json:"placementsHidden,omitempty"`
	Notes            []string        `json:"notes,omitempty"`
	// Freezes are the first of those in effect.
	Freezes *page[overview.Freeze] `json:"freezes"`

	Clusters  []overview.Cluster       `json:"clusters,omitempty"`
	Workloads *page[overview.Workload] `json:"workloads,omitempty"`
	Problems  *page[overview.Problem]  `json:"problems,omitempty"`
	Events    *page[event]             `json:"events,omitempty"`
	Detail    *overview.Detail         `json:"detail,omitempty"`
	// Found counts the workloads or the problems that the search and the cluster leave, by state.
	Found map[overview.State]int `json:"found"`
}

func serveView(w http.ResponseWriter, r *http.Request, m *overview.Model) {
	query := r.URL.Query()
	out := reply{
		At: m.At, Hub: m.Hub, Totals: m.Totals, MembersHidden: m.MembersHidden(), PlacementsHidden: m.PlacementsHidden, Notes: m.Notes,
		Freezes: pageOf(m.Freezes, nil, bannerFreezes), Found: map[overview.State]int{},
	}
	switch r.PathValue("view") {
	case "fleet":
		out.addFleet(m)
	case "workloads":
		out.addWorkloads(m, query)
	case "workload":
		out.Detail = m.Detail(nameIn(query), zoneIn(query))
	case "timeline":
		out.addTimeline(m, query)
	case "stuck":
		out.addProblems(m, query)
	default:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(out) // only a browser that has left can fail it
}

func nameIn(query url.Values) overview.Name {
	return overview.Name{Group: query.Get("group"), Kind: query.Get("kind"), Namespace: query.Get("namespace"), Name: query.Get("name")}
}

func wordsIn(query url.Values) search { return strings.Fields(strings.ToLower(query.Get("q"))) }

// zoneIn is the browser's. For one that is not known here it is UTC, which each time then says.
func zoneIn(query url.Values) *time.Location {
	zone, err := cron.Zone(query.Get("zone"))
	if err != nil {
		return time.UTC
	}
	return zone
}

func (out *reply) addFleet(m *overview.Model) {
	out.Clusters = m.Clusters
	out.Workloads = pageOf(m.Workloads, nil, glance)
	out.Problems = pageOf(m.Problems[:m.Totals.Stuck], nil, glance)
	out.Events = pageOf(events(soonest(m.Timeline().Changes)), nil, glance)
}

func (out *reply) addWorkloads(m *overview.Model, query url.Values) {
	words, cluster, state := wordsIn(query), query.Get("cluster"), overview.State(query.Get("state"))
	found := keep(m.Workloads, func(w overview.Workload) bool {
		inCluster := cluster == "" || slices.ContainsFunc(w.Clusters, func(c overview.Copy) bool { return c.Name == cluster })
		return inCluster && words.finds(func() []string { return textsOf(w) })
	})
	for _, w := range found {
		out.Found[w.State]++
	}
	shown := keep(found, func(w overview.Workload) bool { return state == "" || w.State == state })
	out.Workloads = pageOf(shown, query, pageSize)
}

// textsOf is all that a search finds a workload by.
func textsOf(w overview.Workload) []string {
	texts := append([]string{w.Title(), string(w.State), w.Why, w.Problem}, w.Sources...)
	if w.Rollout != nil {
		texts = append(texts, "rollout", string(w.Rollout.Phase), w.Rollout.Stage, w.Rollout.Message)
	}
	for _, c := range w.Clusters {
		texts = append(texts, c.Name, c.Problem)
	}
	return texts
}

// addTimeline shows one workload's changes if the query has a name, one event's if it has a time, and otherwise all.
func (out *reply) addTimeline(m *overview.Model, query url.Values) {
	words := wordsIn(query)
	if query.Has("name") {
		var changes []overview.Change
		if detail := m.Detail(nameIn(query), time.UTC); detail != nil {
			changes = detail.Week.Changes
		}
		out.Events = pageOf(oneByOne(matching(changes, words)), query, pageSize)
		return
	}

	timeline := m.Timeline()
	changes := matching(timeline.Changes, words)
	if at, err := time.Parse(time.RFC3339, query.Get("at")); err == nil {
		changes = keep(changes, func(c overview.Change) bool {
			return c.At.Equal(at) && c.Why == query.Get("why") && c.Workload.Namespace == query.Get("namespace")
		})
		out.Events = pageOf(oneByOne(changes), query, pageSize)
		return
	}

	out.Events = pageOf(events(changes), query, pageSize)
	out.Notes = slices.Concat(m.Notes, timeline.Notes[:min(glance, len(timeline.Notes))])
	if more := len(timeline.Notes) - glance; more > 0 {
		out.Notes = append(out.Notes, "and "+overview.Count(more, "more note")+", which the workloads' own pages have")
	}
}

func (out *reply) addProblems(m *overview.Model, query url.Values) {
	words := wordsIn(query)
	found := keep(m.Problems, func(p overview.Problem) bool {
		return words.finds(func() []string {
			texts := []string{p.Object.Title(), p.Message, p.Remedy}
			for _, c := range p.Causes {
				texts = append(texts, c.Cluster, c.Message)
			}
			return texts
		})
	})
	for _, p := range found {
		out.Found[p.Severity]++
	}
	out.Problems = pageOf(found, query, pageSize)
}
