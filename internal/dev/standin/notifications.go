package standin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	notificationTimeout = 10 * time.Second
	// A notification that is not accepted is sent again after firstRetry, then twice as long, up to lastRetry.
	firstRetry = 100 * time.Millisecond
	lastRetry  = 2 * time.Second
	// erraticDelay is the longest that Erratic keeps a notification back.
	erraticDelay = 2 * time.Second
)

// Delivery is what becomes of new notifications.
type Delivery uint8

// The kinds of delivery.
const (
	// Prompt sends each in the background, and again until it is accepted. It is the default.
	Prompt Delivery = iota
	// Held keeps them for TakeHeld. To lose them, never deliver them.
	Held
	// Erratic loses one in five, doubles one in five, and delays each by up to two seconds, which reorders them.
	Erratic
)

// Notification is a message from the provider. It tells how things stood when it was made, however late it is sent.
type Notification struct {
	// Kind is the provider's name for it. For a forgery, it says what is wrong.
	Kind      string
	PaymentID string

	// sign gives the request as of now, since providers sign each attempt afresh.
	sign func() (http.Header, []byte)
}

// Request gives the headers and the body that Deliver would send now.
func (n Notification) Request() (http.Header, []byte) { return n.sign() }

type eventKind uint8

const (
	paymentBegun eventKind = iota
	paymentMade
	// paymentArrived follows paymentBegun.
	paymentArrived
	paymentDeclined
	checkoutClosed
	refundMade
	refundEnded
	disputeOpened
	disputeClosed
)

// event is something that has happened at the provider.
type event struct {
	kind     eventKind
	checkout *checkout
	refund   *refund
}

type outbox struct {
	apis        []string
	delivery    Delivery
	held        []Notification
	sent        int
	undelivered int
}

// NotifyAt names the APIs that notifications go to, in turn, such as http://127.0.0.1:8081. It takes the place of the
// proxy behind --public-url.
func (s *Server) NotifyAt(apis ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.apis = slices.Clone(apis)
}

// SetDelivery decides what becomes of notifications from now on.
func (s *Server) SetDelivery(delivery Delivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delivery = delivery
}

// TakeHeld hands over the notifications that have been held, oldest first. Deliver them in any order, any number of
// times.
func (s *Server) TakeHeld() []Notification {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.held
	s.held = nil
	return held
}

// Undelivered counts the notifications that are being sent in the background, and have not been accepted yet.
func (s *Server) Undelivered() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.undelivered
}

// Forgeries gives notifications that say a checkout is paid, each wrong in another way. None may be believed.
func (s *Server) Forgeries(ref string) (forged []Notification, err error) {
	err = s.change(ref, func(c *checkout) error {
		pretended := *c
		pretended.stage, pretended.paidAt = paid, time.Now()
		forged = s.protocol.forgeries(&pretended)
		return nil
	})
	return forged, err
}

// ErrNotAccepted means that Snapup answered a notification in a way that makes the provider send it again.
var ErrNotAccepted = errors.New("the notification was not accepted")

// Deliver sends a notification once, and waits for the answer.
func (s *Server) Deliver(n Notification) error {
	api, err := s.nextAPI()
	if err != nil {
		return err
	}
	header, body := n.sign()
	request, err := http.NewRequestWithContext(s.closed, http.MethodPost, api+s.notifyPath(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxRequestBytes))
	if err != nil {
		return err
	}
	if !s.protocol.accepts(response.StatusCode, string(reply)) {
		return fmt.Errorf("%w: status %d, %s", ErrNotAccepted, response.StatusCode, reply)
	}
	return nil
}

func (s *Server) notifyPath() string { return "/payment/" + s.Name }

func (s *Server) isNotifyURL(text string) bool {
	return isWebAddress(text) && strings.HasSuffix(text, s.notifyPath()) && !strings.Contains(text, "?") &&
		len(text) <= 255
}

func (s *Server) nextAPI() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.apis) == 0 {
		return "", errors.New("NotifyAt has not been called")
	}
	s.sent++
	return strings.TrimRight(s.apis[s.sent%len(s.apis)], "/"), nil
}

// notify sends, holds or loses what the provider has to say of an event. The Server is locked.
func (s *Server) notify(e event) {
	for _, n := range s.protocol.notifications(e) {
		switch s.delivery {
		case Prompt:
			s.sendAfter(0, n)
		case Held:
			s.held = append(s.held, n)
		case Erratic:
			copies := []int{0, 1, 1, 1, 2}
			for range copies[rand.N(len(copies))] {
				s.sendAfter(rand.N(erraticDelay), n)
			}
		}
	}
}

func (s *Server) sendAfter(wait time.Duration, n Notification) {
	if s.closed.Err() != nil {
		return
	}
	s.undelivered++
	s.work.Go(func() {
		for retry := firstRetry; ; retry = min(2*retry, lastRetry) {
			select {
			case <-s.closed.Done():
				return
			case <-time.After(wait):
			}
			if s.Deliver(n) == nil {
				break
			}
			wait = retry
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.undelivered--
	})
}

// fixedNotification makes one that is the same at every attempt.
func fixedNotification(c *checkout, kind string, header http.Header, body []byte) Notification {
	return Notification{Kind: kind, PaymentID: c.paymentID, sign: func() (http.Header, []byte) {
		return header.Clone(), body
	}}
}
