package sale

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/redisx"
	"snapup/lua"
)

const (
	sendTimeout    = 650 * time.Millisecond
	replicaTimeout = 500 * time.Millisecond
	maxSendings    = 4
	resendPause    = 10 * time.Millisecond
)

var purchaseScript = lua.Script("purchase")

type scriptCall struct {
	keys []string
	args []any
}

type scriptReply struct {
	added, removed int64
	results        []any
	// resent is set if an earlier sending may have run.
	resent       bool
	unreplicated bool
}

// send runs the purchase script, again if its reply is lost. It fails with busy only if the script cannot have run.
func (l *lane) send(ctx context.Context, call scriptCall) (scriptReply, error) {
	var mayHaveRun bool
	var err error
	for sending := range maxSendings {
		var reply scriptReply
		if reply, err = l.sendOnce(ctx, call, sending > 0); err == nil {
			reply.resent = mayHaveRun
			return reply, nil
		}
		mayHaveRun = mayHaveRun || !provesNotRun(err)
		if cluster, ok := l.redis.(*redis.ClusterClient); ok {
			cluster.ReloadState(ctx) // the slot may have moved
		}
		if !loop.Sleep(ctx, time.Duration(sending)*resendPause) {
			break
		}
	}
	if mayHaveRun {
		return scriptReply{}, fmt.Errorf("%w: %w", errOutcomeUnknown, err)
	}
	return scriptReply{}, fmt.Errorf("%w: %w", fault.ErrBusy, err)
}

// sendOnce pipelines WAIT behind the script on the stream's own server, because WAIT covers only its connection.
func (l *lane) sendOnce(ctx context.Context, call scriptCall, withSource bool) (scriptReply, error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	master, err := redisx.MasterOf(ctx, l.redis, string(l.keys))
	if err != nil {
		return scriptReply{}, err
	}
	pipe := master.Pipeline()
	run := purchaseScript.EvalSha
	if withSource {
		run = purchaseScript.Eval // the script cache may have been emptied
	}
	script := run(ctx, pipe, call.keys, call.args...)
	var wait *redis.Cmd
	if l.settings.MinReplicas > 0 {
		wait = pipe.Do(ctx, "WAIT", l.settings.MinReplicas, replicaTimeout.Milliseconds())
	}
	_, _ = pipe.Exec(ctx) // each command has its own error
	values, err := script.Slice()
	if err != nil {
		return scriptReply{}, err
	}
	reply := scriptReply{added: values[0].(int64), removed: values[1].(int64), results: values[2:]}
	if wait != nil {
		replicas, _ := wait.Int()
		reply.unreplicated = replicas < l.settings.MinReplicas
	}
	return reply, nil
}

// provesNotRun is true if no connection was made, or Redis refused: the script can fail only before its first write.
func provesNotRun(err error) bool {
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op == "dial"
	}
	_, refused := errors.AsType[redis.Error](err)
	return refused
}
