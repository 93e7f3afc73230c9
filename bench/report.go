package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

func rateOf(s sample) float64 { return s.rate }
func p99Of(s sample) float64  { return s.p99.Seconds() * 1000 }

func formatWhole(value float64) string { return humanize.Comma(int64(value + 0.5)) }

func tables(plan []*series) string {
	return speedTable(plan) + costTable(plan) + figureTable(plan)
}

func speedTable(plan []*series) string {
	var rows [][]string
	for _, s := range plan {
		p99 := ""
		if s.median(p99Of) > 0 {
			p99 = fmt.Sprintf("%.1f", s.median(p99Of))
		}
		var rates []float64
		for _, sample := range s.samples {
			rates = append(rates, sample.rate)
		}
		rows = append(rows, []string{
			s.scenario.title, s.targetName(), formatWhole(s.median(rateOf)),
			formatWhole(slices.Min(rates)) + " to " + formatWhole(slices.Max(rates)),
			p99, againstPeer(plan, s), againstLimit(plan, s),
		})
	}
	return markdown([]string{
		"Scenario", "Server", "Per second", "Range", "p99, ms", "Against the peer", "Against the limit",
	}, rows)
}

func find(plan []*series, scenario *scenario, onPeer bool) *series {
	for _, s := range plan {
		if s.scenario == scenario && (s.peer != nil) == onPeer {
			return s
		}
	}
	return nil
}

func againstPeer(plan []*series, s *series) string {
	peer := find(plan, s.scenario, true)
	if s.peer != nil || peer == nil {
		return ""
	}
	text := fmt.Sprintf("%.2fx", s.median(rateOf)/peer.median(rateOf))
	if peer.median(p99Of) > 0 {
		text += fmt.Sprintf(", p99 %.2fx", s.median(p99Of)/peer.median(p99Of))
	}
	return text
}

func againstLimit(plan []*series, s *series) string {
	limit := find(plan, s.scenario.limit, false)
	if s.peer != nil || limit == nil {
		return ""
	}
	return fmt.Sprintf("%.0f%% of %s", 100*s.median(rateOf)/limit.median(rateOf), limit.scenario.name)
}

func costTable(plan []*series) string {
	header := []string{"CPU µs per request or order", "Server"}
	for _, t := range tiers {
		header = append(header, string(t))
	}
	var rows [][]string
	for _, s := range plan {
		row := []string{s.scenario.title, s.targetName()}
		for _, t := range tiers {
			cell := ""
			if _, measured := s.samples[0].cpu[t]; measured {
				cell = fmt.Sprintf("%.1f", s.median(func(sample sample) float64 { return sample.cpu[t] }))
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	return markdown(header, rows)
}

func figureTable(plan []*series) string {
	var rows [][]string
	for _, s := range plan {
		var figures []string
		for i, f := range s.samples[0].figures {
			median := s.median(func(sample sample) float64 { return sample.figures[i].value })
			figures = append(figures, formatWhole(median)+" "+f.name)
		}
		if len(figures) > 0 {
			text := strings.ReplaceAll(strings.Join(figures, "; "), " %", "%")
			rows = append(rows, []string{s.scenario.title, s.targetName(), text})
		}
	}
	return markdown([]string{"Scenario", "Server", "Also measured"}, rows)
}

func markdown(header []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	text := "\n"
	for _, row := range slices.Concat([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows) {
		text += "| " + strings.Join(row, " | ") + " |\n"
	}
	return text
}
