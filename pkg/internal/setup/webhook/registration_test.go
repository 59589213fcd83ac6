package webhook

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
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

func TestOnlyAnOrdinaryClusterIsGivenAService(t *testing.T) {
	for _, c := range []struct {
		url, want   string
		ownServices bool
	}{
		{"https://hook.shop.svc:9443", "Service shop/hook:9443", true},
		{"https://hook.shop.svc:9443", "https://hook.shop.svc:9443", false},
		{"https://hook.shop.example:9443", "https://hook.shop.example:9443", true},
		{"https://127.0.0.1:9443", "https://127.0.0.1:9443", true},
	} {
		address, err := ParseURL(c.url)
		if err != nil {
			t.Fatal(err)
		}
		config := (&registration{address: address, ownServices: c.ownServices}).clientConfig(nil)
		got := ptr.Deref(config.URL, "")
		if s := config.Service; s != nil {
			got += fmt.Sprintf("Service %s/%s:%d", s.Namespace, s.Name, *s.Port)
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
