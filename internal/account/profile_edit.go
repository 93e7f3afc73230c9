package account

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"golang.org/x/text/width"

	"snapup/internal/platform/calendar"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/idempotency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/input"
	"snapup/internal/platform/mysqlx"
)

// The lengths are those of the course's columns.
const (
	maxNickNameLength  = 32
	maxIconLength      = 255
	maxCityLength      = 64
	maxIntroduceLength = 128
	firstBirthYear     = 1900
)

// ProfileEdit changes the fields that are not nil. An empty string clears a field, except the nickname.
type ProfileEdit struct {
	NickName  *string `json:"nickName"`
	Icon      *string `json:"icon" doc:"A path under /imgs/, or an http(s) address."`
	City      *string `json:"city"`
	Introduce *string `json:"introduce"`
	Gender    *bool   `json:"gender" doc:"false is male, true is female."`
	Birthday  *string `json:"birthday" doc:"Year first, as in 1995-03-08."`
}

// EditProfile saves all of an edit or none of it. A new nickname or picture shows in all of the user's logins.
func (a *Accounts) EditProfile(ctx context.Context, userID ident.User, token string, edit ProfileEdit) error {
	if err := edit.clean(); err != nil {
		return err
	}
	var person userRow
	err := mysqlx.InTx(ctx, a.deps.DB, func(tx *sqlx.Tx) (err error) {
		person, err = findUser(ctx, tx, `id = ? FOR UPDATE`, userID)
		if err != nil || idempotency.Changed(ctx) {
			return err
		}
		if edit.NickName != nil && *edit.NickName != person.NickName && !person.Role.speaksForShops() {
			if err := checkNotLikeStaff(ctx, tx, *edit.NickName); err != nil {
				return err
			}
		}
		if err := a.setFace(ctx, tx, &person.User, edit.NickName, edit.Icon); err != nil {
			return err
		}
		if err := edit.saveInfo(ctx, tx, userID); err != nil {
			return err
		}
		return idempotency.RecordChange(ctx, tx)
	})
	if err != nil || (edit.NickName == nil && edit.Icon == nil) {
		return err
	}
	return a.showFace(ctx, person.User, token)
}

// setFace changes the nickname and the picture of a locked user, each unless it is nil. showFace must follow the commit.
func (a *Accounts) setFace(ctx context.Context, tx *sqlx.Tx, user *User, nickName, icon *string) error {
	if nickName != nil {
		user.NickName = *nickName
	}
	if icon != nil && *icon != user.Icon {
		if err := a.deps.Pictures.MarkForReview(ctx, tx, user.ID, user.Icon); err != nil {
			return err
		}
		user.Icon = *icon
	}
	_, err := tx.ExecContext(ctx, `UPDATE tb_user SET nick_name = ?, icon = ? WHERE id = ?`,
		user.NickName, user.Icon, user.ID)
	return err
}

// showFace removes a picture that was replaced, and updates the user's logins. token is the request's, if it is theirs.
func (a *Accounts) showFace(ctx context.Context, user User, token string) error {
	a.deps.Pictures.ReviewNow(ctx, user.ID)
	return a.deps.Sessions.rename(context.WithoutCancel(ctx), a.deps.DB, user, token)
}

func (e *ProfileEdit) saveInfo(ctx context.Context, tx *sqlx.Tx, userID ident.User) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO tb_user_info (user_id) VALUES (?) ON DUPLICATE KEY UPDATE user_id = user_id`, userID)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE tb_user_info SET city = COALESCE(?, city), introduce = COALESCE(?, introduce),
			gender = COALESCE(?, gender), birthday = IF(?, NULLIF(?, ''), birthday)
		WHERE user_id = ?`, e.City, e.Introduce, e.Gender, e.Birthday != nil, e.Birthday, userID)
	return err
}

func (e *ProfileEdit) clean() (err error) {
	for _, field := range []struct {
		value *string
		clean func(string) (string, error)
	}{
		{e.NickName, cleanNickName},
		{e.Icon, cleanIcon},
		{e.City, func(city string) (string, error) { return input.Text("city", city, 0, maxCityLength) }},
		{e.Introduce, func(text string) (string, error) {
			return input.Text("introduce", text, 0, maxIntroduceLength)
		}},
		{e.Birthday, cleanBirthday},
	} {
		if field.value == nil {
			continue
		}
		*field.value, err = field.clean(*field.value)
		if err != nil {
			return err
		}
	}
	return nil
}

var pictureAddress = regexp.MustCompile(`^(/imgs/|https?://)[^\s"'<>\\]+$`)

func cleanIcon(typed string) (string, error) {
	icon, err := input.Text("icon", typed, 0, maxIconLength)
	if icon != "" && (!pictureAddress.MatchString(icon) || strings.Contains(icon, "..")) {
		return "", fault.Field("icon", "必须是 /imgs/ 下的路径或 http(s) 地址",
			"must be a path under /imgs/ or an http(s) address")
	}
	return icon, err
}

// birthdayLayouts all begin with the year, because a date like 03/08/1995 could mean either of two days.
var birthdayLayouts = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2006年1月2日", "20060102"}

func cleanBirthday(typed string) (string, error) {
	typed = strings.Join(strings.Fields(width.Fold.String(typed)), "")
	if typed == "" {
		return "", nil
	}
	for _, layout := range birthdayLayouts {
		day, err := time.ParseInLocation(layout, typed, time.UTC)
		text := day.Format(time.DateOnly)
		if err == nil && day.Year() >= firstBirthYear && text <= calendar.Now().Format(time.DateOnly) {
			return text, nil
		}
	}
	return "", fault.Field("birthday", "须是 %d 年至今的日期，如 1995-03-08",
		"must be a date from %d to today, written as in 1995-03-08", firstBirthYear)
}
