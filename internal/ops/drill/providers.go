package drill

import (
	"context"

	"snapup/internal/dev/standin"
	"snapup/internal/platform/loop"
)

// methodsOf lists the ways in which the drill's buyers pay at each provider.
var methodsOf = map[string][]string{
	"alipay":    {"alipay_mobile", "alipay_desktop"},
	"wechatpay": {"wechat_h5", "wechat_qr"},
	"stripe":    {"stripe"},
}

// startProviders starts a stand-in for each payment provider, and returns the variables that make an API use them.
// Their notifications get lost, doubled and delayed all through the drill.
func (s *stack) startProviders() (env []string, err error) {
	for _, name := range standin.Names() {
		provider, err := standin.Start(name)
		if err != nil {
			return nil, err
		}
		s.cleanUps = append(s.cleanUps, provider.Close)
		provider.NotifyAt(s.apiURLs...)
		provider.SetDelivery(standin.Erratic)
		s.providers = append(s.providers, provider)
		env = append(env, provider.Variables()...)
	}
	return append(env, "SNAPUP_PUBLIC_URL="+s.apiURLs[0]), nil
}

// failProviders returns a fault in which every call to a provider goes wrong, for longer than buyers wait.
func failProviders(how standin.Fault) func(*drill, context.Context) error {
	return func(d *drill, ctx context.Context) error {
		for _, provider := range d.providers {
			provider.Fail(standin.AnyCall, how, standin.Always)
		}
		defer d.healProviders()
		loop.Sleep(ctx, answerTimeout+d.randomPause())
		return ctx.Err()
	}
}

func (s *stack) healProviders() {
	for _, provider := range s.providers {
		provider.Heal()
	}
}
