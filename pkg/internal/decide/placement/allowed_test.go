package placement

import (
	"cmp"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func allowing(selector string) Allowed {
	return AllowedBy(&metav1.ObjectMeta{Name: "shop", Annotations: map[string]string{policyv1alpha1.AllowedClustersAnnotation: selector}})
}

func TestAllowedBy(t *testing.T) {
	cluster := build.Cluster("a").Label("env", "prod").Obj()
	if !AllowedBy(&metav1.ObjectMeta{Name: "shop"}).Has(cluster) {
		t.Error("a Namespace without the annotation has a limit")
	}
	for selector, want := range map[string]bool{
		"env=prod": true, "env in (prod, test), !closed": true, "region!=eu": true, "env=test": false, "env=prod,region": false,
	} {
		if a := allowing(selector); a.Err != nil || a.Has(cluster) != want {
			t.Errorf("%q gives %t and the error %v, want %t", selector, a.Has(cluster), a.Err, want)
		}
	}
	for selector, cause := range map[string]string{"": "it is empty", " \n": "it is empty", "env: prod": "unable to parse", "env in prod": "expected: '('"} {
		a := allowing(selector)
		if a.Has(cluster) || a.Err == nil || !strings.Contains(a.Err.Error(), "Namespace shop") || !strings.Contains(a.Err.Error(), cause) {
			t.Errorf("%q gives %t and the error %v, want one that says %q", selector, a.Has(cluster), a.Err, cause)
		}
	}
}

func TestOnlyAllowedClustersAreChosen(t *testing.T) {
	const (
		none      = -1
		onlyA     = "{clusterAffinity: {clusterNames: [a]}}"
		forVolume = "a is not allowed by tideway.io/allowed-clusters of Namespace shop, but it stays, because its volumes are there"
		forRun    = "a is not allowed by tideway.io/allowed-clusters of Namespace shop, but it stays, because it would run again"
	)
	job, cronJob := batchv1.SchemeGroupVersion.WithKind("Job"), batchv1.SchemeGroupVersion.WithKind("CronJob")
	overflowing := with(dynamic, "{clusterAffinities: [{affinityName: own, clusterNames: [b], overflowAffinities: [{affinityName: rented, clusterNames: [a]}]}]}")
	// Unless a case has another selector, b and c are allowed.
	for name, c := range map[string]struct {
		placement, current, selector string
		replicas                     int32
		kind                         schema.GroupVersionKind
		hasClaims, fresh             bool

		want, wantFailure, wantRemark string
	}{
		"duplicated":                {placement: "{}", replicas: 2, want: "b=2 c=2"},
		"by name":                   {placement: onlyA, replicas: 2, wantFailure: "NoClusterFit"},
		"by weight":                 {placement: static(9, 1), replicas: 4, want: "b=4"},
		"by room":                   {placement: aggregated, replicas: 4, want: "b=4"},
		"the next term":             {placement: fallback, replicas: 2, want: "b=2"},
		"no overflow":               {placement: overflowing, replicas: 11, wantFailure: "Unschedulable"},
		"a spread":                  {placement: exactlyTwo, replicas: 2, want: "b=2 c=2"},
		"a spread that needs it":    {placement: "{spreadConstraints: [{minGroups: 3, maxGroups: 3}]}", replicas: 2, wantFailure: "SchedulerError"},
		"a divided one leaves":      {placement: equalWeights, current: "a=2 b=2", replicas: 4, want: "b=2 c=2"},
		"also at zero":              {placement: equalWeights, current: "a=0", want: "b=0 c=0"},
		"a duplicated one leaves":   {placement: "{}", current: "a=2 b=2", replicas: 2, want: "b=2 c=2"},
		"a CronJob leaves":          {placement: static(9, 1), current: "a=0", replicas: none, kind: cronJob, want: "b=0"},
		"with nowhere to go":        {placement: onlyA, current: "a=2", replicas: 2, want: "a=2", wantFailure: "NoClusterFit"},
		"a selector that is wrong":  {placement: equalWeights, current: "a=2 b=2", replicas: 6, selector: "a b", want: "a=2 b=2", wantFailure: ReasonAllowedUnknown},
		"volumes stay":              {placement: equalWeights, current: "a=2 b=2", replicas: 4, hasClaims: true, want: "a=2 b=2", wantRemark: forVolume},
		"and grow elsewhere":        {placement: static(9, 1), current: "a=2 b=2", replicas: 8, hasClaims: true, want: "a=2 b=6", wantRemark: forVolume},
		"duplicated volumes stay":   {placement: "{}", current: "a=2 b=2 c=2", replicas: 2, hasClaims: true, want: "a=2 b=2 c=2", wantRemark: forVolume},
		"a rebalancer moves them":   {placement: equalWeights, current: "a=2 b=2", replicas: 4, hasClaims: true, fresh: true, want: "b=2 c=2"},
		"duplicated ones too":       {placement: "{}", current: "a=2 b=2", replicas: 2, hasClaims: true, fresh: true, want: "b=2 c=2"},
		"a Job stays":               {placement: equalWeights, current: "a=1", replicas: 1, kind: job, want: "a=1", wantRemark: forRun},
		"a duplicated Job stays":    {placement: "{spreadConstraints: [{maxGroups: 1}]}", current: "a=1", replicas: 1, kind: job, want: "a=1", wantRemark: forRun},
		"a Namespace stays":         {placement: "{}", current: "a=0", replicas: none, kind: namespaceKind.WithVersion("v1"), want: "a=0 b=0 c=0"},
		"but is not made elsewhere": {placement: "{}", replicas: none, kind: namespaceKind.WithVersion("v1"), want: "b=0 c=0"},
	} {
		t.Run(name, func(t *testing.T) {
			in := settled(c.placement, c.current, c.replicas)
			in.GVK, in.Fresh, in.Free = cmp.Or(c.kind, deployment), c.fresh, freeOf(counts("a=100 b=10 c=5"))
			in.Clusters, in.Allowed = servingKind(labelled("b", "c"), in.GVK), allowing(cmp.Or(c.selector, "serve=yes"))
			if c.replicas == none {
				in.Replicas = nil
			}
			if c.hasClaims {
				in.Volumes = &Volumes{}
			}
			d := Place(in)
			if diff := gocmp.Diff(shares(c.want), d.Clusters); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if got := cmp.Or(d.Failure, &Failure{}).Reason; got != c.wantFailure {
				t.Errorf("the failure is %v, want %q", d.Failure, c.wantFailure)
			}
			if !strings.HasPrefix(d.Remark, c.wantRemark) || c.wantRemark == "" && d.Remark != "" {
				t.Errorf("the remark is %q, want %q", d.Remark, c.wantRemark)
			}
		})
	}
}
