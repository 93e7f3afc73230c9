package httpapi

import "context"

func (s *Server) probeRoutes() {
	handleHot[none, none](s, newRoute("GET /healthz", Anyone, "Answer if the process is alive, without any I/O"),
		func(_ hotRequest, out []byte) ([]byte, error) { return out, nil })

	handle(s, newRoute("GET /readyz", Anyone, "Answer 200 if this instance can take purchases, otherwise 503"),
		func(ctx context.Context, _ *none) (none, error) { return none{}, s.Ready(ctx) })
}
