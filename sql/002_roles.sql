ALTER TABLE tb_user ADD COLUMN role ENUM('shopper', 'merchant', 'admin') NOT NULL DEFAULT 'shopper', ADD KEY by_role (role);

CREATE TABLE IF NOT EXISTS tb_shop_staff (
  user_id BIGINT UNSIGNED NOT NULL,
  shop_id BIGINT UNSIGNED NOT NULL,
  PRIMARY KEY (user_id, shop_id),
  KEY by_shop (shop_id)
) ENGINE=InnoDB;
