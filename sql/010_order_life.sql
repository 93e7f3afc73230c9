-- What happened to an order after it was placed. Its only key is the primary one, since a mass expiry writes a row an order.
CREATE TABLE IF NOT EXISTS tb_order_event (
  order_id   BIGINT NOT NULL,
  event_time DATETIME(6) NOT NULL,
  event      VARCHAR(24) NOT NULL,
  actor      ENUM('buyer', 'staff', 'provider', 'system') NOT NULL,
  actor_id   BIGINT UNSIGNED NOT NULL,
  reason     VARCHAR(200) NOT NULL,
  PRIMARY KEY (order_id, event_time, event)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

CREATE TABLE IF NOT EXISTS tb_order_code (
  order_id BIGINT NOT NULL PRIMARY KEY,
  code     CHAR(12) NOT NULL,
  UNIQUE KEY one_order (code)
) ENGINE=InnoDB DEFAULT CHARSET=ascii;

-- One checkout at a provider, and the money that came of it.
-- unwanted: the money pays for no order, and is owed back. refund_round: rises with each refund that failed.
-- due_time: when the provider is next to be asked about it. checks: how often that was done since its state changed.
CREATE TABLE IF NOT EXISTS tb_payment (
  id           CHAR(26) NOT NULL PRIMARY KEY,
  order_id     BIGINT NOT NULL,
  provider     VARCHAR(16) NOT NULL,
  amount       BIGINT NOT NULL,
  state        ENUM('open', 'closed', 'paid', 'refunding', 'refunded') NOT NULL DEFAULT 'open',
  unwanted     BOOLEAN NOT NULL DEFAULT FALSE,
  session      VARCHAR(255) NOT NULL,
  url          TEXT NOT NULL,
  charge       VARCHAR(255) NOT NULL DEFAULT '',
  refund_round INT NOT NULL DEFAULT 0,
  checks       INT NOT NULL DEFAULT 0,
  due_time     DATETIME(3) NULL,
  create_time  DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  KEY by_order (order_id),
  KEY by_due_time (due_time)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- result: 'ok', a refusal's code, or 'unknown' until the call has ended.
CREATE TABLE IF NOT EXISTS tb_staff_log (
  id          BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  user_id     BIGINT UNSIGNED NOT NULL,
  action      VARCHAR(255) NOT NULL,
  detail      TEXT NOT NULL,
  subject     VARCHAR(32) NOT NULL DEFAULT '',
  result      VARCHAR(32) NOT NULL DEFAULT 'unknown',
  create_time DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  KEY by_user (user_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
