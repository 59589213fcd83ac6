package allmembers

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fanout"
	fake "github.com/tideway-io/tideway/pkg/internal/aggregated/fanout/fanouttest"
)

const podsPath = "/api/v1/namespaces/shop/pods"

var (
	errRefused = fanout.Error(http.StatusForbidden, "not for you")
	refusing   = fake.Failing(errRefused)
	allowAll   = authorizer.AuthorizerFunc(func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
		return authorizer.DecisionAllow, "", nil
	})
)

// withPods is an API server with pods in the namespace shop. It lists in pages.
func withPods(names ...string) fake.Member {
	return fake.Serving(func(w http.ResponseWriter, r *http.Request) {
		if rest, named := strings.CutPrefix(r.URL.Path, podsPath+"/"); named {
			name, _, _ := strings.Cut(rest, "/")
			name, _, _ = strings.Cut(name, ":")
			if !slices.Contains(names, name) {
				api.WriteError(w, apierrors.NewNotFound(corev1.Resource("pods"), name))
				return
			}
			api.WriteJSON(w, http.StatusOK, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name}})
			return
		}
		list := corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, ListMeta: metav1.ListMeta{ResourceVersion: "7"}}
		first, _ := strconv.Atoi(r.URL.Query().Get("continue"))
		page := names[first:]
		if limit, _ := strconv.Atoi(r.URL.Query().Get("limit")); limit > 0 && limit < len(page) {
			page, list.Continue = page[:limit], strconv.Itoa(first+limit)
		}
		for _, name := range page {
			list.Items = append(list.Items, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
		api.WriteJSON(w, http.StatusOK, list)
	})
}

// serve passes a request on as the hub's server does.
func serve(members fake.Members, auth authorizer.Authorizer, r *http.Request) *httptest.ResponseRecorder {
	outer := r.Clone(r.Context())
	outer.URL.Path = path.Join("/apis/cluster.karmada.io/v1alpha1/clusters/*/proxy", r.URL.Path)
	info, _ := paths.NewRequestInfo(outer)
	ctx := request.WithRequestInfo(request.WithUser(r.Context(), &user.DefaultInfo{Name: "ana"}), info)
	hub := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "the hub's "+r.URL.Path) })
	recorder := httptest.NewRecorder()
	New(members, hub, auth, fanout.NewBudget()).ServeHTTP(recorder, r.WithContext(ctx))
	return recorder
}

func get(members fake.Members, target string) *httptest.ResponseRecorder {
	return serve(members, allowAll, httptest.NewRequest(http.MethodGet, target, nil))
}

// outcome is what a caller sees.
type outcome struct {
	Code int
	// Pods are those of a list, as CLUSTER/NAME.
	Pods     []string
	ServedBy string
	Message  string
	Warnings []string
}

func outcomeOf(t *testing.T, response *httptest.ResponseRecorder) (o outcome, token string) {
	t.Helper()
	var body struct {
		metav1.PartialObjectMetadataList
		Message string
	}
	if err := json.Unmarshal(response.Body.Bytes(), &body); err != nil {
		t.Fatalf("%v in %.200s", err, response.Body)
	}
	o = outcome{Code: response.Code, ServedBy: response.Header().Get("Served-By"), Message: body.Message, Warnings: fake.Warnings(t, response.Header())}
	for _, item := range body.Items {
		o.Pods = append(o.Pods, item.Annotations[fanout.ClusterAnnotation]+"/"+item.Name)
	}
	return o, body.Continue
}

