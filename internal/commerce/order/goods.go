package order

import "snapup/internal/commerce/voucher"

// Goods is what an order is for. The functions of this package leave it empty, and lookup fills it in.
type Goods struct {
	Title       string `json:"title"`
	ShopID      int64  `json:"shopId"`
	ShopName    string `json:"shopName"`
	PayValue    int64  `json:"payValue"`
	ActualValue int64  `json:"actualValue"`
	Rules       string `json:"rules,omitzero"`
	voucher.Terms
}
