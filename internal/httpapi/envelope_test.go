package httpapi_test

import (
	"net/http"
	"testing"

	"snapup/internal/platform/fault"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestProbesAnswerWithAndWithoutThePrefix(t *testing.T) {
	t.Parallel()
	stack := apptest.New(t)
	api := stack.StartAPI()
	for _, route := range []string{"GET /healthz", "GET /api/healthz", "GET /readyz", "GET /api/readyz"} {
		if body := api.Call(apptest.Nobody, route, nil).OK().Data; body != nil {
			t.Errorf("%s has data: %s", route, body)
		}
	}
	api.Call(apptest.Nobody, "GET /no/such/route", nil).Refused(fault.NotFound)

	stack.RedisServer.Kill()
	api.Call(apptest.Nobody, "GET /healthz", nil).OK()
	answer := api.Call(apptest.Nobody, "GET /readyz", nil).Refused(fault.Busy)
	if answer.Status != http.StatusServiceUnavailable || answer.Header.Get("Retry-After") == "" {
		t.Errorf("not ready: got status %d and headers %v", answer.Status, answer.Header)
	}
}

func TestMessagesFollowAcceptLanguage(t *testing.T) {
	t.Parallel()
	api := apptest.New(t).StartAPI()
	for header, want := range map[string]string{
		"": "接口不存在", "zh-CN,zh;q=0.9,en;q=0.8": "接口不存在", "fr": "接口不存在",
		"EN-us": "no such route", "de, en;q=0.5, zh;q=0.1": "no such route",
	} {
		api.Call(apptest.Nobody, "GET /no/such/route", nil, "Accept-Language", header).Refused(fault.NotFound, want)
	}
}
