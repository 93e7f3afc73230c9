package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"
)

var export = &scenario{
	name: "export", title: "Orders exported as CSV", once: true,
	measure: measureExport,
}

// measureExport times an export. It also reports the API's memory use early in the download and at its peak, which are
// about equal if the export runs in constant memory.
func measureExport(ctx context.Context, d *deployment) (sample, error) {
	count := d.opts.Units
	opened, err := d.openSales(ctx, 1, count)
	if err != nil {
		return sample{}, err
	}
	if err := d.execAll(ctx, insertsOf(opened, count)); err != nil {
		return sample{}, err
	}
	var lines atomic.Int64
	var earlyMB, peakMB float64
	result, err := d.timed(func() (int, error) {
		path := fmt.Sprint("/admin/orders/export?voucherId=", opened[0])
		return count, watch(func() error { return d.download(ctx, path, &lines) }, func() error {
			now, err := d.usage()
			peakMB = max(peakMB, float64(now[tierAPI].rssBytes)/1e6)
			if float64(lines.Load()) <= edgeShare*float64(count) {
				earlyMB = peakMB
			}
			return err
		})
	})
	if err == nil && lines.Load() != int64(count)+1 {
		err = fmt.Errorf("the export has %d lines for %d orders", lines.Load(), count)
	}
	if err != nil {
		return sample{}, err
	}
	reports, err := d.timeReports(ctx, opened[0])
	result.figures = append([]figure{
		{"MB peak API memory over the first fifth", earlyMB}, {"MB peak API memory", peakMB},
	}, reports...)
	return result, err
}

// timeReports times the other reports on the orders that the export has put in place.
func (d *deployment) timeReports(ctx context.Context, voucherID int64) (figures []figure, err error) {
	for _, report := range [][2]string{
		{"to search the sale", fmt.Sprint("?voucherId=", voucherID)},
		{"to search for a state that no order has", "?state=refunding"},
		{"for daily figures", "/daily"},
		{"for daily figures again", "/daily"},
	} {
		began := time.Now()
		if _, err := d.call(ctx, http.MethodGet, "/admin/orders"+report[1], d.adminToken, nil); err != nil {
			return nil, err
		}
		figures = append(figures, figure{"ms " + report[0], time.Since(began).Seconds() * 1000})
	}
	return figures, nil
}

func (d *deployment) download(ctx context.Context, path string, lines *atomic.Int64) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url+path, nil)
	if err != nil {
		return err
	}
	request.Close = true
	request.Header.Set("Authorization", d.adminToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text := bufio.NewScanner(response.Body)
	for text.Scan() {
		lines.Add(1)
	}
	return text.Err()
}
