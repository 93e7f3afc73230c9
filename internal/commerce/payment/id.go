package payment

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"

	"snapup/internal/platform/ident"
)

// A payment's id is the one thing of Snapup's that every provider's records keep. It therefore holds the order's id and
// a mark of the storefront, which a restore needs, and then random bytes.
const (
	orderBytes, markBytes, randomBytes = 8, 2, 6
	paymentIDLength                    = 26
)

var idEncoding = base32.StdEncoding.WithPadding(base32.NoPadding)

// storefront is the address at which shoppers reach the pages, without a slash at its end.
type storefront string

// orderPage lies between the storefront's address and an order's id.
const orderPage = "/#/orders/"

func (s storefront) pageOf(id ident.Order) string { return string(s) + orderPage + id.String() }

func (s storefront) mark() [markBytes]byte {
	hash := sha256.Sum256([]byte(s))
	return [markBytes]byte(hash[:])
}

func (s storefront) newPaymentID(orderID ident.Order) string {
	mark, random := s.mark(), make([]byte, randomBytes)
	_, _ = rand.Read(random) // It never fails.
	id := binary.BigEndian.AppendUint64(nil, uint64(orderID))
	return idEncoding.EncodeToString(append(append(id, mark[:]...), random...))
}

// orderOf returns the order that a payment's id names, or 0 if this storefront did not make the id.
func (s storefront) orderOf(paymentID string) ident.Order {
	id, err := idEncoding.DecodeString(paymentID)
	if err != nil || len(paymentID) != paymentIDLength || [markBytes]byte(id[orderBytes:]) != s.mark() {
		return 0
	}
	return max(0, ident.Order(binary.BigEndian.Uint64(id)))
}
