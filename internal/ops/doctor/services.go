package doctor

import (
	"context"
	"maps"
	"slices"
	"time"

	"snapup/internal/commerce/webhook"
	"snapup/internal/ops/health"
)

const (
	// A provider counts as down after this many failures in a row.
	failuresOfOutage = 3
	// A route is reported if this many of its answers are bad, and they are this share of all.
	leastBadAnswers, badPercent = 10, 5
	// manyEvents takes a quick receiver about a minute.
	manyEvents = 1_000_000
)

// checkProviders goes by the APIs' real calls. It makes none itself, because a message costs money.
func (d Doctor) checkProviders(ctx context.Context, f *Findings) {
	for _, provider := range []struct{ name, what, fix string }{
		{health.SMS, "the SMS sender", "Check the --sms settings, and the account's balance. Passwords still log in."},
		{health.Payments, "the payment provider", "Check the payment settings, and the provider's status page."},
	} {
		last, err := health.ReadLastCalls(ctx, d.CacheRedis, provider.name)
		age := time.Since(time.Unix(last.Second, 0)).Round(time.Second)
		switch {
		case err != nil:
			f.unreadable(provider.name, err)
		case last.Second == 0:
			f.pass(provider.name, "%s has not been called for a day, so nothing is known against it", provider.what)
		case last.Failures == 0:
			f.pass(provider.name, "the last call of %s worked, %s ago", provider.what, age)
		default:
			level := Warn
			if last.Failures >= failuresOfOutage {
				level = Fail
			}
			f.add(level, provider.name, provider.fix, "%s is failing (calls in a row: %d), last %s ago: %q",
				provider.what, last.Failures, age, last.Cause)
		}
	}
}

func (d Doctor) checkRoutes(ctx context.Context, f *Findings) {
	tallies, err := health.RecentRoutes(ctx, d.CacheRedis)
	if err != nil {
		f.unreadable("routes", err)
		return
	}
	before := len(*f)
	for _, route := range slices.Sorted(maps.Keys(tallies)) {
		tally := tallies[route]
		isMany := func(bad uint64) bool { return bad >= leastBadAnswers && 100*bad >= badPercent*tally.All }
		if isMany(tally.Failed) {
			f.add(Warn, "routes", "The API's log has the cause, under this route.",
				"%s failed %d of %d requests in %d minutes", route, tally.Failed, tally.All, health.RecentMinutes)
		}
		if isMany(tally.Slow) {
			f.add(Warn, "routes", "Check the load of MySQL, of Redis and of the API's host.",
				"%s took over %s for %d of %d requests in %d minutes",
				route, health.SlowAfter, tally.Slow, tally.All, health.RecentMinutes)
		}
	}
	if len(*f) == before {
		f.pass("routes", "none has often failed or been slow in %d minutes", health.RecentMinutes)
	}
}

func (d Doctor) checkWebhooks(ctx context.Context, f *Findings) {
	hooks, err := webhook.List(ctx, d.DB)
	if err != nil {
		f.unreadable("webhooks", err)
		return
	}
	before := len(*f)
	for _, hook := range hooks {
		switch {
		case hook.State == webhook.Stopped:
			f.add(Fail, "webhooks", "Read its delivery log, mend the receiver, and resume it in the console.",
				"webhook %d has stopped, %d events behind", hook.ID, hook.Behind)
		case hook.State == webhook.Paused:
		case hook.Failures > 0:
			f.add(Warn, "webhooks", "Read its delivery log. It is retried for three days.",
				"webhook %d has been failing for %s, and is %d events behind",
				hook.ID, time.Since(hook.FailingSince.Time).Round(time.Second), hook.Behind)
		case hook.Behind > manyEvents:
			f.add(Warn, "webhooks", "Have the receiver store a message and answer, and do its work afterwards.",
				"webhook %d is %d events behind", hook.ID, hook.Behind)
		}
	}
	if len(*f) == before {
		f.pass("webhooks", "%d exist, and none is failing", len(hooks))
	}
}
