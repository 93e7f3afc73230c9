package wechatpay

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"snapup/internal/platform/input"
	"snapup/internal/platform/paykit"
)

// Settings are the flags for WeChat Pay. Each key or certificate is a file's path or its contents.
type Settings struct {
	WechatpayMerchantID  string `name:"wechatpay-merchant-id" help:"The merchant number (商户号), which turns on WeChat Pay." placeholder:"ID"`
	WechatpayAppID       string `name:"wechatpay-app-id" help:"The AppID of an official account, mini program or app that is bound to the merchant number." placeholder:"ID"`
	WechatpayPrivateKey  string `help:"apiclient_key.pem: the file, or its contents. Prefer a file or the variable to the flag." placeholder:"KEY"`
	WechatpayCert        string `help:"apiclient_cert.pem: the file, its contents, or only its serial number." placeholder:"FILE"`
	WechatpayAPIKey      string `name:"wechatpay-api-key" help:"The APIv3 key (APIv3密钥), of 32 characters. Prefer the variable to the flag." placeholder:"KEY"`
	WechatpayPublicKey   string `help:"WeChat Pay's public key, pub_key.pem: the file, or its contents. Without it, platform certificates are downloaded." placeholder:"KEY"`
	WechatpayPublicKeyID string `name:"wechatpay-public-key-id" help:"The id of that public key, which starts with PUB_KEY_ID_." placeholder:"ID"`
	WechatpayURL         string `name:"wechatpay-url" help:"WeChat Pay's API." default:"https://api.mch.weixin.qq.com"`
}

// Where the operator finds each key.
const (
	privateKeySource = "apiclient_key.pem from WeChat Pay's certificate tool"
	certSource       = "apiclient_cert.pem from WeChat Pay's certificate tool, or its serial number"
	publicKeySource  = "pub_key.pem (微信支付公钥) from 账户中心 > API安全"
)

const (
	apiKeyBytes       = 32
	publicKeyIDPrefix = "PUB_KEY_ID_"
)

var (
	merchantIDPattern = regexp.MustCompile(`^\d{8,32}$`)
	appIDPattern      = regexp.MustCompile(`^w[0-9a-z]{8,31}$`)
	serialPattern     = regexp.MustCompile(`^[0-9A-F]{30,40}$`)
	publicKeyIDFormat = regexp.MustCompile(`^` + publicKeyIDPrefix + `\w+$`)
)

// IsSet reports whether any of the credentials is given.
func (s Settings) IsSet() bool {
	return paykit.Trim(s.WechatpayMerchantID+s.WechatpayAppID+s.WechatpayPrivateKey+s.WechatpayCert+
		s.WechatpayAPIKey+s.WechatpayPublicKey+s.WechatpayPublicKeyID) != ""
}

// New reads the keys, and checks that they fit together. It makes no call.
func New(s Settings) (*Client, error) {
	c := &Client{merchantID: paykit.Trim(s.WechatpayMerchantID), appID: paykit.Trim(s.WechatpayAppID)}
	c.platform.turn = make(chan struct{}, 1)
	if !merchantIDPattern.MatchString(c.merchantID) {
		return nil, errors.New("--wechatpay-merchant-id must be the merchant number (商户号), which is 8 to 10 digits")
	}
	if !appIDPattern.MatchString(c.appID) {
		return nil, errors.New("--wechatpay-app-id must be an AppID, such as wx0123456789abcdef")
	}
	api, badURL := input.Endpoint("--wechatpay-url", s.WechatpayURL)
	private, badKey := paykit.ReadPrivateKey("--wechatpay-private-key", s.WechatpayPrivateKey, privateKeySource)
	if err := cmp.Or(badURL, badKey); err != nil {
		return nil, err
	}
	c.api, c.privateKey = strings.TrimRight(api.String(), "/"), private
	if err := cmp.Or(c.useCertificate(s.WechatpayCert), c.useAPIKey(s.WechatpayAPIKey), c.usePublicKey(s)); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Client) useCertificate(setting string) error {
	// openssl prints a serial number as serial=AB12… or as ab:12:….
	typed := strings.NewReplacer(":", "", " ", "", "SERIAL=", "").Replace(strings.ToUpper(paykit.Trim(setting)))
	if serialPattern.MatchString(typed) {
		c.serial = typed
		return nil
	}
	keys, err := paykit.ReadPublicKey("--wechatpay-cert", setting, certSource)
	if err != nil {
		return err
	}
	if len(keys.Certificates) == 0 || !keys.Public.Equal(c.privateKey.Public()) {
		return errors.New("--wechatpay-cert is not the certificate of --wechatpay-private-key; give " + certSource)
	}
	c.certificate = keys.Certificates[0]
	if owner := c.certificate.Subject.CommonName; merchantIDPattern.MatchString(owner) && owner != c.merchantID {
		return fmt.Errorf("--wechatpay-cert belongs to the merchant %s, not to --wechatpay-merchant-id", owner)
	}
	c.serial = serialOf(c.certificate)
	return nil
}

// serialOf writes a serial number as WeChat Pay does: in whole bytes of upper-case hex.
func serialOf(certificate *x509.Certificate) string {
	return fmt.Sprintf("%X", certificate.SerialNumber.Bytes())
}

func (c *Client) useAPIKey(setting string) error {
	key := paykit.Trim(setting)
	if len(key) != apiKeyBytes {
		return fmt.Errorf("--wechatpay-api-key must be the APIv3 key (APIv3密钥), of %d characters, and has %d",
			apiKeyBytes, len(key))
	}
	block, err := aes.NewCipher([]byte(key))
	if err != nil {
		return err
	}
	c.cipher, err = cipher.NewGCM(block)
	return err
}

func (c *Client) usePublicKey(s Settings) error {
	c.publicKeyID = paykit.Trim(s.WechatpayPublicKeyID)
	if c.publicKeyID == "" && paykit.Trim(s.WechatpayPublicKey) == "" {
		return nil
	}
	keys, err := paykit.ReadPublicKey("--wechatpay-public-key", s.WechatpayPublicKey, publicKeySource)
	switch {
	case err != nil:
		return err
	case keys.Public.Equal(c.privateKey.Public()):
		return errors.New("--wechatpay-public-key is the merchant's own key; give " + publicKeySource)
	case len(keys.Certificates) > 0:
		return errors.New("--wechatpay-public-key is a platform certificate; leave it out, and Snapup downloads those")
	case !publicKeyIDFormat.MatchString(c.publicKeyID):
		return errors.New("--wechatpay-public-key-id must be the public key's id, which starts with " + publicKeyIDPrefix)
	}
	c.publicKey = keys.Public
	return nil
}
