package account

import (
	"context"
	"crypto/rand"
	"fmt"
	"math/big"
	"net/netip"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/fault"
	"snapup/lua"
)

const (
	codeLifetime = 2 * time.Minute
	codeGuesses  = 5
	sendTimeout  = 5 * time.Second
)

var (
	checkCodeScript = lua.Script("login_code_check")

	errNoSender = fault.New(fault.NotConfigured, "未配置短信服务，无法发送验证码，请管理员设置 --sms",
		"No SMS sender is set, so no code can be sent; the operator must set --sms")
	errNotSent   = fault.New(fault.Busy, "验证码发送失败，请稍后再试", "The code could not be sent; try again shortly")
	errWrongCode = fault.Field("code", "验证码错误或已失效", "is wrong or no longer valid")
)

// codeKeys are the course's key for a code, and the count of guesses at it, which is tagged into the same Cluster slot.
func codeKeys(phone string) []string {
	code := "login:code:" + phone
	return []string{code, "{" + code + "}:guesses"}
}

// SendCode sends a new login code, which replaces the last. It returns the code only with RevealCodes.
func (a *Accounts) SendCode(ctx context.Context, typedPhone string, from netip.Addr) (*string, error) {
	phone, err := NormalizePhone("phone", typedPhone)
	if err != nil {
		return nil, err
	}
	if a.deps.Sender == nil {
		return nil, errNoSender
	}
	if err := a.admitCode(ctx, phone, from); err != nil {
		return nil, err
	}
	// A page that stops waiting should still get its message.
	sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	code, err := a.issueCode(sending, phone)
	if err == nil {
		err = a.deps.Sender.Send(sending, phone, code)
	}
	if err != nil {
		a.resends.Refill(ctx, phone)
		return nil, fmt.Errorf("%w: %w", errNotSent, err)
	}
	if !a.deps.RevealCodes {
		return nil, nil
	}
	return &code, nil
}

// admitCode spends the day's quota last: its keys live longest, so the overall limit must bound their number.
func (a *Accounts) admitCode(ctx context.Context, phone string, from netip.Addr) error {
	if err := spendForAddress(ctx, a.codesOfAddress, from); err != nil {
		return err
	}
	if err := a.resends.Spend(ctx, phone); err != nil {
		return err
	}
	if err := a.codesOfAll.Spend(ctx, "all"); err != nil {
		a.resends.Refill(ctx, phone)
		return err
	}
	return a.codesOfPhone.Spend(ctx, phone)
}

func (a *Accounts) issueCode(ctx context.Context, phone string) (string, error) {
	number, err := rand.Int(rand.Reader, big.NewInt(1_000_000))
	if err != nil {
		return "", err
	}
	code, keys := fmt.Sprintf("%06d", number), codeKeys(phone)
	_, err = a.deps.Redis.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.Set(ctx, keys[0], code, codeLifetime)
		pipe.Del(ctx, keys[1])
		return nil
	})
	return code, err
}

// useCode fails unless typed is the phone's code, which then works no more.
func (a *Accounts) useCode(ctx context.Context, phone, typed string) error {
	right, err := checkCodeScript.Run(ctx, a.deps.Redis, codeKeys(phone), compact(typed), codeGuesses, codeLifetime.Seconds()).Bool()
	if err != nil {
		return err
	}
	if !right {
		return errWrongCode
	}
	a.resends.Refill(ctx, phone) // the message arrived, so another is no resend
	return nil
}
