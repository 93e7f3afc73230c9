package stream_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/redisx"
	"snapup/internal/platform/stream"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func connect(t *testing.T) redis.UniversalClient {
	t.Helper()
	client, err := redisx.Open(testkit.Redis(t).URL(), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func add(t *testing.T, client redis.Cmdable, count int) {
	t.Helper()
	for range count {
		if err := client.XAdd(t.Context(), &redis.XAddArgs{Stream: "s", Values: []any{"k", "v"}}).Err(); err != nil {
			t.Fatal(err)
		}
	}
}

func consume(t *testing.T, client redis.UniversalClient, handle stream.Handler) (stop func()) {
	consumer := &stream.Consumer{
		Redis: client, Stream: "s", Group: "g", DeadStream: "dead", Name: "me", BatchSize: 10, Handle: handle,
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { consumer.Run(ctx) })
	t.Cleanup(running.Wait)
	return func() {
		cancel()
		running.Wait()
	}
}

func TestAnOutageIsRetriedAndNeverDeadLetters(t *testing.T) {
	t.Parallel()
	client := connect(t)
	add(t, client, 3)
	var failures, handled atomic.Int64
	consume(t, client, func(_ context.Context, entries []redis.XMessage) ([]stream.Rejection, error) {
		if failures.Add(1) <= 4 {
			return nil, errors.New("down")
		}
		handled.Add(int64(len(entries)))
		return nil, nil
	})
	testkit.Eventually(t, "the stream is drained", func() bool { return client.XLen(t.Context(), "s").Val() == 0 })
	testkit.Equal(t, "dead letters", client.XLen(t.Context(), "dead").Val(), 0)

	client.FlushAll(t.Context())
	before := handled.Load()
	add(t, client, 2)
	testkit.Eventually(t, "the group is made again", func() bool { return handled.Load() == before+2 })
}

func TestEntriesStayWhileAnotherGroupNeedsThem(t *testing.T) {
	t.Parallel()
	client := connect(t)
	add(t, client, 5)
	client.XGroupCreate(t.Context(), "s", "other", "0")
	read := client.XReadGroup(t.Context(), &redis.XReadGroupArgs{
		Group: "other", Consumer: "slow", Streams: []string{"s", ">"}, Count: 3, Block: -1,
	}).Val()
	client.XAck(t.Context(), "s", "other", read[0].Messages[0].ID, read[0].Messages[2].ID)

	stop := consume(t, client, func(context.Context, []redis.XMessage) ([]stream.Rejection, error) { return nil, nil })
	testkit.Eventually(t, "the first entry is trimmed", func() bool { return client.XLen(t.Context(), "s").Val() < 5 })
	stop()
	testkit.Equal(t, "entries left", client.XLen(t.Context(), "s").Val(), 4)
}

func TestStoppingFinishesTheBatchInHand(t *testing.T) {
	t.Parallel()
	client := connect(t)
	add(t, client, 3)
	holding, release := make(chan struct{}, 10), make(chan struct{})
	stop := consume(t, client, func(ctx context.Context, _ []redis.XMessage) ([]stream.Rejection, error) {
		holding <- struct{}{}
		<-release
		return nil, ctx.Err()
	})
	<-holding
	go close(release)
	stop()
	testkit.Equal(t, "entries left", client.XLen(t.Context(), "s").Val(), 0)
	testkit.Equal(t, "consumers left", len(client.XInfoConsumers(t.Context(), "s", "g").Val()), 0)
}
