// Package standin runs local stand-ins for the payment providers, for the tests and the drill. Each holds requests to
// the rules in its provider's reference, and all are driven through one type, Server.
//
// The package shares no code with Snapup's own clients, so that a mistake in one is not repeated in the other.
//
// Methods that take a ref accept anything that names a checkout: Snapup's payment id, the provider's id of the checkout
// or the charge, or what the buyer is given (a URL, a QR code's text, or the parameters for WeChat's bridge).
package standin

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// Traits are the ways in which providers differ, for a test that runs on all of them.
type Traits struct {
	// MinimumFen is the least that can be paid.
	MinimumFen int64
	// HasDisputes is set if a buyer's bank can take money back.
	HasDisputes bool
	// RefundsFailAfterSuccess is set if a refund that was reported as made can still fail.
	RefundsFailAfterSuccess bool
	// NotifiesDashboardRefunds is set if every refund that staff make at the provider is notified. Alipay notifies
	// only a partial one, and WeChat Pay none.
	NotifiesDashboardRefunds bool
	// ClosesUnvisited is set if a checkout can be closed before the buyer has opened it. If not, it stays payable
	// until it expires.
	ClosesUnvisited bool
	// ListsByDay is set if charges can be listed only for days that are over. See Server.Age.
	ListsByDay bool
}

// protocol is the part of a Server that speaks as one provider. Its methods are called with the Server locked.
type protocol interface {
	traits() Traits
	// flags gives the values of the API's flags, by their names without the leading dashes.
	flags() map[string]string
	route(mux *http.ServeMux)
	// failure is the answer to a call that meets FailBefore, FailAfter or Refuse.
	failure(r *http.Request, call Call, fault Fault) answer
	// notifications gives what the provider sends when something has happened, which may be nothing.
	notifications(e event) []Notification
	// forgeries gives notifications that claim the checkout is paid, and that must not be believed.
	forgeries(c *checkout) []Notification
	accepts(status int, body string) bool
}

// protocols makes each provider's protocol, by the provider's name in Snapup.
var protocols = map[string]func(*Server) protocol{"alipay": newAlipay, "stripe": newStripe, "wechatpay": newWeChatPay}

// Names lists the providers that Start knows.
func Names() []string { return slices.Sorted(maps.Keys(protocols)) }

// Server stands in for one provider. It is safe for concurrent use.
type Server struct {
	Traits
	// Name is the provider's name in Snapup, and URL is where the stand-in listens.
	Name, URL string

	protocol protocol
	http     *http.Server
	client   *http.Client
	// closed ends when Close is called. work counts the goroutines that Close waits for.
	closed    context.Context
	markClose context.CancelFunc
	work      sync.WaitGroup

	mu sync.Mutex
	ledger
	faults
	outbox
	complaints []string
}

// Start runs a stand-in on a loopback port. The caller must Close it.
func Start(name string) (*Server, error) {
	newProtocol, isKnown := protocols[name]
	if !isKnown {
		return nil, fmt.Errorf("no stand-in for %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{
		Name: name, URL: "http://" + listener.Addr().String(),
		client: &http.Client{Timeout: notificationTimeout, Transport: &http.Transport{DisableKeepAlives: true}},
		ledger: ledger{byRef: map[string]*checkout{}, newRefunds: Succeeded},
		faults: faults{calls: map[Call]int{}, healed: make(chan struct{})},
	}
	s.protocol = newProtocol(s)
	s.Traits = s.protocol.traits()
	s.closed, s.markClose = context.WithCancel(context.Background())
	mux := http.NewServeMux()
	s.protocol.route(mux)
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	s.work.Go(func() { _ = s.http.Serve(listener) })
	return s, nil
}

// Close stops the stand-in, and drops the notifications that it has not delivered.
func (s *Server) Close() {
	s.mu.Lock()
	s.markClose()
	s.mu.Unlock()
	_ = s.http.Close()
	s.work.Wait()
}

// Flags gives the flags that make Snapup use this stand-in. Snapup needs --public-url besides.
func (s *Server) Flags() (flags []string) {
	for name, value := range s.protocol.flags() {
		flags = append(flags, "--"+name+"="+value)
	}
	slices.Sort(flags)
	return flags
}

// Variables is Flags as NAME=value for a program's environment.
func (s *Server) Variables() (variables []string) {
	for name, value := range s.protocol.flags() {
		variables = append(variables, "SNAPUP_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"="+value)
	}
	slices.Sort(variables)
	return variables
}

// Configure writes Flags into the fields of a pointer to payment.Settings. It panics if a flag has no field.
func (s *Server) Configure(settings any) {
	for name, value := range s.protocol.flags() {
		field := reflect.ValueOf(settings).Elem().FieldByNameFunc(func(field string) bool {
			return strings.EqualFold(field, strings.ReplaceAll(name, "-", ""))
		})
		field.SetString(value)
	}
}

// Complaints lists the ways in which requests have broken the provider's rules. A test should expect none.
// Wrong credentials, and refusals that a correct program may meet, are not among them.
func (s *Server) Complaints() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.complaints)
}

// rule is something that a provider requires of a request.
type rule struct {
	isMet bool
	what  string
}

// broken records a complaint about the first rule that is not met, and returns it. It returns "" if all are met.
func (s *Server) broken(rules ...rule) string {
	for _, r := range rules {
		if !r.isMet {
			complaint := s.Name + " requires " + r.what
			if !slices.Contains(s.complaints, complaint) {
				s.complaints = append(s.complaints, complaint)
			}
			return complaint
		}
	}
	return ""
}
