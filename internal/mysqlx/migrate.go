package mysqlx

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"

	migrations "snapup/sql"
)

// Migrate brings an empty or older database up to date. Any number of programs may call it at once.
func Migrate(ctx context.Context, dsn string) error {
	// A pool of its own, because changing a large table outlasts the usual timeouts.
	db, err := open(dsn, 0, map[string]string{})
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()

	// The server frees this lock with its session, so a killed migration blocks nobody.
	holder, err := db.Connx(ctx)
	if err != nil {
		return fmt.Errorf("connecting to MySQL: %w", err)
	}
	defer func() { _ = holder.Close() }()
	var locked bool
	if err := holder.GetContext(ctx, &locked, `SELECT GET_LOCK(CONCAT('snapup:', MD5(DATABASE())), 86400)`); err != nil {
		return err
	}
	if !locked {
		return errors.New("another program has been migrating this database for a day; stop it first")
	}
	provider, err := newProvider(db.DB)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	return nil
}

// CheckSchema fails unless every migration of this build has been applied. It changes nothing.
func CheckSchema(ctx context.Context, db *sqlx.DB) error {
	provider, err := newProvider(db.DB)
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	var applied int64
	err = db.GetContext(ctx, &applied, `SELECT COALESCE(MAX(version_id), 0) FROM `+goose.DefaultTablename)
	if err != nil && !HasNumber(err, 1146) { // 1146: no such table
		return err
	}
	if wanted := sources[len(sources)-1].Version; applied < wanted {
		return fmt.Errorf("the database is at schema %d of %d; start the API, which migrates it", applied, wanted)
	}
	return nil
}

func newProvider(db *sql.DB) (*goose.Provider, error) {
	return goose.NewProvider(goose.DialectMySQL, db, migrations.Files)
}
