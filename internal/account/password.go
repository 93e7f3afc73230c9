package account

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

const (
	minPasswordLength = 8
	maxPasswordLength = 128

	maxHashers = 4

	// hashPrefix states the three costs below, as the PHC string format does.
	hashPrefix    = "$argon2id$v=19$m=19456,t=2,p=1$"
	hashMemoryKiB = 19456
	hashPasses    = 2
	hashLanes     = 1
	hashBytes     = 32
	saltBytes     = 16
)

// PasswordChange sets a password. Replacing one takes the old one or a login code.
type PasswordChange struct {
	Password    string `json:"password" doc:"8 to 128 characters."`
	OldPassword string `json:"oldPassword"`
	Code        string `json:"code" doc:"A login code sent to the account's phone, in place of oldPassword."`
}

var errWrongOldPassword = fault.Field("oldPassword", "原密码错误", "is wrong")

// SetPassword changes the password and ends every session of the user but token's.
func (a *Accounts) SetPassword(ctx context.Context, userID ident.User, token string, change PasswordChange) error {
	length := utf8.RuneCountInString(change.Password)
	if length < minPasswordLength || length > maxPasswordLength || strings.TrimSpace(change.Password) == "" {
		return fault.Field("password", "须为 %d 到 %d 个字符，且不能全是空格", "needs %d to %d characters, not all spaces", minPasswordLength, maxPasswordLength)
	}
	person, err := findRecord(ctx, a.deps.DB, `id = ?`, userID)
	if err != nil {
		return err
	}
	if err := a.proveOwner(ctx, person, change); err != nil {
		return err
	}
	hash, err := a.hashNewPassword(ctx, change.Password)
	if err != nil {
		return err
	}

	result, err := a.deps.DB.ExecContext(ctx,
		`UPDATE tb_user SET password = ? WHERE id = ? AND COALESCE(password, '') = ?`, hash, userID, person.Password)
	if err != nil {
		return err
	}
	if changed, _ := result.RowsAffected(); changed == 0 {
		return errWrongOldPassword // another change came first
	}
	a.deps.Roles.cache.Invalidate(userID)
	a.guessesOfPhone.Refill(ctx, person.Phone)
	return a.deps.Sessions.endOthers(context.WithoutCancel(ctx), userID, token)
}

func (a *Accounts) proveOwner(ctx context.Context, person record, change PasswordChange) error {
	switch {
	case !isHash(person.Password):
		return nil
	case compact(change.Code) != "":
		return a.useCode(ctx, person.Phone, change.Code)
	case change.OldPassword != "":
		return a.checkPassword(ctx, person.Phone, person.Password, change.OldPassword, errWrongOldPassword)
	}
	return fault.Field("oldPassword", "请填写原密码或验证码", "is required, unless a code is given")
}

// checkPassword spends one of the phone's guesses, and fails with wrong unless typed matches.
// It takes as long when there is no stored password.
func (a *Accounts) checkPassword(ctx context.Context, phone, stored, typed string, wrong error) error {
	// Waiting comes first, so that being turned away as busy costs no guess.
	if err := a.hashers.Acquire(ctx, 1); err != nil {
		return err
	}
	defer a.hashers.Release(1)
	if err := a.guessesOfPhone.Spend(ctx, phone); err != nil {
		return err
	}
	encodedSalt, _, _ := strings.Cut(strings.TrimPrefix(stored, hashPrefix), "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encodedSalt) // what is no hash matches nothing below
	if subtle.ConstantTimeCompare([]byte(hashPassword(typed, salt)), []byte(stored)) != 1 {
		return wrong
	}
	a.guessesOfPhone.Refill(ctx, phone)
	return nil
}

// hashNewPassword waits for a free hasher, and hashes password with a fresh salt.
func (a *Accounts) hashNewPassword(ctx context.Context, password string) (string, error) {
	if err := a.hashers.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer a.hashers.Release(1)
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // never fails
	return hashPassword(password, salt), nil
}

// newHashers gives hashing at most half the cores, and 19 MiB for each, so that a flood of logins cannot starve a sale.
func newHashers() *concurrency.Limiter {
	cores := min(maxHashers, max(1, runtime.GOMAXPROCS(0)/2))
	return concurrency.NewLimiter(concurrency.Limits{
		Capacity: int64(cores), MaxWait: 1500 * time.Millisecond, MaxQueueDelay: time.Second,
	})
}

// hashPassword normalises first, since keyboards differ in how they encode the same characters.
func hashPassword(password string, salt []byte) string {
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, hashPasses, hashMemoryKiB, hashLanes, hashBytes)
	return hashPrefix + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(key)
}

// isHash is false for whatever the course's backend left in the column, which it never checked.
func isHash(stored string) bool { return strings.HasPrefix(stored, "$argon2id$") }