func expect(t *testing.T, response *httptest.ResponseRecorder, want outcome) {
	t.Helper()
	got, _ := outcomeOf(t, response)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheHubAnswersWhatIsNoResource(t *testing.T) {
	for _, path := range []string{"/api", "/api/v1", "/apis", "/apis/apps/v1", "/version", "/openapi/v3/apis/apps/v1"} {
		if got := get(nil, path).Body.String(); got != "the hub's "+path {
			t.Errorf("%s gives %q", path, got)
		}
	}
}

func TestWhatNeedsOneClusterIsRefused(t *testing.T) {
	for _, c := range []struct{ method, target, verb string }{
		{http.MethodPost, podsPath, "create"},
		{http.MethodPost, podsPath + "/web", "create"},
		{http.MethodPut, podsPath, "update"},
		{http.MethodDelete, podsPath, "deletecollection"},
		{http.MethodGet, podsPath + "?watch=true", "watch"},
		{http.MethodGet, podsPath + "?watch=1&fieldSelector=metadata.name%3Dweb", "watch"},
		{http.MethodGet, "/api/v1/watch/namespaces/shop/pods/web", "watch"},
		{http.MethodOptions, podsPath, "OPTIONS"},
	} {
		response := serve(fake.Members{"a": withPods("web")}, allowAll, httptest.NewRequest(c.method, c.target, nil))
		expect(t, response, outcome{Code: 405, Message: "cannot " + c.verb + " pods in all members: " + fanout.NameACluster})
	}
}

func TestTheStarWidensNoGrant(t *testing.T) {
	unasked := func(*http.Request) (*http.Response, error) {
		t.Error("a member was asked that the caller may not use")
		return nil, errRefused
	}
	members := fake.Members{"a": withPods("web"), "b": unasked, "c": unasked}
	// granting allows ana some "VERB NAME" of clusters/proxy.
	granting := func(grants ...string) authorizer.AuthorizerFunc {
		return func(_ context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
			asked := path.Join(a.GetUser().GetName(), a.GetAPIGroup(), a.GetResource(), a.GetSubresource())
			if a.IsResourceRequest() && asked == "ana/cluster.karmada.io/clusters/proxy" && slices.Contains(grants, a.GetVerb()+" "+a.GetName()) {
				return authorizer.DecisionAllow, "", nil
			}
			return authorizer.DecisionNoOpinion, "", nil
		}
	}
	list := httptest.NewRequest(http.MethodGet, podsPath, nil)

	expect(t, serve(members, granting("get *", "get a"), list),
		outcome{Code: 200, Pods: []string{"a/web"}, Warnings: []string{"left out b, c: the hub does not let you get its clusters/proxy"}})
	expect(t, serve(members, granting("get *"), list), outcome{
		Code: 403, Message: "no member gave a list (a, b, c: the hub does not let you get its clusters/proxy)",
		Warnings: []string{"left out a, b, c: the hub does not let you get its clusters/proxy"},
	})
	expect(t, serve(members, granting("get ", "delete *", "delete a"), httptest.NewRequest(http.MethodDelete, podsPath+"/web", nil)),
		outcome{Code: 200, ServedBy: "a", Warnings: []string{"left out b, c: the hub does not let you delete its clusters/proxy"}})
	// A grant without a name is enough: this authorizer would refuse each name.
	expect(t, serve(fake.Members{"a": withPods("web")}, granting("get "), list), outcome{Code: 200, Pods: []string{"a/web"}})

	broken := authorizer.AuthorizerFunc(func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
		return authorizer.DecisionNoOpinion, "", errors.New("timeout")
	})
	expect(t, serve(members, broken, list), outcome{Code: 503, Message: "the hub cannot tell which members you may use: timeout"})
}

func TestMembersSeeWhereAQuestionComesFrom(t *testing.T) {
	for _, target := range []string{podsPath, podsPath + "/web"} {
		r := httptest.NewRequest(http.MethodGet, target, nil)
		r.Header = http.Header{"User-Agent": {"kubectl"}, "X-Forwarded-For": {"192.0.2.1"}, "Accept-Encoding": {"gzip"}}
		var got http.Header
		serve(fake.Members{"a": func(r *http.Request) (*http.Response, error) {
			got = r.Header
			return fake.WithoutKind(r)
		}}, allowAll, r)
		got.Del("Accept")
		if diff := cmp.Diff(http.Header{"User-Agent": {"kubectl"}, "X-Forwarded-For": {"192.0.2.1"}}, got); diff != "" {
			t.Errorf("%s:\n%s", target, diff)
		}
	}
}
