-- valid_from, valid_until: the first and the last instant at which the voucher can be used. NULL is no bound.
-- valid_days: a bit for each day of the week on which it can be used, with Monday the lowest. 0 is every day.
-- refund_expired: whether an order that is still unused after valid_until is refunded by itself.
-- From here on, status 4 is a draft.
ALTER TABLE tb_voucher
  ADD COLUMN valid_from DATETIME(3) NULL,
  ADD COLUMN valid_until DATETIME(3) NULL,
  ADD COLUMN valid_days TINYINT UNSIGNED NOT NULL DEFAULT 0,
  ADD COLUMN refund_expired BOOLEAN NOT NULL DEFAULT TRUE,
  ADD KEY by_valid_until (valid_until);

-- Every shop of a voucher that is good at several, its own included. A voucher of one shop has no rows.
CREATE TABLE IF NOT EXISTS tb_voucher_shop (
  voucher_id BIGINT UNSIGNED NOT NULL,
  shop_id    BIGINT UNSIGNED NOT NULL,
  PRIMARY KEY (voucher_id, shop_id),
  KEY by_shop (shop_id)
) ENGINE=InnoDB;

-- Where, by whom and when each redeemed order was used. Undoing a redemption deletes its row.
-- cashier_id: whoever redeemed it, which may be an API key. It is 0 if that is not known.
CREATE TABLE IF NOT EXISTS tb_redemption (
  order_id   BIGINT NOT NULL PRIMARY KEY,
  shop_id    BIGINT UNSIGNED NOT NULL,
  cashier_id BIGINT UNSIGNED NOT NULL,
  use_time   DATETIME NOT NULL,
  KEY by_shop (shop_id, use_time)
) ENGINE=InnoDB;

-- The course's server may have left an order's use_time out, or written a zero date. The row's last change then stands in.
INSERT INTO tb_redemption (order_id, shop_id, cashier_id, use_time)
SELECT o.id, COALESCE(v.shop_id, 0),
  COALESCE((
    SELECT e.actor_id FROM tb_order_event e WHERE e.order_id = o.id AND e.event = 'redeemed'
    ORDER BY e.event_time DESC LIMIT 1
  ), 0),
  CASE WHEN o.use_time > '1970-01-02' THEN o.use_time WHEN o.update_time > '1970-01-02' THEN o.update_time ELSE '1970-01-02' END
FROM tb_voucher_order o LEFT JOIN tb_voucher v ON v.id = o.voucher_id WHERE o.status = 3;

ALTER TABLE tb_user MODIFY role ENUM('shopper', 'merchant', 'admin', 'cashier') NOT NULL DEFAULT 'shopper';
