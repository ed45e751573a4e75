package testkit

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"testing"
	"time"
)

// WriteCertificate makes a self-signed certificate for 127.0.0.1 and the names,
// and writes it and its key as PEM files.
func WriteCertificate(t testing.TB, certFile, keyFile string, names ...string) *x509.Certificate {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		DNSNames: names, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	template.Subject.CommonName = rand.Text()
	der, signErr := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	cert, parseErr := x509.ParseCertificate(der)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(signErr, parseErr, keyErr,
		os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	return cert
}
