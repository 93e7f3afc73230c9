-- +goose NO TRANSACTION
-- +goose Up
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
  ADD KEY by_update_time (update_time);

-- live: 1 while the order is its buyer's one order in a flash sale, otherwise NULL.
-- status 7 is an order that MySQL turned down; reason says why an order was refused or cancelled.
ALTER TABLE tb_voucher_order
  ADD COLUMN live TINYINT NULL DEFAULT 1,
  ADD COLUMN reason VARCHAR(32) NULL,
  ADD UNIQUE KEY one_per_buyer (voucher_id, user_id, live),
  ADD KEY by_user (user_id);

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
