package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	migrations "snapup/sql"
)

const projectRoot = "../../.."

// owners lists, for each package under internal/, the tables that it owns and the beginnings of its Redis keys.
var owners = map[string][]string{
	"platform/mysqlx":      {"tb_migration"},
	"platform/idempotency": {"tb_idempotency_key"},
	"platform/deployment":  {"tb_deployment", "tb_deployment_mark", "tb_format", "deployment:"},
	"platform/calendar":    {"tb_time_zone"},
	"platform/cache":       {"cached:"},
	"platform/lock":        {"lock:"},
	"platform/orderid":     {"icr:"},

	"account": {
		"tb_user", "tb_user_info", "tb_sign", "tb_shop_staff", "login:", "cache:sign:",
		"tb_login", "tb_login_key", "tb_login_end", "tb_login_end_counter", "tb_outside_user", "tb_user_standing",
	},
	"account/apikey":   {"tb_api_key"},
	"account/stafflog": {"tb_staff_log"},

	"reviews/shop":       {"tb_shop", "tb_shop_type", "shop:"},
	"reviews/blog":       {"tb_blog", "tb_blog_comments", "tb_blog_like"},
	"reviews/follow":     {"tb_follow", "{following}:"},
	"reviews/feed":       {"tb_feed_outbox", "inbox:", "stream.feed"},
	"reviews/moderation": {"tb_moderation_case", "tb_moderation_report"},
	"reviews/upload":     {"tb_upload"},

	"commerce/inventory":   {"tb_seckill_voucher", "tb_unit_return", "tb_order_stream", "stream.orders", "}:sale"},
	"commerce/voucher":     {"tb_voucher", "tb_voucher_shop"},
	"commerce/waitlist":    {"tb_waiting"},
	"commerce/draw":        {"tb_draw", "tb_draw_entry", "tb_draw_leaver"},
	"commerce/eligibility": {"tb_invitation", "tb_address_use", "tb_address_log", "tb_ban", "tb_ban_member"},
	"commerce/notice":      {"tb_notice", "tb_notice_counter", "tb_notice_draw", "tb_notice_text", "tb_reminder"},
	"commerce/recovery":    {"tb_api_instance"},
	"commerce/order": {
		"tb_voucher_order", "tb_order_deadline", "tb_order_event", "tb_order_code", "tb_order_hold",
		"tb_misdated_orders", "tb_order_uptime", "tb_redemption", "tb_undone_redemption",
	},
	"commerce/order/ingest": {"stream.orders.dead"},
	"commerce/event":        {"tb_event_outbox", "tb_event_counter"},
	"commerce/webhook":      {"tb_webhook", "tb_webhook_delivery"},
	"commerce/payment":      {"tb_payment", "tb_payment_return"},

	"ops/courseimport": {"tb_course_likes", "tb_course_report"},
	"ops/health":       {"health:"},
	"ops/monitor":      {"live:"},
}

// These may name what others own. Reports join tables, the import inspects and upgrades a database of the course's,
// the upgrade looks for programs in a database of format 1, and the drill must judge the stores without going through
// the code that it tests.
var (
	readOnlyReports = "commerce/report"
	exempt          = []string{
		readOnlyReports, "ops/courseimport", "ops/courseschema", "ops/upgrade", "ops/drill",
		"testing/apptest", "testing/testkit",
	}
)

var (
	tableName    = regexp.MustCompile(`\btb_\w+`)
	createdTable = regexp.MustCompile(`CREATE TABLE (?:IF NOT EXISTS )?(tb_\w+)`)
	sqlWrite     = regexp.MustCompile(`\b(INSERT|UPDATE|DELETE|REPLACE)\b`)
)

// ownerOf returns the package that lists a table, or the longest beginning of a key.
func ownerOf(name string) (owner string) {
	longest := 0
	for pkg, owned := range owners {
		for _, entry := range owned {
			isKey := !strings.HasPrefix(entry, "tb_")
			if len(entry) > longest && (name == entry || (isKey && strings.HasPrefix(name, entry))) {
				owner, longest = pkg, len(entry)
			}
		}
	}
	return owner
}

// eachString visits every string literal in the product's source, with its package's path under internal/.
func eachString(t *testing.T, visit func(pkg, text string, at token.Position)) {
	files := token.NewFileSet()
	for _, folder := range []string{"internal", "cmd"} {
		err := filepath.WalkDir(filepath.Join(projectRoot, folder), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(files, path, nil, 0)
			if err != nil {
				return err
			}
			pkg := strings.TrimPrefix(filepath.Dir(path), projectRoot+"/internal/")
			for node := range ast.Preorder(file) {
				if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
					visit(pkg, literal.Value[1:len(literal.Value)-1], files.Position(literal.Pos()))
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryTableHasAnOwner(t *testing.T) {
	for _, step := range migrations.Steps() {
		if created := createdTable.FindStringSubmatch(step.SQL); created != nil && ownerOf(created[1]) == "" {
			t.Errorf("sql/%s creates %s; add it to the package that owns it", step.File, created[1])
		}
	}
}

func TestNoPackageNamesAnothersTablesOrKeys(t *testing.T) {
	namedByOwner := map[string]bool{}
	eachString(t, func(pkg, text string, at token.Position) {
		for _, name := range append(tableName.FindAllString(text, -1), text) {
			owner := ownerOf(name)
			if owner == pkg {
				namedByOwner[pkg] = true
			} else if owner != "" && !slices.Contains(exempt, pkg) {
				t.Errorf("%s: %q belongs to %s; call a function of that package", at, name, owner)
			}
		}
		if pkg == readOnlyReports && sqlWrite.MatchString(text) {
			t.Errorf("%s: a report must not write", at)
		}
	})
	for pkg := range owners {
		if !namedByOwner[pkg] {
			t.Errorf("%s names nothing that it is said to own", pkg)
		}
	}
}
