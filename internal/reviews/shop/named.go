package shop

// Named is a shop's id and name.
type Named struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// WithNames pairs ids with what NamesByID has returned. It returns nil for no ids.
func WithNames(ids []int64, names map[int64]string) (named []Named) {
	for _, id := range ids {
		named = append(named, Named{ID: id, Name: names[id]})
	}
	return named
}
