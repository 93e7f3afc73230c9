package wechatpay

import (
	"context"
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"snapup/internal/platform/paykit"
)

const (
	signatureHeader = "Wechatpay-Signature"
	serialHeader    = "Wechatpay-Serial"
	timestampHeader = "Wechatpay-Timestamp"
	nonceHeader     = "Wechatpay-Nonce"
	// maxClockSkew is how far a message's time may be from ours. WeChat Pay signs each attempt afresh.
	maxClockSkew = 5 * time.Minute
)

var (
	// ErrSignature means that a message is not from WeChat Pay, or that the key to check it with is the wrong one.
	// WeChat Pay itself sends a wrong signature now and then, to see that it is refused.
	ErrSignature = errors.New("the signature is not WeChat Pay's")
	// ErrDecryption means that a message is from WeChat Pay, and that the APIv3 key does not open it.
	ErrDecryption = errors.New("--wechatpay-api-key does not decrypt WeChat Pay's message: " +
		"it must be the APIv3 key, and not the APIv2 key")
)

// verify checks a message's signature and time. See platformKey for downloadGap.
func (c *Client) verify(ctx context.Context, header http.Header, body []byte, downloadGap time.Duration) error {
	if err := checkFreshness(header); err != nil {
		return err
	}
	serial := header.Get(serialHeader)
	if !strings.HasPrefix(serial, publicKeyIDPrefix) {
		key, err := c.platformKey(ctx, serial, downloadGap)
		if err != nil {
			return err
		}
		return checkSignature(key, header, body)
	}
	if serial != c.publicKeyID {
		return fmt.Errorf("%w: it names the public key %.60q, which is not --wechatpay-public-key-id", ErrSignature, serial)
	}
	if err := checkSignature(c.publicKey, header, body); err != nil {
		return fmt.Errorf("%w, or --wechatpay-public-key is the wrong key", err)
	}
	return nil
}

func checkFreshness(header http.Header) error {
	seconds, err := strconv.ParseInt(header.Get(timestampHeader), 10, 64)
	if err != nil || header.Get(signatureHeader) == "" || header.Get(serialHeader) == "" {
		return fmt.Errorf("%w: its headers are missing, which a proxy may have dropped", ErrSignature)
	}
	if time.Since(time.Unix(seconds, 0)).Abs() > maxClockSkew {
		return fmt.Errorf("%w: its time is over %s from this machine's clock", ErrSignature, maxClockSkew)
	}
	return nil
}

func checkSignature(key *rsa.PublicKey, header http.Header, body []byte) error {
	message := lines(header.Get(timestampHeader), header.Get(nonceHeader), string(body))
	if !paykit.IsSigned(key, message, header.Get(signatureHeader)) {
		return ErrSignature
	}
	return nil
}

// sealed is a text that WeChat Pay has encrypted with the APIv3 key.
type sealed struct {
	Algorithm      string `json:"algorithm"`
	Nonce          string `json:"nonce"`
	AssociatedData string `json:"associated_data"`
	Ciphertext     string `json:"ciphertext"`
}

func (c *Client) open(s sealed) ([]byte, error) {
	ciphertext, err := base64.StdEncoding.DecodeString(s.Ciphertext)
	if err != nil || s.Algorithm != "AEAD_AES_256_GCM" || len(s.Nonce) != c.cipher.NonceSize() {
		return nil, errors.New("the message is not encrypted with AEAD_AES_256_GCM")
	}
	plain, err := c.cipher.Open(nil, []byte(s.Nonce), ciphertext, []byte(s.AssociatedData))
	if err != nil {
		return nil, ErrDecryption
	}
	return plain, nil
}
