package dashboard

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/explain/overview"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

// The page is sent one screenful at a time, so its work does not grow with the fleet.
const (
	pageSize = 50
	// glance is the length of each list on the first page, and of the changes shown for one event.
	glance = 6
)

// reply has what every view shows, and the view's own part.
type reply struct {
	At            time.Time       `json:"at"`
	Hub           overview.Hub    `json:"hub"`
	Totals        overview.Totals `json:"totals"`
	MembersHidden bool            `json:"membersHidden,omitempty"`
	Notes         []string        `json:"notes,omitempty"`

	Clusters  []overview.Cluster       `json:"clusters,omitempty"`
	Workloads *page[overview.Workload] `json:"workloads,omitempty"`
	Problems  *page[overview.Problem]  `json:"problems,omitempty"`
	Events    *page[event]             `json:"events,omitempty"`
	Detail    *overview.Detail         `json:"detail,omitempty"`
}

type page[T any] struct {
	Items []T `json:"items"`
	// Number counts from 1, and First is the index of its first item among the Total.
	Number int `json:"number"`
	First  int `json:"first"`
	Total  int `json:"total"`
}

// pageOf returns the nearest page to the one asked for.
func pageOf[T any](all []T, query url.Values, size int) *page[T] {
	number, _ := strconv.Atoi(query.Get("page")) // what is no number is the first
	number = max(1, min(number, (len(all)+size-1)/size))
	first := (number - 1) * size
	return &page[T]{append([]T{}, all[first:min(first+size, len(all))]...), number, first, len(all)}
}

// event is the changes that one cause makes in one namespace at one time.
type event struct {
	At      time.Time         `json:"at"`
	Why     string            `json:"why"`
	Changes []overview.Change `json:"changes"`
	More    int               `json:"more,omitempty"`
}

func serveView(w http.ResponseWriter, r *http.Request, m *overview.Model) {
	query := r.URL.Query()
	words := search(strings.Fields(strings.ToLower(query.Get("q"))))
	out := reply{At: m.At, Hub: m.Hub, Totals: m.Totals, MembersHidden: m.MembersHidden(), Notes: m.Notes}
	switch r.PathValue("view") {
	case "fleet":
		out.Clusters, out.Workloads, out.Problems = m.Clusters, pageOf(m.Workloads, nil, glance), pageOf(m.Problems[:m.Totals.Stuck], nil, glance)
		out.Events = pageOf(events(soonest(m.Timeline().Changes), nil), nil, glance)
	case "workloads":
		state, cluster := overview.State(query.Get("state")), query.Get("cluster")
		out.Workloads = pageOf(keep(m.Workloads, func(w overview.Workload) bool {
			in := func(c why.Cluster) bool { return c.Name == cluster }
			return (state == "" || w.State == state) && (cluster == "" || slices.ContainsFunc(w.Clusters, in)) && words.finds(func() []string {
				texts := []string{w.Title(), string(w.State), w.Why, w.Problem}
				for _, c := range w.Clusters {
					texts = append(texts, c.Name)
				}
				return texts
			})
		}), query, pageSize)
	case "workload":
		out.Detail = m.Detail(overview.Name{Group: query.Get("group"), Kind: query.Get("kind"), Namespace: query.Get("namespace"), Name: query.Get("name")})
	case "timeline":
		timeline := m.Timeline()
		out.Events, out.Notes = pageOf(events(timeline.Changes, words), query, pageSize), slices.Concat(m.Notes, timeline.Notes[:min(glance, len(timeline.Notes))])
		if more := len(timeline.Notes) - glance; more > 0 {
			out.Notes = append(out.Notes, "and "+overview.Count(more, "more note")+", which the workloads' own pages have")
		}
	case "stuck":
		out.Problems = pageOf(keep(m.Problems, func(p overview.Problem) bool {
			return words.finds(func() []string { return []string{p.Object.Title(), p.Message} })
		}), query, pageSize)
	default:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(out) // only a browser that has left can fail it
}

// search is words in lower case, all of which must occur.
type search []string

func (s search) finds(texts func() []string) bool {
	if len(s) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join(texts(), " "))
	return !slices.ContainsFunc(s, func(word string) bool { return !strings.Contains(text, word) })
}

func keep[T any](all []T, wanted func(T) bool) (kept []T) {
	for _, item := range all {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func events(changes []overview.Change, words search) (all []event) {
	type cause struct{ namespace, why string }
	index := map[cause]int{}
	for _, c := range changes {
		if !words.finds(func() []string { return []string{c.Workload.Title(), c.Cluster, c.Why} }) {
			continue
		}
		key := cause{c.Workload.Namespace, c.Why}
		i, known := index[key]
		if !known || !all[i].At.Equal(c.At) {
			i, all = len(all), append(all, event{At: c.At, Why: c.Why})
			index[key] = i
		}
		if len(all[i].Changes) < glance {
			all[i].Changes = append(all[i].Changes, c)
		} else {
			all[i].More++
		}
	}
	return all
}

// soonest spares the first page the grouping of a whole week.
func soonest(changes []overview.Change) []overview.Change {
	var times int
	for i := 1; i < len(changes); i++ {
		if !changes[i].At.Equal(changes[i-1].At) {
			if times++; times == glance {
				return changes[:i]
			}
		}
	}
	return changes
}
