package report

// SetFew makes a small table behave like a large one.
func (r *Reports) SetFew(orders int) { r.fewOrders = orders }
