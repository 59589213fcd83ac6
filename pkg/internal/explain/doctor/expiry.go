package doctor

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/client-go/util/cert"
)

// notice is the most warning that an expiry gets. What is short-lived gets a fifth of its life, since whatever renews it
// would have done so by then.
const notice = 30 * 24 * time.Hour

func (e *checklist) checkExpiry(name string, issued, expires time.Time, remedy string) {
	left, date := expires.Sub(e.now), expires.UTC().Format("2006-01-02 15:04 MST")
	message := fmt.Sprintf("expires in %s, on %s", duration.HumanDuration(left), date)
	switch {
	case left <= 0:
		e.note(name, Failed, fmt.Sprintf("expired %s ago, on %s", duration.HumanDuration(-left), date), remedy)
	case left < min(notice, expires.Sub(issued)/5):
		e.note(name, Warning, message, remedy)
	default:
		e.note(name, Passed, message, "")
	}
	e.checks[len(e.checks)-1].Expires = expires.UTC()
}

// parseCertificates returns none for text that has none. Whoever uses the text reports that.
func parseCertificates(text []byte) []*x509.Certificate {
	certificates, _ := cert.ParseCertsPEM(text)
	return certificates
}

func byExpiry(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }

// checkCertificates takes a chain, which ends with its first to expire.
func (e *checklist) checkCertificates(name string, chain []*x509.Certificate, remedy string) {
	if len(chain) > 0 {
		first := slices.MinFunc(chain, byExpiry)
		e.checkExpiry(name, first.NotBefore, first.NotAfter, remedy)
	}
}

// checkAuthorities goes by the last to expire, since a bundle keeps an old authority beside its successor.
func (e *checklist) checkAuthorities(name string, bundle []byte, remedy string) {
	if all := parseCertificates(bundle); len(all) > 0 {
		last := slices.MaxFunc(all, byExpiry)
		e.checkExpiry(name, last.NotBefore, last.NotAfter, remedy)
	}
}

// checkToken reads a JWT's dates without verifying it, which is its server's job.
func (e *checklist) checkToken(token, remedy string) {
	var claims struct {
		Issued  float64 `json:"iat"`
		Expires float64 `json:"exp"`
	}
	if parts := strings.Split(token, "."); len(parts) == 3 {
		if payload, err := base64.RawURLEncoding.DecodeString(parts[1]); err == nil && json.Unmarshal(payload, &claims) == nil && claims.Expires > 0 {
			e.checkExpiry("token", time.Unix(int64(claims.Issued), 0), time.Unix(int64(claims.Expires), 0), remedy)
			return
		}
	}
	e.note("token", Passed, "has no expiry date", "")
}
