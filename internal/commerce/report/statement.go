package report

import (
	"context"
	"slices"
	"strings"
	"time"

	"snapup/internal/account"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/input"
)

const statementPageSize = 100

// LineSum sums up the lines of one kind.
type LineSum struct {
	Count  int64 `json:"count"`
	Amount int64 `json:"amount" doc:"In fen."`
}

// StatementTotals sum up lines.
type StatementTotals struct {
	Redeemed  LineSum `json:"redeemed"`
	Undone    LineSum `json:"undone" doc:"Redemptions that were undone."`
	TakenBack LineSum `json:"takenBack" doc:"Money that went back for redeemed orders."`
	Income    int64   `json:"income" doc:"In fen: redeemed, less undone and takenBack."`
	Refunded  LineSum `json:"refunded" doc:"Money that went back for unused vouchers, and was never income."`
	Unwanted  LineSum `json:"unwanted" doc:"Money that went back because it paid for no order."`
}

func (t *StatementTotals) add(line *StatementLine) {
	sum := &t.Redeemed
	switch line.Kind {
	case LineUndone:
		sum = &t.Undone
	case LineTakenBack:
		sum = &t.TakenBack
	case LineRefunded:
		sum = &t.Refunded
	case LineUnwanted:
		sum = &t.Unwanted
	}
	sum.Count++
	sum.Amount += line.Amount
	t.Income += line.Income
}

// DayTotals are the totals of one day.
type DayTotals struct {
	Date string `json:"date"`
	StatementTotals
}

// ChannelTotals are the totals of one channel.
type ChannelTotals struct {
	Channel string `json:"channel"`
	StatementTotals
}

// Statement is what a shop has earned and refunded in a period.
type Statement struct {
	ShopID    int64           `json:"shopId"`
	ShopName  string          `json:"shopName"`
	From      string          `json:"from"`
	To        string          `json:"to"`
	TimeZone  string          `json:"timeZone"`
	IsOver    bool            `json:"isOver" doc:"False while the period can still get more lines."`
	Totals    StatementTotals `json:"totals"`
	Days      []DayTotals     `json:"days" doc:"The days that have lines, oldest first."`
	Channels  []ChannelTotals `json:"channels"`
	LineCount int             `json:"lineCount"`
	Lines     []StatementLine `json:"lines" doc:"One page of 100, oldest first."`
}

// Statement sums up a period, and lists one page of its lines. current is the page's number.
func (r *Reports) Statement(ctx context.Context, by account.Staff, asked Period, current int) (Statement, error) {
	p, err := r.periodOf(ctx, by, asked)
	if err != nil {
		return Statement{}, err
	}
	skipped, err := input.Offset(current, statementPageSize)
	if err != nil {
		return Statement{}, err
	}
	s := Statement{
		ShopID: p.shopID, ShopName: p.shopName, From: p.from, To: p.to, TimeZone: calendar.Zone().String(),
		IsOver: time.Now().After(p.end), Days: []DayTotals{}, Channels: []ChannelTotals{}, Lines: []StatementLine{},
	}
	entries, err := r.readLedger(ctx, p)
	if err != nil {
		return Statement{}, err
	}
	defer entries.close()
	err = entries.eachPage(func(page []entry) error {
		lines, err := r.linesOf(ctx, page)
		for i := range lines {
			if s.LineCount >= skipped && len(s.Lines) < statementPageSize {
				s.Lines = append(s.Lines, lines[i])
			}
			s.count(&lines[i])
		}
		return err
	})
	if err != nil {
		return Statement{}, err
	}
	return s, r.describe(ctx, s.Lines)
}

// count adds a line to the totals. Lines must come oldest first.
func (s *Statement) count(line *StatementLine) {
	if len(s.Days) == 0 || s.Days[len(s.Days)-1].Date != line.Date {
		s.Days = append(s.Days, DayTotals{Date: line.Date})
	}
	channel, isKnown := slices.BinarySearchFunc(s.Channels, line.Channel,
		func(c ChannelTotals, name string) int { return strings.Compare(c.Channel, name) })
	if !isKnown {
		s.Channels = slices.Insert(s.Channels, channel, ChannelTotals{Channel: line.Channel})
	}
	s.LineCount++
	s.Totals.add(line)
	s.Days[len(s.Days)-1].add(line)
	s.Channels[channel].add(line)
}
