package doctor_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"snapup/internal/account"
	"snapup/internal/app/apiapp"
	"snapup/internal/ops/doctor"
	"snapup/internal/platform/signedpost"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

// awaitFinding runs the doctor as the command does, apart from any API.
func awaitFinding(t *testing.T, stack *apptest.Stack, check string, level doctor.Level, mention string) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprintf("%s is %s with %q", check, level, mention), func() bool {
		findings := doctor.Doctor{DB: stack.DB, Redis: stack.Redis, CacheRedis: stack.CacheRedis}.Run(t.Context())
		return slices.ContainsFunc(findings, func(f doctor.Finding) bool {
			return f.Check == check && f.Level == level && strings.Contains(f.Detail, mention)
		})
	})
}

func TestProvidersThatAreDownAreFoundWithTheirRoutes(t *testing.T) {
	t.Parallel()
	var status atomic.Int32
	status.Store(http.StatusBadGateway)
	providers := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Stripe-Should-Retry", "false")
		w.WriteHeader(int(status.Load()))
	}))
	defer providers.Close()
	stack := apptest.New(t)
	api := stack.StartAPI(func(s *apiapp.Settings) {
		s.Codes.SMS, s.Codes.WebhookURL, s.Codes.WebhookSecret = "webhook", providers.URL, signedpost.NewSecret()
		s.Payments.StripeSecretKey, s.Payments.StripeWebhookSecret = "sk_test", "whsec_test"
		s.Payments.StripeURL, s.Payments.PublicURL = providers.URL, "https://shop.example"
	})
	sendCode := func(n int) { api.Call(apptest.Nobody, fmt.Sprint("POST /user/code?phone=", 13_700_000_000+n), nil) }
	awaitFinding(t, stack, "sms", doctor.OK, "not been called")
	sendCode(0)
	awaitFinding(t, stack, "sms", doctor.Warn, "502")
	for n := range 11 {
		sendCode(1 + n)
	}
	awaitFinding(t, stack, "sms", doctor.Fail, "in a row: 12")
	awaitFinding(t, stack, "routes", doctor.Warn, "POST /user/code failed 12 of 12")

	buyer := stack.Person(account.Shopper)
	id := api.Win(buyer, stack.Sale(api, 1))
	for range 4 {
		api.AsBuyer(buyer, "pay", id)
	}
	awaitFinding(t, stack, "payments", doctor.Fail, "stripe: creating a checkout")

	status.Store(http.StatusOK)
	sendCode(99)
	awaitFinding(t, stack, "sms", doctor.OK, "worked")
}

func TestStuckRefundsAreFound(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	stack.Exec(`INSERT INTO tb_payment (id, order_id, provider, amount, state, session, url, charge, checks, due_time)
		VALUES ('p', 7, 'stripe', 100, 'refunding', '', '', 'pi_7', 3, NOW() + INTERVAL 1 HOUR)`)
	awaitFinding(t, stack, "refunds", doctor.OK, "none")
	for _, stuck := range []string{`checks = 11`, `checks = 0, unwanted = TRUE, refund_round = 1`, `unwanted = FALSE, due_time = NOW() - INTERVAL 1 HOUR`} {
		stack.Exec(`UPDATE tb_payment SET ` + stuck)
		awaitFinding(t, stack, "refunds", doctor.Warn, "charge pi_7 of order 7")
	}
	stack.Exec(`DELETE FROM tb_payment`)
	stack.Exec(`INSERT INTO tb_voucher_order (id, user_id, voucher_id, status, update_time) VALUES (7, 1, 1, 5, NOW() - INTERVAL 4 DAY)`)
	awaitFinding(t, stack, "refunds", doctor.Warn, "three days")
}
