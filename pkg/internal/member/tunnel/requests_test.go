package tunnel

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestACallerIsNeverTheAgent(t *testing.T) {
	for name, c := range map[string]struct {
		request string
		headers []string
		want    string
	}{
		"all is passed on": {
			"POST /api/v1/a%2Fb?x=1;y", []string{asAlice, "Impersonate-Group: a", "Impersonate-Group: b"},
			`200 POST /prefix/api/v1/a%2Fb?x=1;y Bearer agent as alice["a" "b"]: body`,
		},
		"nobody is named, on a path that the hub may read": {"GET /api/v1/nodes", nil, "does not name its caller"},
		"the proxy probes":                            {"GET /livez", nil, "200 GET /prefix/livez Bearer agent as []"},
		"a caller probes":                             {"GET /livez", []string{asAlice}, "as alice[]"},
		"only a group is named":                       {"GET /api/v1/nodes", []string{"Impersonate-Group: a"}, "does not name its caller"},
		"the name is marked as hop-by-hop":            {"GET /api", []string{asAlice, "Connection: Impersonate-User"}, "as alice[]"},
		"it brings credentials and a UID":             {"GET /api", []string{asAlice, "Authorization: Bearer own", "Impersonate-Uid: 1"}, "Bearer agent as alice[]:"},
		"it names the host of the hub's own requests": {"GET http://hub/api/v1/nodes", nil, "does not name its caller"},
		"it has the agent's name":                     {"GET /api", []string{"Impersonate-User: " + agentInMember}, "the agent's own account"},
		"it is another ServiceAccount":                {"GET /api", []string{"Impersonate-User: system:serviceaccount:shop:ci"}, "200 GET"},
		"the path climbs":                             {"GET /api/%2E%2E/../other", []string{asAlice}, "no path with .."},
	} {
		t.Run(name, func(t *testing.T) {
			inFleet(t, echo, func(f *fleet) {
				h, _ := f.connect()
				f.expect(answer(h.Transport("edge"), f.request(c.request, strings.NewReader("body"), c.headers...)), c.want)
			})
		})
	}
}

func TestTheHubsOwnRequestsKeepToTheAllowList(t *testing.T) {
	inFleet(t, echo, func(f *fleet) {
		h, _ := f.connect()
		const deployment = "PATCH /apis/apps/v1/namespaces/a/deployments/b"
		own := func(line string, headers ...string) string {
			return answer(h.Own("edge"), f.request(line, strings.NewReader("{}"), headers...))
		}
		f.expect(own("GET /api/v1/nodes?limit=1", asAlice), "200 GET /prefix/api/v1/nodes?limit=1 Bearer agent as []")
		f.expect(own(deployment, "Content-Type: application/merge-patch+json"), "200 PATCH", ": {}")
		f.expect(own(deployment, "Content-Type: application/apply-patch+yaml"), "400 ", "does not relay")
		f.expect(own("GET /api/v1/namespaces/a/secrets/b"), "400 ", "does not relay")
		if h.Own("other") != nil {
			t.Error("a Cluster without a tunnel has a way")
		}
	})
}

func TestAnAgentWithNarrowRightsSaysWhatToSet(t *testing.T) {
	member := func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/secrets") {
			w.WriteHeader(http.StatusForbidden)
		}
		echo(w, r)
	}
	inFleet(t, member, func(f *fleet) {
		allowed := map[subject]bool{{"users", "", "alice"}: true, {"groups", "", "shop"}: true, {"serviceaccounts", "shop", "ci"}: true}
		f.mayImpersonate = func(who subject) bool { return allowed[who] }
		h, _ := f.connect()
		as := func(path, user string) string {
			return answer(h.Transport("edge"), f.request("GET "+path, nil, "Impersonate-User: "+user, "Impersonate-Group: staff", "Impersonate-Group: shop"))
		}
		f.expect(as("/pods", "alice"), `200 GET /prefix/pods Bearer agent as alice["shop"]`)
		f.expect(as("/secrets", "alice"), "403 299 - ", "staff", "agent.impersonate.groups")
		f.expect(as("/pods", "system:serviceaccount:shop:ci"), "200 GET")
		f.expect(as("/pods", "system:serviceaccount:bank:ci"), "403 ", `add \"bank\" to agent.impersonate.serviceAccountNamespaces`)
		f.expect(as("/pods", "bob"), "403 ", `add \"bob\" to agent.impersonate.users`)

		allowed[subject{resource: "users"}] = true
		pass(rememberDenied + time.Second)
		f.expect(as("/pods", "bob"), "200 GET")
	})
}

func TestAWatchStreamsUntilEitherEndLeaves(t *testing.T) {
	var watching atomic.Int32
	member := func(w http.ResponseWriter, r *http.Request) {
		watching.Add(1)
		defer watching.Add(-1)
		fmt.Fprintln(w, "first")
		w.(http.Flusher).Flush()
		select {
		case <-time.After(time.Hour):
			fmt.Fprintln(w, "second")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		case <-r.Context().Done():
		}
	}
	inFleet(t, member, func(f *fleet) {
		h, agent := f.connect()
		watch := func() (*bufio.Reader, io.Closer) {
			response, err := h.Transport("edge").RoundTrip(f.request("GET /watch", nil, asAlice))
			f.check(err)
			return bufio.NewReader(response.Body), response.Body
		}
		lines, body := watch()
		for _, want := range []string{"first", "second"} {
			line, err := lines.ReadString('\n')
			f.check(err)
			f.expect(line, want)
		}
		f.check(body.Close())
		if pass(time.Second); watching.Load() != 0 {
			t.Error("the member's watch outlasts its caller")
		}

		lines, body = watch()
		defer body.Close()
		agent.stop()
		if _, err := io.ReadAll(lines); err == nil {
			t.Error("an answer that was cut short passes for a whole one")
		}
		if pass(time.Second); watching.Load() != 0 {
			t.Error("the member's watch outlasts the agent's work")
		}
	})
}

