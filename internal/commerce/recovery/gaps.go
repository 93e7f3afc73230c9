package recovery

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
)

// Gap is an API that went away before Redis lost its data, so that neither copy of its last orders may be left.
type Gap struct {
	Instance string           `json:"instance" db:"name"`
	Stream   inventory.Stream `json:"stream" db:"stream"`
	LastSeen time.Time        `json:"lastSeen" db:"seen_time"`
	// Unstored is how many orders it remembered then. It may have acknowledged another second's worth.
	Unstored int64 `json:"unstored" db:"unstored"`
}

// Gaps lists the gaps that have not been forgotten, oldest first.
func Gaps(ctx context.Context, db *sqlx.DB) ([]Gap, error) {
	// The epochs are read first, so that an API which has since joined a newer one is not taken for a gap.
	streams, err := inventory.StreamRows(ctx, db)
	if err != nil {
		return nil, err
	}
	epochs := map[inventory.Stream]int64{}
	for _, stream := range streams {
		epochs[stream.Name] = stream.Epoch
	}
	var gone []struct {
		Gap
		Epoch int64 `db:"epoch"`
	}
	err = db.SelectContext(ctx, &gone, `
		SELECT name, stream, seen_time, unstored, epoch FROM tb_api_instance
		WHERE gone_at IS NOT NULL AND epoch > 0 ORDER BY seen_time`)
	gaps := []Gap{}
	for _, instance := range gone {
		if instance.Epoch < epochs[instance.Stream] {
			gaps = append(gaps, instance.Gap)
		}
	}
	return gaps, err
}

// ForgetGaps clears the gaps that an operator has been shown.
func ForgetGaps(ctx context.Context, db *sqlx.DB, gaps []Gap) error {
	for _, gap := range gaps {
		// An API that was only frozen may have registered again since, and must keep its row.
		_, err := db.ExecContext(ctx,
			`DELETE FROM tb_api_instance WHERE stream = ? AND name = ? AND gone_at IS NOT NULL`,
			gap.Stream, gap.Instance)
		if err != nil {
			return err
		}
	}
	return nil
}
