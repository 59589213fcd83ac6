package webhook

import (
	"fmt"
	"net/url"
	"testing"

	"k8s.io/utils/ptr"
)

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
		address, err := url.Parse(c.url)
		if err != nil {
			t.Fatal(err)
		}
		config := Registration{Address: address, OwnServices: c.ownServices}.clientConfig(nil)
		got := ptr.Deref(config.URL, "")
		if s := config.Service; s != nil {
			got += fmt.Sprintf("Service %s/%s:%d", s.Namespace, s.Name, *s.Port)
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
