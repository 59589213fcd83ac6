package dashboard

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/explain/overview"
)

func TestOnlyLoopbackIsListenedOn(t *testing.T) {
	const foreign, malformed = "not on loopback", "give an address and a port"
	for text, want := range map[string]string{
		"127.0.0.1:8080": "127.0.0.1:8080", "localhost:0": "127.0.0.1:0", "[::1]:80": "[::1]:80", "[::ffff:127.0.0.1]:80": "127.0.0.1:80",
		":8080": foreign, "0.0.0.0:8080": foreign, "[::]:8080": foreign, "192.0.2.1:80": foreign, "localhost.example:80": foreign,
		"": malformed, "8080": malformed, "127.0.0.1": malformed, "127.0.0.1:http": malformed, "127.0.0.1:65536": malformed,
	} {
		address, err := ParseAddress(text)
		if err == nil && address.String() != want || err != nil && (want != foreign && want != malformed || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gives %v and the error %v, want %s", text, address, err, want)
		}
	}
}

func TestGuards(t *testing.T) {
	for name, c := range map[string]struct {
		method, host, path, authorization string
		want                              int
	}{
		"the printed URL":            {"GET", "127.0.0.1:80", "/?token=right", "", http.StatusOK},
		"through a tunnel":           {"GET", "localhost:9999", "/?token=right", "", http.StatusOK},
		"IPv6":                       {"GET", "[::1]:80", "/", "Bearer right", http.StatusOK},
		"the page's own files":       {"GET", "localhost", "/static/app.js", "", http.StatusOK},
		"no token":                   {"GET", "localhost", "/", "", http.StatusUnauthorized},
		"data without a token":       {"GET", "localhost", "/api/fleet", "", http.StatusUnauthorized},
		"an empty token":             {"GET", "localhost", "/api/fleet?token=", "Bearer ", http.StatusUnauthorized},
		"a part of the token":        {"GET", "localhost", "/api/fleet", "Bearer righ", http.StatusUnauthorized},
		"another site's name":        {"GET", "shop.example:80", "/api/fleet", "Bearer right", http.StatusForbidden},
		"a name that begins as ours": {"GET", "127.0.0.1.example", "/static/app.js", "", http.StatusForbidden},
		"no host":                    {"GET", "", "/?token=right", "", http.StatusForbidden},
		"a write":                    {"POST", "localhost", "/api/fleet", "Bearer right", http.StatusMethodNotAllowed},
	} {
		request, response := httptest.NewRequest(c.method, c.path, nil), httptest.NewRecorder()
		request.Host = c.host
		request.Header.Set("Authorization", c.authorization)
		handler("right", func() *overview.Model { t.Fatal(name, "reached the model"); return nil }).ServeHTTP(response, request)
		if response.Code != c.want {
			t.Errorf("%s: the status is %d, want %d", name, response.Code, c.want)
		}
		if csp := response.Header().Get("Content-Security-Policy"); !strings.HasPrefix(csp, "default-src 'none'") || strings.Contains(csp, "unsafe") {
			t.Errorf("%s: the policy is %q", name, csp)
		}
	}
}

func TestThePageNamesNoOtherSiteAndParsesNoMarkup(t *testing.T) {
	names, _ := fs.Glob(files, "static/*")
	if len(names) == 0 {
		t.Fatal("no file is embedded")
	}
	forbidden := regexp.MustCompile(`https?://[^\s'"]+|innerHTML|outerHTML|insertAdjacentHTML|document\.write|eval\(`)
	for _, name := range names {
		text, _ := files.ReadFile(name)
		for _, found := range forbidden.FindAllString(string(text), -1) {
			if found != "http://www.w3.org/2000/svg" {
				t.Errorf("%s has %s", name, found)
			}
		}
	}
}

func TestPages(t *testing.T) {
	for number, want := range map[string][]int{"": {1, 2}, "x": {1, 2}, "-1": {1, 2}, "2": {3, 4}, "3": {5}, "99999999999999999999": {5}} {
		if diff := cmp.Diff(want, pageOf([]int{1, 2, 3, 4, 5}, url.Values{"page": {number}}, 2).Items); diff != "" {
			t.Errorf("page %q (-want +got):\n%s", number, diff)
		}
	}
}

func TestChangesWithOneCauseAreOneEvent(t *testing.T) {
	var changes []overview.Change
	add := func(hour int64, namespace, why string, count int) {
		for range count {
			changes = append(changes, overview.Change{At: time.Unix(hour*3600, 0), Workload: overview.Name{Namespace: namespace}, Why: why})
		}
	}
	add(1, "shop", "night", 1)
	add(1, "shop", "rule", 1)
	add(1, "shop", "night", glance+1)
	add(1, "bank", "night", 1)
	add(2, "shop", "night", 1)
	sizes := func(words ...string) (got [][2]int) {
		for _, e := range events(matching(changes, words)) {
			got = append(got, [2]int{len(e.Changes), e.More})
		}
		return got
	}
	if diff := cmp.Diff([][2]int{{glance, 2}, {1, 0}, {1, 0}, {1, 0}}, sizes()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([][2]int{{glance, 2}, {1, 0}}, sizes("shop", "night")); diff != "" {
		t.Error(diff)
	}
}

func TestAnUnknownZoneIsUTC(t *testing.T) {
	for name, want := range map[string]string{"Asia/Tokyo": "Asia/Tokyo", "": "UTC", "Nowhere": "UTC", "../passwd": "UTC"} {
		if got := zoneIn(url.Values{"zone": {name}}).String(); got != want {
			t.Errorf("%q gives %s, want %s", name, got, want)
		}
	}
}
