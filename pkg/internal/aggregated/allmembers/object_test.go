package allmembers

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fanout"
	fake "github.com/tideway-io/tideway/pkg/internal/aggregated/fanout/fanouttest"
)

// allowing returns the member with RBAC that allows only some "VERB SUBRESOURCE" of pods in the namespace shop.
func allowing(member fake.Member, rights ...string) fake.Member {
	reviews := fake.Serving(func(w http.ResponseWriter, r *http.Request) {
		var review authorizationv1.SelfSubjectAccessReview
		_ = json.NewDecoder(r.Body).Decode(&review)
		asked := review.Spec.ResourceAttributes
		review.Status.Allowed = asked.Namespace == "shop" && asked.Resource == "pods" && slices.Contains(rights, asked.Verb+" "+asked.Subresource)
		api.WriteJSON(w, http.StatusCreated, review)
	})
	return func(r *http.Request) (*http.Response, error) {
		info, _ := paths.NewRequestInfo(r)
		switch {
		case info.Verb == "create" && info.Resource == "selfsubjectaccessreviews":
			return reviews(r)
		case slices.Contains(rights, info.Verb+" "+info.Subresource):
			return member(r)
		}
		return refusing(r)
	}
}

func TestOneObject(t *testing.T) {
	const (
		undecided = `cannot tell which members have pods "web", so nothing was done: ` + fanout.NameACluster
		several   = `pods "web" is in several members (a, b): ` + fanout.NameACluster
		nowhere   = `pods "web" is in no member that could be asked`
	)
	var (
		has, lacks    = withPods("web"), withPods("db")
		isDead        = []string{"left out b: no answer"}
		refuses       = []string{"left out b: not for you"}
		reads         = []string{"GET ", "GET /log", "GET /status"}
		changes       = []string{"DELETE ", "PUT ", "PATCH /status", "POST /eviction", "POST /exec", "GET /exec", "GET /attach", "GET /portforward", "GET :80/proxy/x"}
		all           = slices.Concat(reads, changes)
		twoContainers = fake.Failing(apierrors.NewBadRequest("choose a container"))
	)
	for name, c := range map[string]struct {
		a, b     fake.Member
		requests []string
		want     outcome
	}{
		"the only holder gets it":        {lacks, has, all, outcome{Code: 200, ServedBy: "b"}},
		"a member may lack the kind":     {fake.WithoutKind, has, all, outcome{Code: 200, ServedBy: "b"}},
		"nobody has it":                  {lacks, fake.WithoutKind, all, outcome{Code: 404, Message: `pods "web" not found`}},
		"several have it":                {has, has, all, outcome{Code: 409, Message: several}},
		"a read goes past a dead member": {has, fake.Dead, reads, outcome{Code: 200, ServedBy: "a", Warnings: isDead}},
		"a change does not":              {has, fake.Dead, changes, outcome{Code: 503, Message: undecided + " (b: no answer)", Warnings: isDead}},
		"a dead member may have it":      {lacks, fake.Dead, reads, outcome{Code: 503, Message: nowhere + " (b: no answer)", Warnings: isDead}},
		"garbage is no object": {
			has, answering(`{}`), reads, outcome{Code: 200, ServedBy: "a", Warnings: []string{`left out b: its answer cannot be read: the object is named ""`}},
		},
		"a member without rights holds nothing up": {has, allowing(has), all, outcome{Code: 200, ServedBy: "a", Warnings: refuses}},
		"nor does one that lets nobody in":         {has, refusing, all, outcome{Code: 200, ServedBy: "a", Warnings: refuses}},
		"but it may have the object":               {lacks, allowing(has), all, outcome{Code: 403, Message: nowhere + " (b: not for you)", Warnings: refuses}},
		"a member that hides the object and would change it": {
			has, allowing(has, "delete ", "create exec"), []string{"DELETE ", "POST /exec"},
			outcome{Code: 403, Message: undecided + " (b: not for you)", Warnings: refuses},
		},
		"the right to the log is enough": {allowing(lacks, "get log"), allowing(has, "get log"), []string{"GET /log"}, outcome{Code: 200, ServedBy: "b"}},
		"and shows a second holder":      {has, allowing(has, "get log"), []string{"GET /log"}, outcome{Code: 409, Message: several}},
		"also of several containers":     {has, allowing(twoContainers, "get log"), []string{"GET /log"}, outcome{Code: 409, Message: several}},
	} {
		for _, request := range c.requests {
			t.Run(name+"/"+request, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					method, rest, _ := strings.Cut(request, " ")
					expect(t, serve(fake.Members{"a": c.a, "b": c.b}, allowAll, httptest.NewRequest(method, podsPath+"/web"+rest, nil)), c.want)
				})
			})
		}
	}
}

func TestTheObjectIsLookedUpWithoutItsSubresource(t *testing.T) {
	for target, want := range map[string]string{
		"/api/v1/namespaces/shop":                                "/api/v1/namespaces/shop",
		"/api/v1/namespaces/shop/status":                         "/api/v1/namespaces/shop",
		"/api/v1/nodes/n1/proxy/stats":                           "/api/v1/nodes/n1",
		"/api/v1/namespaces/shop/services/https:web:443/proxy/":  "/api/v1/namespaces/shop/services/web",
		"/apis/apps/v1/namespaces/shop/deployments/web/scale?a=": "/apis/apps/v1/namespaces/shop/deployments/web",
		"/apis/rbac.authorization.k8s.io/v1/clusterroles/a:b":    "/apis/rbac.authorization.k8s.io/v1/clusterroles/a:b",
	} {
		var got string
		get(fake.Members{"a": func(r *http.Request) (*http.Response, error) {
			got = r.URL.String()
			return fake.WithoutKind(r)
		}}, target)
		if got != want {
			t.Errorf("for %s the member was asked %s, want %s", target, got, want)
		}
	}
}
