package allmembers

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/fanout"
	fake "github.com/tideway-io/tideway/pkg/internal/aggregated/fanout/fanouttest"
)

func answering(body string) fake.Member {
	return fake.Answering(http.StatusOK, "application/json", body)
}

// streaming is a member whose answer has the body that a function returns.
func streaming(body func(*http.Request) io.Reader) fake.Member {
	return func(r *http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body(r))}, nil
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestList(t *testing.T) {
	besideA := func(reason string) outcome {
		return outcome{Code: 200, Pods: []string{"a/web"}, Warnings: []string{"left out b: " + reason}}
	}
	withA := func(b fake.Member) fake.Members { return fake.Members{"a": withPods("web"), "b": b} }
	endless := streaming(func(*http.Request) io.Reader { return readerFunc(func(p []byte) (int, error) { return len(p), nil }) })
	stalling := streaming(func(r *http.Request) io.Reader {
		return readerFunc(func([]byte) (int, error) {
			<-r.Context().Done()
			return 0, r.Context().Err()
		})
	})
	deprecating := fake.Serving(func(w http.ResponseWriter, _ *http.Request) {
		fanout.Warn(w.Header(), "v1 is deprecated")
		_, _ = io.WriteString(w, `{"apiVersion":"v1","kind":"PodList"}`)
	})
	badSelector := fake.Failing(apierrors.NewBadRequest("no such field"))

	for name, c := range map[string]struct {
		members fake.Members
		query   string
		want    outcome
	}{
		"items come by cluster, and those of one name stay apart": {
			members: fake.Members{"b": withPods("db", "web"), "a": withPods("web"), "c": withPods()},
			want:    outcome{Code: 200, Pods: []string{"a/web", "b/db", "b/web"}},
		},
		"a selector of one name is still a list": {
			members: withA(withPods("web")), query: "fieldSelector=metadata.name%3Dweb", want: outcome{Code: 200, Pods: []string{"a/web", "b/web"}},
		},
		"a member without the kind has none": {members: withA(fake.WithoutKind), want: outcome{Code: 200, Pods: []string{"a/web"}}},
		"a dead member":                      {members: withA(fake.Dead), want: besideA("no answer")},
		"a refusal":                          {members: withA(refusing), want: besideA("not for you")},
		"a load balancer's 404":              {members: withA(fake.Answering(404, "text/html", "<p>")), want: besideA("it answers 404 Not Found")},
		"an endless answer":                  {members: withA(endless), want: besideA("its answer is larger than 64 MiB")},
		"an answer that stalls":              {members: withA(stalling), want: besideA("its answer took more than 20s")},
		"half an answer":                     {members: withA(answering(`{"items":[`)), want: besideA("its answer cannot be read: unexpected end of JSON input")},
		"an answer that is no list":          {members: withA(answering(`null`)), want: besideA(`its answer cannot be read: kind "" of "" is not a list of v1`)},
		"a list of another kind": {
			members: withA(answering(`{"apiVersion":"v1","kind":"NodeList"}`)), want: besideA("it answers with a NodeList, and the others with a PodList"),
		},
		"an item that is no object": {
			members: withA(answering(`{"apiVersion":"v1","kind":"PodList","items":[null]}`)), want: besideA("its answer cannot be read: an object has no metadata"),
		},
		"a member cannot pass for another": {
			members: fake.Members{"b": answering(`{"apiVersion":"v1","kind":"PodList","items":[{"metadata":{"name":"x","annotations":{"tideway.io/cluster":"a"}}}]}`)},
			want:    outcome{Code: 200, Pods: []string{"b/x"}},
		},
		"a member's text stays one short line": {
			members: withA(fake.Failing(fanout.Error(403, "\"a\"\r\nSet-Cookie: \x1b[2J\u202e%s", strings.Repeat("é", 5000)))),
			want:    besideA(`"a"  Set-Cookie:  [2J ` + strings.Repeat("é", 278)),
		},
		"members' own warnings are passed on": {
			members: fake.Members{"a": deprecating, "b": deprecating}, want: outcome{Code: 200, Warnings: []string{"a, b: v1 is deprecated"}},
		},
		"nobody answers": {
			members: fake.Members{"a": fake.Dead, "b": refusing, "c": fake.WithoutKind},
			want: outcome{
				Code: 503, Message: "no member gave a list (a: no answer; b: not for you)", Warnings: []string{"left out a: no answer", "left out b: not for you"},
			},
		},
		"all that serve the kind refuse": {
			members: fake.Members{"a": refusing, "b": refusing, "c": fake.WithoutKind},
			want:    outcome{Code: 403, Message: "no member gave a list (a, b: not for you)", Warnings: []string{"left out a, b: not for you"}},
		},
		"all find the request bad": {
			members: fake.Members{"a": badSelector},
			want:    outcome{Code: 400, Message: "no member gave a list (a: no such field)", Warnings: []string{"left out a: no such field"}},
		},
		"none serves the kind": {members: fake.Members{"a": fake.WithoutKind}, want: outcome{Code: 404, Message: "no member serves " + podsPath}},
		"there are no members": {want: outcome{Code: 503, Message: "the hub has no members to ask"}},
		"a resourceVersion": {
			query: "resourceVersion=7", want: outcome{Code: 400, Message: "a resourceVersion means nothing across members: leave it out, or name a cluster"},
		},
		"a bad limit": {query: "limit=many", want: outcome{Code: 400, Message: `the limit "many" is not a number`}},
		"a bad token": {query: "continue=abc", want: outcome{Code: 400, Message: "the continue token is not one that this list of all members gave out"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { expect(t, get(c.members, podsPath+"?"+c.query), c.want) })
		})
	}
}

