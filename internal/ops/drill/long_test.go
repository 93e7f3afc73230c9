//go:build long

package drill_test

import (
	"testing"

	"snapup/internal/ops/drill"
)

func TestEveryFaultLosesNothing(t *testing.T) {
	t.Parallel()
	checkDrillLosesNothing(t, len(drill.KindNames()))
}
