package alipay

import (
	"cmp"
	"crypto/md5"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"snapup/internal/platform/input"
	"snapup/internal/platform/paykit"
)

// Settings are the flags for Alipay. Each key or certificate is a file's path or its contents.
type Settings struct {
	AlipayAppID      string `name:"alipay-app-id" help:"The app's APPID on Alipay's open platform, which turns on Alipay." placeholder:"ID"`
	AlipayPrivateKey string `help:"The app's private key (应用私钥): a file, or its contents. Prefer a file or the variable to the flag." placeholder:"KEY"`
	AlipayPublicKey  string `help:"Alipay's public key (支付宝公钥), or in certificate mode alipayCertPublicKey_RSA2.crt: a file, or its contents." placeholder:"KEY"`
	AlipayAppCert    string `help:"In certificate mode, appCertPublicKey_APPID.crt." placeholder:"FILE"`
	AlipayRootCert   string `help:"In certificate mode, alipayRootCert.crt." placeholder:"FILE"`
	AlipayURL        string `name:"alipay-url" help:"Alipay's gateway." default:"https://openapi.alipay.com/gateway.do"`
}

// Where the operator finds each key.
const (
	privateKeySource = "the app's private key (应用私钥) from Alipay's key tool"
	publicKeySource  = "Alipay's public key (支付宝公钥) from the app's 接口加签方式 page, " +
		"or in certificate mode alipayCertPublicKey_RSA2.crt"
	appCertSource  = "appCertPublicKey_APPID.crt (应用公钥证书)"
	rootCertSource = "alipayRootCert.crt (支付宝根证书)"
)

var (
	appIDPattern = regexp.MustCompile(`^\d{16,32}$`)
	// accountPattern is that of an account's PID, which the console shows near the APPID.
	accountPattern = regexp.MustCompile(`^2088\d{12}$`)
	rsaAlgorithms  = []x509.SignatureAlgorithm{
		x509.MD5WithRSA, x509.SHA1WithRSA, x509.SHA256WithRSA, x509.SHA384WithRSA, x509.SHA512WithRSA,
	}
)

// IsSet reports whether any of the credentials is given.
func (s Settings) IsSet() bool {
	return paykit.Trim(s.AlipayAppID+s.AlipayPrivateKey+s.AlipayPublicKey+s.AlipayAppCert+s.AlipayRootCert) != ""
}

// New reads the keys, and checks that they fit together. It makes no call.
func New(s Settings) (*Client, error) {
	c := &Client{appID: paykit.Trim(s.AlipayAppID)}
	if accountPattern.MatchString(c.appID) {
		return nil, errors.New("--alipay-app-id is the account's PID; give the app's APPID")
	}
	if !appIDPattern.MatchString(c.appID) {
		return nil, errors.New("--alipay-app-id must be the app's APPID, which is 16 digits")
	}
	gateway, badURL := input.Endpoint("--alipay-url", s.AlipayURL)
	private, badPrivate := paykit.ReadPrivateKey("--alipay-private-key", s.AlipayPrivateKey, privateKeySource)
	public, badPublic := paykit.ReadPublicKey("--alipay-public-key", s.AlipayPublicKey, publicKeySource)
	if err := cmp.Or(badURL, badPrivate, badPublic); err != nil {
		return nil, err
	}
	if public.Public.Equal(private.Public()) {
		return nil, errors.New("--alipay-public-key is the app's own public key (应用公钥); give " + publicKeySource)
	}
	if strings.Trim(gateway.Path, "/") == "" {
		gateway.Path = "/gateway.do"
	}
	gateway.RawQuery, gateway.Fragment = "", ""
	c.gateway, c.privateKey, c.alipayKey = gateway.String(), private, public.Public
	if len(public.Certificates) == 0 && paykit.Trim(s.AlipayAppCert+s.AlipayRootCert) == "" {
		return c, nil
	}
	if err := c.useCertificates(s, public.Certificates); err != nil {
		return nil, fmt.Errorf("in certificate mode, %w", err)
	}
	return c, nil
}

func (c *Client) useCertificates(s Settings, alipays []*x509.Certificate) error {
	if len(alipays) == 0 || alipays[0].IsCA {
		return errors.New("--alipay-public-key must be alipayCertPublicKey_RSA2.crt (支付宝公钥证书)")
	}
	app, badApp := paykit.ReadPublicKey("--alipay-app-cert", s.AlipayAppCert, appCertSource)
	root, badRoot := paykit.ReadPublicKey("--alipay-root-cert", s.AlipayRootCert, rootCertSource)
	if err := cmp.Or(badApp, badRoot); err != nil {
		return err
	}
	if len(app.Certificates) == 0 || !app.Public.Equal(c.privateKey.Public()) {
		return errors.New("--alipay-app-cert is not the certificate of --alipay-private-key; give " + appCertSource)
	}
	if len(root.Certificates) == 0 || !root.Certificates[0].IsCA {
		return errors.New("--alipay-root-cert is no root certificate; give " + rootCertSource)
	}
	var rootSerials []string
	for _, certificate := range root.Certificates {
		if slices.Contains(rsaAlgorithms, certificate.SignatureAlgorithm) {
			rootSerials = append(rootSerials, serialOf(certificate))
		}
	}
	c.appSerial, c.alipaySerial = serialOf(app.Certificates[0]), serialOf(alipays[0])
	c.rootSerial = strings.Join(rootSerials, "_")
	c.certificates = map[string]*x509.Certificate{
		"--alipay-app-cert": app.Certificates[0], "--alipay-public-key": alipays[0],
	}
	return nil
}

// serialOf gives Alipay's name for a certificate: the MD5 of its issuer and its serial number in decimal.
func serialOf(certificate *x509.Certificate) string {
	// certificate.Issuer would put the parts in Go's order, and not in the certificate's own.
	var issuer pkix.RDNSequence
	_, _ = asn1.Unmarshal(certificate.RawIssuer, &issuer) // It has been parsed before.
	return fmt.Sprintf("%x", md5.Sum([]byte(issuer.String()+certificate.SerialNumber.String())))
}
