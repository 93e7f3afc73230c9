package paykit

import (
	"fmt"
	"regexp"
	"strconv"
)

// yuanPattern allows zeros after the fen, as bills write them.
var yuanPattern = regexp.MustCompile(`^(\d{1,15})(?:\.(\d{1,2})0*)?$`)

// Yuan writes an amount of fen that is not negative as yuan with two decimals.
func Yuan(fen int64) string { return fmt.Sprintf("%d.%02d", fen/100, fen%100) }

// Fen reads an amount of yuan that is not negative, exactly.
func Fen(yuan string) (int64, error) {
	parts := yuanPattern.FindStringSubmatch(yuan)
	if parts == nil {
		return 0, fmt.Errorf("%q is not an amount of yuan", yuan)
	}
	return strconv.ParseInt(parts[1]+(parts[2] + "00")[:2], 10, 64)
}
