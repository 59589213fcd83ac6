package register

import (
	"bytes"
	"crypto/ecdh"
	"crypto/rand"
	"encoding/hex"
	"testing"
	"time"
)

func TestOnlyTheApplicantOpensItsGrant(t *testing.T) {
	own, _ := ecdh.X25519().GenerateKey(rand.Reader)
	other, _ := ecdh.X25519().GenerateKey(rand.Reader)
	grant := Grant{Hub: "hub", Token: Token{Value: "the-agent's-token"}}
	sealed, err := grant.Seal(hex.EncodeToString(own.PublicKey().Bytes()))
	if err != nil || bytes.Contains(sealed, []byte(grant.Token.Value)) {
		t.Fatalf("sealed as %q, with error %v", sealed, err)
	}
	if got, err := openGrant(sealed, own); err != nil || got != grant {
		t.Errorf("opened as %v, with error %v", got, err)
	}
	if _, err := openGrant(sealed, other); err == nil {
		t.Error("another key opens it")
	}
}

func TestDue(t *testing.T) {
	const day = 24 * time.Hour
	issued := time.Unix(1e9, 0)
	for name, c := range map[string]struct {
		granted, wanted, age time.Duration
		due                  bool
	}{
		"young":                  {30 * day, 30 * day, day - 1, false},
		"a thirtieth old":        {30 * day, 30 * day, day, true},
		"capped by the server":   {30 * time.Hour, 30 * day, time.Hour, true},
		"longer than is wanted":  {30 * day, 30 * time.Hour, time.Hour, true},
		"from a clock far ahead": {30 * day, 30 * day, -2 * day, true},
	} {
		if due := (Token{Issued: issued, Expires: issued.Add(c.granted)}).Due(c.wanted, issued.Add(c.age)); due != c.due {
			t.Errorf("%s: due is %t", name, due)
		}
	}
	if !(Token{}).Due(day, issued) {
		t.Error("a token without times is not due")
	}
}
