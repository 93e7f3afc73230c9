package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// crowdSpares sizes the crowds of the quickest routes that use up their callers.
	crowdSpares  = 4
	formBoundary = "picture"
	firstPhone   = 13_800_000_000
)

// stage is a running deployment on one data set.
type stage struct {
	*deployment
	dataSet
	shoppers, leavers crowd
	form, picture     string
	uploads           chan uploaded
	connections       []*connection
}

type uploaded struct {
	name   string
	userID int
}

// draw is the making of one request. The same route and turn give the same request in every run.
type draw struct {
	*stage
	turn   int
	random *rand.Rand
	upload uploaded
}

// popular picks from 1 to count by Zipf's law, so that the second is half as likely as the first.
func (d *draw) popular(count int) int { return int(math.Pow(float64(count+1), d.random.Float64())) }

func (d *draw) even(count int) int { return 1 + d.random.IntN(count) }

func (d *draw) spareOrder(use string) int {
	return d.orders + slices.Index(spareUses, use)*d.spare + d.turn + 1
}

var drawn = map[string]func(*draw) any{
	"user":     func(d *draw) any { return d.popular(d.users) },
	"post":     func(d *draw) any { return d.popular(d.users) },
	"author":   func(d *draw) any { return d.popular(d.spare) },
	"phone":    func(d *draw) any { return firstPhone - 1 + d.popular(d.users) },
	"shop":     func(d *draw) any { return d.popular(d.shops) },
	"sale":     func(d *draw) any { return 1 + d.popular(d.dataSet.openSales) },
	"voucher":  func(d *draw) any { return d.firstOrdinary - 1 + d.popular(d.shops) },
	"type":     func(d *draw) any { return d.popular(10) },
	"visitor":  func(d *draw) any { return d.even(2 * d.spare) },
	"anyShop":  func(d *draw) any { return d.even(d.shops) },
	"anySale":  func(d *draw) any { return 1 + d.even(d.dataSet.openSales) },
	"overSale": func(d *draw) any { return d.firstOver - 1 + d.even(d.firstOrdinary-d.firstOver) },
	"x":        func(d *draw) any { return 120 + 0.4*d.random.Float64() },
	"y":        func(d *draw) any { return 30 + 0.4*d.random.Float64() },

	"deep":       func(d *draw) any { return d.users / 2000 },
	"longThread": func(d *draw) any { return d.users / 20 },
	"now":        func(*draw) any { return time.Now().UnixMilli() },
	"form":       func(d *draw) any { return d.form },
	"picture":    func(d *draw) any { return d.picture },
	"uploaded":   func(d *draw) any { return d.upload.name },
	"uploader":   func(d *draw) any { return d.upload.userID },

	"next":         func(d *draw) any { return 1 + d.turn },
	"follower":     func(d *draw) any { return 2 + d.turn },
	"nextPhone":    func(d *draw) any { return firstPhone + d.turn },
	"newPhone":     func(d *draw) any { return 13_900_000_000 + d.turn },
	"laterUser":    func(d *draw) any { return d.spare + 1 + d.turn },
	"buyer":        func(d *draw) any { return d.shoppers.first + d.turn },
	"leaver":       func(d *draw) any { return d.leavers.first + d.turn },
	"sparePost":    func(d *draw) any { return d.users + 1 + d.turn },
	"spareComment": func(d *draw) any { return d.users/10 + 1 + d.turn*(d.users/10/d.spare) },
	"spareVoucher": func(d *draw) any { return d.firstOrdinary + d.shops + d.turn },
	"code":         func(d *draw) any { return fmt.Sprintf("%012d", d.spareOrder("toRedeem")) },
}

func (d *draw) value(name string) string {
	if slices.Contains(spareUses, name) {
		return strconv.FormatInt(d.orderID(d.spareOrder(name)), 10)
	}
	return fmt.Sprint(drawn[name](d))
}

