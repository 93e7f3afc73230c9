-- url: where the buyer pays: a page, a QR code's text, or parameters. reuse_until: until when it is handed out again.
-- keeps_order: the order must not expire yet, because the provider has not said that nothing was paid.
-- returned: the fen that have gone back, by refunds or a lost dispute; refund_time: when that last rose.
-- begun_outside: the refund or dispute began at the provider. reference_list: those that notifications have named.
-- version: rises with each change, and each time that the provider is asked.
ALTER TABLE tb_payment
  ADD COLUMN method VARCHAR(16) NOT NULL DEFAULT '',
  ADD COLUMN expire_time DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  ADD COLUMN reuse_until DATETIME(3) NULL,
  ADD COLUMN keeps_order BOOLEAN NOT NULL DEFAULT FALSE,
  ADD COLUMN pay_time DATETIME(3) NULL,
  ADD COLUMN returned BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN refund_time DATETIME(3) NULL,
  ADD COLUMN begun_outside BOOLEAN NOT NULL DEFAULT FALSE,
  ADD COLUMN disputed BOOLEAN NOT NULL DEFAULT FALSE,
  ADD COLUMN reference_list VARCHAR(4096) NOT NULL DEFAULT '',
  ADD COLUMN version BIGINT NOT NULL DEFAULT 0,
  ADD KEY by_state (state),
  ADD KEY by_charge (charge),
  ADD KEY by_pay_time (pay_time),
  ADD KEY by_refund_time (refund_time);

-- Each paid order that is unused has its payment asked about within a day, which finds disputes from before now.
UPDATE tb_payment p LEFT JOIN tb_voucher_order o ON o.id = p.order_id LEFT JOIN tb_order_deadline d ON d.order_id = p.order_id SET
  p.method = p.provider,
  p.expire_time = p.create_time + INTERVAL 35 MINUTE,
  p.reuse_until = p.create_time + INTERVAL 30 MINUTE,
  p.keeps_order = p.state = 'open',
  p.pay_time = IF(p.state IN ('open', 'closed'), NULL, COALESCE(IF(p.unwanted, NULL, o.pay_time), p.create_time)),
  p.returned = IF(p.state = 'refunded', p.amount, 0),
  p.refund_time = IF(p.state = 'refunded', COALESCE(IF(p.unwanted, NULL, o.refund_time), p.create_time), NULL),
  p.due_time = CASE
    WHEN p.state = 'open' AND d.pay_by < p.due_time THEN d.pay_by
    WHEN p.state = 'paid' AND o.status = 2 THEN NOW(3) + INTERVAL CRC32(p.id) % 86400 SECOND
    ELSE p.due_time END;

-- in_checkout: one of the order's payments has keeps_order set. extended: a provider's failure has moved the deadline.
-- counted_from: the order is owed no time for outages before this.
ALTER TABLE tb_order_deadline
  ADD COLUMN in_checkout BOOLEAN NOT NULL DEFAULT FALSE,
  ADD COLUMN extended BOOLEAN NOT NULL DEFAULT FALSE,
  ADD COLUMN counted_from DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3);

UPDATE tb_order_deadline SET in_checkout = TRUE WHERE order_id IN (SELECT order_id FROM tb_payment WHERE keeps_order);

-- One row: the last moment at which buyers could pay, by MySQL's clock and by that of the API which noted it.
CREATE TABLE IF NOT EXISTS tb_order_uptime (
  id         TINYINT NOT NULL PRIMARY KEY,
  mysql_time DATETIME(3) NOT NULL,
  api_time   DATETIME(3) NOT NULL
) ENGINE=InnoDB;

INSERT IGNORE INTO tb_order_uptime VALUES (1, NOW(3), NOW(3));
