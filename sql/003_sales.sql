ALTER TABLE tb_voucher ADD KEY by_shop (shop_id);

-- total: units put on sale, which is stock plus the orders that count.
-- state: 'loading' until Redis holds the sale as MySQL has it, 'finished' once its keys are released.
-- epoch: the stream's epoch when the sale was last loaded. version: rises with each edit.
ALTER TABLE tb_seckill_voucher
  MODIFY begin_time DATETIME(3) NOT NULL,
  MODIFY end_time DATETIME(3) NOT NULL,
  ADD COLUMN total BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN stream VARCHAR(32) NOT NULL DEFAULT 'stream.orders',
  ADD COLUMN state ENUM('loading', 'open', 'finished') NOT NULL DEFAULT 'loading',
  ADD COLUMN epoch BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN version BIGINT NOT NULL DEFAULT 1,
  ADD COLUMN paused BOOLEAN NOT NULL DEFAULT FALSE,
  ADD COLUMN pay_within_seconds INT NOT NULL DEFAULT 0,
  ADD COLUMN offer_seconds INT NOT NULL DEFAULT 120,
  ADD COLUMN has_waiting_list BOOLEAN NOT NULL DEFAULT FALSE,
  ADD KEY by_update_time (update_time),
  ADD KEY by_end_time (end_time);

-- live: 1 while the order is its buyer's one order in a flash sale, otherwise NULL.
-- status 7 is an order that MySQL turned down; reason says why an order was refused or cancelled.
ALTER TABLE tb_voucher_order
  ADD COLUMN live TINYINT NULL,
  ADD COLUMN reason VARCHAR(32) NULL,
  ADD UNIQUE KEY one_per_buyer (voucher_id, user_id, live),
  ADD KEY by_user (user_id);

-- The next three statements adopt the sales of a course database.
-- Of a buyer's several orders in one sale, the one that got furthest is live, and among equals the first.
UPDATE tb_voucher_order o JOIN (
  SELECT id, ROW_NUMBER() OVER (PARTITION BY voucher_id, user_id ORDER BY FIELD(status, 3, 2, 5, 1), id) AS place
  FROM tb_voucher_order WHERE status IN (1, 2, 3, 5) AND voucher_id IN (SELECT voucher_id FROM tb_seckill_voucher)
) ranked ON ranked.id = o.id AND ranked.place = 1
SET o.live = 1, o.update_time = o.update_time;

-- A zero date becomes the instant that it stood for as a TIMESTAMP.
UPDATE tb_seckill_voucher k SET
  total = stock + (SELECT COUNT(*) FROM tb_voucher_order o WHERE o.voucher_id = k.voucher_id AND o.status IN (1, 2, 3, 5)),
  begin_time = IF(begin_time < '1970-01-01', '1970-01-01', begin_time),
  end_time = IF(end_time < '1970-01-01', '1970-01-01', end_time),
  update_time = update_time;

UPDATE tb_seckill_voucher SET state = 'finished', update_time = update_time
WHERE end_time < NOW() - INTERVAL 1 DAY OR voucher_id NOT IN (SELECT id FROM tb_voucher);

ALTER TABLE tb_voucher_order ALTER COLUMN live SET DEFAULT 1;

-- A table of its own, so that sales without a deadline pay for no index.
CREATE TABLE IF NOT EXISTS tb_order_deadline (
  order_id BIGINT NOT NULL PRIMARY KEY,
  pay_by   DATETIME(3) NOT NULL,
  KEY by_time (pay_by)
) ENGINE=InnoDB;

-- The outbox of units that are back in MySQL's stock and still to be released in Redis.
CREATE TABLE IF NOT EXISTS tb_unit_return (
  order_id   BIGINT NOT NULL,
  voucher_id BIGINT UNSIGNED NOT NULL,
  user_id    BIGINT UNSIGNED NOT NULL,
  PRIMARY KEY (voucher_id, order_id)
) ENGINE=InnoDB;

CREATE TABLE IF NOT EXISTS tb_waiting (
  id         BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  voucher_id BIGINT UNSIGNED NOT NULL,
  user_id    BIGINT UNSIGNED NOT NULL,
  join_time  DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  UNIQUE KEY one_place (voucher_id, user_id),
  KEY by_user (user_id)
) ENGINE=InnoDB;

-- An epoch is one unbroken life of a stream's data in Redis.
CREATE TABLE IF NOT EXISTS tb_order_stream (
  name  VARCHAR(32) NOT NULL PRIMARY KEY,
  epoch BIGINT NOT NULL DEFAULT 0
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

-- The API instances that may remember unstored orders, and the epoch each has handed them back to.
-- One that is gone keeps its row until the stream has stored up to gone_at, the last position it could have known.
CREATE TABLE IF NOT EXISTS tb_api_instance (
  stream    VARCHAR(32) NOT NULL,
  name      VARCHAR(128) NOT NULL,
  epoch     BIGINT NOT NULL DEFAULT 0,
  unstored  BIGINT NOT NULL DEFAULT 0,
  gone_at   BIGINT NULL,
  seen_time DATETIME(3) NOT NULL,
  PRIMARY KEY (stream, name)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
