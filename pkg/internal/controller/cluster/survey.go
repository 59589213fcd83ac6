package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/capacity"
	"github.com/tideway-io/tideway/pkg/internal/conditions"
)

const (
	requestTimeout = 15 * time.Second
	pageSize       = 500
)

// apiList is one discovery's result.
type apiList struct {
	served []clusterv1alpha1.APIEnablement
	// silent are the group versions that did not answer.
	silent []string
}

// collect reports twice: first what placement needs, which is quick, and then the capacity, which may not be.
func (m *monitor) collect(ctx context.Context) error {
	quick, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	typed := m.connection.Typed
	system, err := typed.CoreV1().Namespaces().Get(quick, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading the member's identity: %w", err)
	}
	if m.id != "" && string(system.UID) != m.id {
		m.update(func(f *findings) { f.verified = false })
		return fmt.Errorf("spec.apiEndpoint leads to the cluster %s, not to spec.id; correct it, or unjoin and join again", system.UID)
	}
	var info version.Info
	body, err := typed.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(quick)
	if err == nil {
		err = json.Unmarshal(body, &info)
	}
	if err != nil {
		return fmt.Errorf("reading the member's version: %w", err)
	}
	apis, err := discoverAPIs(quick, typed.Discovery())
	if err != nil {
		return fmt.Errorf("discovering the member's APIs: %w", err)
	}
	m.update(func(f *findings) {
		f.verified, f.version, f.apis, f.survey = true, info.GitVersion, apis, cmp.Or(f.survey, new(ready()))
	})

	tally, began := &capacity.Tally{}, time.Now()
	err = eachPage(ctx, "", typed.CoreV1().Nodes().List, func(page *corev1.NodeList) {
		for i := range page.Items {
			tally.AddNode(&page.Items[i])
		}
	})
	if err == nil {
		err = eachPage(ctx, "status.phase!=Succeeded,status.phase!=Failed", typed.CoreV1().Pods("").List, func(page *corev1.PodList) {
			for i := range page.Items {
				tally.AddPod(&page.Items[i])
			}
		})
	}
	if err != nil {
		return fmt.Errorf("summing the member's capacity: %w", err)
	}
	m.update(func(f *findings) { f.tally, f.counted, f.survey = tally, began, new(ready()) })
	return nil
}

func eachPage[L metav1.ListInterface](ctx context.Context, fields string, list func(context.Context, metav1.ListOptions) (L, error), use func(L)) error {
	for options := (metav1.ListOptions{FieldSelector: fields, Limit: pageSize}); ; {
		request, cancel := context.WithTimeout(ctx, requestTimeout)
		page, err := list(request, options)
		cancel()
		if err != nil {
			return err
		}
		use(page)
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return nil
		}
	}
}

func discoverAPIs(ctx context.Context, client discovery.DiscoveryInterfaceWithContext) (*apiList, error) {
	apis := &apiList{}
	_, lists, err := client.ServerGroupsAndResourcesWithContext(ctx)
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		for groupVersion := range maps.Keys(partial.Groups) {
			apis.silent = append(apis.silent, groupVersion.String())
		}
		slices.Sort(apis.silent)
	} else if err != nil {
		return nil, err
	}
	for _, list := range lists {
		api := clusterv1alpha1.APIEnablement{GroupVersion: list.GroupVersion}
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				api.Resources = append(api.Resources, clusterv1alpha1.APIResource{Name: resource.Name, Kind: resource.Kind})
			}
		}
		slices.SortFunc(api.Resources, func(a, b clusterv1alpha1.APIResource) int { return cmp.Compare(a.Name, b.Name) })
		if !slices.Contains(apis.silent, api.GroupVersion) {
			apis.served = append(apis.served, api)
		}
	}
	return apis, nil
}

// describe puts into a Cluster's status whatever has been found so far.
func (f findings) describe(cluster *clusterv1alpha1.Cluster) {
	status := &cluster.Status
	if f.tally != nil {
		status.NodeSummary, status.ResourceSummary = f.tally.Result(cluster.Spec.ResourceModels)
	}
	if f.apis == nil {
		return
	}
	// A group that does not answer is unknown, not absent.
	known := slices.DeleteFunc(slices.Clone(status.APIEnablements), func(api clusterv1alpha1.APIEnablement) bool {
		return !slices.Contains(f.apis.silent, api.GroupVersion)
	})
	status.KubernetesVersion, status.APIEnablements = f.version, slices.Concat(known, f.apis.served)
	slices.SortFunc(status.APIEnablements, func(a, b clusterv1alpha1.APIEnablement) int { return cmp.Compare(a.GroupVersion, b.GroupVersion) })

	reason, message := clusterv1alpha1.ReasonAPIEnablementsComplete, "every API group answered"
	if len(status.APIEnablements) == 0 {
		reason, message = clusterv1alpha1.ReasonAPIEnablementsEmpty, "no API group answered"
	} else if len(f.apis.silent) > 0 {
		reason, message = clusterv1alpha1.ReasonAPIEnablementsPartial, "no answer from "+strings.Join(f.apis.silent, ", ")
	}
	conditions.Set(&status.Conditions, cluster.Generation, conditions.Of(clusterv1alpha1.ClusterConditionCompleteAPIEnablements,
		reason == clusterv1alpha1.ReasonAPIEnablementsComplete, reason, message))
}
