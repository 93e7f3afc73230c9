package standin

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"math/big"
	"sync"
	"time"
)

// These keys are made once for all stand-ins of a process, because that takes a while.
var (
	merchantKey = sync.OnceValue(newKey)
	providerKey = sync.OnceValue(newKey)
	// spareKey signs forgeries, certificates, and WeChat Pay's messages after RotateCertificate.
	spareKey = sync.OnceValue(newKey)
)

func newKey() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) }

func signRSA(key *rsa.PrivateKey, message string) string {
	digest := sha256.Sum256([]byte(message))
	return base64.StdEncoding.EncodeToString(must(rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])))
}

func isSignedByMerchant(message, signature string) bool {
	digest := sha256.Sum256([]byte(message))
	decoded, err := base64.StdEncoding.DecodeString(signature)
	return err == nil && rsa.VerifyPKCS1v15(&merchantKey().PublicKey, crypto.SHA256, digest[:], decoded) == nil
}

func toPEM(label string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
}

// authorityName is that of the issuer of every certificate, and authorityText is the same as RFC 2253 writes it.
var authorityName = pkix.Name{Country: []string{"CN"}, Organization: []string{"Stand-in"}, CommonName: "Stand-in Root"}

const authorityText = "CN=Stand-in Root,O=Stand-in,C=CN"

type certificate struct {
	key    *rsa.PrivateKey
	serial *big.Int
	pem    string
}

// issue makes a certificate. One without an owner is the authority's own.
func issue(key *rsa.PrivateKey, owner string) certificate {
	// The serial has 20 bytes, like the providers' own.
	serial := must(rand.Int(rand.Reader, new(big.Int).Lsh(big.NewInt(1), 158)))
	serial.SetBit(serial, 152, 1)
	template := &x509.Certificate{
		SerialNumber: serial, Subject: pkix.Name{CommonName: owner},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(5, 0, 0), BasicConstraintsValid: true,
	}
	if owner == "" {
		template.Subject, template.IsCA = authorityName, true
	}
	der := must(x509.CreateCertificate(rand.Reader, template, &x509.Certificate{Subject: authorityName},
		key.Public(), spareKey()))
	return certificate{key, serial, toPEM("CERTIFICATE", der)}
}

// certifier is a protocol that can use certificates in place of bare public keys.
type certifier interface {
	useCertificates()
	rotateCertificate()
}

func (s *Server) withCertifier(change func(certifier)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	protocol, has := s.protocol.(certifier)
	if !has {
		return errors.New(s.Name + " has no certificates")
	}
	change(protocol)
	return nil
}

// UseCertificates moves Alipay or WeChat Pay from public keys to certificates. Call it before Flags.
func (s *Server) UseCertificates() error { return s.withCertifier(certifier.useCertificates) }

// RotateCertificate makes Alipay or WeChat Pay sign with a new certificate, for another key.
func (s *Server) RotateCertificate() error { return s.withCertifier(certifier.rotateCertificate) }
