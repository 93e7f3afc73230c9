package mysqlx

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	migrations "snapup/sql"
)

// Migrate brings an empty or older database up to date. Any number of programs may call it at once.
//
// MySQL cannot roll a change of schema back, so progress is recorded for each statement, not each file.
// A run that is killed at any point is finished by the next.
func Migrate(ctx context.Context, dsn string) error {
	db, err := OpenPatient(dsn)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()

	// One session holds the lock and does the work, so the lock lasts as long as a killed run's last statement.
	session, err := db.Connx(ctx)
	if err != nil {
		return fmt.Errorf("connecting to MySQL: %w", err)
	}
	defer func() { _ = session.Close() }()
	var locked bool
	if err := session.GetContext(ctx, &locked, `SELECT GET_LOCK(CONCAT('snapup:', MD5(DATABASE())), 86400)`); err != nil {
		return err
	}
	if !locked {
		return errors.New("another program has been migrating this database for a day; stop it first")
	}
	steps, err := pendingSteps(ctx, session)
	if err != nil || len(steps) == 0 {
		return err
	}
	_, err = session.ExecContext(ctx, `
		CREATE TABLE IF NOT EXISTS tb_migration (
			file VARCHAR(64) NOT NULL, step INT NOT NULL, done BOOLEAN NOT NULL DEFAULT FALSE, PRIMARY KEY (file, step)
		) ENGINE=InnoDB`)
	if err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	for _, step := range steps {
		if err := apply(ctx, session, step); err != nil {
			return fmt.Errorf("migrating the database: statement %d of sql/%s: %w", step.Number, step.File, err)
		}
	}
	return nil
}

// ErrOldSchema means that a migration of this build has not been applied.
var ErrOldSchema = errors.New("the database is not up to date; start the API, which migrates it")

// CheckSchema fails unless every migration of this build has been applied. It changes nothing.
func CheckSchema(ctx context.Context, db *sqlx.DB) error {
	steps, err := pendingSteps(ctx, db)
	if len(steps) > 0 {
		return fmt.Errorf("sql/%s is still to run: %w", steps[0].File, ErrOldSchema)
	}
	return err
}

func pendingSteps(ctx context.Context, db sqlx.QueryerContext) ([]migrations.Step, error) {
	var done []migrations.StepID
	err := sqlx.SelectContext(ctx, db, &done, `SELECT file, step AS number FROM tb_migration WHERE done`)
	if err != nil && !HasNumber(err, 1146) { // 1146: no such table
		return nil, err
	}
	return slices.DeleteFunc(migrations.Steps(), func(step migrations.Step) bool { return slices.Contains(done, step.StepID) }), nil
}

// apply runs one statement. A change of rows commits together with its record. A change of schema is atomic
// but commits alone, so after an interruption only the server's complaint tells that it went through.
func apply(ctx context.Context, session *sqlx.Conn, step migrations.Step) error {
	_, err := session.ExecContext(ctx, `INSERT INTO tb_migration (file, step) VALUES (?, ?)`, step.File, step.Number)
	interrupted := IsDuplicate(err)
	if err != nil && !interrupted {
		return err
	}
	tx, err := session.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	_, err = tx.ExecContext(ctx, step.SQL)
	switch alreadySo := HasNumber(err, 1050, 1060, 1061, 1091); { // the table, column or key exists, or is gone
	case alreadySo && !interrupted:
		// Someone else's column has the name, which the next run must not take for this one's work.
		_, forgetErr := tx.ExecContext(ctx, `DELETE FROM tb_migration WHERE file = ? AND step = ?`, step.File, step.Number)
		return errors.Join(fmt.Errorf("%w; rename yours and start again", err), forgetErr, tx.Commit())
	case err != nil && !alreadySo:
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE tb_migration SET done = TRUE WHERE file = ? AND step = ?`, step.File, step.Number); err != nil {
		return err
	}
	return tx.Commit()
}
