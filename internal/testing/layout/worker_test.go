package layout

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheWorkerImportsNothingThatOnlyTheAPIUses(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "./cmd/order-worker")
	list.Dir = projectRoot
	output, err := list.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "snapup/internal/commerce/order/ingest\n") {
		t.Fatalf("go list: %v\n%s", err, output)
	}
	for _, unwanted := range []string{
		"stripe", "minio", "huma", "tencentcloud", "go-chi", "x/image",
		"snapup/web", "internal/httpapi", "internal/dev", "commerce/purchase", "commerce/recovery", "commerce/payment",
	} {
		if strings.Contains(string(output), unwanted) {
			t.Errorf("cmd/order-worker imports %s", unwanted)
		}
	}
}
