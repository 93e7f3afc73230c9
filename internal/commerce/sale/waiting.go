package sale

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/apitime"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/mysqlx"
	"snapup/lua"
)

const maxWaiting = 100_000

var (
	placeScript = lua.Script("waiting_place")
	dropScript  = lua.Script("waiting_drop")

	// joinRefusals are by the words of lua/waiting_place.lua.
	joinRefusals = map[string]error{
		"ended":   ErrEnded,
		"on_sale": fault.New(fault.WrongState, "还有库存，请直接抢购", "The sale is not sold out; buy a unit instead"),
		"full":    fault.New(fault.SoldOut, "候补名单已满（%d 人）", "The waiting list is full at %d people", maxWaiting),
	}
)

// Place is where a person stands on a sale's waiting list.
type Place struct {
	State      string       `json:"state" enum:"none,waiting,offered"`
	Place      int64        `json:"place,omitempty" doc:"1 is next."`
	OfferUntil apitime.Time `json:"offerUntil,omitzero" doc:"Until then a unit is held, to be bought with the usual purchase."`
}

// standing is the result of lua/waiting_place.lua.
type standing struct {
	word   string
	number int64
}

func (st standing) place() Place {
	switch st.word {
	case "waiting":
		return Place{State: st.word, Place: st.number}
	case "offered":
		return Place{State: st.word, OfferUntil: apitime.Of(time.UnixMilli(st.number))}
	}
	return Place{State: "none"}
}

func (st standing) refusal() error {
	if st.word == "holder" {
		return alreadyBought(st.number)
	}
	return joinRefusals[st.word]
}

// standingOf joins the person to the list too, if they may and turn is not 0.
func (s *Service) standingOf(ctx context.Context, sale Sale, userID, turn int64) (standing, error) {
	if sale.Phase == finished {
		return standing{word: "ended"}, nil
	}
	result, err := placeScript.Run(ctx, s.redis, sale.Stream.forScript(sale.ID), userID, turn, maxWaiting).StringSlice()
	if err != nil {
		return standing{}, err
	}
	if result[0] == "closed" {
		return standing{}, errClosed
	}
	number, err := strconv.ParseInt(result[1], 10, 64)
	return standing{result[0], number}, err
}

// PlaceOf tells where a person stands.
func (s *Service) PlaceOf(ctx context.Context, id, userID int64) (Place, error) {
	sale, err := s.locate(id)
	if err != nil {
		return Place{}, err
	}
	st, err := s.standingOf(ctx, sale, userID, 0)
	return st.place(), err
}

// Join puts a person at the end of a sold-out sale's waiting list. Joining again keeps their place.
func (s *Service) Join(ctx context.Context, id, userID int64) (Place, error) {
	sale, err := s.locate(id)
	if err != nil {
		return Place{}, err
	}
	st, err := s.standingOf(ctx, sale, userID, 0)
	if err != nil {
		return Place{}, err
	}
	if st.word != "may_join" {
		return st.place(), st.refusal()
	}
	turn, err := s.recordWaiting(ctx, sale, userID)
	if err != nil {
		return Place{}, err
	}
	if st, err = s.standingOf(ctx, sale, userID, turn); err != nil {
		return Place{}, err
	}
	s.live.Invalidate(id)
	if st.refusal() != nil {
		return Place{}, errors.Join(st.refusal(), EraseWaiting(ctx, s.db, id, []int64{userID}))
	}
	return st.place(), nil
}

// recordWaiting returns the person's turn, which is their row's id.
func (s *Service) recordWaiting(ctx context.Context, sale Sale, userID int64) (int64, error) {
	if !sale.HasWaitingList {
		if _, err := s.db.ExecContext(ctx, `UPDATE tb_seckill_voucher SET has_waiting_list = TRUE WHERE voucher_id = ?`, sale.ID); err != nil {
			return 0, err
		}
	}
	result, err := s.db.ExecContext(ctx, `
		INSERT INTO tb_waiting (voucher_id, user_id) VALUES (?, ?) ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)`, sale.ID, userID)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// EraseWaiting removes people from MySQL's record of a sale's waiting list.
func EraseWaiting(ctx context.Context, db sqlx.ExecerContext, id int64, people []int64) error {
	_, err := mysqlx.ExecIn(ctx, db, `DELETE FROM tb_waiting WHERE voucher_id = ? AND user_id IN (?)`, id, people)
	return err
}

// Leave takes a person off the list, and passes on a unit that was offered to them.
func (s *Service) Leave(ctx context.Context, id, userID int64) (Place, error) {
	sale, err := s.locate(id)
	if err == nil && sale.Phase != finished {
		err = s.drop(ctx, sale, "leave", userID)
	}
	return standing{}.place(), err
}

func (s *Service) lapseOffers(ctx context.Context, sale Sale, inRedis status) error {
	for {
		var people []int64
		err := s.redis.ZRangeArgs(ctx, redis.ZRangeArgs{
			Key: sale.Stream.offers(sale.ID), ByScore: true, Start: "-inf", Stop: inRedis.now.UnixMilli(), Count: chunkSize,
		}).ScanSlice(&people)
		if err != nil || len(people) == 0 {
			return err
		}
		if err := s.drop(ctx, sale, "lapse", people...); err != nil || len(people) < chunkSize {
			return err
		}
	}
}

// drop erases the record first, so that a rebuild cannot bring these people back.
func (s *Service) drop(ctx context.Context, sale Sale, why string, people ...int64) error {
	if err := EraseWaiting(ctx, s.db, sale.ID, people); err != nil {
		return err
	}
	defer s.live.Invalidate(sale.ID)
	return runOnOpenSale(ctx, s.redis, dropScript, sale, append([]any{why}, anys(people)...)...)
}
