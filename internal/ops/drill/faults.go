package drill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/dev/localstack"
	"snapup/internal/platform/loop"
)

// kind is one sort of fault. inject returns once the fault has struck and its cause is lifted.
type kind struct {
	name   string
	inject func(*drill, context.Context) error
}

var kinds = slices.Concat([]kind{
	{"kill-api", (*drill).killAPI},
	{"kill-worker", (*drill).killWorker},
	{"kill-redis", (*drill).killRedis},
	{"kill-mysql", func(d *drill, ctx context.Context) error { return d.restart(ctx, d.mysqlServer.Process, 0) }},
	{"mysql-outage", func(d *drill, ctx context.Context) error { return d.restart(ctx, d.mysqlServer.Process, d.opts.Outage) }},
	{"freeze-api", (*drill).freezeAPI},
	{"freeze-worker", (*drill).freezeWorker},
	{"freeze-redis", func(d *drill, ctx context.Context) error { return d.suspend(ctx, d.redisServer.Process) }},
	{"freeze-mysql", func(d *drill, ctx context.Context) error { return d.suspend(ctx, d.mysqlServer.Process) }},
	{"lose-script-reply", (*drill).loseScriptReplies},
	{"lose-commit-reply", (*drill).loseCommitReplies},
	{"flush-scripts", func(d *drill, ctx context.Context) error { return d.redis.ScriptFlush(ctx).Err() }},
	{"redis-full", (*drill).fillRedis},
}, dataLosses())

// KindNames lists every fault that a drill can inject.
func KindNames() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

func chooseKinds(names []string) ([]kind, error) {
	if len(names) == 0 {
		return slices.Clone(kinds), nil
	}
	var chosen []kind
	for _, name := range names {
		at := slices.Index(KindNames(), strings.ToLower(strings.TrimSpace(name)))
		if at < 0 {
			return nil, fmt.Errorf("--kinds: there is no fault %q; choose from %s", name, strings.Join(KindNames(), ", "))
		}
		chosen = append(chosen, kinds[at])
	}
	return chosen, nil
}

// schedule deals the kinds in shuffled rounds, so that each comes once before any comes twice.
func schedule(random *rand.Rand, chosen []kind, count int) (faults []kind) {
	for len(faults) < count {
		random.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
		faults = append(faults, chosen...)
	}
	return faults[:count]
}

// moment is a pause of random length, long enough for orders to pile up.
func (d *drill) moment() time.Duration {
	return time.Duration(200+d.random.IntN(400)) * time.Millisecond
}

func (d *drill) oneOf(processes []*localstack.Process) *localstack.Process {
	return processes[d.random.IntN(len(processes))]
}

func (d *drill) restart(ctx context.Context, process *localstack.Process, downFor time.Duration) error {
	process.Kill()
	loop.Sleep(ctx, downFor)
	return process.Start(ctx)
}

func (d *drill) killAPI(ctx context.Context) error {
	return d.restart(ctx, d.oneOf(d.apis), d.moment())
}

func (d *drill) killRedis(ctx context.Context) error {
	return d.restart(ctx, d.redisServer.Process, d.moment())
}

// suspend freezes a server for longer than buyers wait. When it wakes, it runs requests that their senders gave up on.
func (d *drill) suspend(ctx context.Context, server *localstack.Process) error {
	server.Freeze()
	defer server.Thaw()
	loop.Sleep(ctx, answerTimeout+d.moment())
	return ctx.Err()
}

// freezeAPI wakes the API only when the others have given it up for dead.
func (d *drill) freezeAPI(ctx context.Context) error {
	api := d.oneOf(d.apis)
	api.Freeze()
	defer api.Thaw()
	return await(ctx, "the frozen API is given up", func() (bool, error) {
		var awaited int
		err := d.db.GetContext(ctx, &awaited, `SELECT COUNT(*) FROM tb_api_instance WHERE gone_at IS NULL`)
		return awaited < apiCount, err
	})
}

