package payment

import (
	"strings"

	"snapup/internal/platform/input"
)

// Settings are the flags of paying online.
type Settings struct {
	PublicURL string `name:"public-url" help:"Where shoppers reach the storefront. They are sent back there after paying, providers send their notifications there, and link previews name it." placeholder:"URL"`

	AlipaySettings    `embed:""`
	WeChatPaySettings `embed:""`
	StripeSettings    `embed:""`
}

// SetUp is what the Settings come to.
type SetUp struct {
	Providers  Providers
	storefront storefront
}

// SetUp makes the providers that have settings. If there is none, allowDemo turns on the demo checkout.
func (s Settings) SetUp(allowDemo bool) (setUp SetUp, err error) {
	if strings.TrimSpace(s.PublicURL) != "" {
		address, err := input.Endpoint("--public-url", s.PublicURL)
		if err != nil {
			return SetUp{}, err
		}
		setUp.storefront = storefront(strings.TrimRight(address.String(), "/"))
	}
	for _, newProvider := range []func(publicURL string) (Provider, error){
		s.AlipaySettings.provider, s.WeChatPaySettings.provider, s.StripeSettings.provider,
	} {
		provider, err := newProvider(string(setUp.storefront))
		if err != nil {
			return SetUp{}, err
		}
		if provider != nil {
			setUp.Providers = append(setUp.Providers, provider)
		}
	}
	if len(setUp.Providers) == 0 && allowDemo {
		setUp.Providers = Providers{Demo{}}
	}
	return setUp, nil
}

// IsDemo reports whether the demo checkout is on.
func (s SetUp) IsDemo() bool { return s.Providers.named(Demo{}.Name()) != nil }
