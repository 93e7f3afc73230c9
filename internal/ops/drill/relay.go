package drill

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

const toxicType = "lose_reply"

func init() { toxics.Register(toxicType, new(loseReply)) }

// relay stands between a program and a server. On demand it lets a request through,
// and cuts the connection in place of the reply.
type relay struct {
	*toxiproxy.Proxy
	// marks are the bytes that single out the requests.
	marks [][]byte
	// toLose counts down as requests are singled out, and lost counts up as their replies are dropped.
	toLose, lost atomic.Int64
	// newest is the state of the connection that toxiproxy is setting up: its way up, then its way down.
	newest *atomic.Bool
}

func startRelay(upstream string, marks ...string) (*relay, error) {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	r := &relay{Proxy: toxiproxy.NewProxy(server, upstream, "127.0.0.1:0", upstream)}
	for _, mark := range marks {
		r.marks = append(r.marks, []byte(mark))
	}
	for _, way := range []string{"upstream", "downstream"} {
		added, err := r.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type":%q,"stream":%q}`, toxicType, way)))
		if err != nil {
			return nil, err
		}
		*added.Toxic.(*loseReply) = loseReply{relay: r, up: way == "upstream"}
	}
	return r, r.Start()
}

// reroute returns a URL or DSN that leads through the relay.
func (r *relay) reroute(address string) string {
	return strings.Replace(address, r.Upstream, r.Listen, 1)
}

func (r *relay) singlesOut(request []byte) bool {
	return r.toLose.Load() > 0 &&
		slices.ContainsFunc(r.marks, func(mark []byte) bool { return bytes.Contains(request, mark) }) &&
		r.toLose.Add(-1) >= 0
}

// loseReply is one way of every connection through a relay.
type loseReply struct {
	relay *relay
	up    bool
}

// NewState gives both ways of a connection the same flag, which says that its next reply is doomed.
func (t *loseReply) NewState() any {
	if t.up {
		t.relay.newest = new(atomic.Bool)
	}
	return t.relay.newest
}

// Pipe ignores interruptions, which come only when toxics are changed.
func (t *loseReply) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	doomed := stub.State.(*atomic.Bool)
	for chunk := range stub.Input {
		if t.up && t.relay.singlesOut(chunk.Data) {
			doomed.Store(true)
		}
		if !t.up && doomed.Load() && !stub.Closed() {
			t.relay.lost.Add(1)
			stub.Close()
		}
		if !stub.Closed() {
			stub.Output <- chunk
		}
	}
}
