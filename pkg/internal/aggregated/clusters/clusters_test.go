package clusters

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
)

const path = "/apis/cluster.karmada.io/v1alpha1/clusters/east"

// in writes a document for a version. $V is where that is expected, and $OLD and $NEW must stay as they are.
func in(version, document string) string {
	return strings.NewReplacer("$V", version, "$OLD", public, "$NEW", direct).Replace(document)
}

func asJSON(t *testing.T, document string) string {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func answer(code int, body io.Reader) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(body)}
}

const cluster = `{apiVersion: $V, kind: Cluster, metadata: {name: east, generation: 9007199254740993, managedFields: [{apiVersion: $V, manager: a}],
  annotations: {apiVersion: $NEW, kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"$V","a":"$OLD"}'},
  labels: {apiVersion: $OLD}, ownerReferences: [{apiVersion: $OLD}, {apiVersion: $NEW}]},
  spec: {proxyHeader: {apiVersion: $OLD}}}`

func TestRequestsGoToTheOtherVersion(t *testing.T) {
	for _, c := range []struct{ mediaType, body string }{
		{"application/json; charset=utf-8", cluster},
		{"application/yaml", cluster},
		{"application/apply-patch+yaml", cluster},
		{"application/merge-patch+json", `{apiVersion: $V, spec: {taints: null}}`},
		{"application/json", `{apiVersion: other.example/v1, kind: Cluster}`},
		{"application/json-patch+json", `[{op: test, path: /apiVersion, value: $V}, {op: add, path: /metadata/labels/apiVersion, value: $OLD},
			{op: replace, path: /metadata/managedFields, value: [{apiVersion: $V}]}, {op: remove, path: /spec/taints}]`},
	} {
		sent := in(public, strings.ReplaceAll(c.body, "\t", " "))
		if !strings.HasSuffix(c.mediaType, "yaml") {
			sent = asJSON(t, sent)
		}
		request := httptest.NewRequest(http.MethodPatch, path+"?dryRun=All", strings.NewReader(sent))
		request.Header.Set("Content-Type", c.mediaType)
		request.Header.Set("Accept", "application/vnd.kubernetes.protobuf, application/json;as=Table;g=meta.k8s.io;v=v1")
		var got []string
		New(api.RoundTripper(func(r *http.Request) (*http.Response, error) {
			body, err := io.ReadAll(r.Body)
			got = []string{r.URL.RequestURI(), r.Header.Get("Accept"), string(body)}
			return answer(http.StatusOK, strings.NewReader("{}")), err
		})).ServeHTTP(httptest.NewRecorder(), request)
		want := []string{
			"/apis/cluster.karmada.io/tideway/clusters/east?dryRun=All", "application/json;as=Table;g=meta.k8s.io;v=v1,application/json",
			asJSON(t, in(direct, strings.ReplaceAll(c.body, "\t", " "))),
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", c.mediaType, diff)
		}
	}
}

func get(code int, body string) *httptest.ResponseRecorder {
	got := httptest.NewRecorder()
	New(api.RoundTripper(func(*http.Request) (*http.Response, error) {
		return answer(code, strings.NewReader(body)), nil
	})).ServeHTTP(got, httptest.NewRequest(http.MethodGet, path, nil))
	return got
}

func TestAnswersAreInTheVersionThatWasAskedFor(t *testing.T) {
	for _, document := range []string{
		cluster,
		`{apiVersion: $V, kind: ClusterList, metadata: {continue: a}, items: [` + cluster + `]}`,
		`{apiVersion: $V, kind: ClusterList, items: []}`,
		`{apiVersion: meta.k8s.io/v1, kind: Table, rows: [{cells: [$NEW], object: ` + cluster + `}, {object: null}]}`,
		`{type: BOOKMARK, object: {apiVersion: $V, metadata: {resourceVersion: "7"}}}`,
	} {
		got := get(http.StatusOK, asJSON(t, in(direct, document))).Body.String()
		if diff := cmp.Diff(asJSON(t, in(public, document))+"\n", got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOnlyAMissingClusterIsNotFound(t *testing.T) {
	for body, want := range map[string]int{
		`{"kind":"Status","code":404,"reason":"NotFound","details":{"name":"east","kind":"clusters"}}`: http.StatusNotFound,
		`{"kind":"Status","code":404,"reason":"NotFound","details":{}}`:                                http.StatusServiceUnavailable,
		"404 page not found": http.StatusServiceUnavailable,
	} {
		if got := get(http.StatusNotFound, body).Code; got != want {
			t.Errorf("%s: got %d, want %d", body, got, want)
		}
	}
}

func TestAWatchIsTranslatedAsItGoes(t *testing.T) {
	events, send := io.Pipe()
	server := httptest.NewServer(New(api.RoundTripper(func(*http.Request) (*http.Response, error) { return answer(http.StatusOK, events), nil })))
	defer server.Close()
	defer func() { _ = send.Close() }()
	response, err := server.Client().Get(server.URL + path + "?watch=true")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewReader(response.Body)
	for _, event := range []string{"{type: ADDED, object: " + cluster + "}", "{type: DELETED, object: " + cluster + "}"} {
		if _, err := io.WriteString(send, asJSON(t, in(direct, event))); err != nil {
			t.Fatal(err)
		}
		if got, err := lines.ReadString('\n'); err != nil || got != asJSON(t, in(public, event))+"\n" {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func TestBadRequestsGoNoFurther(t *testing.T) {
	for _, c := range []struct {
		header, value, body, want string
		code                      int
	}{
		{"Content-Type", "application/yaml", "a: 1\na: 2", "already set", http.StatusBadRequest},
		{"Content-Type", "application/json", strings.Repeat(" ", longestBody+1), "limit is", http.StatusRequestEntityTooLarge},
		{"Upgrade", "websocket", "", "use the version " + direct, http.StatusBadRequest},
	} {
		request, got := httptest.NewRequest(http.MethodPost, path, strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header.Set("Connection", "Upgrade")
		request.Header.Set(c.header, c.value)
		New(nil).ServeHTTP(got, request)
		var status struct{ Message string }
		if err := json.Unmarshal(got.Body.Bytes(), &status); err != nil || got.Code != c.code || !strings.Contains(status.Message, c.want) {
			t.Errorf("%s: got %d %s", c.value, got.Code, got.Body)
		}
	}
}
