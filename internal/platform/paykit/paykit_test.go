package paykit_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"snapup/internal/platform/paykit"
	"snapup/internal/testing/paytest"
)

func TestAmountsAreExact(t *testing.T) {
	for yuan, want := range map[string]int64{"0.01": 1, "19.9": 1990, "80": 8000, "1.15": 115, "0.29000": 29} {
		if fen, err := paykit.Fen(yuan); fen != want || err != nil {
			t.Errorf("%s is %d fen (%v), want %d", yuan, fen, err, want)
		}
	}
	for _, yuan := range []string{"", "-1.00", "1.005", "1e2", ".5", "1.", "1,000.00", " 1", "99999999999999999999"} {
		if fen, err := paykit.Fen(yuan); err == nil {
			t.Errorf("%q is taken for %d fen", yuan, fen)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		fen := rapid.Int64Range(0, 1e16).Draw(t, "fen")
		if back, err := paykit.Fen(paykit.Yuan(fen)); back != fen || err != nil {
			t.Fatalf("it comes back as %d (%v)", back, err)
		}
	})
}

func TestTitlesFitAnyProvider(t *testing.T) {
	for typed, want := range map[string]string{
		" 双人套餐🍲\r\n A/B=C&D, \"E\" ": "双人套餐 A／B＝C＆D， ＂E＂", "🍲\u200b": "代金券", "❤️ 券": "❤ 券",
	} {
		if got := paykit.Title(typed, 127); got != want {
			t.Errorf("%q becomes %q, want %q", typed, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		most := rapid.IntRange(9, 256).Draw(t, "most")
		title := paykit.Title(rapid.String().Draw(t, "text"), most)
		isUnfit := func(r rune) bool { return r < ' ' || r > 0xFFFF || strings.ContainsRune("/=&,`\"", r) }
		if title == "" || len(title) > most || !utf8.ValidString(title) || strings.ContainsFunc(title, isUnfit) {
			t.Fatalf("it becomes %q", title)
		}
	})
}

func TestADayStartsAtMidnightInBeijing(t *testing.T) {
	want := time.Date(2030, 1, 1, 16, 0, 0, 0, time.UTC)
	if !paykit.StartOfDay(want).Equal(want) || !paykit.StartOfDay(want.Add(24*time.Hour-1)).Equal(want) {
		t.Fatal("the day starts at", paykit.StartOfDay(want))
	}
}

func TestAnswersAreBounded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/redirect":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case "/stall":
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		case "/drop":
			panic(http.ErrAbortHandler)
		default:
			_, _ = w.Write(make([]byte, 1001))
		}
	}))
	defer server.Close()
	send := func(path string, wait time.Duration, maxBytes int64) (paykit.Answer, error) {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+path, nil)
		paytest.Must(t, err)
		return paykit.Send(request, maxBytes)
	}
	_, err := send("/", time.Minute, 1001)
	paytest.Must(t, err)
	_, err = send("/", time.Minute, 1000)
	paytest.Fails(t, err, "longer than 1000 bytes")
	if answer, err := send("/redirect", time.Minute, 1000); answer.Status != http.StatusTemporaryRedirect {
		t.Errorf("a redirect gives status %d (%v)", answer.Status, err)
	}
	if _, err := send("/stall", 50*time.Millisecond, 1000); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a body that never comes gives %v", err)
	}
	if _, err := send("/drop?sign=secret", time.Minute, 1000); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a dropped connection gives %v", err)
	}
}
