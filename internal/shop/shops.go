package shop

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"github.com/jmoiron/sqlx"
)

// Shops reads and changes shops.
type Shops struct{ db *sqlx.DB }

// New makes the service.
func New(db *sqlx.DB) *Shops { return &Shops{db: db} }

// Get fails with ErrNotFound if no shop has the id.
func (s *Shops) Get(ctx context.Context, id int64) (shop Shop, err error) {
	if err = s.db.GetContext(ctx, &shop, selectShops+` WHERE id = ?`, id); errors.Is(err, sql.ErrNoRows) {
		return shop, ErrNotFound
	}
	return shop, err
}

// Types lists the categories in their order.
func (s *Shops) Types(ctx context.Context) (types []Type, err error) {
	err = s.db.SelectContext(ctx, &types, selectTypes)
	return types, err
}

// Create adds a shop and returns its id.
func (s *Shops) Create(ctx context.Context, fields Fields) (int64, error) {
	if err := cmp.Or(fields.tidy(), fields.checkComplete()); err != nil {
		return 0, err
	}
	result, err := s.db.NamedExecContext(ctx, `
		INSERT INTO tb_shop (name, type_id, images, area, address, x, y, avg_price, sold, comments, score, open_hours)
		VALUES (:name, :type_id, COALESCE(:images, ''), :area, :address, :x, :y, :avg_price,
			COALESCE(:sold, 0), COALESCE(:comments, 0), COALESCE(:score, 0), :open_hours)`, fields)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}
