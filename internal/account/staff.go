package account

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/idempotency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/input"
	"snapup/internal/platform/mysqlx"
)

const (
	maxShopsOfMerchant = 1000
	membersPageSize    = 50
)

// Appointment gives one person a role.
type Appointment struct {
	Phone   string     `json:"phone" doc:"Names the person, whose account is made if need be. Give this or userId."`
	UserID  ident.User `json:"userId"`
	Role    Role       `json:"role" doc:"shopper, cashier, merchant or admin. Left out, the role stays."`
	ShopIDs []int64    `json:"shopIds" doc:"All the shops a merchant or a cashier works for. Left out, they stay."`

	// These let a Member be sent back as it was listed.
	ID       ident.User `json:"id,omitzero" doc:"The same as userId. With it, phone may be the person's masked number."`
	NickName string     `json:"nickName,omitzero" doc:"Cannot be changed here."`
}

// Member is an admin, a merchant or a cashier, as an admin sees them.
type Member struct {
	ID       ident.User `json:"id"`
	NickName string     `json:"nickName"`
	Phone    string     `json:"phone" doc:"Masked."`
	Role     Role       `json:"role"`
	ShopIDs  []int64    `json:"shopIds"`
}

// ShopFinder returns those of the ids that belong to a shop, each once. It is shop.ExistingIDs,
// which callers pass in because package shop imports this one.
type ShopFinder func(ctx context.Context, db sqlx.QueryerContext, ids []int64) ([]int64, error)

// Require returns the ids without repeats. It fails if there are too many, or one of them is not a shop's.
func (find ShopFinder) Require(ctx context.Context, db sqlx.QueryerContext, ids []int64) ([]int64, error) {
	if len(ids) > maxShopsOfMerchant {
		return nil, fault.Field("shopIds", "最多 %d 家店铺", "may name at most %d shops", maxShopsOfMerchant)
	}
	existing, err := find(ctx, db, ids)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if !slices.Contains(existing, id) {
			return nil, fault.Field("shopIds", "店铺 %d 不存在", "there is no shop %d", id)
		}
	}
	return existing, nil
}

var errLastAdmin = fault.New(fault.WrongState, "这是唯一的管理员，请先任命另一位",
	"This is the only admin; appoint another first")

var errCannotBeStaff = fault.New(fault.WrongState, "该账号没有手机号，或已被封禁、注销，无法登录后台",
	"The account has no phone, or is banned or deleted, so it could not log in to the console")

// Appoint sets a person's role and shops. The change takes effect on every instance within a second.
func Appoint(ctx context.Context, db *sqlx.DB, findShops ShopFinder, change Appointment) (User, error) {
	if err := change.clean(); err != nil {
		return User{}, err
	}
	var person userRow
	err := mysqlx.InTx(ctx, db, func(tx *sqlx.Tx) (err error) {
		// Locking every admin keeps the last two from demoting each other at the same moment.
		var admins []ident.User
		err = tx.SelectContext(ctx, &admins, `SELECT id FROM tb_user WHERE role = 'admin' FOR UPDATE`)
		if err != nil {
			return err
		}
		person, err = change.lockPerson(ctx, tx)
		if err != nil {
			return err
		}
		if err := change.checkDescribes(person); err != nil {
			return err
		}
		role := cmp.Or(change.Role, person.Role)
		if role != Shopper && role != person.Role && (person.Phone == "" || person.Barred != "") {
			return errCannotBeStaff
		}
		if role != Admin && slices.Equal(admins, []ident.User{person.ID}) {
			return errLastAdmin
		}
		if _, err := tx.ExecContext(ctx, `UPDATE tb_user SET role = ? WHERE id = ?`, role, person.ID); err != nil {
			return err
		}
		if err := assignShops(ctx, tx, findShops, person.ID, role, change.ShopIDs); err != nil {
			return err
		}
		return idempotency.RecordAnswer(ctx, tx, person.User)
	})
	return person.User, err
}

// Appoint calls the function Appoint, and makes the change take effect on this instance at once.
func (a *Accounts) Appoint(ctx context.Context, change Appointment) (User, error) {
	user, err := Appoint(ctx, a.deps.DB, a.deps.FindShops, change)
	a.deps.Roles.cache.Invalidate(user.ID)
	return user, err
}

