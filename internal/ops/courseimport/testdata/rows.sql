-- Made-up rows, as some weeks of the course's lessons leave them. Times are at +08:00.
INSERT INTO tb_user (id, phone, nick_name, icon, create_time) VALUES
  (1, '13700000001', '阿青', '', '2022-01-04 09:42:39'), (2, '13700000002', NULL, NULL, '0000-00-00 00:00:00'),
  (3, '13700000003', '小满', '', NOW()), (4, '13700000004', 'd', '', NOW()), (5, '13700000005', 'e', '', NOW()),
  (6, '13700000006', 'f', '', NOW()), (7, '13700000007', 'g', '', NOW());

INSERT INTO tb_user_info (user_id, city, fans, followee, gender, birthday, update_time) VALUES
  (1, NULL, NULL, 40, 1, '0000-00-00', '2022-02-01 00:00:00');

INSERT INTO tb_shop_type (id, name, icon, sort, create_time) VALUES (1, '面馆', '/types/ms.png', 1, NULL), (2, NULL, NULL, NULL, NULL);

INSERT INTO tb_shop (id, name, type_id, images, address, x, y, sold, comments, score, create_time, update_time) VALUES
  (1, '拾光小馆', 1, '/imgs/a.png', '杏花街 1 号', 120.151234, 30.331234, 1200, 35, 7, '2021-11-02 18:10:00', NULL),
  (2, '南窗茶室', 1, '', '杏花街 2 号', 0, 0, 0, 0, 0, '0000-00-00 00:00:00', '2022-01-15 17:30:00');

-- 1 is ordinary. 11 is a sale whose type was left 0, 16 has the type without a sale, and sale 17 has no voucher.
INSERT INTO tb_voucher (id, shop_id, title, pay_value, actual_value, type) VALUES
  (1, 1, '代金券', 4750, 5000, 0), (10, 1, 'open', 8000, 10000, 1), (11, 1, 'untyped', 8000, 10000, 0), (12, 1, 'oversold', 8000, 10000, 1),
  (13, 1, 'ended', 8000, 10000, 1), (14, NULL, 'undated', 8000, 10000, 1), (15, 1, 'no start', 8000, 10000, 1), (16, 1, 'no sale', 8000, 10000, 1);

INSERT INTO tb_seckill_voucher (voucher_id, stock, begin_time, end_time, update_time) VALUES
  (10, 5, '2022-01-26 10:09:17', '2037-12-31 23:59:59', '2022-01-26 10:00:00'),
  (11, 1, '2022-01-26 10:09:17', '2037-12-31 23:59:59', '2022-01-26 10:00:00'),
  (12, -1, '2022-01-26 10:09:17', '2037-12-31 23:59:59', '2022-01-26 10:00:00'),
  (13, 9, '2022-01-26 10:09:17', '2022-01-27 00:00:00', '2022-01-26 10:00:00'),
  (14, 9, DEFAULT, DEFAULT, '2022-01-26 10:00:00'),
  (15, 9, DEFAULT, '2037-12-31 23:59:59', '2022-01-26 10:00:00'),
  (17, 9, '2022-01-26 10:09:17', '2037-12-31 23:59:59', '2022-01-26 10:00:00');

INSERT INTO tb_voucher_order (id, user_id, voucher_id, status, create_time, pay_time, update_time) VALUES
  (678226613652946945, 1, 10, 1, '2022-01-26 10:10:00', NULL, '2022-01-26 10:10:00'),
  (678226613652946946, 1, 10, 2, '2022-01-26 10:10:00', '2022-01-26 10:11:00', '2022-01-26 10:11:00'),
  (103, 2, 10, 4, '2022-01-26 10:10:00', NULL, '2022-01-26 10:12:00'),
  (104, 2, 10, 3, '2022-01-26 10:13:00', '0000-00-00 00:00:00', '2022-01-26 10:14:00'),
  (105, 3, 10, 6, '2022-01-26 10:10:00', NULL, '2022-01-26 10:10:00'),
  (106, 1, 12, 5, '2022-01-26 10:10:00', NULL, '2022-01-26 10:10:00'),
  (107, 2, 12, 1, '2022-01-26 10:10:00', NULL, '2022-01-26 10:10:00'),
  (108, 1, 13, 1, '2022-01-26 10:10:00', NULL, '2022-01-26 10:10:00'),
  (109, 1, 1, 1, '2022-01-26 10:10:00', NULL, '2022-01-26 10:10:00'),
  (110, 1, 1, 1, '2022-01-26 10:10:00', NULL, '2022-01-26 10:10:00'),
  (111, 1, 99, 1, '2022-01-26 10:10:00', NULL, '2022-01-26 10:10:00');

INSERT INTO tb_blog (id, shop_id, user_id, title, images, content, liked, comments, create_time, update_time) VALUES
  (4, 1, 2, '汤头很鲜 🍜', '/imgs/a.png', '第一行<br/>第二行', 3, 12, '2021-12-01 08:00:00', '2022-03-01 14:00:00'),
  (5, 1, 2, REPEAT('🍜', 255), REPEAT('图', 2048), REPEAT('🍜', 2048), NULL, NULL, '2021-12-01 08:00:00', '2022-03-01 14:00:00'),
  (6, -1, 2, 'undated', '', '', 1, NULL, '0000-00-00 00:00:00', '0000-00-00 00:00:00');

INSERT INTO tb_blog_comments (user_id, blog_id, parent_id, answer_id, content) VALUES (1, 4, 0, 0, '好吃');

INSERT INTO tb_follow (id, user_id, follow_user_id) VALUES (1, 1, 2), (2, 1, 2), (3, 3, 2), (4, 3, 3), (5, 1, 99);

INSERT INTO tb_sign (id, user_id, year, month, date) VALUES
  (1, 1, 2022, 2, '2022-02-01'), (2, 1, 2022, 2, '2022-02-01'), (3, 1, 0, 0, '0000-00-00');
