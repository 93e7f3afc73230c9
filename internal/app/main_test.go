package app_test

import (
	"testing"

	"snapup/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
