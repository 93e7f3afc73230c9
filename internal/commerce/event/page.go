package event

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/ident"
)

// Page is some events, oldest first, as a reader decodes them.
type Page struct {
	Events []Event `json:"events"`
	Next   Number  `json:"next,string" doc:"Keep this, and send it as after."`
	More   bool    `json:"more" doc:"Later events exist, so ask again at once, even if this page is empty."`
}

// EncodedPage has the JSON of a Page. The events of one row share most of their text, so that is encoded only once,
// which lets a reader outrun the storing of orders.
type EncodedPage struct {
	Events json.RawMessage `json:"events"`
	Next   Number          `json:"next,string"`
	More   bool            `json:"more"`
	Count  int             `json:"-"`

	runs []run
}

// run is neighbouring events of one row.
type run struct {
	// shared is the first of them, without its subject.
	shared   Event
	subjects []Subject
}

// addRow adds a row's events after the page's cursor and up to last, until the page has limit.
// The shop is not stored with an event, nor the price with an order's, because a voucher that has orders keeps both.
func (p *EncodedPage) addRow(row outboxRow, goods voucher.Summary, limit int, last Number) error {
	before := row.LastNumber - row.Size
	from := max(p.Next, before)
	to := min(row.LastNumber, last, from+Number(limit-p.Count))
	if to <= from {
		return nil
	}
	added := run{shared: Event{ID: from + 1, Type: row.Type, Time: row.Time}}
	data := &added.shared.Data
	data.VoucherID, data.ShopID = row.VoucherID, goods.ShopID
	if err := json.Unmarshal(row.Details, &data.Details); err != nil {
		return err
	}
	if data.Amount == nil && goods.ID != 0 {
		data.Amount = &goods.PayValue
	}
	subjects, err := decode(row.Subjects, to-before)
	if err != nil {
		return err
	}
	added.subjects = subjects[from-before:]
	p.runs, p.Count, p.Next = append(p.runs, added), p.Count+len(added.subjects), to
	return nil
}

// encode sets Events. It looks the external ids up now, so that none outlives its account in the outbox.
func (p *EncodedPage) encode(ctx context.Context, db *sqlx.DB) error {
	const usualEventBytes = 256
	users := make([]ident.User, 0, p.Count)
	for _, r := range p.runs {
		for _, subject := range r.subjects {
			users = append(users, subject.UserID)
		}
	}
	externalIDs, err := account.ExternalIDs(ctx, db, users)
	text := append(make([]byte, 0, 2+usualEventBytes*p.Count), '[')
	for i := 0; i < len(p.runs) && err == nil; i++ {
		text, err = p.runs[i].appendJSON(text, externalIDs)
	}
	p.Events = append(withoutLastComma(text), ']')
	return err
}

// appendJSON writes each event as json.Marshal would, and a comma after it.
func (r run) appendJSON(text []byte, externalIDs map[ident.User]string) ([]byte, error) {
	shared, err := json.Marshal(r.shared)
	if err != nil {
		return nil, err
	}
	// An event's id is its first field, and its subject's fields are the first of its data.
	_, afterID, _ := strings.Cut(string(shared), ",")
	beforeData, restOfData, _ := strings.Cut(afterID, `"data":{`)
	for i, subject := range r.subjects {
		text = strconv.AppendInt(append(text, `{"id":"`...), int64(r.shared.ID)+int64(i), 10)
		text = append(append(append(text, `",`...), beforeData...), `"data":{`...)
		if subject.OrderID != 0 {
			text = append(strconv.AppendInt(append(text, `"orderId":"`...), int64(subject.OrderID), 10), `",`...)
		}
		if subject.UserID != 0 {
			text = append(strconv.AppendInt(append(text, `"userId":`...), int64(subject.UserID), 10), ',')
		}
		if id, hasOne := externalIDs[subject.UserID]; hasOne {
			if text, err = jsontext.AppendQuote(append(text, `"externalId":`...), id); err != nil {
				return nil, err
			}
			text = append(text, ',')
		}
		if restOfData[0] == '}' {
			text = withoutLastComma(text)
		}
		text = append(append(text, restOfData...), ',')
	}
	return text, nil
}

func withoutLastComma(text []byte) []byte { return bytes.TrimSuffix(text, []byte(",")) }