func TestListAsksForJSONAndKeepsTheItems(t *testing.T) {
	const partial = `{"kind":"PartialObjectMetadataList","apiVersion":"meta.k8s.io/v1","metadata":{%s},` +
		`"items":[{"metadata":{"annotations":{"own":"kept"%s},"generation":9007199254740993}}]}` + "\n"
	var asked string
	member := fake.Serving(func(w http.ResponseWriter, r *http.Request) {
		asked = r.URL.RawQuery + " " + r.Header.Get("Accept")
		fmt.Fprintf(w, partial, `"resourceVersion":"7","remainingItemCount":3`, "")
	})
	request := httptest.NewRequest(http.MethodGet, podsPath+"?labelSelector=app&resourceVersion=0&limit=5", nil)
	request.Header.Set("Accept", "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, */*")
	response := serve(fake.Members{"a": member}, allowAll, request)
	if want := "labelSelector=app&limit=5 application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"; asked != want {
		t.Errorf("the member was asked %q, want %q", asked, want)
	}
	if diff := cmp.Diff(fmt.Sprintf(partial, "", `,"tideway.io/cluster":"a"`), response.Body.String()); diff != "" {
		t.Error(diff)
	}
}

func TestMetricsHaveTheWarningsOfTheHubsOwn(t *testing.T) {
	measuring := answering(`{"apiVersion":"metrics.k8s.io/v1beta1","kind":"NodeMetricsList","items":[{"metadata":{"name":"n1"}}]}`)
	expect(t, get(fake.Members{"a": measuring, "b": measuring, "c": fake.WithoutKind}, "/apis/metrics.k8s.io/v1beta1/nodes"), outcome{
		Code: 200, Pods: []string{"a/n1", "b/n1"},
		Warnings: []string{
			"some nodes have the same name in several members, and kubectl top cannot tell their lines apart: n1 (a, b); kubectl get nodemetrics shows their clusters",
			"left out c: it does not serve metrics.k8s.io",
		},
	})
}

