package sale

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// Standing is how an unfinished sale stands in Redis.
type Standing struct {
	VoucherID int64
	// Loaded is false while buyers are told busy because the sale is being built. Stock is 0 then.
	Loaded bool
	Stock  int64
}

// Standings reads every unfinished sale that this instance knows, without asking MySQL.
func (s *Service) Standings(ctx context.Context) ([]Standing, error) {
	var sales []Sale
	for _, l := range s.directory.allLanes() {
		sales = append(sales, s.directory.unfinished(l.keys)...)
	}
	return readStandings(ctx, s.redis, sales)
}

// Standings reads every unfinished sale.
func (a Auditor) Standings(ctx context.Context) ([]Standing, error) {
	var sales []Sale
	if err := a.DB.SelectContext(ctx, &sales, selectSales+`WHERE s.state <> 'finished'`); err != nil {
		return nil, err
	}
	return readStandings(ctx, a.Redis, sales)
}

func readStandings(ctx context.Context, client redis.Scripter, sales []Sale) ([]Standing, error) {
	byStream := map[keyspace][]int64{}
	for _, sale := range sales {
		byStream[sale.Stream] = append(byStream[sale.Stream], sale.ID)
	}
	var standings []Standing
	for keys, ids := range byStream {
		statuses, err := readStatuses(ctx, client, keys, ids)
		if err != nil {
			return nil, err
		}
		for i, inRedis := range statuses {
			standings = append(standings, Standing{VoucherID: ids[i], Loaded: inRedis.open, Stock: inRedis.stock})
		}
	}
	return standings, nil
}

// Remembered returns, for every stream, how many acknowledged orders this instance has not yet seen in MySQL.
func (s *Service) Remembered() map[string]int64 {
	orders := map[string]int64{}
	for _, l := range s.directory.allLanes() {
		orders[string(l.keys)] = l.memory.size()
	}
	return orders
}
