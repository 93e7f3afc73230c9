package main

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const typeListPath = "/shop-type/list"

var healthz = &scenario{
	name: "healthz", title: "`/healthz`",
	measure: func(ctx context.Context, d *deployment) (sample, error) {
		return d.measureWarm(ctx, d.reads("/healthz"))
	},
}

var shopReads = &scenario{
	name: "shop", title: "Cached shop", limit: healthz, peer: mainPeer,
	measure: func(ctx context.Context, d *deployment) (sample, error) {
		id, err := d.createShop(ctx)
		if err != nil {
			return sample{}, err
		}
		return d.measureRoute(ctx, fmt.Sprint("/shop/", id))
	},
}

var typeList = &scenario{
	name: "types", title: "Shop type list", limit: healthz, peer: mainPeer,
	measure: func(ctx context.Context, d *deployment) (sample, error) { return d.measureRoute(ctx, typeListPath) },
}

// measureRoute measures a GET. It first checks that the request succeeds, because wrk cannot tell a refusal from a
// success.
func (d *deployment) measureRoute(ctx context.Context, path string) (sample, error) {
	if _, err := d.call(ctx, http.MethodGet, path, "", nil); err != nil {
		return sample{}, err
	}
	return d.measureWarm(ctx, d.reads(path))
}

func (d *deployment) measureWarm(ctx context.Context, l load) (sample, error) {
	warmUp := l
	warmUp.duration = time.Second
	if _, err := d.runLoad(ctx, warmUp); err != nil {
		return sample{}, err
	}
	result, err := d.runLoad(ctx, l)
	return result.sample, err
}
