package httpapi

import (
	"context"
	"net/http"
)

func (s *Server) probeRoutes() {
	alive := []byte(`{"success":true}`)
	handleHot[none, none](s, newRoute("GET /healthz", Anyone, "Answer if the process is alive, without any I/O"),
		func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, alive) })

	handle(s, newRoute("GET /readyz", Anyone, "Answer 200 if this instance can take purchases, otherwise 503"),
		func(ctx context.Context, _ *none) (none, error) { return none{}, s.Ready(ctx) })
}
