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
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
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

// survey reports twice: first what placement needs, which is quick, and then the capacity, which may not be. Only the
// identity is needed for the rest, so each other read fails and backs off by itself.
func (m *monitor) survey(ctx context.Context) (pause time.Duration) {
	began := m.runtime.Now()
	if !m.identify(ctx) {
		return probeEvery
	}
	m.versionRead.try(ctx, m.runtime, "reading the member's version", m.readVersion)
	m.apisRead.try(ctx, m.runtime, "discovering the member's APIs", m.readAPIs)
	m.update(func(f *findings) { f.access = new(ready()) })
	m.tallyRead.try(ctx, m.runtime, "listing the member's nodes and pods", m.readTally)

	failures := []string{m.versionRead.failure, m.apisRead.failure, m.tallyRead.failure}
	failures = slices.DeleteFunc(failures, func(failure string) bool { return failure == "" })
	m.update(func(f *findings) { f.surveyed, f.failures = true, failures })
	if len(failures) == 0 {
		m.pause = m.durations.pauseAfter(m.runtime.Since(began))
	}
	return max(m.pause, surveyEvery)
}

// identify says whether the member has just proved to be the one that the Cluster names. No answer changes no verdict.
func (m *monitor) identify(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	system, err := m.connection.Typed.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	switch {
	case err != nil:
		failure := describeFailure("reading the member's identity, which is namespace kube-system", err)
		m.update(func(f *findings) {
			f.surveyed, f.failures = true, []string{failure}
			if refused(err) {
				f.access = new(notReady(clusterv1alpha1.ReasonStatusCollectionFailed, errors.New(failure)))
			}
		})
		return false
	case m.id != "" && string(system.UID) != m.id:
		err = fmt.Errorf("spec.apiEndpoint leads to the cluster %s, not to spec.id; correct it, or unjoin and join again", system.UID)
		m.update(func(f *findings) {
			f.surveyed, f.failures = true, []string{err.Error()}
			f.verified, f.access = false, new(notReady(clusterv1alpha1.ReasonStatusCollectionFailed, err))
		})
		return false
	case !m.findings().verified:
		m.update(func(f *findings) { f.verified, f.surveyed, f.failures = true, false, nil })
	}
	return true
}

func (m *monitor) readVersion(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := m.connection.Typed.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(ctx)
	if err != nil {
		return err
	}
	var info version.Info
	if err := json.Unmarshal(body, &info); err != nil {
		return err
	}
	m.record(func(f *findings) { f.version = info.GitVersion })
	return nil
}

func (m *monitor) readAPIs(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	apis, err := discoverAPIs(ctx, m.connection.Typed.Discovery())
	if err != nil {
		return err
	}
	m.record(func(f *findings) { f.apis = apis })
	return nil
}

// readTally keeps no sums unless it has seen every node and pod: a part of them would show room that is not there.
func (m *monitor) readTally(ctx context.Context) error {
	core := m.connection.Typed.CoreV1()
	tally, began := &capacity.Tally{}, m.runtime.Now()
	err := eachPage(ctx, "", core.Nodes().List, func(page *corev1.NodeList) {
		for i := range page.Items {
			tally.AddNode(&page.Items[i])
		}
	})
	if err != nil {
		return err
	}
	err = eachPage(ctx, "status.phase!=Succeeded,status.phase!=Failed", core.Pods("").List, func(page *corev1.PodList) {
		for i := range page.Items {
			tally.AddPod(&page.Items[i])
		}
	})
	if err != nil {
		return err
	}
	m.record(func(f *findings) { f.tally, f.counted = tally, began })
	return nil
}

func eachPage[L metav1.ListInterface](ctx context.Context, fields string, list func(context.Context, metav1.ListOptions) (L, error), use func(L)) error {
	options := metav1.ListOptions{FieldSelector: fields, Limit: pageSize}
	for {
		request, cancel := context.WithTimeout(ctx, requestTimeout)
		page, err := list(request, options)
		cancel()
		if err != nil {
			return err
		}
		use(page)
		options.Continue = page.GetContinue()
		if options.Continue == "" {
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
func (f findings) describe(cluster *clusterv1alpha1.Cluster, now time.Time) {
	status := &cluster.Status
	if f.tally != nil {
		status.NodeSummary, status.ResourceSummary = f.tally.Result(cluster.Spec.ResourceModels)
	}
	status.KubernetesVersion = cmp.Or(f.version, status.KubernetesVersion)
	if f.apis == nil {
		return
	}
	// A group that does not answer is unknown, not absent.
	known := slices.DeleteFunc(slices.Clone(status.APIEnablements), func(api clusterv1alpha1.APIEnablement) bool {
		return !slices.Contains(f.apis.silent, api.GroupVersion)
	})
	status.APIEnablements = slices.Concat(known, f.apis.served)
	slices.SortFunc(status.APIEnablements, func(a, b clusterv1alpha1.APIEnablement) int { return cmp.Compare(a.GroupVersion, b.GroupVersion) })

	reason, message := clusterv1alpha1.ReasonAPIEnablementsComplete, "every API group answered"
	if len(status.APIEnablements) == 0 {
		reason, message = clusterv1alpha1.ReasonAPIEnablementsEmpty, "no API group answered"
	} else if len(f.apis.silent) > 0 {
		reason, message = clusterv1alpha1.ReasonAPIEnablementsPartial, "no answer from "+strings.Join(f.apis.silent, ", ")
	}
	conditions.Set(&status.Conditions, cluster.Generation, now, conditions.Of(clusterv1alpha1.ClusterConditionCompleteAPIEnablements,
		reason == clusterv1alpha1.ReasonAPIEnablementsComplete, reason, message))
}
