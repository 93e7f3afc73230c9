package payment

import (
	"context"
	"errors"
	"net/http"
	"time"

	"snapup/internal/platform/fault"
)

// recheckTimeout leaves time to answer a notification within the 5 s that the least patient provider waits.
const recheckTimeout = 3 * time.Second

// chargeFinder is a Provider whose notifications may name a charge and not its payment.
type chargeFinder interface {
	// PaymentIDOf returns "" if the charge is another program's.
	PaymentIDOf(ctx context.Context, charge string) (string, error)
}

// Notify takes in one notification. The provider sends it again unless this succeeds.
func (s *Service) Notify(ctx context.Context, providerName string, header http.Header, body []byte) error {
	provider := s.Providers.named(providerName)
	if provider == nil {
		return fault.New(fault.NotConfigured, "未开通 %s", "Paying through %s is not set up", providerName)
	}
	n, err := provider.ReadNotification(ctx, header, body)
	if err != nil || (n.PaymentID == "" && n.Charge == "") {
		return err
	}
	p, err := s.findNotified(ctx, provider, n)
	if err == nil && n.Reference == "" {
		err = s.recordReceipt(ctx, p, n.Receipt)
	} else if err == nil {
		asking, cancel := context.WithTimeout(ctx, recheckTimeout)
		defer cancel()
		err = s.recheck(asking, provider, p, n.Reference)
	}
	if !errors.Is(err, errNotFound) {
		return err
	}
	// An unknown payment is no error, because the account may serve other programs too. A database that has gone back
	// lacks payments of its own, though, and the provider must then send the notification again.
	return s.orders.Changer.CheckDatabase(ctx)
}

func (s *Service) findNotified(ctx context.Context, provider Provider, n Notification) (p Payment, err error) {
	if n.PaymentID == "" {
		p, err = find(ctx, s.db, `charge = ? AND provider = ?`, n.Charge, provider.Name())
		finder, canFind := provider.(chargeFinder)
		if !errors.Is(err, errNotFound) || !canFind {
			return p, err
		}
		// The news of the payment itself may not have arrived yet.
		n.PaymentID, err = finder.PaymentIDOf(ctx, n.Charge)
		if err := s.observed(provider, err); err != nil {
			return p, err
		}
	}
	p, err = s.findAt(ctx, provider.Name(), n.PaymentID)
	if errors.Is(err, errNotFound) && n.Progress == succeeded {
		return s.adopt(ctx, Trace{Receipt: n.Receipt, price: n.Amount, provider: provider.Name()})
	}
	return p, err
}
