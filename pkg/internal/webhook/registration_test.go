package webhook

import (
	"bytes"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestCertificateIsRenewedEarlyAndTheOldOneKept(t *testing.T) {
	start := time.Now()
	secret := &corev1.Secret{}
	for _, step := range []struct {
		host    string
		days    int
		renewed bool
	}{{"127.0.0.1", 0, true}, {"127.0.0.1", 200, false}, {"127.0.0.1", 250, true}, {"hub.example", 251, true}} {
		before := secret.Data[corev1.TLSCertKey]
		certificate, err := renew(secret, step.host, start.AddDate(0, 0, step.days))
		if err == nil {
			err = certificate.Leaf.VerifyHostname(step.host)
		}
		if err != nil {
			t.Fatal(err)
		}
		if renewed := !bytes.Equal(before, secret.Data[corev1.TLSCertKey]); renewed != step.renewed {
			t.Errorf("day %d: renewed = %v", step.days, renewed)
		} else if renewed && !bytes.Equal(before, secret.Data[previousKey]) {
			t.Errorf("day %d: the old certificate is no longer trusted", step.days)
		}
	}
}
