package purchase

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/recovery"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/redisx"
	"snapup/internal/platform/slicex"
	"snapup/lua"
)

const (
	sendTimeout    = 650 * time.Millisecond
	replicaTimeout = 500 * time.Millisecond
	maxSendings    = 4
	resendPause    = 10 * time.Millisecond
)

var purchaseScript = lua.Script("purchase")

// script calls lua/purchase.lua on one stream.
type script struct {
	redis    redis.UniversalClient
	stream   inventory.Stream
	settings Settings
}

// run sends a batch that is grouped by sale, and sends it again if the reply is lost.
// It fails with busy if the script cannot have run, and otherwise with outcome_unknown.
func (s script) run(ctx context.Context, checkpoint recovery.Checkpoint, attempts []*attempt) (reply, error) {
	keys, args := s.keysAndArgs(checkpoint, attempts)
	var mayHaveRun bool
	var lastErr error
	for sending := range maxSendings {
		// A resend carries the script's text, in case the failure was that Redis had forgotten it.
		result, err := s.send(ctx, keys, args, sending > 0)
		if err == nil {
			result.resent = mayHaveRun
			return result, nil
		}
		lastErr = err
		mayHaveRun = mayHaveRun || !provesNotRun(err)
		if cluster, isCluster := s.redis.(*redis.ClusterClient); isCluster {
			cluster.ReloadState(ctx) // The stream's slot may have moved.
		}
		if !loop.Sleep(ctx, time.Duration(sending)*resendPause) {
			break
		}
	}
	if mayHaveRun {
		return reply{}, fmt.Errorf("%w: %w", errOutcomeUnknown, lastErr)
	}
	return reply{}, fmt.Errorf("%w: %w", fault.ErrBusy, lastErr)
}

// keysAndArgs lays a batch out as the script's header describes. Ids are passed as pointers to plain integers,
// which spares each of them an allocation.
func (s script) keysAndArgs(checkpoint recovery.Checkpoint, attempts []*attempt) (keys []string, args []any) {
	var saleIDs []ident.Voucher
	loginKeys := make([]string, 0, len(attempts))
	saleArgs := make([]any, 0, 2*len(attempts)+2)
	for saleID, ofSale := range slicex.Runs(attempts, voucherOf) {
		saleIDs = append(saleIDs, saleID)
		saleArgs = append(saleArgs, int64(saleID), len(ofSale))
		for _, a := range ofSale {
			saleArgs = append(saleArgs, (*int64)(&a.UserID))
			if a.UserID == 0 {
				loginKeys = append(loginKeys, a.loginKey)
			}
		}
		for _, a := range ofSale {
			saleArgs = append(saleArgs, (*int64)(&a.OrderID))
		}
	}
	args = []any{
		checkpoint.Epoch, checkpoint.Position, s.settings.BacklogLimit, s.settings.MinReplicas,
		account.SessionLifetime.Seconds(), len(saleIDs),
	}
	return append(s.stream.ScriptKeys(saleIDs...), loginKeys...), append(args, saleArgs...)
}

// send makes one call. WAIT covers only the writes of its own connection, so it goes in one pipeline with the script,
// straight to the stream's server.
func (s script) send(ctx context.Context, keys []string, args []any, withText bool) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	master, err := redisx.MasterOf(ctx, s.redis, string(s.stream))
	if err != nil {
		return reply{}, err
	}
	pipe := master.Pipeline()
	eval := purchaseScript.EvalSha
	if withText {
		eval = purchaseScript.Eval
	}
	scriptCommand := eval(ctx, pipe, keys, args...)
	var waitCommand *redis.Cmd
	if s.settings.MinReplicas > 0 {
		waitCommand = pipe.Do(ctx, "WAIT", s.settings.MinReplicas, replicaTimeout.Milliseconds())
	}
	_, _ = pipe.Exec(ctx) // Each command carries its own error.

	values, err := scriptCommand.Slice()
	if err != nil {
		return reply{}, err
	}
	result := reply{added: values[0].(int64), removed: values[1].(int64), results: values[2:]}
	if waitCommand != nil {
		replicas, _ := waitCommand.Int()
		result.unreplicated = replicas < s.settings.MinReplicas
	}
	return result, nil
}

// provesNotRun reports whether an error shows that the script changed nothing. That is so if no connection was made,
// and also if Redis answered with an error, because the script can fail only before its first write.
func provesNotRun(err error) bool {
	if failure, isNetwork := errors.AsType[*net.OpError](err); isNetwork {
		return failure.Op == "dial"
	}
	_, refused := errors.AsType[redis.Error](err)
	return refused
}