// request is the text of a route's request for one turn, or nil once its targets are used up.
func (s *stage) request(r route, turn int) []byte {
	d := &draw{stage: s, turn: turn, random: rand.New(rand.NewPCG(uint64(len(r.request)), uint64(turn)))}
	if r.spares > 0 && turn >= r.spares*s.spare {
		return nil
	}
	if r.as == "$uploader" {
		select {
		case d.upload = <-s.uploads:
		default:
			return nil
		}
	}
	text := fmt.Appendf(nil, "%s HTTP/1.1\r\nHost: bench\r\n", os.Expand(r.request, d.value))
	if r.as != "" {
		text = fmt.Appendf(text, "Authorization: %s%s\r\n", s.buyers.tokenPrefix, os.Expand(r.as, d.value))
	}
	contentType, body := "application/json", os.Expand(r.body, d.value)
	if r.request == uploadRequest {
		contentType = "multipart/form-data; boundary=" + formBoundary
	}
	return fmt.Appendf(text, "Content-Type: %s\r\nContent-Length: %d\r\n\r\n%s", contentType, len(body), body)
}

// keepUpload makes a stored picture a target for deleting.
func (s *stage) keepUpload(turn int, answer []byte) {
	var envelope struct{ Data string }
	if json.Unmarshal(answer, &envelope) == nil {
		s.uploads <- uploaded{envelope.Data, 1 + turn}
	}
}

// prepareCallers gives the routes the logins, codes, password and picture that they need.
func (s *stage) prepareCallers(ctx context.Context) error {
	known := crowd{first: 1, size: 2 * s.spare}
	s.shoppers, s.leavers = s.buyers.take(crowdSpares*s.spare), s.buyers.take(crowdSpares*s.spare)
	var picture bytes.Buffer
	err := errors.Join(
		s.logInCrowd(ctx, known), s.logInCrowd(ctx, s.shoppers), s.logInCrowd(ctx, s.leavers),
		s.writeForEach(ctx, known, func(pipe redis.Pipeliner, id int) {
			pipe.Set(ctx, fmt.Sprint("login:code:", firstPhone-1+id), "123456", loginLifetime)
		}),
		png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))))
	if err != nil {
		return err
	}
	if _, err := s.call(ctx, http.MethodPut, "/user/password", s.buyers.token(passwordHolder), map[string]any{"password": "long enough"}); err != nil {
		return err
	}
	s.form = fmt.Sprintf("--%[1]s\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.png\"\r\n\r\n%[2]s\r\n--%[1]s--\r\n", formBoundary, &picture)
	s.uploads = make(chan uploaded, known.size)
	first, err := s.press(ctx, &row{route: route{request: uploadRequest, as: admin, body: "$form"}}, 1, 0)
	if err == nil && first.successes == 0 {
		err = fmt.Errorf("uploading a picture: %s", first.complaint)
	}
	if err == nil {
		s.picture = (<-s.uploads).name
	}
	return err
}

// awaitSales returns once every open sale is in Redis. The biggest is the last.
func (s *stage) awaitSales(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sellOutTimeout)
	defer cancel()
	for ; ; time.Sleep(watchInterval) {
		var loading bool
		if err := s.db.GetContext(ctx, &loading, `SELECT EXISTS (SELECT 1 FROM tb_seckill_voucher WHERE state = 'loading')`); err != nil {
			return err
		}
		_, err := s.call(ctx, http.MethodPost, "/voucher-order/seckill/1", s.adminToken, nil)
		if _, answered := errors.AsType[refusalError](err); answered && !loading {
			return nil
		}
	}
}

// stopAPI ends the API and, with it, the connections to it.
func (s *stage) stopAPI() {
	s.processes[tierAPI][len(s.processes[tierAPI])-1].Kill()
	s.hangUp()
}

// abandonRequests keeps the unanswered requests of one cell from slowing the next. The API works on after a client has left.
func (s *stage) abandonRequests(ctx context.Context) error {
	s.stopAPI()
	var queries []string
	err := s.db.SelectContext(ctx, &queries, `
		SELECT CONCAT('KILL QUERY ', id) FROM information_schema.processlist WHERE db = DATABASE() AND command = 'Query' AND id <> CONNECTION_ID()`)
	if err != nil {
		return err
	}
	for _, kill := range queries {
		_, _ = s.db.ExecContext(ctx, kill) // it may have ended by itself
	}
	return s.startAPI(ctx)
}
