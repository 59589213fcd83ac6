// Package pki makes keys and certificates.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// Pair is a certificate and its private key, both as PEM.
type Pair struct{ Cert, Key []byte }

// Subject says whom a certificate is for. With Hosts it serves them; without, it identifies a client.
type Subject struct {
	Name   string
	Groups []string
	Hosts  []string
}

// NewAuthority returns a self-signed pair that can sign others, and can serve the subject's hosts itself.
func NewAuthority(subject Subject, notAfter time.Time) (Pair, error) {
	template := subject.template(notAfter)
	template.IsCA, template.ExtKeyUsage = true, nil
	template.KeyUsage |= x509.KeyUsageCertSign
	return sign(template, nil)
}

// Issue returns a pair that is signed by this one and expires with it.
func (p Pair) Issue(subject Subject) (Pair, error) {
	issuer, err := p.TLS()
	if err != nil {
		return Pair{}, fmt.Errorf("reading the authority: %w", err)
	}
	return sign(subject.template(issuer.Leaf.NotAfter), &issuer)
}

// IssueUntil is like Issue, for a pair with an expiry of its own.
func (p Pair) IssueUntil(subject Subject, notAfter time.Time) (Pair, error) {
	issuer, err := p.TLS()
	if err != nil {
		return Pair{}, fmt.Errorf("reading the authority: %w", err)
	}
	return sign(subject.template(notAfter), &issuer)
}

// Extend returns a self-signed authority with a new expiry. Its name and key stay, so whoever trusts the old
// certificate or the new one accepts what either has signed.
func (p Pair) Extend(notAfter time.Time) (Pair, error) {
	old, err := p.TLS()
	if err != nil {
		return Pair{}, fmt.Errorf("reading the authority: %w", err)
	}
	template := *old.Leaf
	template.SerialNumber, template.NotAfter = nil, notAfter
	der, err := x509.CreateCertificate(rand.Reader, &template, &template, template.PublicKey, old.PrivateKey)
	if err != nil {
		return Pair{}, fmt.Errorf("extending the authority %s: %w", template.Subject.CommonName, err)
	}
	return Pair{Cert: encode(der), Key: p.Key}, nil
}

// TLS parses the pair.
func (p Pair) TLS() (tls.Certificate, error) { return tls.X509KeyPair(p.Cert, p.Key) }

func (s Subject) template(notAfter time.Time) *x509.Certificate {
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: s.Name, Organization: s.Groups},
		NotBefore: time.Now().Add(-time.Hour), // for peers whose clock is behind
		NotAfter:  notAfter, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	for _, host := range s.Hosts {
		template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return template
}

func sign(template *x509.Certificate, issuer *tls.Certificate) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, &key.PublicKey, issuer.PrivateKey)
	if err != nil {
		return Pair{}, fmt.Errorf("signing a certificate for %s: %w", template.Subject.CommonName, err)
	}
	keyText, err := keyutil.MarshalPrivateKeyToPEM(key)
	return Pair{Cert: encode(der), Key: keyText}, err
}

func encode(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}
