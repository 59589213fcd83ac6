package binding

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

var (
	clusterNames = []string{"a", "b", "c", "d", "e", "f", "z"}
	// selective are placements that read the fleet in every way that there is.
	selective = []string{
		evenly, inA, nowhere, aThenB,
		"placement: {clusterAffinity: {labelSelector: {matchLabels: {tier: one}}}}",
		"placement: {clusterAffinity: {clusterNames: [a, d], labelSelector: {matchExpressions: [{key: tier, operator: DoesNotExist}]}}}",
		"placement: {clusterAffinity: {exclude: [b], fieldSelector: {matchExpressions: [{key: region, operator: In, values: [one]}]}}}",
		"placement: {clusterAffinity: {clusterNames: [a, b, d]}, spreadConstraints: [{spreadByLabel: rack, maxGroups: 1}]}",
		`placement: {clusterAffinity: {clusterNames: [a, b, d]}, replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Weighted,
			weightPreference: {staticWeightList: [{targetCluster: {labelSelector: {matchLabels: {size: one}}}, weight: 3}]}}}`,
		`placement: {clusterAffinities: [{affinityName: own, clusterNames: [a], overflowAffinities: [{affinityName: rented, labelSelector: {matchLabels: {tier: two}}}]}],
			replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Aggregated}}`,
	}
)

// changeCluster replaces one Cluster, and returns it before and after.
func changeCluster(t *rapid.T, h *hub) (old, now *clusterv1alpha1.Cluster) {
	name, value := rapid.SampledFrom(clusterNames).Draw(t, "cluster"), rapid.SampledFrom([]string{"one", "two"}).Draw(t, "value")
	old = h.clusters[name]
	if old == nil {
		return nil, h.join(name).clusters[name]
	}
	now = old.DeepCopy()
	h.clusters[name] = now
	switch what := rapid.SampledFrom([]string{"tier", "rack", "size", "team", "look", "unread", "region", "note", "down", "up", "taint", "unjoin", "gone", "anew", "kinds"}).Draw(t, "what"); what {
	case "region":
		now.Spec.Region = value
	case "note":
		metav1.SetMetaDataAnnotation(&now.ObjectMeta, what, value)
	case "down":
		h.down(name)
	case "up":
		h.cameBack(name).taint(name)
	case "taint":
		h.taint(name, corev1.TaintEffectNoExecute)
	case "unjoin":
		h.unjoin(name, value == "one")
	case "gone":
		delete(h.clusters, name)
	case "anew":
		h.join(name)
	case "kinds":
		now.Status.APIEnablements = nil
	default:
		metav1.SetMetaDataLabel(&now.ObjectMeta, what, value)
	}
	return old, h.clusters[name]
}

// mixedFleet has about as many clusters as a message names, with labels that placements, overrides and the Namespace go by.
func mixedFleet(t *rapid.T) *hub {
	h := newHub(t).join("c").join("d").join("e")
	h.unchecked = true
	for _, name := range clusterNames[:5] {
		h.clusters[name].Labels = rapid.MapOf(rapid.SampledFrom([]string{"tier", "rack", "size", "team", "look"}), rapid.SampledFrom([]string{"one", "two"})).Draw(t, "labels")
	}
	if rapid.Bool().Draw(t, "large") {
		h.join("f").join("g")
	}
	if rapid.Bool().Draw(t, "limited") {
		h.surroundings.Namespace.SetAnnotations(map[string]string{policyv1alpha1.AllowedClustersAnnotation: "team!=two"})
	}
	if rapid.Bool().Draw(t, "overridden") {
		h.surroundings.Overrides = []*override.Policy{new(build.YAML[override.Policy](`{metadata: {name: look}, spec: {overrideRules: [
			{targetCluster: {labelSelector: {matchLabels: {look: one}}}, overriders: {labelsOverrider: [{operator: add, value: {by: label}}]}},
			{targetCluster: {fieldSelector: {matchExpressions: [{key: region, operator: In, values: [one]}]}}, overriders: {labelsOverrider: [{operator: add, value: {by: region}}]}}]}}`))}
	}
	h.objects[shop] = h.surroundings.Namespace
	return h
}

// outcome answers a decision's questions, and commits nothing.
func (h *hub) outcome(ref model.Ref) Outcome {
	var answers Answers
	for {
		o := Decide(h.snapshot(ref, answers), h.now)
		if !o.Ask.Any() {
			return o
		}
		answers = h.answer(ref, o.Ask, answers)
	}
}

func encoded(value any) string {
	text, _ := json.MarshalIndent(value, "", " ") // an Outcome always encodes
	return string(text)
}

