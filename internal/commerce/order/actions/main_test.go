package actions_test

import (
	"testing"

	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
