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
	"snapup/internal/dev/standin"
	"snapup/internal/platform/loop"
)

// kind is one sort of fault. inject returns once the fault has taken effect and its cause has been removed.
type kind struct {
	name   string
	inject func(*drill, context.Context) error
}

var kinds = slices.Concat([]kind{
	{"kill-api", (*drill).killAPI},
	{"kill-worker", (*drill).killWorker},
	{"kill-redis", (*drill).killRedis},
	{"kill-mysql", func(d *drill, ctx context.Context) error { return d.restart(ctx, d.mysqlServer.Process, 0) }},
	{"mysql-outage", func(d *drill, ctx context.Context) error {
		return d.restart(ctx, d.mysqlServer.Process, d.opts.Outage)
	}},
	{"freeze-api", (*drill).freezeAPI},
	{"freeze-worker", (*drill).freezeWorker},
	{"freeze-redis", func(d *drill, ctx context.Context) error { return d.suspend(ctx, d.redisServer.Process) }},
	{"freeze-mysql", func(d *drill, ctx context.Context) error { return d.suspend(ctx, d.mysqlServer.Process) }},
	{"lose-script-reply", (*drill).loseScriptReplies},
	{"lose-commit-reply", (*drill).loseCommitReplies},
	{"flush-scripts", func(d *drill, ctx context.Context) error { return d.redis.ScriptFlush(ctx).Err() }},
	{"redis-full", (*drill).fillRedis},
	{"delay-script", (*drill).delayScript},
	{"lagging-group", (*drill).restartWithLaggingGroup},
	{"withdraw-during-rebuild", (*drill).withdrawDuringRebuild},
	{"pause-during-rebuild", (*drill).pauseDuringRebuild},
	{"provider-outage", failProviders(standin.FailBefore)},
	{"provider-lag", failProviders(standin.ActLate)},
}, partitions(), dataLosses())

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
			return nil, fmt.Errorf("--kinds: there is no fault %q; choose from %s",
				name, strings.Join(KindNames(), ", "))
		}
		chosen = append(chosen, kinds[at])
	}
	return chosen, nil
}

// schedule picks count faults in shuffled rounds, so that each kind comes once before any comes twice.
func schedule(random *rand.Rand, chosen []kind, count int) (faults []kind) {
	for len(faults) < count {
		random.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
		faults = append(faults, chosen...)
	}
	return faults[:count]
}

// randomPause returns a random duration that is long enough for orders to pile up.
func (d *drill) randomPause() time.Duration {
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
	return d.restart(ctx, d.oneOf(d.apis), d.randomPause())
}

func (d *drill) killRedis(ctx context.Context) error {
	return d.restart(ctx, d.redisServer.Process, d.randomPause())
}

// restartWithLaggingGroup restarts Redis while a second consumer group has entries that it has never read. The group
// stays until the sales have reopened.
func (d *drill) restartWithLaggingGroup(ctx context.Context) error {
	const group, unreadOrders = "drill-lagging", 50
	if err := d.redis.XGroupCreate(ctx, inventory.FirstStream, group, "$").Err(); err != nil {
		return err
	}
	if err := d.awaitWins(ctx, d.answerLog.wins()+unreadOrders); err != nil {
		return err
	}
	if err := d.killRedis(ctx); err != nil {
		return err
	}
	if err := d.awaitReopened(ctx); err != nil {
		return err
	}
	return await(ctx, "the lagging group is removed", func() (bool, error) {
		return true, d.redis.XGroupDestroy(ctx, inventory.FirstStream, group).Err()
	})
}

// suspend freezes a server for longer than buyers wait. When the server wakes, it runs requests that their senders have
// given up on.
func (d *drill) suspend(ctx context.Context, server *localstack.Process) error {
	server.Freeze()
	defer server.Thaw()
	loop.Sleep(ctx, answerTimeout+d.randomPause())
	return ctx.Err()
}

// freezeAPI freezes an API, and wakes it only after the others have marked it as gone.
func (d *drill) freezeAPI(ctx context.Context) error {
	api := d.oneOf(d.apis)
	api.Freeze()
	defer api.Thaw()
	return d.awaitAPIGivenUp(ctx)
}

func (d *drill) awaitAPIGivenUp(ctx context.Context) error {
	return await(ctx, "the silent API is given up", func() (bool, error) {
		var awaited int
		err := d.db.GetContext(ctx, &awaited, `SELECT COUNT(*) FROM tb_api_instance WHERE gone_at IS NULL`)
		return awaited < apiCount, err
	})
}

func (d *drill) killWorker(ctx context.Context) error {
	return d.interruptWorker(ctx, (*localstack.Process).Kill, func(worker *localstack.Process) error {
		return worker.Start(ctx)
	})
}

func (d *drill) freezeWorker(ctx context.Context) error {
	return d.interruptWorker(ctx, (*localstack.Process).Freeze, func(worker *localstack.Process) error {
		worker.Thaw()
		return nil
	})
}

// interruptWorker kills or freezes a worker while it holds pending entries, and brings it back only after another
// worker has taken them over.
func (d *drill) interruptWorker(
	ctx context.Context, interrupt func(*localstack.Process), revive func(*localstack.Process) error,
) error {
	worker := d.oneOf(d.workers)
	var interruptedAt time.Time
	err := await(ctx, "a worker holds entries", func() (bool, error) {
		worker.Freeze()
		interruptedAt = time.Now()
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
	interrupt(worker)
	err = await(ctx, "the silent worker's entries are taken over", func() (bool, error) {
		held, err := d.heldBy(ctx, worker)
		return held == 0, err
	})
	d.current().Takeover = since(interruptedAt)
	if err != nil {
		return err
	}
	return revive(worker)
}

// heldBy counts a worker's pending entries. It finds the worker by the process id in its consumer name.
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

// loseScriptReplies first drops one reply of the purchase script, which the API recovers from by sending it again. It
// then drops more replies in a row than the API has tries.
func (d *drill) loseScriptReplies(ctx context.Context) error {
	if err := d.loseReplies(ctx, d.purchases, 1); err != nil {
		return err
	}
	loop.Sleep(ctx, d.randomPause())
	return d.loseReplies(ctx, d.purchases, 6+d.random.Int64N(6))
}

func (d *drill) loseCommitReplies(ctx context.Context) error {
	if err := d.loseReplies(ctx, d.workerCommits[0], 3); err != nil {
		return err
	}
	return d.loseReplies(ctx, d.apiCommits[0], 3)
}

func (d *drill) loseReplies(ctx context.Context, through *relay, count int64) error {
	wanted := through.lost.Load() + count
	defer through.toLose.Store(0)
	through.toLose.Store(count)
	return await(ctx, "replies are lost", func() (bool, error) {
		if through.toLose.Load() <= 0 && through.lost.Load() < wanted {
			// A client may hang up before the reply that was to be dropped arrives, so pick another request.
			through.toLose.Store(1)
		}
		return through.lost.Load() >= wanted, nil
	})
}

// fillRedis puts Redis over its memory limit, and keeps it there until the workers have stored the backlog anyway.
func (d *drill) fillRedis(ctx context.Context) error {
	d.eachWorker((*localstack.Process).Freeze)
	loop.Sleep(ctx, d.randomPause())
	err := d.redis.ConfigSet(ctx, "maxmemory", "1").Err()
	d.eachWorker((*localstack.Process).Thaw)
	if err != nil {
		return err
	}
	loop.Sleep(ctx, d.randomPause())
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
