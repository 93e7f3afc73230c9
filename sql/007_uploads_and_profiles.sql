CREATE TABLE IF NOT EXISTS tb_upload (
  name        VARCHAR(64) NOT NULL PRIMARY KEY,
  user_id     BIGINT UNSIGNED NOT NULL,
  create_time TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

-- A row made only to count fans must not state a gender.
ALTER TABLE tb_user_info ALTER COLUMN gender SET DEFAULT NULL;
