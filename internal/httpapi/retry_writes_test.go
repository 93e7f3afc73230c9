package httpapi_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"mime/multipart"

	"snapup/internal/account"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
)

// write is one request that changes something, ready to be sent.
type write struct {
	who     apptest.Person
	request string
	body    any
	// picture is uploaded in place of a body.
	picture []byte
	// effect is a query whose number the request raises by one.
	effect string
	// undo is a statement that changes the same thing again, as someone else might before a repeat arrives.
	undo string
	// runsAgain is true if the route records no change with its key, because making it twice does no harm.
	runsAgain bool
}

// writes prepares a request for each write route, on people and things of its own.
var writes = map[string]func(w *world) write{
	"POST /user/code": func(w *world) write {
		return write{request: "POST /user/code?phone=" + w.shopper.Phone, runsAgain: true}
	},
	"POST /user/login": func(w *world) write {
		code := apptest.Data[string](w.api.Call(apptest.Nobody, "POST /user/code?phone="+w.shopper.Phone, nil))
		body := apptest.Fields{"phone": w.shopper.Phone, "code": code}
		return write{request: "POST /user/login", body: body, runsAgain: true}
	},
	"POST /user/logout": func(w *world) write {
		return write{who: w.shopper, request: "POST /user/logout", runsAgain: true}
	},
	"PUT /user/password": func(w *world) write {
		return write{
			who: w.shopper, request: "PUT /user/password", body: apptest.Fields{"password": "correct horse"},
			effect: fmt.Sprint(`SELECT COUNT(*) FROM tb_user WHERE password <> '' AND id = `, w.shopper.ID),
			undo:   fmt.Sprint(`UPDATE tb_user SET password = '' WHERE id = `, w.shopper.ID),
		}
	},
	"PUT /user/me": func(w *world) write {
		return write{
			who: w.shopper, request: "PUT /user/me", body: apptest.Fields{"nickName": "edited"},
			effect: `SELECT COUNT(*) FROM tb_user WHERE nick_name = 'edited'`,
			undo:   `UPDATE tb_user SET nick_name = 'later' WHERE nick_name = 'edited'`,
		}
	},
	"POST /user/sign": func(w *world) write {
		return write{who: w.shopper, request: "POST /user/sign", effect: rowsOf("tb_sign"), runsAgain: true}
	},
	"PUT /admin/staff": func(w *world) write {
		return write{
			who: w.admin, request: "PUT /admin/staff", body: apptest.Fields{"userId": w.shopper.ID, "role": "merchant"},
			effect: `SELECT COUNT(*) FROM tb_user WHERE role = 'merchant'`,
			undo:   fmt.Sprint(`UPDATE tb_user SET role = 'shopper' WHERE id = `, w.shopper.ID),
		}
	},

	"POST /upload/blog": func(w *world) write {
		return write{
			who: w.shopper, request: "POST /upload/blog", picture: w.picture(8), effect: rowsOf("tb_upload"),
			runsAgain: true,
		}
	},
	"GET /upload/blog/delete": func(w *world) write {
		upload := write{who: w.shopper, request: "POST /upload/blog", picture: w.picture(8)}
		name := apptest.Data[string](upload.send(w.api, ""))
		return write{
			who: w.shopper, request: "GET /upload/blog/delete?name=" + name, effect: rowsGone("tb_upload"),
			runsAgain: true,
		}
	},

	"POST /shop": func(w *world) write {
		body := apptest.Fields{"name": "n", "typeId": 1, "address": "a", "x": 120, "y": 30}
		return write{who: w.admin, request: "POST /shop", body: body, effect: rowsOf("tb_shop")}
	},
	"PUT /shop": func(w *world) write {
		return write{
			who: w.admin, request: "PUT /shop", body: apptest.Fields{"id": w.shop, "area": "edited"},
			effect: `SELECT COUNT(*) FROM tb_shop WHERE area = 'edited'`,
			undo:   `UPDATE tb_shop SET area = 'later' WHERE area = 'edited'`,
		}
	},

	"POST /blog": (*world).posting,
	"DELETE /blog/{id}": func(w *world) write {
		return write{who: w.shopper, request: fmt.Sprint("DELETE /blog/", w.post()), effect: rowsGone("tb_blog")}
	},
	"PUT /blog/like/{id}": func(w *world) write {
		return write{who: w.shopper, request: fmt.Sprint("PUT /blog/like/", w.post()), effect: rowsOf("tb_blog_like")}
	},
	"POST /blog-comments": (*world).commenting,
	"DELETE /blog-comments/{id}": func(w *world) write {
		id := apptest.Data[int64](w.commenting().send(w.api, ""))
		return write{
			who: w.shopper, request: fmt.Sprint("DELETE /blog-comments/", id), effect: rowsGone("tb_blog_comments"),
		}
	},
	"PUT /follow/{id}/{isFollow}": func(w *world) write {
		return write{
			who: w.shopper, request: fmt.Sprintf("PUT /follow/%d/true", w.admin.ID), effect: rowsOf("tb_follow"),
			undo: `DELETE FROM tb_follow`,
		}
	},

	"POST /voucher": (*world).creatingVoucher,
	"POST /voucher/seckill": func(w *world) write {
		return write{
			who: w.admin, request: "POST /voucher/seckill", body: apptest.SaleBody(w.shop, 5),
			effect: rowsOf("tb_voucher"),
		}
	},
	"PUT /voucher/seckill/{id}": func(w *world) write {
		return write{
			who: w.admin, request: fmt.Sprint("PUT /voucher/seckill/", w.sale(5)), body: `{"addStock":1}`,
			effect: `SELECT SUM(stock) FROM tb_seckill_voucher`,
		}
	},
	"PUT /voucher/{id}": func(w *world) write {
		return write{
			who: w.admin, request: fmt.Sprint("PUT /voucher/", w.sale(5)), body: `{"title":"other","addStock":1}`,
			effect: `SELECT SUM(stock) FROM tb_seckill_voucher`,
		}
	},
	"DELETE /voucher/{id}": func(w *world) write {
		return write{
			who: w.admin, request: fmt.Sprint("DELETE /voucher/", w.sale(5)),
			effect: `SELECT COUNT(*) FROM tb_voucher WHERE status = 2`,
		}
	},
	"POST /voucher/seckill/{id}/waiting": (*world).joining,
	"DELETE /voucher/seckill/{id}/waiting": func(w *world) write {
		join := w.joining()
		join.send(w.api, "").OK()
		return write{
			who: w.shopper, request: "DELETE" + join.request[len("POST"):], effect: rowsGone("tb_waiting"),
			runsAgain: true,
		}
	},

	"POST /voucher-order/voucher/{id}": (*world).ordering,
	"POST /voucher-order/{id}/cancel": func(w *world) write {
		return changing(w.shopper, "POST /voucher-order/%d/cancel", w.order(), "cancelled")
	},
	"POST /voucher-order/{id}/refund": func(w *world) write {
		return changing(w.shopper, "POST /voucher-order/%d/refund", w.paidOrder(), "refund_started")
	},
	"POST /voucher-order/{id}/pay": func(w *world) write {
		request := fmt.Sprintf("POST /voucher-order/%d/pay", w.order())
		return write{who: w.shopper, request: request, effect: rowsOf("tb_payment"), runsAgain: true}
	},
	"POST /voucher-order/{id}/check-payment": func(w *world) write {
		request := fmt.Sprintf("POST /voucher-order/%d/check-payment", w.order())
		return write{who: w.shopper, request: request, runsAgain: true}
	},
	"POST /payment/demo/{paymentId}": func(w *world) write {
		request := "POST " + w.api.DemoCheckout(w.shopper, w.order())
		return write{who: w.shopper, request: request, effect: rowsOf("tb_order_event"), runsAgain: true}
	},
	"POST /admin/orders/{id}/mark-paid": func(w *world) write {
		return changing(w.admin, "POST /admin/orders/%d/mark-paid", w.order(), "paid")
	},
	"POST /admin/orders/{id}/cancel": func(w *world) write {
		return changing(w.admin, "POST /admin/orders/%d/cancel", w.order(), "cancelled")
	},
	"POST /admin/orders/{id}/refund": func(w *world) write {
		return changing(w.admin, "POST /admin/orders/%d/refund", w.paidOrder(), "refunded")
	},
	"POST /admin/orders/{id}/undo-redeem": func(w *world) write {
		id := w.paidOrder()
		w.api.Redeem(w.admin, w.api.Order(w.shopper, id).RedeemCode).OK()
		return changing(w.admin, "POST /admin/orders/%d/undo-redeem", id, "redeem_undone")
	},
	"POST /admin/redeem": func(w *world) write {
		id := w.paidOrder()
		return write{
			who: w.admin, request: "POST /admin/redeem",
			body:   apptest.Fields{"code": w.api.Order(w.shopper, id).RedeemCode},
			effect: eventsOf(id, "redeemed"),
			undo:   fmt.Sprint(`UPDATE tb_voucher_order SET status = 2 WHERE id = `, id),
		}
	},

	"POST /admin/pipeline/replay": func(w *world) write {
		return write{who: w.admin, request: "POST /admin/pipeline/replay", body: `{"what":"dead"}`, runsAgain: true}
	},
}

