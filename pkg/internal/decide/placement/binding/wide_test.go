package binding

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

func TestABindingFitsWhileMostOfAThousandNamedAndWeightedClustersDepart(t *testing.T) {
	h := newHub(t)
	h.unchecked = true
	var names, weights []string
	for i := range 1000 {
		sum := sha256.Sum256(fmt.Append(nil, i))
		name := fmt.Sprintf("m%x", sum)[:48]
		h.join(name)
		names, weights = append(names, name), append(weights, "{targetCluster: {clusterNames: ["+name+"]}, weight: 100, maxReplicas: 1000}")
	}
	h.policy(web, `placement: {clusterAffinity: {clusterNames: [`+strings.Join(names, ",")+`]}, replicaScheduling: {replicaSchedulingType: Divided,
		replicaDivisionPreference: Weighted, weightPreference: {staticWeightList: [`+strings.Join(weights, ",")+`]}}}`)
	h.create(web, fourPods).scale(web, 1000).pass(web).deliver()
	wide := h.BindingOf(web)
	for _, staying := range []int{300, 200, 100, 1} {
		h.bindings[wide.Name] = wide
		b := h.scale(web, staying).pass(web).BindingOf(web)
		if err := apivalidation.ValidateAnnotationsSize(b.Annotations); err != nil || len(bindings.Departing(b)) != 1000-staying {
			t.Errorf("%d clusters stay and %d depart: %v", staying, len(bindings.Departing(b)), err)
		}
		if applied := bindings.AppliedPlacement(b); encoded(applied) != encoded(b.Spec.Placement) {
			t.Errorf("the applied placement is read back as %.200s", encoded(applied))
		}
	}
}

// listCounter counts how often a decision reads all the bindings of its namespace.
type listCounter struct {
	Lookup
	lists int
}

func (l *listCounter) AllBindings() []*bindings.Binding {
	l.lists++
	return l.Lookup.AllBindings()
}

func TestUnderAQuotaOnlyAnIncreaseReadsTheOtherBindings(t *testing.T) {
	for count, want := range map[int]int{2: 0, 4: 0, 6: 1} {
		h := newHub(t)
		h.surroundings.Quotas = []policyv1alpha1.FederatedResourceQuota{build.YAML[policyv1alpha1.FederatedResourceQuota]("{spec: {overall: {cpu: 6}}}")}
		s := h.policy(web, evenly).create(web, fourPods).settle().scale(web, count).snapshot(web, Answers{Exclusive: true})
		counter := &listCounter{Lookup: h}
		s.Lookup = counter
		if o := Decide(s, noon); o.Plan == nil || counter.lists != want {
			t.Errorf("from 4 to %d: it read them %d times, and not %d, for %+v", count, counter.lists, want, o)
		}
	}
}

func TestAnAutoscalerUnderAWindowCostsTheSameForEachOfItsClusters(t *testing.T) {
	hpa := model.Ref{GroupKind: targets.HPA, Namespace: "shop", Name: "scaler"}
	allocationsForEach := func(members int) float64 {
		h := fleetOf(t, members).policy(web, evenly).create(web, fourPods).scale(web, 2*members).window("minReplicas: 1, maxReplicas: 9000")
		h.policy(hpa, "placement: {}").create(hpa, "spec: {minReplicas: 1, maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}")
		for _, ref := range []model.Ref{web, hpa} {
			h.pass(ref)
		}
		s := h.snapshot(hpa, Answers{})
		return testing.AllocsPerRun(1, func() { Decide(s, noon) }) / float64(members)
	}
	if few, many := allocationsForEach(20), allocationsForEach(200); many > 1.25*few {
		t.Errorf("each of 20 clusters costs %.0f allocations, and each of 200 %.0f", few, many)
	}
}
