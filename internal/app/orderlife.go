package app

import (
	"context"

	"snapup/internal/httpapi"
	"snapup/internal/payment"
)

func (a *API) wireOrderLife(_ context.Context, s *httpapi.Services) error {
	provider, err := a.settings.Payments.Provider(a.settings.Dev)
	if err != nil {
		return err
	}
	s.Payments, s.DemoCheckout = payment.New(s.Orders, provider, a.log), provider == payment.Demo{}
	a.tasks.add(s.Payments.Run)
	return nil
}

func (w *Worker) wireExpiry(context.Context) error {
	w.tasks.add(w.OrderWorker(w.settings.Orders, w.log).RunExpiry)
	return nil
}