func TestAnUpgradeCarriesBothWays(t *testing.T) {
	member := func(w http.ResponseWriter, r *http.Request) {
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", r.Header.Get("Upgrade"))
		line, _ := buffered.ReadString('\n')
		fmt.Fprintf(conn, "%s said %s", r.Header.Get("Impersonate-User"), line)
	}
	for protocol, method := range map[string]string{"SPDY/3.1": http.MethodPost, "websocket": http.MethodGet} {
		inFleet(t, member, func(f *fleet) {
			h, _ := f.connect()
			response, err := h.Transport("edge").RoundTrip(f.request(method+" /exec", nil, asAlice, "Connection: Upgrade", "Upgrade: "+protocol))
			f.check(err)
			defer response.Body.Close()
			conn, writable := response.Body.(io.ReadWriteCloser)
			if !writable || response.StatusCode != http.StatusSwitchingProtocols || response.Header.Get("Upgrade") != protocol {
				f.Fatalf("the answer is %+v", response)
			}
			pass(time.Hour)
			fmt.Fprintln(conn, "hello")
			said, err := io.ReadAll(conn)
			f.check(err)
			f.expect(string(said), "alice said hello\n")
		})
	}
}

func TestAStalledReaderHoldsUpNobody(t *testing.T) {
	var written atomic.Int64
	var ended atomic.Bool
	member := func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/log") {
			echo(w, r)
			return
		}
		defer ended.Store(true)
		for chunk := make([]byte, 32<<10); written.Load() < 64<<20; written.Add(int64(len(chunk))) {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	}
	inFleet(t, member, func(f *fleet) {
		h, _ := f.connect()
		response, err := h.Transport("edge").RoundTrip(f.request("GET /log", nil, asAlice))
		f.check(err)
		_, err = io.CopyN(io.Discard, response.Body, 4<<20)
		f.check(err)
		pass(10 * time.Minute)

		began := time.Now()
		f.expect(f.ask(h), "200 GET")
		if waited := time.Since(began); waited > 0 {
			t.Errorf("a small request has waited for %s", waited)
		}
		if unread := written.Load() - 4<<20; ended.Load() || unread > 2*largestWindow {
			t.Errorf("%d bytes are unread, and the stream has ended: %t", unread, ended.Load())
		}
		f.check(response.Body.Close())
		pass(time.Second)
		if open, _ := h.tunnelOf("edge"); !ended.Load() || open.session.NumStreams() != 0 {
			t.Error("the stalled stream outlasts its reader")
		}
	})
}

func TestOneUserCannotUseUpTheAgent(t *testing.T) {
	member := func(w http.ResponseWriter, r *http.Request) {
		if w.(http.Flusher).Flush(); strings.HasSuffix(r.URL.Path, "/watch") {
			<-r.Context().Done()
		}
	}
	inFleet(t, member, func(f *fleet) {
		h, _ := f.connect()
		var last io.Closer
		for range mostRequests {
			response, err := h.Transport("edge").RoundTrip(f.request("GET /watch", nil, asAlice)) //nolint:bodyclose // the test's context ends it
			f.check(err)
			last = response.Body
		}
		f.expect(f.ask(h), "429 ")
		f.expect(answer(h.Transport("edge"), f.request("GET /version", nil, "Impersonate-User: bob")), "200 ")
		f.check(last.Close())
		pass(time.Second)
		f.expect(f.ask(h), "200 ")
	})
}

func TestWhatIsDeadIsAnErrorWithinSeconds(t *testing.T) {
	for want, kill := range map[string]func(*fleet, *testAgent){
		"its agent cannot reach the member's API server": func(f *fleet, _ *testAgent) { f.member.stop() },
		"its agent has no tunnel":                        func(_ *fleet, a *testAgent) { a.stop() },
		"its agent has not answered":                     func(_ *fleet, a *testAgent) { a.cut.Store(true) },
	} {
		t.Run(want, func(t *testing.T) {
			inFleet(t, echo, func(f *fleet) {
				h, agent := f.connect()
				f.expect(f.ask(h), "200 ")
				kill(f, agent)
				pass(time.Second)
				began := time.Now()
				f.expect(f.ask(h), "error: "+want)
				if waited := time.Since(began); waited > 4*time.Second {
					t.Errorf("it took %s", waited)
				}
			})
		})
	}
}

func TestASlowAnswerIsNoFailure(t *testing.T) {
	inFleet(t, func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(time.Minute)
		w.Header().Set(failureHeader, "true")
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprint(w, "from a pod")
	}, func(f *fleet) {
		h, _ := f.connect()
		f.expect(f.ask(h), "503 from a pod")
	})
}

func TestARefusalThatComesBeforeALargeBodyIsReadArrives(t *testing.T) {
	inFleet(t, echo, func(f *fleet) {
		f.mayImpersonate = func(subject) bool { return false }
		h, _ := f.connect()
		body := strings.Repeat("x", 2<<20)
		for range 50 {
			f.expect(answer(h.Transport("edge"), f.request("POST /api/v1/namespaces/a/configmaps", strings.NewReader(body), asAlice)), "403 ")
		}
	})
}
