package order

import (
	"context"
	"crypto/rand"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
	"snapup/internal/platform/mysqlx"
)

const (
	// codeAlphabet is Crockford's base 32, which has no letter that looks like a digit.
	codeAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	codeLength   = 12 // 60 random bits
)

type codeRow struct {
	OrderID int64  `db:"order_id"`
	Code    string `db:"code"`
}

func newCode() string {
	code := make([]byte, codeLength)
	_, _ = rand.Read(code) // it never fails
	for i, random := range code {
		code[i] = codeAlphabet[int(random)%len(codeAlphabet)]
	}
	return string(code)
}

// parseCode reads a code however it was typed.
func parseCode(typed string) (string, error) {
	code := strings.Map(func(r rune) rune {
		switch r = unicode.ToUpper(r); {
		case unicode.In(r, unicode.White_Space, unicode.Dash, unicode.Cf):
			return -1
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		}
		return r
	}, width.Fold.String(typed))
	if code == "" {
		return "", input.Missing("code")
	}
	if len(code) != codeLength || strings.Trim(code, codeAlphabet) != "" {
		return "", fault.Field("code", "券码是 %d 位字母和数字", "must be the %d letters and digits on the buyer's order", codeLength)
	}
	return code, nil
}

// addCodes fills in the codes of a buyer's paid orders. A code is made when it is first read,
// so that storing spends nothing on it, and orders paid under the course's server get one too.
func (b Book) addCodes(ctx context.Context, orders []Order) error {
	lacking := map[int64]*Order{}
	for i, o := range orders {
		if o.State == Paid || o.State == Redeemed {
			lacking[o.ID] = &orders[i]
		}
	}
	for len(lacking) > 0 {
		var ids []int64
		for id := range lacking {
			ids = append(ids, id)
		}
		var known, fresh []codeRow
		if err := mysqlx.SelectIn(ctx, b.DB, &known, `SELECT order_id, code FROM tb_order_code WHERE order_id IN (?)`, ids); err != nil {
			return err
		}
		for _, c := range known {
			lacking[c.OrderID].RedeemCode = c.Code[:4] + "-" + c.Code[4:8] + "-" + c.Code[8:]
			delete(lacking, c.OrderID)
		}
		for _, o := range orders { // in one order, so that two readers cannot deadlock
			if lacking[o.ID] != nil {
				fresh = append(fresh, codeRow{o.ID, newCode()})
			}
		}
		if len(fresh) == 0 {
			break
		}
		// Another reader's code wins, and the next round reads it.
		_, err := b.DB.NamedExecContext(ctx, `
			INSERT INTO tb_order_code (order_id, code) VALUES (:order_id, :code) ON DUPLICATE KEY UPDATE code = code`, fresh)
		if err != nil {
			return err
		}
	}
	return nil
}
