package audit_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"snapup/internal/app/apiapp"
	"snapup/internal/ops/audit"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestEachDisagreementIsNamedAndRepaired(t *testing.T) {
	t.Parallel()
	for kind, damage := range map[string]string{
		"lost":             `DELETE FROM tb_voucher_order WHERE id = ?`,
		"not_released":     `UPDATE tb_voucher_order SET status = 4, live = NULL WHERE id = ?`,
		"unknown_to_redis": `UPDATE tb_voucher_order SET user_id = 1 WHERE id = ?`,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			stack := apptest.New(t)
			api := stack.StartAPI()
			stack.StartWorker()
			sound, id := stack.Sale(api, 3), stack.Sale(api, 10)
			orderID := apptest.Crowd(id, stack.Buyers(10), api)[4].OrderID()
			stack.AwaitStored()
			api.Stop() // it would hand a deleted order back
			stack.Exec(damage, orderID)
			auditor := audit.Auditor{DB: stack.DB, Redis: stack.Redis}

			report, err := auditor.Run(t.Context(), 0)
			apptest.Must(t, err)
			var printed strings.Builder
			apptest.Must(t, report.Print(&printed))
			_, problem, _ := strings.Cut(printed.String(), fmt.Sprintf("voucher %d, %s:", id, kind))
			if report.OK || !report.Sales[0].OK || !strings.Contains(problem, fmt.Sprint("1 of 1 orders: ", orderID)) {
				t.Fatalf("want sale %d sound, and order %d named as %s:\n%s", sound, orderID, kind, &printed)
			}

			apptest.Must(t, apiapp.WithSaleUpkeep(t.Context(), stack.Stores, stack.Log(), func() (err error) {
				report, err = auditor.Repair(t.Context(), 0, report)
				return err
			}))
			testkit.Equal(t, "repaired", report.Repaired, []ident.Voucher{id})
			testkit.Equal(t, "problems", report.Sales[1].Problems, []audit.Problem{})
			testkit.Equal(t, "the order's rows",
				stack.Number(`SELECT COUNT(*) FROM tb_voucher_order WHERE id = ?`, orderID), 1)
		})
	}
}

func TestALiveSaleRaisesNoFalseAlarm(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI()
	stack.StartWorker()
	id, buyers := stack.Sale(api, 2000), stack.Buyers(2500)
	var over atomic.Bool
	go func() {
		defer over.Store(true)
		for i := 0; i < len(buyers); i += 50 {
			answers := apptest.Crowd(id, buyers[i:i+50], api)
			api.AsBuyer(buyers[i], "cancel", answers[0].OrderID())
		}
	}()
	for !over.Load() {
		if v := stack.Audit(id); v.Left+v.Offered+v.Queued+v.Stored+v.Returning != 2000 {
			t.Fatalf("the units do not add up: %+v", v)
		}
	}
}

func TestASaleIsRepairedBeforeAnyAPIHasRun(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	stack.Exec(`INSERT INTO tb_seckill_voucher (voucher_id, stock, total, begin_time, end_time)
		VALUES (1, 2, 5, NOW(), NOW() + INTERVAL 1 HOUR)`)
	auditor := audit.Auditor{DB: stack.DB, Redis: stack.Redis}
	report, err := auditor.Run(t.Context(), 0)
	apptest.Must(t, err)
	testkit.Equal(t, "sound at first", report.OK, false)

	repairing, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	apptest.Must(t, apiapp.WithSaleUpkeep(repairing, stack.Stores, stack.Log(), func() (err error) {
		report, err = auditor.Repair(repairing, 0, report)
		return err
	}))
	testkit.Equal(t, "sound, and units left", []any{report.OK, report.Sales[0].Left}, []any{true, int64(5)})
}