// writesTestedApart are the write routes that cannot be prepared like the others.
var writesTestedApart = []string{
	// Its key is kept in Redis, by the script that decides it.
	"POST /voucher-order/seckill/{id}",
	// It succeeds only with the signature of a provider, which sends no key. Package payment sends each notification twice.
	"POST /payment/{provider}",
	// It exists only in the demo, where it sets off purchases that go on after its answer.
	"POST /admin/sales/{id}/crowd",
}

func rowsOf(table string) string { return `SELECT COUNT(*) FROM ` + table }

func rowsGone(table string) string { return `SELECT -COUNT(*) FROM ` + table }

func eventsOf(id ident.Order, event string) string {
	return fmt.Sprintf(`SELECT COUNT(*) FROM tb_order_event WHERE order_id = %d AND event = '%s'`, id, event)
}

func changing(who apptest.Person, format string, id ident.Order, event string) write {
	return write{who: who, request: fmt.Sprintf(format, id), effect: eventsOf(id, event)}
}

// send sends the request with a key, unless that is empty. Like a browser, it gives each form a new boundary.
func (r write) send(api *apptest.API, key string) apptest.Answer {
	var headers []string
	if key != "" {
		headers = []string{"Idempotency-Key", key}
	}
	if r.picture == nil {
		return api.Call(r.who, r.request, r.body, headers...)
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "picture.png") // Writing to memory cannot fail.
	_, _ = file.Write(r.picture)
	_ = form.Close()
	return api.Call(r.who, r.request, body.String(), append(headers, "Content-Type", form.FormDataContentType())...)
}

