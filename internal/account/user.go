// Package account holds users, their roles and their logins.
package account

// User is what anyone may see of a person.
type User struct {
	ID       int64  `json:"id" db:"id"`
	NickName string `json:"nickName" db:"nick_name"`
	Icon     string `json:"icon" db:"icon"`
}
