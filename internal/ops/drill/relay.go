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

// relay is a TCP proxy between a program and a server. On demand it lets a request through to the server, and then cuts
// the connection instead of delivering the reply.
type relay struct {
	*toxiproxy.Proxy
	// marks identify the requests whose replies may be dropped: such a request contains one of them.
	marks [][]byte
	// toLose is how many more requests are to lose their reply, and lost is how many replies have been dropped.
	toLose, lost atomic.Int64
	// newest is the flag of the connection that toxiproxy is setting up. It sets up the direction to the server first,
	// which makes the flag, and then the direction back, which shares it.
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

func (r *relay) shouldLoseReply(request []byte) bool {
	return r.toLose.Load() > 0 &&
		slices.ContainsFunc(r.marks, func(mark []byte) bool { return bytes.Contains(request, mark) }) &&
		r.toLose.Add(-1) >= 0
}

// loseReply is the toxiproxy toxic for one direction of a relay's connections. up is the direction to the server.
type loseReply struct {
	relay *relay
	up    bool
}

// NewState gives both directions of a connection the same flag, which says that the next reply is to be dropped.
func (t *loseReply) NewState() any {
	if t.up {
		t.relay.newest = new(atomic.Bool)
	}
	return t.relay.newest
}

// Pipe forwards one direction of a connection. It ignores toxiproxy's interruptions, which come only when the toxics
// are changed.
func (t *loseReply) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	dropReply := stub.State.(*atomic.Bool)
	for chunk := range stub.Input {
		if t.up && t.relay.shouldLoseReply(chunk.Data) {
			dropReply.Store(true)
		}
		if !t.up && dropReply.Load() && !stub.Closed() {
			t.relay.lost.Add(1)
			stub.Close()
		}
		if !stub.Closed() {
			stub.Output <- chunk
		}
	}
}