func (w *world) picture(width int) []byte {
	var content bytes.Buffer
	apptest.Must(w.t, png.Encode(&content, image.NewGray(image.Rect(0, 0, width, 8))))
	return content.Bytes()
}

func (w *world) posting() write {
	body := apptest.Fields{"shopId": w.shop, "title": "t", "content": "c"}
	return write{who: w.shopper, request: "POST /blog", body: body, effect: rowsOf("tb_blog")}
}

func (w *world) post() int64 { return apptest.Data[int64](w.posting().send(w.api, "")) }

func (w *world) commenting() write {
	body := apptest.Fields{"blogId": w.post(), "content": "c"}
	return write{who: w.shopper, request: "POST /blog-comments", body: body, effect: rowsOf("tb_blog_comments")}
}

func (w *world) creatingVoucher() write {
	body := apptest.Fields{"shopId": w.shop, "title": "t", "payValue": 1, "actualValue": 2}
	return write{who: w.admin, request: "POST /voucher", body: body, effect: rowsOf("tb_voucher")}
}

func (w *world) sale(stock int) ident.Voucher {
	return apptest.Data[ident.Voucher](w.api.Call(w.admin, "POST /voucher/seckill", apptest.SaleBody(w.shop, stock)))
}

func (w *world) joining() write {
	sale := w.sale(1)
	w.api.Win(w.Person(account.Shopper), sale)
	request := fmt.Sprintf("POST /voucher/seckill/%d/waiting", sale)
	return write{who: w.shopper, request: request, effect: rowsOf("tb_waiting"), runsAgain: true}
}

func (w *world) ordering() write {
	voucher := apptest.Data[ident.Voucher](w.creatingVoucher().send(w.api, ""))
	return write{
		who: w.shopper, request: fmt.Sprint("POST /voucher-order/voucher/", voucher),
		effect: fmt.Sprint(`SELECT COUNT(*) FROM tb_voucher_order WHERE voucher_id = `, voucher),
	}
}

func (w *world) order() ident.Order { return w.ordering().send(w.api, "").OK().OrderID() }

// paidOrder is paid at the counter, so that no provider goes on changing it.
func (w *world) paidOrder() ident.Order {
	id := w.order()
	w.api.AsStaff(w.admin, "mark-paid", id).OK()
	return id
}
