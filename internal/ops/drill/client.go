package drill

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/loop"
)

const (
	// answerTimeout is how long the course's pages wait.
	answerTimeout = 2 * time.Second
	retryPause    = 150 * time.Millisecond
	// unanswered stands for the code of a request that got no answer.
	unanswered fault.Code = "no_answer"
)

// reply is an opened envelope. A success has no code.
type reply struct {
	Success bool            `json:"success"`
	Code    fault.Code      `json:"code"`
	Message string          `json:"errorMsg"`
	Data    json.RawMessage `json:"data"`
}

// number reads data that is an id, quoted or not.
func (r reply) number() int64 {
	number, _ := strconv.ParseInt(strings.Trim(string(r.Data), `"`), 10, 64)
	return number
}

// final is false for the answers after which a client asks again.
func (r reply) final() bool {
	switch r.Code {
	case unanswered, fault.Busy, fault.OutcomeUnknown, fault.RateLimited, fault.Unauthorized, fault.Internal:
		return false
	}
	return true
}

// client calls the APIs as anyone.
type client struct {
	http    *http.Client
	apiURLs []string
	redis   redis.UniversalClient
	journal *journal
}

func newClient(s *stack, j *journal) *client {
	transport := &http.Transport{MaxIdleConnsPerHost: maxVisits, IdleConnTimeout: time.Minute, DisableCompression: true}
	return &client{http: &http.Client{Transport: transport}, apiURLs: s.apiURLs, redis: s.redis, journal: j}
}

func tokenOf(user int64) string { return "drill-" + strconv.FormatInt(user, 10) }

// logIn writes tokens as load tests do. A failure shows as a 401, after which the user logs in again.
func (c *client) logIn(ctx context.Context, users ...int64) {
	pipe := c.redis.Pipeline()
	for _, user := range users {
		pipe.HSet(ctx, "login:token:"+tokenOf(user), "id", user, "nickName", "drill", "icon", "")
	}
	_, _ = pipe.Exec(ctx)
}

// ask sends "METHOD /path" to one API, once.
func (c *client) ask(ctx context.Context, api int, user int64, route string, body any) reply {
	r, err := c.send(ctx, api, user, route, body)
	if err != nil {
		r = reply{Code: unanswered}
	}
	if c.journal.count(r.Code); r.Code == fault.Internal {
		c.journal.complain("%s answered that the server failed", route)
	}
	if r.Code == fault.Unauthorized {
		c.logIn(ctx, user)
	}
	return r
}

func (c *client) send(ctx context.Context, api int, user int64, route string, body any) (r reply, err error) {
	var content []byte
	if body != nil {
		if content, err = json.Marshal(body); err != nil {
			return r, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, c.apiURLs[api]+path, bytes.NewReader(content))
	if err != nil {
		return r, err
	}
	request.Header.Set("Authorization", tokenOf(user))
	request.Header.Set("Accept-Language", "en")
	response, err := c.http.Do(request)
	if err != nil {
		return r, err
	}
	defer response.Body.Close()
	return r, json.NewDecoder(response.Body).Decode(&r)
}

// insist repeats a request, to any API, until the answer is final or ctx ends.
func (c *client) insist(ctx context.Context, user int64, route string, body any) reply {
	return c.repeat(ctx, func(api int) reply { return c.ask(ctx, api, user, route, body) })
}

func (c *client) repeat(ctx context.Context, try func(api int) reply) reply {
	for {
		if r := try(rand.IntN(len(c.apiURLs))); r.final() || !loop.Sleep(ctx, retryPause) {
			return r
		}
	}
}

// demand is insist for a request that must succeed.
func (c *client) demand(ctx context.Context, user int64, route string, body any) (reply, error) {
	r := c.insist(ctx, user, route, body)
	if !r.Success {
		return r, fmt.Errorf("%s answered %s: %s", route, r.Code, r.Message)
	}
	return r, nil
}
