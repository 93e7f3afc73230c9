package httpapi

import "fmt"

// AddHotRoute adds a hot route whose handler checks nothing, and answers with the id of the user it was given.
func (s *Server) AddHotRoute(methodAndPath string, access Access) {
	handleHot[none, int64](s, newRoute(methodAndPath, access, ""), func(r hotRequest, out []byte) ([]byte, error) {
		return fmt.Appendf(out, "%d", r.userID), nil
	})
}
