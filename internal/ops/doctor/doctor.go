// Package doctor checks a deployment and says how to mend it. It changes nothing.
package doctor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/payment"
	"snapup/internal/platform/deployment"
	"snapup/internal/platform/redisx"
)

// stepTimeout bounds each of the two steps: checking the stores, and then checking the workers and the sales.
const stepTimeout = 4 * time.Second

// Doctor checks Redis and MySQL. Durability and MinReplicas must be the settings that the API runs with.
type Doctor struct {
	DB    *sqlx.DB
	Redis redis.UniversalClient
	// CacheRedis has the APIs' counts of their routes and providers. Without it, those checks are left out.
	CacheRedis  redis.UniversalClient
	Durability  redisx.Durability
	MinReplicas int
	// Providers are those whose credentials are tried.
	Providers payment.Providers
	// Inspect fails as deployment.Guard.Inspect does. Without it, that check is left out.
	Inspect func(context.Context) error
	// CheckFormats is deployment.Guard.CheckFormats. Without it, that check is left out.
	CheckFormats func(context.Context) (deployment.Formats, error)
}

// Run runs the checks. A store that is down is reported as a finding, and the checks that need it are skipped.
func (d Doctor) Run(ctx context.Context) Findings {
	var ofRedis, ofMySQL, ofProviders Findings
	var redisUp, schemaCurrent bool
	reaching, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	var all sync.WaitGroup
	all.Go(func() { redisUp = d.checkRedis(reaching, &ofRedis) })
	all.Go(func() { schemaCurrent = d.checkMySQL(reaching, &ofMySQL) })
	all.Go(func() { d.checkCredentials(reaching, &ofProviders) })
	all.Wait()

	findings := slices.Concat(ofRedis, ofMySQL, ofProviders)
	ctx, cancel = context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if redisUp && schemaCurrent && !d.checkFormats(ctx, &findings) {
		return findings
	}
	if redisUp && schemaCurrent && !d.checkDeployment(ctx, &findings) {
		return findings
	}
	if schemaCurrent {
		d.checkHolds(ctx, &findings)
		d.checkRefunds(ctx, &findings)
		d.checkDisputes(ctx, &findings)
		d.checkWebhooks(ctx, &findings)
	}
	if redisUp && d.CacheRedis != nil {
		d.checkProviders(ctx, &findings)
		d.checkRoutes(ctx, &findings)
	}
	if redisUp {
		d.checkPipeline(ctx, &findings)
	}
	if redisUp && schemaCurrent {
		d.checkSales(ctx, &findings)
	}
	return findings
}