func TestAChangeThatDoesNotConcernADecisionLeavesItAsItIs(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		h := mixedFleet(t)
		h.create(settings, "").create(data, "").policy(web, withDeps+rapid.SampledFrom(selective).Draw(t, "placement")).create(web, usingBoth).settle()
		stopped := func() model.Wait {
			return h.snapshot(web, Answers{}).Fleet.forDecision().outage(h.memory.Outage, h.now).Stops(h.now)
		}
		for range 8 {
			switch rapid.IntRange(0, 4).Draw(t, "meanwhile") {
			case 0:
				h.pass(web).pass(settings).pass(shop).deliver()
			case 1:
				h.scale(web, rapid.IntRange(0, 150).Draw(t, "count"))
			}
			refs, wasStopped := []model.Ref{web, settings, shop}, stopped()
			before := []Outcome{h.outcome(web), h.outcome(settings), h.outcome(shop)}
			old, now := changeCluster(t, h)
			others := len(h.clusters)
			if now != nil {
				others--
			}
			change := ChangeOf(old, now, others)
			change.Outage = stopped() != wasStopped
			for i, ref := range refs {
				if before[i].Read.ConcernedBy(change) {
					continue
				}
				after := h.outcome(ref)
				if was, is := encoded(before[i]), encoded(after); was != is {
					t.Fatalf("%s is decided otherwise: %s", ref, gocmp.Diff(was, is))
				}
				if !reflect.DeepEqual(before[i].Read, after.Read) {
					t.Fatalf("%s read %+v, and now reads %+v", ref, before[i].Read, after.Read)
				}
			}
		}
	})
}

func TestAPlacementNeedsOnlyTheClustersInItsReach(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		h := mixedFleet(t)
		for range 4 {
			changeCluster(t, h)
		}
		spec := build.YAML[policyv1alpha1.PropagationSpec]("{" + rapid.SampledFrom(selective).Draw(t, "placement") + "}")
		whole := placement.Input{
			GVK: kinds[0].GVK, Replicas: new(rapid.Int32Range(0, 9).Draw(t, "count")), Placement: spec.Placement,
			Clusters: slices.Collect(maps.Values(h.clusters)), Free: func(*clusterv1alpha1.Cluster) int32 { return 3 },
			Current: []workv1alpha2.TargetCluster{{Name: rapid.SampledFrom(clusterNames).Draw(t, "current"), Replicas: 2}},
		}
		narrow := whole
		NewFleet(whole.Clusters).forDecision().narrow(&narrow)
		want, got := placement.Place(whole), placement.Place(narrow)
		want.Rejected, got.Rejected = nil, nil
		if len(h.clusters) > placement.MostExplained && want.Failure != nil && got.Failure != nil && want.Failure.Reason == workv1alpha2.ReasonNoClusterFit {
			got.Failure.Message = want.Failure.Message
		}
		if diff := gocmp.Diff(want, got); diff != "" {
			t.Fatalf("%s", diff)
		}
	})
}

func TestInALargeFleetAFailureNamesOnlyTheClustersThatCouldBeChosen(t *testing.T) {
	for spec, want := range map[string]string{
		inB:     "b has the untolerated taint test:NoSchedule; no other matches its cluster affinity",
		nowhere: "none that has joined the hub matches its cluster affinity",
	} {
		h := newHub(t).join("c").join("d").join("e").join("f").taint("b", corev1.TaintEffectNoSchedule).policy(web, spec).create(web, fourPods).settle()
		if got := h.plans[web].Origin.Failure.Message; got != "no cluster fits spec.placement; change the policy or the clusters: "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAfterAFinalWriteTheNextDecisionFindsNothingToDo(t *testing.T) {
	var finals int
	property.Check(t, func(t *rapid.T) {
		h := afterRandomSteps(t)
		if h.objects[web] == nil {
			return
		}
		for range 3 {
			first := h.scale(web, rapid.IntRange(0, 12).Draw(t, "count")).pass(web).last
			if !first.Final {
				h.deliver()
				continue
			}
			finals++
			first.Writes, first.Room, first.Events, first.Final, first.Plan.Fresh = nil, Room{}, nil, false, false
			second := h.outcome(web)
			if was, is := encoded(first), encoded(second); was != is || !reflect.DeepEqual(first.Read, second.Read) {
				t.Fatalf("read %+v and %+v: %s", first.Read, second.Read, gocmp.Diff(was, is))
			}
		}
	})
	if finals == 0 {
		t.Error("no write was final")
	}
}
