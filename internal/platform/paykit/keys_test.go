package paykit_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"snapup/internal/platform/paykit"
	"snapup/internal/testing/paytest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func toPEM(label string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
}

func saved(t *testing.T, contents string) string {
	path := filepath.Join(t.TempDir(), "应用 密钥.txt")
	paytest.Must(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

// spellings gives the ways in which a key reaches a setting.
func spellings(t *testing.T, label string, der []byte) map[string]string {
	text, bare := toPEM(label, der), base64.StdEncoding.EncodeToString(der)
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string]string{
		"PEM": text, "bare": bare, "quoted": ` "` + bare + "\"\n", "wrapped": bare[:64] + "\r\n" + bare[64:],
		"on one line":     strings.ReplaceAll(text, "\n", " "),
		"with \\n":        strings.ReplaceAll(text, "\n", `\n`),
		"mislabelled":     toPEM("RSA PRIVATE KEY", der),
		"after a comment": "Bag Attributes\n" + text,
		"PEM file":        saved(t, text) + " ",
		"bare file":       saved(t, "\ufeff"+bare+"\r\n"),
		"Windows file":    saved(t, "\ufeff"+windows),
		"UTF-16 file":     saved(t, must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows))),
		"binary file":     saved(t, string(der)),
	}
}

func TestKeysLoadAsTheyAreHandedOut(t *testing.T) {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	for label, der := range map[string][]byte{
		"PRIVATE KEY": must(x509.MarshalPKCS8PrivateKey(key)), "RSA PRIVATE KEY": x509.MarshalPKCS1PrivateKey(key),
	} {
		for name, setting := range spellings(t, label, der) {
			if read, err := paykit.ReadPrivateKey("--key", setting, "it"); err != nil || !read.Equal(key) {
				t.Errorf("%s, %s: %v", label, name, err)
			}
		}
	}
	for label, der := range map[string][]byte{
		"PUBLIC KEY":     must(x509.MarshalPKIXPublicKey(key.Public())),
		"RSA PUBLIC KEY": x509.MarshalPKCS1PublicKey(&key.PublicKey),
		"CERTIFICATE":    must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)),
	} {
		for name, setting := range spellings(t, label, der) {
			if read, err := paykit.ReadPublicKey("--key", setting, "it"); err != nil || !read.Public.Equal(key.Public()) {
				t.Errorf("%s, %s: %v", label, name, err)
			}
		}
	}
	_, err := paykit.ReadPublicKey("--key", toPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)), "the other")
	paytest.Fails(t, err, "--key is a private key; give the other")
}

func TestAWrongKeyIsNamedAndNeverShown(t *testing.T) {
	short := must(rsa.GenerateKey(rand.Reader, 1024))
	bare := base64.StdEncoding.EncodeToString(x509.MarshalPKCS1PrivateKey(short))
	curve := must(x509.MarshalPKCS8PrivateKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	for _, wrong := range []struct{ setting, want string }{
		{" ", "is required"},
		{bare, "has 1024 bits"},
		{bare[:len(bare)-40], "cut short"},
		{bare[20:60], "neither a whole key nor the path of a file"},
		{t.TempDir(), "is a directory"},
		{toPEM("PRIVATE KEY", curve), "holds no RSA key"},
		{toPEM("ENCRYPTED PRIVATE KEY", []byte("locked")), "password"},
		{toPEM("CERTIFICATE REQUEST", []byte("request")), "CSR"},
		{toPEM("RSA PUBLIC KEY", x509.MarshalPKCS1PublicKey(&short.PublicKey)), "is a public key"},
		{saved(t, "\x30\x82\x0a\x00"), ".p12"},
		{saved(t, strings.Repeat("x", 70_000)), "which is no key"},
	} {
		_, err := paykit.ReadPrivateKey("--key", wrong.setting, "it")
		paytest.Fails(t, err, wrong.want)
		if err != nil && (!strings.HasPrefix(err.Error(), "--key ") || strings.Contains(err.Error(), bare[20:60])) {
			t.Errorf("the error is %q", err)
		}
	}
}
