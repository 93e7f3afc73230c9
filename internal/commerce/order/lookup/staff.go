package lookup

import (
	"context"
	"errors"
	"slices"

	"snapup/internal/account"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
)

// The functions in this file return anybody's orders. Their callers check who may see them.

// StoredRecords returns those of the orders that are stored, newest first.
func (f *Finder) StoredRecords(ctx context.Context, ids ...ident.Order) ([]order.Record, error) {
	records, err := order.ByID(ctx, f.db, ids...)
	if err != nil {
		return nil, err
	}
	return records, f.completeRecords(ctx, records)
}

// StoredRecord returns one stored order. It fails with order.ErrNotFound if the order has no row.
func (f *Finder) StoredRecord(ctx context.Context, id ident.Order) (order.Record, error) {
	records, err := f.StoredRecords(ctx, id)
	if err != nil {
		return order.Record{}, err
	}
	if len(records) == 0 {
		return order.Record{}, order.ErrNotFound
	}
	return records[0], nil
}

// QueuedRecords returns a buyer's orders that have no row yet. Call it before reading their stored ones.
func (f *Finder) QueuedRecords(ctx context.Context, userID ident.User) ([]order.Record, error) {
	records, err := f.queuedOf(ctx, userID)
	if err != nil {
		return nil, err
	}
	return records, f.completeRecords(ctx, records)
}

// Record returns one order, stored or queued.
func (f *Finder) Record(ctx context.Context, id ident.Order) (order.Record, error) {
	if record, err := f.StoredRecord(ctx, id); !errors.Is(err, order.ErrNotFound) {
		return record, err
	}
	epochs := f.directory.Epochs()
	userID, err := f.buyerInStreams(ctx, id)
	if err != nil {
		return order.Record{}, err
	}
	if userID != 0 {
		queued, err := f.QueuedRecords(ctx, userID)
		if err != nil {
			return order.Record{}, err
		}
		if at := slices.IndexFunc(queued, func(r order.Record) bool { return r.ID == id }); at >= 0 {
			return queued[at], nil
		}
	}

	// The order may have been stored since the first look. Or Redis may have lost it, so that only an API knows it.
	// It can therefore be denied only after recovery.
	recoveryErr := f.checkRecovered(ctx, epochs)
	record, err := f.StoredRecord(ctx, id)
	if errors.Is(err, order.ErrNotFound) && recoveryErr != nil {
		return record, recoveryErr
	}
	return record, err
}

// completeRecords adds the goods, the redemptions, and each buyer's name and masked phone.
func (f *Finder) completeRecords(ctx context.Context, records []order.Record) error {
	if err := f.AddGoods(ctx, records); err != nil {
		return err
	}
	if err := f.addRedemptions(ctx, records); err != nil {
		return err
	}
	buyers := slicex.Keys(records, func(r order.Record) ident.User { return r.UserID })
	contacts, err := account.ContactsByID(ctx, f.db, buyers)
	for i := range records {
		contact := contacts[records[i].UserID]
		records[i].NickName, records[i].Phone = contact.NickName, contact.MaskedPhone
	}
	return err
}
