package reconcile

import (
	"fmt"
	"testing"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/slicex"
	"snapup/internal/testing/testkit"
)

func TestAProvidersOrdersGetTheirBuyersFreeUnits(t *testing.T) {
	t.Parallel()
	db, err := mysqlx.Open(testkit.MigratedMySQLDSN(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	db.MustExecContext(t.Context(), `INSERT INTO tb_voucher_order (id, user_id, voucher_id, live, unit) VALUES (1, 5, 7, 2, 2)`)
	r := &run{DB: db}
	r.survey.rows = map[ident.Voucher]inventory.SaleRow{7: {LimitPerUser: 3}}
	paidBy := func(user ident.User, id ident.Order) inventory.Entry {
		return entryOf(inventory.Reservation{OrderID: id, VoucherID: 7, UserID: user})
	}

	// Order 1 has its row, order 2 was paid for twice, and no unit is left for order 4.
	entries, err := r.withFreeUnits(t.Context(),
		[]inventory.Entry{paidBy(5, 1), paidBy(5, 2), paidBy(5, 2), paidBy(5, 3), paidBy(5, 4), paidBy(6, 5)})
	if err != nil {
		t.Fatal(err)
	}

	units := slicex.Map(entries, func(e inventory.Entry) string { return fmt.Sprint(e.OrderID, " is ", e.Unit.Number()) })
	testkit.Equal(t, "units", units, []string{"2 is 1", "3 is 3", "4 is 3", "5 is 1"})
}
