package report

// SetReadLimits lets a test reach every way of reading with a few orders.
func (r *Reports) SetReadLimits(rows int) {
	r.limits = readLimits{sortedPage: rows, near: rows, far: 2 * rows, sortedExport: rows, statementLines: rows}
}
