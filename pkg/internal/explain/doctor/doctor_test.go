package doctor

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/setup/join"
	"github.com/tideway-io/tideway/pkg/pki"
)

const day = 24 * time.Hour

func (e *checklist) expect(t *testing.T, name string, verdict Verdict, message string) {
	t.Helper()
	if len(e.checks) != 1 || e.checks[0].Verdict != verdict || !strings.Contains(e.checks[0].Message, message) || (e.checks[0].Remedy != "") != (verdict == Failed || verdict == Warning) {
		t.Errorf("%s: got %+v, want %s with %q", name, e.checks, verdict, message)
	}
}

func TestTokens(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	jwt := func(claims string) string {
		return "head." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".signature"
	}
	lasting := func(life, left time.Duration) string {
		return jwt(fmt.Sprintf(`{"iat":%d,"exp":%d}`, now.Add(left-life).Unix(), now.Add(left).Unix()))
	}
	for name, c := range map[string]struct {
		token   string
		verdict Verdict
		message string
	}{
		"opaque":                 {"abc", Passed, "no expiry date"},
		"dots and no JSON":       {"a.b.c", Passed, "no expiry date"},
		"without exp":            {jwt(`{"sub":"x"}`), Passed, "no expiry date"},
		"short-lived and fresh":  {lasting(10*day, 9*day), Passed, "expires in 9d, on 2030-01-10"},
		"not renewed":            {lasting(10*day, day), Warning, "expires in 24h"},
		"long-lived":             {lasting(365*day, 40*day), Passed, "expires in 40d"},
		"long-lived, at its end": {lasting(365*day, 20*day), Warning, "expires in 20d"},
		"expired":                {lasting(10*day, -5*time.Hour), Failed, "expired 5h ago"},
	} {
		e := &checklist{now: now}
		e.checkToken(c.token, "Renew it.")
		e.expect(t, name, c.verdict, c.message)
	}
}

func TestRenewal(t *testing.T) {
	now := time.Now()
	for message, c := range map[string]struct {
		life, age time.Duration
		verdict   Verdict
	}{
		"renews it in 20h": {10 * day, 4 * time.Hour, Passed},
		"overdue (for 2d)": {10 * day, 3 * day, Warning},
		"lasts only":       {time.Hour, 0, Warning},
	} {
		e := &checklist{now: now}
		e.checkRenewal(join.Term{Seconds: int64(c.life.Seconds()), Issued: now.Add(-c.age), Expires: now.Add(c.life - c.age)}, "Join again.")
		e.expect(t, message, c.verdict, message)
	}
}

func TestAChainEndsWithItsFirstAndABundleWithItsLast(t *testing.T) {
	var both []byte
	for _, life := range []time.Duration{day, 400 * day} {
		pair, err := pki.NewAuthority(pki.Subject{Name: "test"}, time.Now().Add(life))
		if err != nil {
			t.Fatal(err)
		}
		both = slices.Concat(both, pair.Cert)
	}
	chain, bundle := &checklist{now: time.Now().Add(2 * day)}, &checklist{now: time.Now().Add(2 * day)}
	chain.checkCertificates("chain", parseCertificates(both), "Renew it.")
	chain.expect(t, "chain", Failed, "expired")
	bundle.checkAuthorities("bundle", both, "Renew it.")
	bundle.expect(t, "bundle", Passed, "expires in 39")
}

func TestAgentsLease(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		status  int
		age     time.Duration
		verdict Verdict
		message string
	}{
		"renewed":   {http.StatusOK, 5 * time.Second, Passed, "renews"},
		"lapsed":    {http.StatusOK, 90 * time.Second, Failed, "has not renewed its Lease (for 90s)"},
		"missing":   {http.StatusNotFound, 0, Failed, "never"},
		"forbidden": {http.StatusForbidden, 0, Skipped, "you may not read"},
	} {
		hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasSuffix(r.URL.Path, "/namespaces/karmada-cluster/leases/edge") {
				t.Errorf("%s was asked for", r.URL.Path)
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(c.status)
			_ = json.NewEncoder(w).Encode(coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: now.Add(-c.age)}, LeaseDurationSeconds: new(int32(40))}})
		}))
		e := &checklist{now: now}
		e.checkAgent(t.Context(), kubernetes.NewForConfigOrDie(&rest.Config{Host: hub.URL}), build.Cluster("edge").Obj())
		e.expect(t, name, c.verdict, c.message)
		hub.Close()
	}
}
