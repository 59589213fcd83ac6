package mirror

import (
	"net/url"
	"path"
	"strings"
	"testing"
)

func FuzzParseURL(f *testing.F) {
	for _, text := range []string{"http://pod:8080/drain?wait=1", "https://pod", "http://pod/../../secrets", "http://pod/%2e%2e/x", "http://a:b@pod/"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		address, err := parseURL(text)
		if err != nil {
			return
		}
		const proxy = "/pods/web-0/proxy"
		target, err := url.Parse((&url.URL{Scheme: "https", Host: "hub", Path: proxy + address.Path, RawQuery: address.Query}).String())
		if err != nil || target.Host != "hub" || !strings.HasPrefix(path.Clean(target.Path)+"/", proxy+"/") {
			t.Fatalf("it leads out of the pod's proxy, to %v (%v)", target, err)
		}
	})
}
