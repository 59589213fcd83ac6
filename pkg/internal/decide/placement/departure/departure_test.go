package departure

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestAdmit(t *testing.T) {
	workload, claim, volume := schema.ParseGroupKind("Deployment.apps"), schema.ParseGroupKind("PersistentVolumeClaim"), schema.ParseGroupKind("PersistentVolume")
	for name, c := range map[string]struct {
		Case
		want Fate
	}{
		"a deleted template takes its copy along":    {Case{Kind: workload, Cause: TemplateDeleted}, Delete},
		"so does a placement":                        {Case{Kind: workload, Cause: PlacementDropped}, Delete},
		"and the last user":                          {Case{Kind: workload, Cause: LastUserLeft}, Delete},
		"and unjoin --remove-workloads":              {Case{Kind: workload, Cause: UserAsked, ClusterLeaves: true}, Delete},
		"no cause deletes nothing":                   {Case{Kind: workload}, Keep},
		"nor does one that is not on the list":       {Case{Kind: workload, Cause: "BindingMissing"}, Keep},
		"a preserved copy is released":               {Case{Kind: workload, Cause: TemplateDeleted, Preserved: true}, Release},
		"a cluster that leaves gets its counts back": {Case{Kind: workload, ClusterLeaves: true}, Restore},
		"a claim goes with its own template":         {Case{Kind: claim, Cause: TemplateDeleted}, Delete},
		"a claim outlives its placement":             {Case{Kind: claim, Cause: PlacementDropped}, Keep},
		"a claim outlives its last user":             {Case{Kind: claim, Cause: LastUserLeft}, Keep},
		"a claim outlives its membership":            {Case{Kind: claim, Cause: UserAsked, ClusterLeaves: true}, Restore},
		"a volume outlives its placement":            {Case{Kind: volume, Cause: PlacementDropped}, Keep},
	} {
		if got := Admit(c.Case); got != c.want {
			t.Errorf("%s: got fate %d, want %d", name, got, c.want)
		}
	}
}

func TestCauseOf(t *testing.T) {
	for name, c := range map[string]struct {
		History
		want Cause
	}{
		"a placement dropped it":           {History{Placed: true, Required: true, Scheduling: Scheduled}, PlacementDropped},
		"a move ends while placing fails":  {History{Placed: true, Required: true}, PlacementDropped},
		"no workload needs it":             {History{Required: true}, LastUserLeft},
		"edited out, and placing fails":    {History{}, NoCause},
		"edited out, and placed elsewhere": {History{Scheduling: Scheduled}, PlacementDropped},
		"edited out by its own scheduler":  {History{Scheduling: ScheduledByOthers}, UserAsked},
	} {
		if got := CauseOf(c.History); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestKeepUnnamed(t *testing.T) {
	secrets := func(names ...string) (list []podspec.Dependency) {
		for _, name := range names {
			list = append(list, podspec.Dependency{APIVersion: "v1", Kind: "Secret", Name: name})
		}
		return list
	}
	for name, c := range map[string]struct {
		Dependencies
		want []podspec.Dependency
	}{
		"the template stops naming one": {Dependencies{Listed: secrets("a", "b"), Named: secrets("a")}, nil},
		"the script is removed":         {Dependencies{Listed: secrets("a", "b"), RulesChanged: true}, secrets("a", "b")},
		"the script names fewer":        {Dependencies{Listed: secrets("a", "b"), Named: secrets("a"), RulesChanged: true}, secrets("b")},
		"later passes keep them":        {Dependencies{Listed: secrets("a", "b"), Unnamed: secrets("b")}, secrets("b")},
		"the script is back":            {Dependencies{Listed: secrets("a"), Named: secrets("a"), Unnamed: secrets("a"), RulesChanged: true}, nil},
	} {
		if diff := cmp.Diff(c.want, KeepUnnamed(c.Dependencies), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestJudge(t *testing.T) {
	const fromOurService = `{name: web, labels: {karmada.io/managed: "true"}}`
	for name, c := range map[string]struct {
		kind, metadata string
		tracked, owned bool
		want           Verdict
	}{
		"a member's Secret":               {kind: "Secret", metadata: "{name: key}", want: Spare},
		"a member's custom resource":      {kind: "Widget.example.com", metadata: "{name: one}", want: Spare},
		"a member's account":              {kind: "ServiceAccount", metadata: "{name: robot}", want: Spare},
		"a Secret named like the CA":      {kind: "Secret", metadata: "{name: kube-root-ca.crt}", want: Spare},
		"Endpoints written by hand":       {kind: "Endpoints", metadata: "{name: db}", want: Spare},
		"a copy that the hub has lost":    {kind: "PersistentVolumeClaim", metadata: fromOurService, want: Spare},
		"a copy that has yet to leave":    {kind: "Secret", metadata: "{name: key}", tracked: true, want: Wait},
		"the default account":             {kind: "ServiceAccount", metadata: "{name: default}", want: Proceed},
		"the cluster's CA":                {kind: "ConfigMap", metadata: "{name: kube-root-ca.crt}", want: Proceed},
		"the Endpoints of a copy":         {kind: "Endpoints", metadata: fromOurService, want: Proceed},
		"the pod of a copy":               {kind: "Pod", metadata: "{name: web-1}", owned: true, want: Proceed},
		"an Event":                        {kind: "Event.events.k8s.io", metadata: "{name: e}", want: Proceed},
		"something that is being deleted": {kind: "Secret", metadata: `{name: key, deletionTimestamp: "2026-01-01T00:00:00Z"}`, want: Proceed},
	} {
		content := Content{Kind: schema.ParseGroupKind(c.kind), Object: build.Object("{metadata: " + c.metadata + "}"), Tracked: c.tracked, Owned: c.owned}
		if got := Judge(content); got != c.want {
			t.Errorf("%s: got verdict %d, want %d", name, got, c.want)
		}
	}
}
