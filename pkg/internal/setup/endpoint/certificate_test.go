package endpoint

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
		hosts   []string
		days    int
		renewed bool
	}{
		{[]string{"127.0.0.1"}, 0, true},
		{[]string{"127.0.0.1"}, 200, false},
		{[]string{"127.0.0.1"}, 250, true},
		{[]string{"hub.example"}, 251, true},
		{[]string{"hub.example", "hub.system.svc"}, 252, true},
		{[]string{"hub.example"}, 253, false},
	} {
		before := secret.Data[corev1.TLSCertKey]
		certificate, err := renew(secret, step.hosts, start.AddDate(0, 0, step.days))
		if err != nil {
			t.Fatal(err)
		}
		for _, host := range step.hosts {
			if err := certificate.Leaf.VerifyHostname(host); err != nil {
				t.Errorf("day %d: %v", step.days, err)
			}
		}
		if renewed := !bytes.Equal(before, secret.Data[corev1.TLSCertKey]); renewed != step.renewed {
			t.Errorf("day %d: renewed = %v", step.days, renewed)
		} else if !bytes.Contains(trustedIn(secret), before) {
			t.Errorf("day %d: the old certificate is no longer trusted", step.days)
		}
	}
}
