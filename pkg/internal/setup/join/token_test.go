package join

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// renewAt renews the token "old" at a member that issues the token "new" for a time, and accepts only some tokens.
func renewAt(t *testing.T, asked, granted time.Duration, accepted string) (*corev1.Secret, error) {
	t.Helper()
	member := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		var answer any = corev1.Namespace{}
		if !strings.Contains(accepted, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		} else if r.URL.Path == "/api/v1/namespaces/accounts/serviceaccounts/hub/token" {
			answer = authenticationv1.TokenRequest{Status: authenticationv1.TokenRequestStatus{Token: "new", ExpirationTimestamp: metav1.NewTime(now.Add(granted))}}
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	defer member.Close()
	secret := &corev1.Secret{Data: map[string][]byte{
		"token": []byte("old"), "caBundle": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: member.Certificate().Raw}),
	}}
	term := Term{Namespace: "accounts", Account: "hub", Seconds: int64(asked.Seconds())}
	return term.Renew(t.Context(), clusterv1alpha1.ClusterSpec{APIEndpoint: member.URL}, secret, now)
}

func TestRenewalGoesByTheRealExpiry(t *testing.T) {
	for name, c := range map[string]struct {
		asked, granted, due time.Duration
		shortfall           string
	}{
		"as asked":                {10 * day, 10 * day, day, ""},
		"capped, but long enough": {10 * day, 5 * day, 12 * time.Hour, ""},
		"capped at a day":         {10 * day, day, 144 * time.Minute, "the member limits its tokens to 24 hours"},
		"short on request":        {time.Hour, time.Hour, 6 * time.Minute, "as --token-lifetime asked, so a hub that is down for more than 54 minutes"},
		"a clock far behind":      {10 * day, -day, time.Minute, "limits its tokens to 0 minutes"},
	} {
		t.Run(name, func(t *testing.T) {
			secret, err := renewAt(t, c.asked, c.granted, "old new")
			if err != nil {
				t.Fatal(err)
			}
			term, ours := TermOf(secret)
			if !ours || string(secret.Data["token"]) != "new" || term.Due().Sub(now) != c.due || term.Seconds != int64(c.asked.Seconds()) {
				t.Errorf("got token %s and %+v, due after %s; want the new token, due after %s", secret.Data["token"], term, term.Due().Sub(now), c.due)
			}
			if got := term.Shortfall(); !strings.Contains(got, c.shortfall) || (got == "") != (c.shortfall == "") {
				t.Errorf("the shortfall is %q, want %q", got, c.shortfall)
			}
			secret.Data["token"] = []byte("a user's")
			if _, ours := TermOf(secret); ours {
				t.Error("a token that replaced ours would be renewed")
			}
		})
	}
}

func TestRefusedRenewalGivesNoSecret(t *testing.T) {
	if secret, err := renewAt(t, day, day, "new"); secret != nil || err == nil {
		t.Errorf("got %v and error %v", secret, err)
	}
}
