package app

import (
	"context"

	"snapup/internal/account/stafflog"
	"snapup/internal/commerce/payment"
	"snapup/internal/commerce/report"
	"snapup/internal/httpapi"
)

func (a *API) wireOrderLife(_ context.Context, s *httpapi.Services) error {
	provider, err := a.settings.Payments.Provider(a.settings.Dev)
	if err != nil {
		return err
	}
	s.Payments, s.DemoCheckout = payment.New(s.Orders, provider, a.log), provider == payment.Demo{}
	a.tasks.add(s.Payments.Run)
	s.Reports, s.StaffLog = report.New(s.Orders), stafflog.Log{DB: a.DB}
	a.tasks.onClose(s.Reports.Close)
	return nil
}

func (w *Worker) wireExpiry(context.Context) error {
	w.tasks.add(w.OrderWorker(w.settings.Orders, w.log).RunExpiry)
	return nil
}
