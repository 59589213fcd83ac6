package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tideway-io/tideway/pkg/internal/kube/kubeconfig"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/simulator"
)

// mostLoad keeps a total in thousandths within 64 bits, with room to add some up.
var mostLoad = resource.MustParse("1P")

// LoadChange sets or clears one workload's loads.
type LoadChange struct {
	// Workload is KIND/NAME. Member is empty for the whole fleet.
	Namespace, Workload, Member string
	// Totals are by metric. Without any, the workload's loads are cleared.
	Totals map[string]resource.Quantity
	// Queues name those of the Totals that no pod carries.
	Queues []string
}

// loadOrder is a LoadChange whose workload has been found.
type loadOrder struct {
	Workload simulator.Load
	Totals   map[string]resource.Quantity
	Queues   []string
}

func (f Folder) loadsPath() string { return f.path("data", "loads.json") }

// Loads returns every load that is set. They outlast the processes.
func (f Folder) Loads() (loads []simulator.Load, err error) {
	if _, err := f.load(); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(f.loadsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && json.Unmarshal(text, &loads) != nil {
		err = fmt.Errorf("%s is damaged; delete it to clear every load", f.loadsPath())
	}
	return loads, err
}

// ChangeLoad returns when the metrics APIs show the change.
func (f Folder) ChangeLoad(ctx context.Context, change LoadChange) error {
	s, err := f.loadRunning()
	if err != nil {
		return err
	}
	if members := s.clusters()[1:]; change.Member != "" && !slices.Contains(members, change.Member) {
		return fmt.Errorf("the sandbox has no member %q; it has %s", change.Member, strings.Join(members, ", "))
	}
	for metric, total := range change.Totals {
		if total.Sign() < 0 || total.Cmp(mostLoad) > 0 {
			return fmt.Errorf("the load of %s must be from 0 to %s", metric, &mostLoad)
		}
	}
	workload, err := f.findWorkload(ctx, s, change)
	if err != nil {
		// The load of a workload that is gone is cleared by the name under which it is listed.
		loads, _ := f.Loads()
		i := slices.IndexFunc(loads, func(l simulator.Load) bool {
			return l.Namespace == change.Namespace && strings.EqualFold(l.Kind+"/"+l.Name, change.Workload)
		})
		if i < 0 || len(change.Totals) > 0 {
			return err
		}
		workload = simulator.Load{Namespace: change.Namespace, Kind: loads[i].Kind, Name: loads[i].Name, Selector: loads[i].Selector, Member: change.Member}
	}
	order, err := json.Marshal(loadOrder{workload, change.Totals, change.Queues})
	if err == nil {
		_, err = f.call(ctx, "load", url.Values{"order": {string(order)}})
	}
	return err
}

// findWorkload asks the members too, since a workload need not be on the hub, and a custom one has its selector only
// where it runs.
func (f Folder) findWorkload(ctx context.Context, s *state, change LoadChange) (found simulator.Load, first error) {
	for _, cluster := range s.clusters() {
		config, err := kubeconfig.Load(f.path("data", cluster, adminKubeconfig), "")
		if err != nil {
			return found, err
		}
		object, err := lookup.Find(ctx, config, change.Namespace, change.Workload)
		switch {
		case err != nil:
		case object.Scale == nil || object.Scale.Status.Selector == "":
			err = fmt.Errorf("%s has no scale subresource that selects pods; name a workload, such as deployment/web", change.Workload)
		default:
			return simulator.Load{
				Namespace: change.Namespace, Kind: object.GetKind(), Name: object.GetName(), Selector: object.Scale.Status.Selector, Member: change.Member,
			}, nil
		}
		if first == nil {
			first = err
		}
	}
	return found, first
}

func (s *supervisor) handleLoad(w http.ResponseWriter, r *http.Request) {
	var order loadOrder
	err := json.Unmarshal([]byte(r.FormValue("order")), &order)
	if err == nil {
		err = s.changeLoad(order)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func (s *supervisor) changeLoad(order loadOrder) error {
	s.loading.Lock()
	defer s.loading.Unlock()
	loads, err := s.Folder.Loads()
	if err != nil {
		return err
	}
	if len(order.Totals) == 0 {
		loads = slices.DeleteFunc(loads, order.Workload.Covers)
	}
	for _, metric := range slices.Sorted(maps.Keys(order.Totals)) {
		load := order.Workload
		load.Metric, load.Total = metric, order.Totals[metric]
		load.Queue = slices.Contains(order.Queues, metric)
		loads = append(slices.DeleteFunc(loads, load.Covers), load)
	}
	text, err := json.MarshalIndent(loads, "", "  ")
	if err == nil {
		err = writeFile(s.Folder.loadsPath(), append(text, '\n'))
	}
	if err == nil {
		s.fleet.SetLoads(loads)
	}
	return err
}
