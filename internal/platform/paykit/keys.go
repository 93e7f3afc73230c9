package paykit

import (
	"bytes"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	minKeyBits      = 2048
	maxKeyFileBytes = 64 << 10
	// padding is what editors, shells and consoles leave around a value.
	padding = " \t\r\n\"'\ufeff\u00a0\u200b\u3000"
)

var (
	// pemBlock is more lenient than encoding/pem: line ends are often lost on the way into a variable. The label is not
	// believed either, because people wrap a bare key in whichever they find.
	pemBlock = regexp.MustCompile(`(?s)-----BEGIN[^-]*-----(.*?)-----END`)
	// keyText tells a key from a path. Every key's base64 starts with an M and is far longer than this.
	keyText   = regexp.MustCompile(`-----BEGIN|^M[A-Za-z0-9+/=\s\\]{100,}$`)
	lineBreak = regexp.MustCompile(`\s|\\[rn]`)
)

// Trim removes the spaces, quotes and byte order mark that come with a pasted value.
func Trim(value string) string { return strings.Trim(value, padding) }

// Keys is what a setting holds. A certificate's key is in Public too.
type Keys struct {
	Private *rsa.PrivateKey
	Public  *rsa.PublicKey
	// Certificates leaves out those that Go cannot read, such as the SM2 root in Alipay's bundle.
	Certificates []*x509.Certificate
}

// ReadKeys reads a setting that is either a file's path or its contents: PEM or bare base64, of an RSA key in PKCS #1,
// PKCS #8 or X.509 form or of certificates. Errors name the flag and never repeat the value.
func ReadKeys(flag, value string) (Keys, error) {
	contents, err := contentsOf(Trim(value))
	if err != nil {
		return Keys{}, fmt.Errorf("%s %w", flag, err)
	}
	var keys Keys
	for _, der := range blocksIn(contents) {
		keys.add(der)
	}
	if keys.Private == nil && keys.Public == nil {
		return Keys{}, fmt.Errorf("%s %s", flag, whyUnreadable(contents))
	}
	return keys, nil
}

func contentsOf(value string) ([]byte, error) {
	if value == "" {
		return nil, errors.New("is required")
	}
	if keyText.MatchString(value) {
		return []byte(value), nil
	}
	file, err := os.Open(value)
	if err != nil {
		return nil, unreadableFile(err)
	}
	defer file.Close()
	contents, err := io.ReadAll(io.LimitReader(file, maxKeyFileBytes+1))
	if err != nil {
		return nil, unreadableFile(err)
	}
	if len(contents) > maxKeyFileBytes {
		return nil, fmt.Errorf("names a file of over %d bytes, which is no key", maxKeyFileBytes)
	}
	// Windows editors may save a text as UTF-16.
	contents, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), contents)
	return contents, err
}

func unreadableFile(err error) error {
	if failure, hasPath := errors.AsType[*fs.PathError](err); hasPath {
		err = failure.Err
	}
	return fmt.Errorf("is neither a whole key nor the path of a file that can be read (%w)", err)
}

// blocksIn gives the binary form of each key or certificate in a text. A file that is not text is given as it is.
func blocksIn(contents []byte) (blocks [][]byte) {
	matches := pemBlock.FindAllStringSubmatch(string(contents), -1)
	if matches == nil {
		blocks, matches = [][]byte{contents}, [][]string{{"", Trim(string(contents))}}
	}
	for _, match := range matches {
		text := strings.TrimRight(lineBreak.ReplaceAllString(match[1], ""), "=")
		if der, err := base64.RawStdEncoding.DecodeString(text); err == nil {
			blocks = append(blocks, der)
		}
	}
	return blocks
}

// add keeps the first RSA key of each kind, and every certificate.
func (k *Keys) add(der []byte) {
	var key any
	if certificate, err := x509.ParseCertificate(der); err == nil {
		k.Certificates, key = append(k.Certificates, certificate), certificate.PublicKey
	} else if key, err = x509.ParsePKCS8PrivateKey(der); err != nil {
		key = parseOtherKey(der)
	}
	if private, is := key.(*rsa.PrivateKey); is && k.Private == nil {
		k.Private = private
	}
	if public, is := key.(*rsa.PublicKey); is && k.Public == nil {
		k.Public = public
	}
}

func parseOtherKey(der []byte) any {
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParsePKIXPublicKey(der); err == nil {
		return key
	}
	if key, err := x509.ParsePKCS1PublicKey(der); err == nil {
		return key
	}
	return nil
}

func whyUnreadable(contents []byte) string {
	switch {
	case bytes.Contains(contents, []byte("ENCRYPTED")):
		return "is locked with a password: give the key without one"
	case bytes.Contains(contents, []byte("CERTIFICATE REQUEST")):
		return "is a request for a certificate (CSR), not a key or a certificate"
	case bytes.HasPrefix(contents, []byte{0x30, 0x82}):
		return "is a binary file that holds no RSA key in the clear: in place of a .p12, give the .pem files"
	}
	return "holds no RSA key or certificate: it may be cut short, or be an SM2 key"
}

// ReadPrivateKey is ReadKeys for a setting that must be a private key. where says where the operator finds it.
func ReadPrivateKey(flag, value, where string) (*rsa.PrivateKey, error) {
	keys, err := ReadKeys(flag, value)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w; give %s", err, where)
	case keys.Private == nil:
		return nil, fmt.Errorf("%s is a public key or a certificate; give %s", flag, where)
	case keys.Private.N.BitLen() < minKeyBits:
		return nil, fmt.Errorf("%s has %d bits, and must have %d", flag, keys.Private.N.BitLen(), minKeyBits)
	}
	return keys.Private, nil
}

// ReadPublicKey is ReadKeys for a setting that must be a public key or a certificate.
func ReadPublicKey(flag, value, where string) (Keys, error) {
	keys, err := ReadKeys(flag, value)
	switch {
	case err != nil:
		return Keys{}, fmt.Errorf("%w; give %s", err, where)
	case keys.Public == nil:
		return Keys{}, fmt.Errorf("%s is a private key; give %s", flag, where)
	case keys.Public.N.BitLen() < minKeyBits:
		return Keys{}, fmt.Errorf("%s has %d bits, and must have %d", flag, keys.Public.N.BitLen(), minKeyBits)
	}
	return keys, nil
}

// Sign gives a message's SHA256withRSA signature in base64.
func Sign(key *rsa.PrivateKey, message string) (string, error) {
	digest := sha256.Sum256([]byte(message))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	return base64.StdEncoding.EncodeToString(signature), err
}

// IsSigned reports whether a signature is the one that Sign would give with this key's private half.
func IsSigned(key *rsa.PublicKey, message, signature string) bool {
	digest := sha256.Sum256([]byte(message))
	decoded, err := base64.StdEncoding.DecodeString(signature)
	return err == nil && rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], decoded) == nil
}

// CheckExpiry fails if the certificate that a flag gives has run out.
func CheckExpiry(flag string, certificate *x509.Certificate) error {
	if time.Now().After(certificate.NotAfter) {
		return fmt.Errorf("the certificate in %s expired on %s", flag, certificate.NotAfter.Format(time.DateOnly))
	}
	return nil
}
