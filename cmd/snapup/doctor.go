package main

import (
	"context"
	"fmt"

	"snapup/internal/app"
	"snapup/internal/commerce/payment"
	"snapup/internal/ops/doctor"
	"snapup/internal/platform/config"
	"snapup/internal/platform/redisx"
)

type doctorCommand struct {
	config.Stores
	Durability  redisx.Durability `help:"As the API has it: ${enum}." enum:"disk,trusted,memory" default:"disk"`
	MinReplicas uint16            `help:"As the API has it." default:"0"`
	Payments    payment.Settings  `embed:"" group:"Payments, as the API has them"`
	output
}

func (c *doctorCommand) Run(ctx context.Context) error {
	payments, err := c.Payments.SetUp(false)
	if err != nil {
		return err
	}
	stores, err := app.OpenStores(c.Stores)
	if err != nil {
		return err
	}
	defer stores.Close()
	checks := doctor.Doctor{
		DB: stores.DB, Redis: stores.Redis, CacheRedis: stores.CacheRedis,
		Durability: c.Durability, MinReplicas: int(c.MinReplicas), Providers: payments.Providers,
		Inspect: stores.Inspect, CheckFormats: stores.Guard.CheckFormats,
	}
	findings := checks.Run(ctx)
	err = c.show(findings)
	if failed := findings.Count(doctor.Fail); err == nil && failed > 0 {
		return fmt.Errorf("%d of %d checks failed", failed, len(findings))
	}
	return err
}
