// Package upload checks, keeps and serves users' pictures.
package upload

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/config"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/quota"
)

// MaxBytes is the size limit of one upload.
const MaxBytes = 20 << 20

const maxNameBytes = 255

// Pictures being redrawn take shares by their size, and the largest takes them all. That bounds their memory.
var redrawLimits = concurrency.Limits{Capacity: 100, MaxWait: 5 * time.Second, MaxQueueDelay: 4 * time.Second}

// ErrTooLarge refuses an upload past MaxBytes.
var ErrTooLarge = fault.New(fault.TooLarge, "file：图片最大 %d MB", "file: may be at most %d MB", MaxBytes>>20)

var (
	errBadName   = fault.Field("name", "错误的文件名称", "is not the name of a picture")
	errNotStored = fault.New(fault.Busy, "图片保存失败，请稍后再试", "The picture could not be stored; try again shortly")

	// The folder may be shared with nginx and hold the course's own pictures, hence more kinds than can be uploaded.
	servedExtensions = []string{".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg", ".ico"}
	uploadedName     = regexp.MustCompile(`^blogs/\d+/\d+/[0-9a-f-]{36}\.\w+$`)
)

// Uploads keeps pictures in a store, and their owners in MySQL.
type Uploads struct {
	db        *sqlx.DB
	store     store
	ofUser    quota.Quota
	redrawing *concurrency.Limiter
}

// New checks the settings. It does not touch the store yet.
func New(settings Settings, db *sqlx.DB, client redis.UniversalClient) (u *Uploads, err error) {
	if err := config.Positive("uploads-per-hour", settings.PerHour); err != nil {
		return nil, err
	}
	u = &Uploads{db, folder(settings.Dir), quota.New(client, "upload", settings.PerHour, time.Hour), concurrency.NewLimiter(redrawLimits)}
	if settings.S3URL != "" || settings.S3Bucket != "" {
		u.store, err = newBucket(settings)
	} else if settings.Dir == "" {
		err = errors.New("--upload-dir must name a folder")
	}
	return u, err
}

// Save stores a picture and returns its path below /imgs, in the course's form.
// receive is called once the user is known to be within their quota.
func (u *Uploads) Save(ctx context.Context, userID ident.User, receive func() (io.ReadSeekCloser, error)) (string, error) {
	if err := u.ofUser.Spend(ctx, userID.String()); err != nil {
		return "", err
	}
	file, err := receive()
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, extension, err := u.redrawInTurn(ctx, file)
	if err != nil {
		return "", err
	}
	id := uuid.New()
	name := fmt.Sprintf("blogs/%d/%d/%s.%s", id[0]>>4, id[0]&15, id, extension)
	// The row comes first, so that no file is ever without an owner.
	if _, err := u.db.ExecContext(ctx, `INSERT INTO tb_upload (name, user_id) VALUES (?, ?)`, name, userID); err != nil {
		return "", err
	}
	if err := u.store.put(ctx, name, content); err != nil {
		return "", fmt.Errorf("%w: %w", errNotStored, err)
	}
	return "/" + name, nil
}

func (u *Uploads) redrawInTurn(ctx context.Context, file io.ReadSeeker) (content []byte, extension string, err error) {
	picture, err := inspect(file)
	if err != nil {
		return nil, "", err
	}
	share := max(redrawLimits.Capacity*picture.pixels/picture.maxPixels, redrawLimits.Capacity/4)
	if picture.format == "gif" { // its frames are not counted yet
		share = redrawLimits.Capacity
	}
	if err := u.redrawing.Acquire(ctx, share); err != nil {
		return nil, "", err
	}
	defer u.redrawing.Release(share)
	return picture.redraw(ctx)
}

// Delete removes one of the user's own pictures, named with or without /imgs. One that is gone already is no error.
func (u *Uploads) Delete(ctx context.Context, userID ident.User, typedName string) error {
	name, err := u.deletable(ctx, userID, typedName)
	if err != nil || name == "" {
		return err
	}
	if err := u.store.remove(ctx, name); err != nil {
		return err
	}
	_, err = u.db.ExecContext(ctx, `DELETE FROM tb_upload WHERE name = ?`, name)
	return err
}

// CheckDelete refuses as Delete would, but deletes nothing.
func (u *Uploads) CheckDelete(ctx context.Context, userID ident.User, typedName string) error {
	_, err := u.deletable(ctx, userID, typedName)
	return err
}

// deletable returns the stored name of a picture that the user may delete, or "" if it is gone already.
func (u *Uploads) deletable(ctx context.Context, userID ident.User, typedName string) (string, error) {
	name := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(typedName), "/"), "imgs/")
	if !isPictureName(name) {
		return "", errBadName
	}
	var owner ident.User
	err := u.db.GetContext(ctx, &owner, `SELECT user_id FROM tb_upload WHERE name = ?`, name)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return "", u.refuseIfPresent(ctx, name)
	case err != nil:
		return "", err
	case owner != userID:
		return "", fault.ErrForbidden
	}
	return name, nil
}

// refuseIfPresent protects pictures that nobody uploaded here, such as the course's.
func (u *Uploads) refuseIfPresent(ctx context.Context, name string) error {
	file, err := u.store.open(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_ = file.Close()
	return fault.ErrForbidden
}

// Open reads a picture from the store, or else from builtIn, which may be nil. It fails with fs.ErrNotExist if neither has it.
func (u *Uploads) Open(ctx context.Context, name string, builtIn fs.FS) (File, error) {
	if !isPictureName(name) {
		return File{}, fs.ErrNotExist
	}
	file, err := u.store.open(ctx, name)
	if err != nil && builtIn != nil {
		if fallback, missing := builtIn.Open(name); missing == nil {
			return fileOf(fallback)
		}
	}
	return file, err
}

// CacheControl says how long a picture may be cached. An upload's name is never used again.
func CacheControl(name string) string {
	if uploadedName.MatchString(name) {
		return "public, max-age=31536000, immutable"
	}
	return "public, max-age=3600"
}

func isPictureName(name string) bool {
	return len(name) <= maxNameBytes && fs.ValidPath(name) && !strings.ContainsAny(name, "\\\x00") &&
		slices.Contains(servedExtensions, strings.ToLower(path.Ext(name)))
}
