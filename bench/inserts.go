package main

import (
	"context"
	"fmt"
	"strings"
)

var plainInserts = &scenario{
	name: "inserts", title: "Plain 1,000-row inserts",
	measure: measureInserts,
}

// measureInserts inserts as many orders as the backlog has into Snapup's table, from one connection. That is the limit
// which the workers are compared with.
func measureInserts(ctx context.Context, d *deployment) (sample, error) {
	opened, err := d.openSales(ctx, d.opts.Sales, d.opts.Backlog)
	if err != nil {
		return sample{}, err
	}
	statements := insertsOf(opened, d.opts.Backlog)
	return d.timed(func() (int, error) { return d.opts.Backlog, d.execAll(ctx, statements) })
}

func insertsOf(opened sales, count int) (statements []string) {
	var rows []string
	for i := range count {
		rows = append(rows, fmt.Sprintf("(%d,%d,%d)", orderID(i), firstBuyerID+i, opened[i%len(opened)]))
		if len(rows) == rowsPerInsert || i+1 == count {
			statements = append(statements,
				"INSERT INTO tb_voucher_order (id, user_id, voucher_id) VALUES "+strings.Join(rows, ","))
			rows = rows[:0]
		}
	}
	return statements
}

func (d *deployment) execAll(ctx context.Context, statements []string) error {
	for _, statement := range statements {
		if _, err := d.db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