func (d *drill) killWorker(ctx context.Context) error {
	return d.silenceWorker(ctx, (*localstack.Process).Kill, func(worker *localstack.Process) error { return worker.Start(ctx) })
}

func (d *drill) freezeWorker(ctx context.Context) error {
	return d.silenceWorker(ctx, (*localstack.Process).Freeze, func(worker *localstack.Process) error {
		worker.Thaw()
		return nil
	})
}

// silenceWorker catches a worker with entries in hand, and brings it back only after another has taken them over.
func (d *drill) silenceWorker(ctx context.Context, silence func(*localstack.Process), revive func(*localstack.Process) error) error {
	worker := d.oneOf(d.workers)
	var silenced time.Time
	err := await(ctx, "a worker holds entries", func() (bool, error) {
		worker.Freeze()
		silenced = time.Now()
		loop.Sleep(ctx, 2*burstEvery)
		held, err := d.heldBy(ctx, worker)
		if held == 0 {
			worker.Thaw()
		}
		return held > 0, err
	})
	if err != nil {
		return err
	}
	silence(worker)
	err = await(ctx, "the silent worker's entries are taken over", func() (bool, error) {
		held, err := d.heldBy(ctx, worker)
		return held == 0, err
	})
	if d.current().Takeover = since(silenced); err != nil {
		return err
	}
	return revive(worker)
}

// heldBy counts a worker's pending entries. Its name in the group holds its process id.
func (d *drill) heldBy(ctx context.Context, worker *localstack.Process) (held int64, err error) {
	pending, err := d.redis.XPending(ctx, inventory.FirstStream, ingest.Group).Result()
	if err != nil {
		return 0, err
	}
	for name, count := range pending.Consumers {
		if strings.Contains(name, fmt.Sprintf("-%d-", worker.PID())) {
			held += count
		}
	}
	return held, nil
}

// loseScriptReplies drops one reply, which a resend makes good, and then more in a row than an API resends.
func (d *drill) loseScriptReplies(ctx context.Context) error {
	if err := d.loseReplies(ctx, d.purchases, 1); err != nil {
		return err
	}
	loop.Sleep(ctx, d.moment())
	return d.loseReplies(ctx, d.purchases, 6+d.random.Int64N(6))
}

func (d *drill) loseCommitReplies(ctx context.Context) error {
	if err := d.loseReplies(ctx, d.workerCommits, 3); err != nil {
		return err
	}
	return d.loseReplies(ctx, d.apiCommits, 3)
}

func (d *drill) loseReplies(ctx context.Context, through *relay, count int64) error {
	wanted := through.lost.Load() + count
	defer through.toLose.Store(0)
	through.toLose.Store(count)
	return await(ctx, "replies are lost", func() (bool, error) {
		if through.toLose.Load() <= 0 && through.lost.Load() < wanted {
			through.toLose.Store(1) // a client may hang up before its doomed reply comes
		}
		return through.lost.Load() >= wanted, nil
	})
}

// fillRedis leaves Redis over its memory limit until the workers have stored the backlog in spite of that.
func (d *drill) fillRedis(ctx context.Context) error {
	d.eachWorker((*localstack.Process).Freeze)
	loop.Sleep(ctx, d.moment())
	err := d.redis.ConfigSet(ctx, "maxmemory", "1").Err()
	d.eachWorker((*localstack.Process).Thaw)
	if err != nil {
		return err
	}
	loop.Sleep(ctx, d.moment())
	err = await(ctx, "a full Redis is drained", func() (bool, error) {
		backlog, err := d.redis.XLen(ctx, inventory.FirstStream).Result()
		return backlog == 0, err
	})
	if err != nil {
		return err
	}
	return d.redis.ConfigSet(ctx, "maxmemory", "0").Err()
}

func (d *drill) eachWorker(do func(*localstack.Process)) {
	for _, worker := range d.workers {
		do(worker)
	}
}
