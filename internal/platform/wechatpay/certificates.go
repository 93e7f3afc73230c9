package wechatpay

import (
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"snapup/internal/platform/paykit"
)

const (
	// certificatesLife is how long a download is used for, so that a certificate that is withdrawn is dropped.
	certificatesLife = 12 * time.Hour
	// failureGap is the least time between two downloads if the first has failed.
	failureGap = time.Second
)

// platformCertificates are those that WeChat Pay signs with, unless it uses its public key. It replaces them every few
// years, and lists both the old and the new meanwhile.
type platformCertificates struct {
	latest atomic.Pointer[certificateList]
	// turn is held by the one caller who may download.
	turn chan struct{}
}

// certificateList is what is known after an attempt to download. If that has failed, it keeps the earlier keys.
type certificateList struct {
	keys    map[string]platformCertificate
	triedAt time.Time
	err     error
}

type platformCertificate struct {
	key      *rsa.PublicKey
	notAfter time.Time
}

// normalSerial makes two spellings of one serial number equal.
func normalSerial(serial string) string { return strings.TrimLeft(strings.ToUpper(serial), "0") }

// platformKey finds a certificate's key. It downloads the list if the serial is new to it, but not within downloadGap
// of the last download, because anyone can send a notification with a made-up serial.
func (c *Client) platformKey(ctx context.Context, serial string, downloadGap time.Duration) (*rsa.PublicKey, error) {
	serial = normalSerial(serial)
	list := c.platform.latest.Load()
	if list.needsDownload(serial, downloadGap) {
		select {
		case c.platform.turn <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		list = c.refresh(ctx, list)
		<-c.platform.turn
	}
	certificate, isKnown := list.keys[serial]
	switch {
	case isKnown && time.Now().Before(certificate.notAfter):
		return certificate.key, nil
	case list.err != nil && !hasCode(list.err, resourceMissing):
		// The refusal is kept as words only, so that it is not taken for the answer to the call that is being verified.
		return nil, errors.New("downloading the platform certificates: " + list.err.Error())
	}
	return nil, fmt.Errorf("%w: it names a certificate that is unknown or has expired", ErrSignature)
}

func (l *certificateList) needsDownload(serial string, downloadGap time.Duration) bool {
	if l == nil {
		return true
	}
	age := time.Since(l.triedAt)
	if _, isKnown := l.keys[serial]; isKnown {
		return age > certificatesLife
	}
	if l.err != nil && !hasCode(l.err, resourceMissing) {
		return age >= min(downloadGap, failureGap)
	}
	return age >= downloadGap
}

// refresh downloads the list, unless another caller has replaced the stale one meanwhile.
func (c *Client) refresh(ctx context.Context, stale *certificateList) *certificateList {
	if latest := c.platform.latest.Load(); latest != stale {
		return latest
	}
	ctx, cancel := context.WithTimeout(ctx, paykit.CallTimeout)
	defer cancel()
	keys, err := c.downloadCertificates(ctx)
	if err != nil && stale != nil {
		keys = stale.keys
	}
	list := &certificateList{keys: keys, triedAt: time.Now(), err: err}
	c.platform.latest.Store(list)
	return list
}

// downloadCertificates believes a certificate because it is encrypted with the APIv3 key, which only WeChat Pay and the
// merchant know.
func (c *Client) downloadCertificates(ctx context.Context) (map[string]platformCertificate, error) {
	answer, err := c.send(ctx, http.MethodGet, c.api+"/v3/certificates", nil, paykit.MaxAnswerBytes)
	if err != nil {
		return nil, err
	}
	if err := refusalIn(answer); err != nil {
		return nil, err
	}
	var list struct {
		Data []struct {
			Certificate sealed `json:"encrypt_certificate"`
		} `json:"data"`
	}
	if err := json.Unmarshal(answer.Body, &list); err != nil {
		return nil, err
	}
	keys := map[string]platformCertificate{}
	for _, entry := range list.Data {
		certificate, err := c.openCertificate(entry.Certificate)
		if err != nil {
			return nil, err
		}
		if key, isRSA := certificate.PublicKey.(*rsa.PublicKey); isRSA {
			keys[normalSerial(serialOf(certificate))] = platformCertificate{key, certificate.NotAfter}
		}
	}
	if err := c.verifyList(answer, keys); err != nil {
		return nil, err
	}
	return keys, nil
}

func (c *Client) openCertificate(s sealed) (*x509.Certificate, error) {
	text, err := c.open(s)
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errors.New("a platform certificate is not in PEM")
	}
	return x509.ParseCertificate(block.Bytes)
}

// verifyList checks the list's own signature, which is made with one of the certificates in it or with the public key.
func (c *Client) verifyList(answer paykit.Answer, keys map[string]platformCertificate) error {
	serial := answer.Header.Get(serialHeader)
	key := keys[normalSerial(serial)].key
	if serial == c.publicKeyID {
		key = c.publicKey
	}
	if key == nil {
		return ErrSignature
	}
	if err := checkFreshness(answer.Header); err != nil {
		return err
	}
	return checkSignature(key, answer.Header, answer.Body)
}
