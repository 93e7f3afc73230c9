-- Rows are only ever added to these tables, so that the statement of a past period stays as it was.

-- The redemptions that were undone. Each was a row of tb_redemption until undo_time.
CREATE TABLE IF NOT EXISTS tb_undone_redemption (
  id         BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  order_id   BIGINT NOT NULL,
  shop_id    BIGINT UNSIGNED NOT NULL,
  cashier_id BIGINT UNSIGNED NOT NULL,
  use_time   DATETIME NOT NULL,
  undone_by  BIGINT UNSIGNED NOT NULL,
  undo_time  DATETIME NOT NULL,
  KEY by_order (order_id),
  KEY by_shop (shop_id, undo_time)
) ENGINE=InnoDB;

-- Each change of tb_payment.returned. The amount is negative if a refund failed after it had seemed to succeed.
-- unwanted: as the payment had it then.
CREATE TABLE IF NOT EXISTS tb_payment_return (
  id          BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  payment_id  CHAR(26) NOT NULL,
  order_id    BIGINT NOT NULL,
  amount      BIGINT NOT NULL,
  unwanted    BOOLEAN NOT NULL,
  return_time DATETIME(3) NOT NULL,
  KEY by_order (order_id),
  KEY by_time (return_time)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

INSERT INTO tb_payment_return (payment_id, order_id, amount, unwanted, return_time)
SELECT id, order_id, returned, unwanted, refund_time FROM tb_payment WHERE returned > 0;
