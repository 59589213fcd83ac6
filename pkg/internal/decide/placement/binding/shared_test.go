package binding

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const usingSettings = "spec: {replicas: 400, template: {spec: {containers: [{name: app}], volumes: [{name: a, configMap: {name: settings}}]}}}"

func longName(i int) string { return fmt.Sprintf("m%047d", i) }

// sharedByMany has settings follow db and copies of its binding to all clusters, and web to the first half of them. Only db
// and web have templates.
func sharedByMany(t testingT, clusters, copies int) *hub {
	h := newHub(t)
	h.unchecked = true
	clear(h.clusters)
	for i := range clusters {
		h.join(longName(i))
		h.clusters[longName(i)].Labels = map[string]string{"half": fmt.Sprint(2 * i / clusters)}
	}
	h.create(settings, "").policy(db, withDeps+evenly).create(db, usingSettings).scale(db, 2*clusters).pass(db)
	h.policy(web, withDeps+`preserveResourcesOnDeletion: true, placement: {clusterAffinity: {labelSelector: {matchLabels: {half: "0"}}}}`)
	h.create(web, usingSettings).pass(web)
	for i := range copies {
		b := h.BindingOf(db).DeepCopy()
		b.Name, b.Spec.Resource.Name = fmt.Sprintf("app-%d-statefulset", i), fmt.Sprint("app-", i)
		h.bindings[b.Name] = b
	}
	return h.pass(settings)
}

func recordOf(t *testing.T, b *bindings.Binding) bindings.Record {
	t.Helper()
	r, err := bindings.ReadRecord(b)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestADependencyOfManyWideWorkloadsFits(t *testing.T) {
	h := sharedByMany(t, 1000, 40)
	text, err := json.Marshal(h.BindingOf(settings))
	if err != nil || len(text) > 200<<10 || len(h.plans[settings].Targets) != 1000 {
		t.Errorf("its binding has %d bytes and its plan %d clusters, with the error %v", len(text), len(h.plans[settings].Targets), err)
	}
	if h.scale(db, 3000).pass(db).watch().pass(settings); h.writes > 0 {
		t.Error("a scale of a parent rewrites it")
	}
}

func TestEveryClusterThatLeftWithUsersIsRememberedThoughNotEveryUser(t *testing.T) {
	const leaving = 30
	h := sharedByMany(t, 2*leaving+2, 40)
	for i := range leaving {
		h.unjoin(longName(i), false).pass(settings)
	}
	r := recordOf(t, h.BindingOf(settings))
	for i := range leaving {
		if len(r.LeftBehindIn(longName(i))) == 0 {
			t.Errorf("the users in cluster %d are forgotten, so that its copy could be deleted under them", i)
		}
	}
	first, last := r.LeftBehindIn(longName(0)), r.LeftBehindIn(longName(leaving-1))
	if !slices.Equal(first, []string{bindings.UnnamedUsers}) || len(last) != 42 || len(r.LeftBehind) > mostNamedUsers+leaving {
		t.Errorf("of %d users, the first cluster has %v and the last %d", len(r.LeftBehind), first, len(last))
	}
}

func TestAFoldedListStillKnowsEachParentsClusters(t *testing.T) {
	const clusters, parent = 200, "web-deployment"
	var firstHalf []string
	for i := range clusters / 2 {
		firstHalf = append(firstHalf, longName(i))
	}
	start := func(t *testing.T) *hub {
		h := sharedByMany(t, clusters, 50)
		if list := h.BindingOf(settings).Spec.RequiredBy; list[len(list)-1].Name != parent || len(list[len(list)-1].Clusters) > 0 {
			t.Fatal("the list is not folded")
		}
		return h
	}

	t.Run("a preserved one releases only its own", func(t *testing.T) {
		h := start(t).remove(web).loseBinding(web).pass(settings)
		if got := recordOf(t, h.BindingOf(settings)).Released; !slices.Equal(got, firstHalf) {
			t.Errorf("%d clusters are released", len(got))
		}
	})
	t.Run("an unjoin leaves only those behind that ran there", func(t *testing.T) {
		first, last := longName(0), longName(clusters-1)
		r := recordOf(t, start(t).unjoin(first, false).unjoin(last, false).pass(settings).BindingOf(settings))
		if inFirst, inLast := r.LeftBehindIn(first), r.LeftBehindIn(last); len(inFirst) != 52 || len(inLast) != 51 || slices.Contains(inLast, parent) {
			t.Errorf("%d are left in the first cluster, and %d in the last", len(inFirst), len(inLast))
		}
	})
	for name, damage := range map[string]func(*hub, model.Ref) *hub{
		"one whose binding is lost keeps its own":       (*hub).loseBinding,
		"one whose record cannot be read keeps its own": func(h *hub, ref model.Ref) *hub { return withoutClusters(h, ref).setRecord(ref, "?") },
	} {
		t.Run(name, func(t *testing.T) {
			h := damage(start(t), web)
			if got := requiredWithoutOthers(h); !slices.Equal(got, firstHalf) {
				t.Errorf("once the others have gone, it is required in %d clusters", len(got))
			}
		})
	}

	dropMasks := func(b *bindings.Binding) {
		for i := range b.Spec.RequiredBy {
			b.Spec.RequiredBy[i].ClusterMask = nil
		}
	}
	t.Run("masks that a client has dropped come back", func(t *testing.T) {
		h := start(t).editBinding(settings, dropMasks).pass(settings)
		if got := bindings.ParentsIn(h.BindingOf(settings).Spec.RequiredBy).Clusters(parent); !slices.Equal(got, firstHalf) {
			t.Errorf("it needs %d clusters", len(got))
		}
	})
	t.Run("a lost mask does not pass for a new placement", func(t *testing.T) {
		h, last := start(t), longName(clusters-1)
		r := recordOf(t, h.BindingOf(settings))
		r.LeftBehind = []bindings.User{{Binding: parent, Cluster: last}}
		h.setRecord(settings, r.String()).editBinding(settings, dropMasks).loseBinding(web).pass(settings)
		if got := recordOf(t, h.BindingOf(settings)).LeftBehindIn(last); !slices.Equal(got, []string{parent}) {
			t.Errorf("left behind are %v", got)
		}
	})
	t.Run("one that has lost both its mask and its binding keeps all", func(t *testing.T) {
		if got := requiredWithoutOthers(start(t).editBinding(settings, dropMasks).loseBinding(web)); len(got) != clusters {
			t.Errorf("once the others have gone, it is required in %d clusters", len(got))
		}
	})
}

// requiredWithoutOthers returns the clusters in which settings is required once web is its only parent.
func requiredWithoutOthers(h *hub) []string {
	for _, b := range h.bindings {
		if bindings.Ref(b).GroupKind == db.GroupKind {
			delete(b.Annotations, workv1alpha2.DependenciesAnnotation)
		}
	}
	return bindings.RequiredClusters(h.pass(settings).BindingOf(settings).Spec.RequiredBy)
}

func withoutClusters(h *hub, ref model.Ref) *hub {
	return h.editBinding(ref, func(b *bindings.Binding) { b.Spec.Clusters = nil })
}

func BenchmarkDependencyOfAThousandWideWorkloads(b *testing.B) {
	s := sharedByMany(b, 1000, 1000).snapshot(settings, Answers{})
	for b.Loop() {
		Decide(s, noon)
	}
}