func (a *Appointment) clean() (err error) {
	a.Role = Role(strings.ToLower(strings.TrimSpace(string(a.Role))))
	switch {
	case !slices.Contains([]Role{"", Shopper, Cashier, Merchant, Admin}, a.Role):
		return fault.Field("role", "必须是 shopper、cashier、merchant 或 admin", "must be shopper, cashier, merchant or admin")
	case a.ID != 0 && a.UserID != 0 && a.ID != a.UserID:
		return fault.Field("id", "与 userId 不一致", "differs from userId")
	case a.ID != 0:
		a.UserID = a.ID
	case a.UserID == 0:
		a.Phone, err = NormalizePhone("phone", a.Phone)
	case strings.TrimSpace(a.Phone) != "":
		return fault.Field("userId", "不能与 phone 同时填写", "cannot be given together with phone")
	}
	return err
}

func (a *Appointment) checkDescribes(person userRow) error {
	switch {
	case a.NickName != "" && a.NickName != person.NickName:
		return fault.Field("nickName", "只能由本人修改", "can be changed only by its owner")
	case a.ID != 0 && !slices.Contains([]string{"", person.Phone, MaskPhone(person.Phone)}, a.Phone):
		return fault.Field("phone", "不能修改", "cannot be changed")
	}
	return nil
}

func (a *Appointment) lockPerson(ctx context.Context, tx *sqlx.Tx) (userRow, error) {
	id := a.UserID
	if id == 0 {
		person, err := findOrCreateUser(ctx, tx, a.Phone)
		if err != nil {
			return person, err
		}
		id = person.ID
	}
	return findUser(ctx, tx, `id = ? FOR UPDATE`, id)
}

// assignShops replaces the shops that a user works for. A merchant or a cashier keeps theirs if shopIDs is nil.
func assignShops(
	ctx context.Context, tx *sqlx.Tx, findShops ShopFinder, userID ident.User, role Role, shopIDs []int64,
) error {
	if role.hasShops() && shopIDs == nil {
		return nil
	}
	if !role.hasShops() && len(shopIDs) > 0 {
		return fault.Field("shopIds", "只有商家（merchant）和收银员（cashier）才有店铺", "go only with the roles merchant and cashier")
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM tb_shop_staff WHERE user_id = ?`, userID)
	if err != nil || len(shopIDs) == 0 {
		return err
	}
	existing, err := findShops.Require(ctx, tx, shopIDs)
	if err != nil {
		return err
	}
	rows := make([]map[string]any, len(existing))
	for i, id := range existing {
		rows[i] = map[string]any{"user": userID, "shop": id}
	}
	_, err = tx.NamedExecContext(ctx, `INSERT INTO tb_shop_staff (user_id, shop_id) VALUES (:user, :shop)`, rows)
	return err
}

// IsAdminPhone reports whether a normalised phone number belongs to an admin.
func IsAdminPhone(ctx context.Context, db sqlx.QueryerContext, phone string) (isAdmin bool, err error) {
	err = sqlx.GetContext(ctx, db, &isAdmin, `
		SELECT EXISTS (SELECT 1 FROM tb_user WHERE phone = ? AND role = 'admin')`, phone)
	return isAdmin, err
}

// Members lists a page of the staff: admins, then merchants, then cashiers, each with the newest account first.
func (a *Accounts) Members(ctx context.Context, current int) ([]Member, error) {
	offset, err := input.Offset(current, membersPageSize)
	if err != nil {
		return nil, err
	}
	return membersFrom(ctx, a.deps.DB, offset)
}

func membersFrom(ctx context.Context, db *sqlx.DB, offset int) ([]Member, error) {
	var rows []struct {
		userRow
		ShopID int64 `db:"shop_id"`
	}
	const order = `ORDER BY role = 'cashier', role DESC, id DESC`
	err := db.SelectContext(ctx, &rows, `
		SELECT `+userColumns+`, `+phoneColumn+`, role, COALESCE(shop_id, 0) AS shop_id
		FROM (
			SELECT id FROM tb_user WHERE role IN ('admin', 'merchant', 'cashier') `+order+` LIMIT ? OFFSET ?
		) page
		JOIN tb_user USING (id) LEFT JOIN tb_shop_staff ON user_id = id
		`+order+`, shop_id`, membersPageSize, offset)
	var members []Member
	for i, row := range rows {
		if i == 0 || rows[i-1].ID != row.ID {
			members = append(members, Member{row.ID, row.NickName, MaskPhone(row.Phone), row.Role, []int64{}})
		}
		if row.ShopID != 0 {
			member := &members[len(members)-1]
			member.ShopIDs = append(member.ShopIDs, row.ShopID)
		}
	}
	return members, err
}
