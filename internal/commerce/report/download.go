package report

import (
	"context"
	"errors"
	"io"

	"snapup/internal/platform/fault"
)

const (
	maxDownloads = 4
	// downloadPageSize is how many rows of a file are in memory at a time.
	downloadPageSize = 5000
	// byteOrderMark is what makes Excel read the file as UTF-8.
	byteOrderMark = "\uFEFF"
	brokenOffLine = "导出中断，文件不完整 / The export broke off, and this file is incomplete"
)

var errTooManyDownloads = fault.New(fault.Busy,
	"已有 %d 个导出在进行，请稍后再试", "%d exports are running; try again shortly", maxDownloads)

// Download is a CSV file that is ready to be written. Close must follow.
type Download struct {
	// Name is the file's name.
	Name string

	rows    rowSource
	release func()
}

// rowSource makes the rows of a file.
type rowSource interface {
	// eachPage hands the rows to write a page at a time, the headings first. It holds no connection to MySQL while
	// write runs, because a download may be slow.
	eachPage(ctx context.Context, write func(rows [][]string) error) error
	close()
}

// startDownload runs prepare if there is room for one more download.
func (r *Reports) startDownload(prepare func() (name string, rows rowSource, err error)) (d *Download, err error) {
	if !r.downloads.TryAcquire(1) {
		return nil, errTooManyDownloads
	}
	release := func() { r.downloads.Release(1) }
	// If no Download is returned, even because of a panic, the share must be released here.
	defer func() {
		if d == nil {
			release()
		}
	}()
	name, rows, err := prepare()
	if err != nil {
		return nil, err
	}
	return &Download{Name: name, rows: rows, release: release}, nil
}

// Write sends the file. If it fails, the file's last line says that it is incomplete.
func (d *Download) Write(ctx context.Context, w io.Writer) error {
	if _, err := io.WriteString(w, byteOrderMark); err != nil {
		return err
	}
	var text []byte
	write := func(rows [][]string) error {
		text = appendRows(text[:0], rows)
		_, err := w.Write(text)
		return err
	}
	if err := d.rows.eachPage(ctx, write); err != nil {
		return errors.Join(err, write([][]string{{brokenOffLine}}))
	}
	return nil
}

// Close lets another download start.
func (d *Download) Close() {
	d.rows.close()
	d.release()
}
