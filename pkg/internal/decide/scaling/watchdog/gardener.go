package watchdog

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Gardener's kinds, which are consulted only where they are served.
var (
	MachineKind = schema.GroupKind{Group: "machine.sapcloud.io", Kind: "Machine"}
	// ClusterKind is named after the dependents' namespace, and holds the Shoot.
	ClusterKind = schema.GroupKind{Group: "extensions.gardener.cloud", Kind: "Cluster"}
)

// shoot is the part of a Shoot that bears on probing.
type shoot struct {
	Metadata struct{ DeletionTimestamp *string }
	Spec     struct {
		Hibernation struct{ Enabled bool }
		Kubernetes  struct {
			KubeControllerManager struct{ NodeMonitorGracePeriod metav1.Duration }
		}
		Provider struct {
			Workers []struct {
				Name                     string
				MachineControllerManager struct{ NodeConditions []string }
			}
		}
	}
	Status struct {
		Hibernated    bool
		LastOperation struct{ Type, State string }
	}
}

// SiteOf reads a namespace's Machines and its Cluster, which may be nil.
func SiteOf(machines []*unstructured.Unstructured, cluster *unstructured.Unstructured) (Site, error) {
	site := Site{Machines: map[string]bool{}, Unhealthy: map[string][]string{}}
	for _, machine := range machines {
		phase, _, _ := unstructured.NestedString(machine.Object, "status", "currentStatus", "phase")
		node := machine.GetLabels()["node"]
		site.Machines[node] = site.Machines[node] || phase != "Failed" && phase != "Terminating"
	}
	if cluster == nil {
		return site, nil
	}
	var s shoot
	embedded, _, _ := unstructured.NestedFieldNoCopy(cluster.Object, "spec", "shoot")
	text, _ := json.Marshal(embedded) // it was decoded from JSON
	if err := json.Unmarshal(text, &s); err != nil {
		return site, fmt.Errorf("reading the Shoot in Cluster %s: %w", cluster.GetName(), err)
	}
	site.Grace = s.Spec.Kubernetes.KubeControllerManager.NodeMonitorGracePeriod.Duration
	for _, pool := range s.Spec.Provider.Workers {
		site.Unhealthy[pool.Name] = pool.MachineControllerManager.NodeConditions
	}
	switch operation := s.Status.LastOperation; {
	case s.Metadata.DeletionTimestamp != nil:
		site.Resting = "the Shoot is being deleted"
	case s.Spec.Hibernation.Enabled || s.Status.Hibernated:
		site.Resting = "the Shoot is hibernated"
	case operation.Type == "Migrate":
		site.Resting = "the Shoot is migrating"
	case len(s.Spec.Provider.Workers) == 0:
		site.Resting = "the Shoot has no workers"
	case operation.Type != "Reconcile" && (operation.Type != "Create" && operation.Type != "Restore" || operation.State != "Succeeded"):
		site.Resting = "the Shoot is not up yet"
	}
	return site, nil
}
