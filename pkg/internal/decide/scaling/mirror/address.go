package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"
	"unicode"
)

// Address is where a pod is called. It has no host, which is never the user's to choose.
type Address struct {
	Scheme string
	Port   int
	// Path begins with a slash and is not escaped. Query is escaped.
	Path, Query string
}

// parseURL never quotes the text, which may hold a password.
func parseURL(text string) (Address, error) {
	parsed, err := url.Parse(text)
	switch {
	case err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return Address{}, errors.New("it must be a URL such as http://pod:8080/drain")
	case parsed.User != nil:
		return Address{}, errors.New("it must not have a user name or a password")
	}
	address := Address{Scheme: parsed.Scheme, Path: cmp.Or(parsed.Path, "/"), Query: parsed.RawQuery}
	if address.Port, err = parsePort(cmp.Or(parsed.Port(), map[string]string{"http": "80", "https": "443"}[parsed.Scheme])); err != nil {
		return Address{}, err
	}
	return address, address.check()
}

func parsePort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("the port must be a number from 1 to 65535, not %.40q", text)
	}
	return int(port), nil
}

// check makes sure that the path stays below the pod's proxy, however often it is decoded on the way.
func (a Address) check() error {
	if clean := path.Clean(a.Path); clean != a.Path && clean+"/" != a.Path || a.Path == "//" ||
		strings.ContainsAny(a.Path, `%\?#`) || strings.ContainsFunc(a.Path, unicode.IsControl) {
		return errors.New(`the path must be plain, without "..", "//" or reserved characters`)
	}
	if _, err := url.ParseQuery(a.Query); err != nil || strings.ContainsFunc(a.Query, func(r rune) bool { return r <= ' ' || r > '~' || r == '#' }) {
		return errors.New("the query must be URL-encoded")
	}
	return nil
}