func TestAnEmptyListHasItems(t *testing.T) {
	want := `{"kind":"PodList","apiVersion":"v1","metadata":{},"items":[]}` + "\n"
	if got := get(fake.Members{"a": withPods()}, podsPath).Body.String(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestTablesAreJoinedByColumnName(t *testing.T) {
	table := func(columns, row string) fake.Member {
		definitions := `{"name":"` + strings.ReplaceAll(columns, " ", `"},{"name":"`) + `"}`
		return answering(`{"apiVersion":"meta.k8s.io/v1","kind":"Table","columnDefinitions":[` + definitions + `],"rows":[` + row + `]}`)
	}
	response := get(fake.Members{
		"a": table("Name Age", `{"cells":["web","1d"],"object":{"metadata":{"name":"web"}}}`),
		"b": table("Name Ready Age Age", `{"cells":["db",1,"2d","3d"],"object":null}`),
		"c": table("Name Age", `{"cells":["short"]},{"cells":["long","4d","extra"]}`),
		"d": table("Name", `{}`),
	}, podsPath)
	var joined metav1.Table
	if err := json.Unmarshal(response.Body.Bytes(), &joined); err != nil {
		t.Fatal(err)
	}
	got := fake.Warnings(t, response.Header())
	for _, column := range joined.ColumnDefinitions {
		got = append(got, column.Name)
	}
	for _, row := range joined.Rows {
		got = append(got, fmt.Sprintf("%v%s", row.Cells, row.Object.Raw))
	}
	want := []string{
		"left out d: its answer cannot be read: a row of the table has no cells",
		"Name", "Cluster", "Age", "Ready", "Age",
		`[web a 1d <none> <none>]{"metadata":{"annotations":{"tideway.io/cluster":"a"},"name":"web"}}`,
		"[db b 2d 1 3d]",
		"[short c <none> <none> <none>]",
		"[long c 4d <none> <none>]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// allPages follows the tokens, and calls check after each page.
func allPages(t *testing.T, members fake.Members, limit int, check func(page outcome, token string)) (pods, warnings []string) {
	t.Helper()
	token := ""
	for {
		page, next := outcomeOf(t, get(members, fmt.Sprintf("%s?limit=%d&continue=%s", podsPath, limit, token)))
		if page.Code != http.StatusOK {
			t.Fatal(page.Message)
		}
		check(page, next)
		pods, warnings, token = append(pods, page.Pods...), append(warnings, page.Warnings...), next
		if token == "" {
			return pods, warnings
		}
	}
}

// fleetOf returns members with the given numbers of pods, and all those pods in order. A negative number is a dead member.
func fleetOf(size int, podsOf func(i int) int) (members fake.Members, pods []string) {
	members = fake.Members{}
	for i := range size {
		cluster := fmt.Sprintf("m%04d", i)
		var names []string
		for j := range podsOf(i) {
			names = append(names, fmt.Sprint("p", j))
			pods = append(pods, cluster+"/"+names[j])
		}
		members[cluster] = withPods(names...)
		if podsOf(i) < 0 {
			members[cluster] = fake.Dead
		}
	}
	return members, pods
}

func TestPagesAreFullAndHaveEveryItemOnce(t *testing.T) {
	for _, size := range []int{1, 5, 40} {
		for _, limit := range []int{1, 2, 7, 30, 1000} {
			members, want := fleetOf(size, func(i int) int { return []int{3, 0, 0, 11, 1, 2}[i%6] })
			got, _ := allPages(t, members, limit, func(page outcome, token string) {
				if len(page.Pods) > limit || token != "" && len(page.Pods) < limit {
					t.Errorf("%d members, limit %d: a page has %d items", size, limit, len(page.Pods))
				}
			})
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%d members, limit %d:\n%s", size, limit, diff)
			}
		}
	}
}

func TestAPageReadsLittleMoreThanItsLimit(t *testing.T) {
	const size, limit = 100, 50
	members, _ := fleetOf(size, func(int) int { return 500 })
	var read atomic.Int64
	for name, member := range members {
		members[name] = func(r *http.Request) (*http.Response, error) {
			asked := 500
			_, _ = fmt.Sscan(r.URL.Query().Get("limit"), &asked)
			read.Add(int64(asked))
			return member(r)
		}
	}
	page, _ := outcomeOf(t, get(members, fmt.Sprint(podsPath, "?limit=", limit)))
	if len(page.Pods) != limit || read.Load() > size+5*limit {
		t.Errorf("a page of %d items took %d from the members", len(page.Pods), read.Load())
	}
}

func TestAMemberThatIgnoresLimitsIsListedWhole(t *testing.T) {
	whole := answering(`{"apiVersion":"v1","kind":"PodList","items":[{"metadata":{"name":"x"}},{"metadata":{"name":"y"}}]}`)
	got, _ := allPages(t, fake.Members{"a": whole, "b": whole}, 1, func(outcome, string) {})
	if diff := cmp.Diff([]string{"a/x", "a/y", "b/x", "b/y"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnswersThatAreTooLargeTogetherAreRefused(t *testing.T) {
	padding := strings.Repeat(" ", 1<<20)
	members := fake.Members{}
	for i := range 130 {
		members[fmt.Sprint(i)] = streaming(func(*http.Request) io.Reader {
			return io.MultiReader(strings.NewReader(`{"apiVersion":"v1","kind":"PodList"}`), strings.NewReader(padding))
		})
	}
	expect(t, get(members, podsPath), outcome{
		Code:    400,
		Message: "the members' answers are larger than 128 MiB together: ask for fewer objects, by a namespace, a selector or a limit (kubectl's --chunk-size)",
	})
}

func TestDeadMembersAreWaitedForOnce(t *testing.T) {
	for _, c := range []struct{ size, limit int }{{20, 5}, {1000, 100}, {1000, 0}} {
		synctest.Test(t, func(t *testing.T) {
			members, want := fleetOf(c.size, func(i int) int { return []int{1, 2, 0, 1, -1}[i%5] })
			start := time.Now()
			got, warnings := allPages(t, members, c.limit, func(_ outcome, token string) {
				if len(token) > 2000 {
					t.Errorf("%v: a token has %d bytes", c, len(token))
				}
			})
			if took := time.Since(start); took != fake.DeadAfter {
				t.Errorf("%v: all pages took %s", c, took)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%v:\n%s", c, diff)
			}
			all := strings.Join(warnings, "\n")
			for i := 4; i < c.size; i += 5 {
				if times := strings.Count(all, fmt.Sprintf("m%04d", i)); times != 1 {
					t.Errorf("%v: member %d is named %d times", c, i, times)
				}
			}
		})
	}
}

func TestAThousandFailuresAreAllNamedInFewHeaders(t *testing.T) {
	members := fake.Members{"alive": withPods("web")}
	for range 1000 {
		name := rand.String(30)
		members[name] = fake.Failing(apierrors.NewServiceUnavailable(strings.Repeat(name, 100)))
	}
	headers := get(members, podsPath).Header().Values("Warning")
	all := strings.Join(headers, "\n")
	if len(headers) > 30 || len(all) > 40_000 {
		t.Errorf("there are %d warnings, of %d bytes", len(headers), len(all))
	}
	for _, header := range headers {
		if len(header) > 4096 {
			t.Errorf("a warning has %d bytes", len(header))
		}
	}
	for name := range members {
		if name != "alive" && !strings.Contains(all, name) {
			t.Errorf("%s is not named", name)
		}
	}
}

func TestWhatChangesBetweenPages(t *testing.T) {
	_, token := outcomeOf(t, get(fake.Members{"a": withPods("x", "y"), "b": withPods("z")}, podsPath+"?limit=1"))
	for name, c := range map[string]struct {
		members fake.Members
		want    outcome
	}{
		"the member's token expires": {
			fake.Members{"a": fake.Failing(apierrors.NewResourceExpired("too old")), "b": withPods("z")},
			outcome{Code: 410, Message: "the continue token has expired in a: list again from the start"},
		},
		"the member dies": {
			fake.Members{"a": fake.Dead, "b": withPods("z")},
			outcome{Code: 200, Pods: []string{"b/z"}, Warnings: []string{"left out a: no answer"}},
		},
		"the last member dies": {fake.Members{"a": fake.Dead}, outcome{Code: 200, Warnings: []string{"left out a: no answer"}}},
		"the member leaves": {
			fake.Members{"b": withPods("z")},
			outcome{Code: 200, Pods: []string{"b/z"}, Warnings: []string{"left out a: it can no longer be asked for the rest of its items"}},
		},
		"one joins before it": {fake.Members{"0": withPods("new"), "a": withPods("x", "y")}, outcome{Code: 200, Pods: []string{"a/y"}}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { expect(t, get(c.members, podsPath+"?limit=1&continue="+token), c.want) })
		})
	}
	expect(t, get(nil, "/api/v1/secrets?continue="+token), outcome{Code: 400, Message: "the continue token is not one that this list of all members gave out"})
}
