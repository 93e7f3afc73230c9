SET NAMES utf8mb4;
SET time_zone = '+00:00';
CREATE TABLE `tb_api_instance` (
  `stream` varchar(32) NOT NULL,
  `name` varchar(128) NOT NULL,
  `epoch` bigint(20) NOT NULL DEFAULT 0,
  `unstored` bigint(20) NOT NULL DEFAULT 0,
  `gone_at` bigint(20) DEFAULT NULL,
  `seen_time` datetime(3) NOT NULL,
  PRIMARY KEY (`stream`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_api_instance` VALUES ('stream.orders','host-10473-zxvx76',1,2,-1,'2027-01-04 15:14:15.360');
CREATE TABLE `tb_blog` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `shop_id` bigint(20) NOT NULL,
  `user_id` bigint(20) unsigned NOT NULL,
  `title` varchar(255) NOT NULL,
  `images` varchar(2048) NOT NULL,
  `content` varchar(2048) NOT NULL,
  `liked` int(10) unsigned DEFAULT 0,
  `comments` int(10) unsigned DEFAULT NULL,
  `create_time` timestamp(3) NOT NULL DEFAULT current_timestamp(3),
  `update_time` timestamp NOT NULL DEFAULT current_timestamp() ON UPDATE current_timestamp(),
  `as_typed` tinyint(1) NOT NULL DEFAULT 0,
  `likes_version` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`),
  KEY `by_author` (`user_id`,`create_time`,`id`),
  KEY `by_shop` (`shop_id`,`id`),
  KEY `by_likes` (`liked`,`id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_blog` VALUES (1,1,3,'晚餐 🍜','/imgs/blogs/9/12/9c38a9b1-c4a9-4a94-b0e2-be43a9bcf9c1.png','Good noodles.\n1 < 2',1,1,'2027-01-04 15:14:09.680','2027-01-04 15:14:09',1,1);
INSERT INTO `tb_blog` VALUES (2,1,3,'Second visit','/imgs/blogs/9/12/9c38a9b1-c4a9-4a94-b0e2-be43a9bcf9c1.png','Still good.',0,0,'2027-01-04 15:14:15.416','2027-01-04 15:14:15',1,0);
CREATE TABLE `tb_blog_comments` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `user_id` bigint(20) unsigned NOT NULL,
  `blog_id` bigint(20) unsigned NOT NULL,
  `parent_id` bigint(20) unsigned NOT NULL,
  `answer_id` bigint(20) unsigned NOT NULL,
  `content` varchar(255) NOT NULL,
  `liked` int(10) unsigned DEFAULT NULL,
  `status` tinyint(3) unsigned DEFAULT NULL,
  `create_time` timestamp NOT NULL DEFAULT current_timestamp(),
  `update_time` timestamp NOT NULL DEFAULT current_timestamp() ON UPDATE current_timestamp(),
  PRIMARY KEY (`id`),
  KEY `by_thread` (`blog_id`,`parent_id`,`id`,`status`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_blog_comments` VALUES (1,4,1,0,0,'看起来不错',0,0,'2027-01-04 15:14:09','2027-01-04 15:14:09');
CREATE TABLE `tb_blog_like` (
  `blog_id` bigint(20) unsigned NOT NULL,
  `user_id` bigint(20) unsigned NOT NULL,
  `like_time` timestamp(6) NOT NULL DEFAULT current_timestamp(6),
  PRIMARY KEY (`blog_id`,`user_id`),
  KEY `by_time` (`blog_id`,`like_time`,`user_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_blog_like` VALUES (1,4,'2027-01-04 15:14:09.688863');
CREATE TABLE `tb_course_likes` (
  `blog_id` bigint(20) unsigned NOT NULL,
  `until_millis` bigint(20) NOT NULL,
  PRIMARY KEY (`blog_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
CREATE TABLE `tb_course_report` (
  `report_time` timestamp NOT NULL DEFAULT current_timestamp(),
  PRIMARY KEY (`report_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_course_report` VALUES ('2027-01-04 15:14:06');
CREATE TABLE `tb_feed_outbox` (
  `blog_id` bigint(20) unsigned NOT NULL,
  `after_user_id` bigint(20) unsigned NOT NULL DEFAULT 0,
  `due_time` datetime(3) NOT NULL,
  PRIMARY KEY (`blog_id`),
  KEY `by_time` (`due_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_feed_outbox` VALUES (2,0,'2027-01-04 15:14:18.417');
CREATE TABLE `tb_follow` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `user_id` bigint(20) unsigned NOT NULL,
  `follow_user_id` bigint(20) unsigned NOT NULL,
  `create_time` timestamp NOT NULL DEFAULT current_timestamp(),
  `live` tinyint(4) DEFAULT 1,
  PRIMARY KEY (`id`),
  UNIQUE KEY `one_follow` (`user_id`,`live`,`follow_user_id`),
  KEY `by_followed` (`follow_user_id`,`live`,`user_id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_follow` VALUES (1,4,3,'2027-01-04 15:14:09',1);
INSERT INTO `tb_follow` VALUES (2,2,3,'2027-01-04 15:14:09',1);
CREATE TABLE `tb_migration` (
  `file` varchar(64) NOT NULL,
  `step` int(11) NOT NULL,
  `done` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`file`,`step`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_migration` VALUES ('001_course_tables.sql',1,1);
INSERT INTO `tb_migration` VALUES ('001_course_tables.sql',2,1);
INSERT INTO `tb_migration` VALUES ('001_course_tables.sql',3,1);
INSERT INTO `tb_migration` VALUES ('001_course_tables.sql',4,1);
INSERT INTO `tb_migration` VALUES ('001_course_tables.sql',5,1);
INSERT INTO `tb_migration` VALUES ('001_course_tables.sql',6,1);
INSERT INTO `tb_migration` VALUES ('001_course_tables.sql',7,1);
INSERT INTO `tb_migration` VALUES ('001_course_tables.sql',8,1);
INSERT INTO `tb_migration` VALUES ('001_course_tables.sql',9,1);
INSERT INTO `tb_migration` VALUES ('001_course_tables.sql',10,1);
INSERT INTO `tb_migration` VALUES ('001_course_tables.sql',11,1);
INSERT INTO `tb_migration` VALUES ('002_roles.sql',1,1);
INSERT INTO `tb_migration` VALUES ('002_roles.sql',2,1);
INSERT INTO `tb_migration` VALUES ('003_sales.sql',1,1);
INSERT INTO `tb_migration` VALUES ('003_sales.sql',2,1);
INSERT INTO `tb_migration` VALUES ('003_sales.sql',3,1);
INSERT INTO `tb_migration` VALUES ('003_sales.sql',4,1);
INSERT INTO `tb_migration` VALUES ('003_sales.sql',5,1);
INSERT INTO `tb_migration` VALUES ('003_sales.sql',6,1);
INSERT INTO `tb_migration` VALUES ('003_sales.sql',7,1);
INSERT INTO `tb_migration` VALUES ('003_sales.sql',8,1);
INSERT INTO `tb_migration` VALUES ('003_sales.sql',9,1);
INSERT INTO `tb_migration` VALUES ('003_sales.sql',10,1);
INSERT INTO `tb_migration` VALUES ('003_sales.sql',11,1);
INSERT INTO `tb_migration` VALUES ('003_sales.sql',12,1);
INSERT INTO `tb_migration` VALUES ('004_shop_types.sql',1,1);
INSERT INTO `tb_migration` VALUES ('005_shops.sql',1,1);
INSERT INTO `tb_migration` VALUES ('006_check_ins.sql',1,1);
INSERT INTO `tb_migration` VALUES ('007_uploads_and_profiles.sql',1,1);
INSERT INTO `tb_migration` VALUES ('007_uploads_and_profiles.sql',2,1);
INSERT INTO `tb_migration` VALUES ('008_posts.sql',1,1);
INSERT INTO `tb_migration` VALUES ('008_posts.sql',2,1);
INSERT INTO `tb_migration` VALUES ('008_posts.sql',3,1);
INSERT INTO `tb_migration` VALUES ('008_posts.sql',4,1);
INSERT INTO `tb_migration` VALUES ('009_follows.sql',1,1);
INSERT INTO `tb_migration` VALUES ('009_follows.sql',2,1);
INSERT INTO `tb_migration` VALUES ('009_follows.sql',3,1);
INSERT INTO `tb_migration` VALUES ('009_follows.sql',4,1);
INSERT INTO `tb_migration` VALUES ('009_follows.sql',5,1);
INSERT INTO `tb_migration` VALUES ('009_follows.sql',6,1);
INSERT INTO `tb_migration` VALUES ('010_order_life.sql',1,1);
INSERT INTO `tb_migration` VALUES ('010_order_life.sql',2,1);
INSERT INTO `tb_migration` VALUES ('010_order_life.sql',3,1);
INSERT INTO `tb_migration` VALUES ('010_order_life.sql',4,1);
INSERT INTO `tb_migration` VALUES ('013_course_import.sql',1,1);
INSERT INTO `tb_migration` VALUES ('013_course_import.sql',2,1);
CREATE TABLE `tb_order_code` (
  `order_id` bigint(20) NOT NULL,
  `code` char(12) NOT NULL,
  PRIMARY KEY (`order_id`),
  UNIQUE KEY `one_order` (`code`)
) ENGINE=InnoDB DEFAULT CHARSET=ascii COLLATE=ascii_general_ci;
INSERT INTO `tb_order_code` VALUES (678950361744408579,'CAQQWXVTD0YH');
INSERT INTO `tb_order_code` VALUES (678950361744408577,'TW3TEE94TE80');
INSERT INTO `tb_order_code` VALUES (678950361744408578,'XWTC9SVB2TF5');
CREATE TABLE `tb_order_deadline` (
  `order_id` bigint(20) NOT NULL,
  `pay_by` datetime(3) NOT NULL,
  PRIMARY KEY (`order_id`),
  KEY `by_time` (`pay_by`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_order_deadline` VALUES (678950361744408576,'2027-01-04 16:14:09.775');
CREATE TABLE `tb_order_event` (
  `order_id` bigint(20) NOT NULL,
  `event_time` datetime(6) NOT NULL,
  `event` varchar(24) NOT NULL,
  `actor` enum('buyer','staff','provider','system') NOT NULL,
  `actor_id` bigint(20) unsigned NOT NULL,
  `reason` varchar(200) NOT NULL,
  PRIMARY KEY (`order_id`,`event_time`,`event`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_order_event` VALUES (678950361744408577,'2027-01-04 15:14:09.910067','paid','staff',2,'');
INSERT INTO `tb_order_event` VALUES (678950361744408578,'2027-01-04 15:14:14.304814','paid','provider',0,'demo');
INSERT INTO `tb_order_event` VALUES (678950361744408579,'2027-01-04 15:14:09.915084','paid','staff',2,'');
INSERT INTO `tb_order_event` VALUES (678950361744408579,'2027-01-04 15:14:09.938036','redeemed','staff',2,'');
INSERT INTO `tb_order_event` VALUES (678950361744408580,'2027-01-04 15:14:09.949517','cancelled','buyer',9,'');
INSERT INTO `tb_order_event` VALUES (678950361744408581,'2027-01-04 15:14:09.921809','paid','staff',2,'');
INSERT INTO `tb_order_event` VALUES (678950361744408581,'2027-01-04 15:14:09.957961','refund_started','buyer',10,'');
INSERT INTO `tb_order_event` VALUES (678950361744408582,'2027-01-04 15:14:09.928408','paid','staff',2,'');
INSERT INTO `tb_order_event` VALUES (678950361744408582,'2027-01-04 15:14:09.964577','refund_started','staff',2,'');
INSERT INTO `tb_order_event` VALUES (678950361744408582,'2027-01-04 15:14:09.965179','refunded','staff',2,'');
INSERT INTO `tb_order_event` VALUES (678950361744408584,'2027-01-04 15:14:12.105189','cancelled','buyer',15,'');
CREATE TABLE `tb_order_stream` (
  `name` varchar(32) NOT NULL,
  `epoch` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_order_stream` VALUES ('stream.orders',1);
CREATE TABLE `tb_payment` (
  `id` char(26) NOT NULL,
  `order_id` bigint(20) NOT NULL,
  `provider` varchar(16) NOT NULL,
  `amount` bigint(20) NOT NULL,
  `state` enum('open','closed','paid','refunding','refunded') NOT NULL DEFAULT 'open',
  `unwanted` tinyint(1) NOT NULL DEFAULT 0,
  `session` varchar(255) NOT NULL,
  `url` text NOT NULL,
  `charge` varchar(255) NOT NULL DEFAULT '',
  `refund_round` int(11) NOT NULL DEFAULT 0,
  `checks` int(11) NOT NULL DEFAULT 0,
  `due_time` datetime(3) DEFAULT NULL,
  `create_time` datetime(3) NOT NULL DEFAULT current_timestamp(3),
  PRIMARY KEY (`id`),
  KEY `by_order` (`order_id`),
  KEY `by_due_time` (`due_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `tb_payment` VALUES ('F5PAFZGPOPMZK27UIFOOK3DTTS',678950361744408578,'demo',8000,'paid',0,'F5PAFZGPOPMZK27UIFOOK3DTTS','/#/checkout/F5PAFZGPOPMZK27UIFOOK3DTTS','',0,0,NULL,'2027-01-04 15:14:14.296');
CREATE TABLE `tb_seckill_voucher` (
  `voucher_id` bigint(20) unsigned NOT NULL,
  `stock` int(11) NOT NULL,
  `create_time` timestamp NOT NULL DEFAULT current_timestamp(),
  `begin_time` datetime(3) NOT NULL,
  `end_time` datetime(3) NOT NULL,
  `update_time` timestamp NOT NULL DEFAULT current_timestamp() ON UPDATE current_timestamp(),
  `total` bigint(20) NOT NULL DEFAULT 0,
  `stream` varchar(32) NOT NULL DEFAULT 'stream.orders',
  `state` enum('loading','open','finished') NOT NULL DEFAULT 'loading',
  `epoch` bigint(20) NOT NULL DEFAULT 0,
  `version` bigint(20) NOT NULL DEFAULT 1,
  `paused` tinyint(1) NOT NULL DEFAULT 0,
  `pay_within_seconds` int(11) NOT NULL DEFAULT 0,
  `offer_seconds` int(11) NOT NULL DEFAULT 120,
  `has_waiting_list` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`voucher_id`),
  KEY `by_update_time` (`update_time`),
  KEY `by_end_time` (`end_time`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_seckill_voucher` VALUES (1,5,'2027-01-04 15:14:09','2025-01-01 00:00:00.000','2099-01-01 00:00:00.000','2027-01-04 15:14:10',10,'stream.orders','open',1,1,0,3600,120,0);
INSERT INTO `tb_seckill_voucher` VALUES (2,1,'2027-01-04 15:14:09','2025-01-01 00:00:00.000','2099-01-01 00:00:00.000','2027-01-04 15:14:12',2,'stream.orders','open',1,1,0,0,3600,1);
CREATE TABLE `tb_shop` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `name` varchar(128) NOT NULL,
  `type_id` bigint(20) unsigned NOT NULL,
  `images` varchar(1024) NOT NULL,
  `area` varchar(128) DEFAULT NULL,
  `address` varchar(255) NOT NULL,
  `x` double NOT NULL,
  `y` double NOT NULL,
  `avg_price` bigint(20) unsigned DEFAULT NULL,
  `sold` int(10) unsigned NOT NULL,
  `comments` int(10) unsigned NOT NULL,
  `score` int(10) unsigned NOT NULL,
  `open_hours` varchar(32) DEFAULT NULL,
  `create_time` timestamp NULL DEFAULT current_timestamp(),
  `update_time` timestamp NULL DEFAULT current_timestamp() ON UPDATE current_timestamp(),
  `changed_at` timestamp(6) NOT NULL DEFAULT current_timestamp(6) ON UPDATE current_timestamp(6),
  PRIMARY KEY (`id`),
  KEY `foreign_key_type` (`type_id`),
  KEY `by_change` (`changed_at`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_shop` VALUES (1,'拾光小馆',1,'/imgs/blogs/9/12/9c38a9b1-c4a9-4a94-b0e2-be43a9bcf9c1.png',NULL,'杏花街 1 号',120.15,30.33,NULL,0,0,0,NULL,'2027-01-04 15:14:08','2027-01-04 15:14:08','2027-01-04 15:14:08.373451');
CREATE TABLE `tb_shop_staff` (
  `user_id` bigint(20) unsigned NOT NULL,
  `shop_id` bigint(20) unsigned NOT NULL,
  PRIMARY KEY (`user_id`,`shop_id`),
  KEY `by_shop` (`shop_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_shop_staff` VALUES (2,1);
CREATE TABLE `tb_shop_type` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `name` varchar(32) DEFAULT NULL,
  `icon` varchar(255) DEFAULT NULL,
  `sort` int(10) unsigned DEFAULT NULL,
  `create_time` timestamp NULL DEFAULT current_timestamp(),
  `update_time` timestamp NULL DEFAULT current_timestamp() ON UPDATE current_timestamp(),
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=11 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_shop_type` VALUES (1,'美食','/types/ms.png',1,'2027-01-04 15:14:05','2027-01-04 15:14:05');
INSERT INTO `tb_shop_type` VALUES (2,'KTV','/types/KTV.png',2,'2027-01-04 15:14:05','2027-01-04 15:14:05');
INSERT INTO `tb_shop_type` VALUES (3,'丽人·美发','/types/lrmf.png',3,'2027-01-04 15:14:05','2027-01-04 15:14:05');
INSERT INTO `tb_shop_type` VALUES (4,'健身运动','/types/jsyd.png',10,'2027-01-04 15:14:05','2027-01-04 15:14:05');
INSERT INTO `tb_shop_type` VALUES (5,'按摩·足疗','/types/amzl.png',5,'2027-01-04 15:14:05','2027-01-04 15:14:05');
INSERT INTO `tb_shop_type` VALUES (6,'美容SPA','/types/spa.png',6,'2027-01-04 15:14:05','2027-01-04 15:14:05');
INSERT INTO `tb_shop_type` VALUES (7,'亲子游乐','/types/qzyl.png',7,'2027-01-04 15:14:05','2027-01-04 15:14:05');
INSERT INTO `tb_shop_type` VALUES (8,'酒吧','/types/jiuba.png',8,'2027-01-04 15:14:05','2027-01-04 15:14:05');
INSERT INTO `tb_shop_type` VALUES (9,'轰趴馆','/types/hpg.png',9,'2027-01-04 15:14:05','2027-01-04 15:14:05');
INSERT INTO `tb_shop_type` VALUES (10,'美睫·美甲','/types/mjmj.png',4,'2027-01-04 15:14:05','2027-01-04 15:14:05');
CREATE TABLE `tb_sign` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `user_id` bigint(20) unsigned NOT NULL,
  `year` year(4) NOT NULL,
  `month` tinyint(4) NOT NULL,
  `date` date NOT NULL,
  `is_backup` tinyint(3) unsigned DEFAULT NULL,
  `once` tinyint(4) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `one_a_day` (`user_id`,`date`,`once`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_sign` VALUES (1,4,2027,1,'2027-01-04',0,1);
CREATE TABLE `tb_staff_log` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `user_id` bigint(20) unsigned NOT NULL,
  `action` varchar(255) NOT NULL,
  `detail` text NOT NULL,
  `subject` varchar(32) NOT NULL DEFAULT '',
  `result` varchar(32) NOT NULL DEFAULT 'unknown',
  `create_time` datetime(3) NOT NULL DEFAULT current_timestamp(3),
  PRIMARY KEY (`id`),
  KEY `by_user` (`user_id`)
) ENGINE=InnoDB AUTO_INCREMENT=12 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_staff_log` VALUES (1,1,'POST /shop','address=\"杏花街 1 号\" images=\"/imgs/blogs/9/12/9c38a9b1-c4a9-4a94-b0e2-be43a9bcf9c1.png\" name=\"拾光小馆\" typeId=1 x=120.15 y=30.33','1','ok','2027-01-04 15:14:08.372');
INSERT INTO `tb_staff_log` VALUES (2,1,'PUT /admin/staff','phone=137****0002 role=\"merchant\" shopIds=[1] userId=0','','ok','2027-01-04 15:14:08.380');
INSERT INTO `tb_staff_log` VALUES (3,2,'POST /voucher/seckill','actualValue=10000 beginTime=\"2025-01-01 00:00\" endTime=\"2099-01-01 00:00\" offerSeconds=0 payValue=8000 payWithinSeconds=3600 shopId=1 status=0 stock=10 title=\"双人套餐\" type=0','1','ok','2027-01-04 15:14:09.704');
INSERT INTO `tb_staff_log` VALUES (4,2,'POST /voucher/seckill','actualValue=10000 beginTime=\"2025-01-01 00:00\" endTime=\"2099-01-01 00:00\" offerSeconds=3600 payValue=8000 payWithinSeconds=0 shopId=1 status=0 stock=2 title=\"下午茶\" type=0','2','ok','2027-01-04 15:14:09.732');
INSERT INTO `tb_staff_log` VALUES (5,2,'POST /voucher','actualValue=5000 payValue=4500 shopId=1 status=0 title=\"代金券\" type=0','3','ok','2027-01-04 15:14:09.756');
INSERT INTO `tb_staff_log` VALUES (6,2,'POST /admin/orders/678950361744408577/mark-paid','','678950361744408577','ok','2027-01-04 15:14:09.908');
INSERT INTO `tb_staff_log` VALUES (7,2,'POST /admin/orders/678950361744408579/mark-paid','','678950361744408579','ok','2027-01-04 15:14:09.912');
INSERT INTO `tb_staff_log` VALUES (8,2,'POST /admin/orders/678950361744408581/mark-paid','','678950361744408581','ok','2027-01-04 15:14:09.920');
INSERT INTO `tb_staff_log` VALUES (9,2,'POST /admin/orders/678950361744408582/mark-paid','','678950361744408582','ok','2027-01-04 15:14:09.924');
INSERT INTO `tb_staff_log` VALUES (10,2,'POST /admin/redeem','code=***','678950361744408579','ok','2027-01-04 15:14:09.936');
INSERT INTO `tb_staff_log` VALUES (11,2,'POST /admin/orders/678950361744408582/refund','','678950361744408582','ok','2027-01-04 15:14:09.960');
CREATE TABLE `tb_unit_return` (
  `order_id` bigint(20) NOT NULL,
  `voucher_id` bigint(20) unsigned NOT NULL,
  `user_id` bigint(20) unsigned NOT NULL,
  PRIMARY KEY (`voucher_id`,`order_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
CREATE TABLE `tb_upload` (
  `name` varchar(64) NOT NULL,
  `user_id` bigint(20) unsigned NOT NULL,
  `create_time` timestamp NOT NULL DEFAULT current_timestamp(),
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `tb_upload` VALUES ('blogs/9/12/9c38a9b1-c4a9-4a94-b0e2-be43a9bcf9c1.png',3,'2027-01-04 15:14:08');
CREATE TABLE `tb_user` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `phone` varchar(11) NOT NULL,
  `password` varchar(128) DEFAULT '',
  `nick_name` varchar(32) DEFAULT '',
  `icon` varchar(255) DEFAULT '',
  `create_time` timestamp NOT NULL DEFAULT current_timestamp(),
  `update_time` timestamp NOT NULL DEFAULT current_timestamp() ON UPDATE current_timestamp(),
  `role` enum('shopper','merchant','admin') NOT NULL DEFAULT 'shopper',
  PRIMARY KEY (`id`),
  UNIQUE KEY `uniqe_key_phone` (`phone`),
  KEY `by_role` (`role`)
) ENGINE=InnoDB AUTO_INCREMENT=18 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_user` VALUES (1,'13700000001','','admin','','2027-01-04 15:14:06','2027-01-04 15:14:06','admin');
INSERT INTO `tb_user` VALUES (2,'13700000002','','merchant','','2027-01-04 15:14:06','2027-01-04 15:14:08','merchant');
INSERT INTO `tb_user` VALUES (3,'13700000003','','author','','2027-01-04 15:14:06','2027-01-04 15:14:06','shopper');
INSERT INTO `tb_user` VALUES (4,'13700000004','$argon2id$v=19$m=19456,t=2,p=1$8rOpCpIT/o51aS/m9quHLg$6434rqJNn9Mf18o3nOoiCSZisc+BlGJgSyU3lJlGqPs','reader','','2027-01-04 15:14:06','2027-01-04 15:14:09','shopper');
INSERT INTO `tb_user` VALUES (5,'13700000005','','unpaid','','2027-01-04 15:14:06','2027-01-04 15:14:06','shopper');
INSERT INTO `tb_user` VALUES (6,'13700000006','','paid','','2027-01-04 15:14:06','2027-01-04 15:14:06','shopper');
INSERT INTO `tb_user` VALUES (7,'13700000007','','paidOnline','','2027-01-04 15:14:06','2027-01-04 15:14:06','shopper');
INSERT INTO `tb_user` VALUES (8,'13700000008','','redeemed','','2027-01-04 15:14:06','2027-01-04 15:14:06','shopper');
INSERT INTO `tb_user` VALUES (9,'13700000009','','cancelled','','2027-01-04 15:14:06','2027-01-04 15:14:06','shopper');
INSERT INTO `tb_user` VALUES (10,'13700000010','','refunding','','2027-01-04 15:14:06','2027-01-04 15:14:06','shopper');
INSERT INTO `tb_user` VALUES (11,'13700000011','','refunded','','2027-01-04 15:14:06','2027-01-04 15:14:06','shopper');
INSERT INTO `tb_user` VALUES (12,'13700000012','','pending','','2027-01-04 15:14:06','2027-01-04 15:14:06','shopper');
INSERT INTO `tb_user` VALUES (13,'13700000013','','queued','','2027-01-04 15:14:06','2027-01-04 15:14:06','shopper');
INSERT INTO `tb_user` VALUES (14,'13700000014','','holder','','2027-01-04 15:14:06','2027-01-04 15:14:06','shopper');
INSERT INTO `tb_user` VALUES (15,'13700000015','','leaver','','2027-01-04 15:14:07','2027-01-04 15:14:07','shopper');
INSERT INTO `tb_user` VALUES (16,'13700000016','','offered','','2027-01-04 15:14:07','2027-01-04 15:14:07','shopper');
INSERT INTO `tb_user` VALUES (17,'13700000017','','next','','2027-01-04 15:14:07','2027-01-04 15:14:07','shopper');
CREATE TABLE `tb_user_info` (
  `user_id` bigint(20) unsigned NOT NULL,
  `city` varchar(64) DEFAULT '',
  `introduce` varchar(128) DEFAULT NULL,
  `fans` int(10) unsigned DEFAULT 0,
  `followee` int(10) unsigned DEFAULT 0,
  `gender` tinyint(3) unsigned DEFAULT NULL,
  `birthday` date DEFAULT NULL,
  `credits` int(10) unsigned DEFAULT 0,
  `level` tinyint(3) unsigned DEFAULT 0,
  `create_time` timestamp NOT NULL DEFAULT current_timestamp(),
  `update_time` timestamp NOT NULL DEFAULT current_timestamp() ON UPDATE current_timestamp(),
  `follows_version` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`user_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_user_info` VALUES (1,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:06',0);
INSERT INTO `tb_user_info` VALUES (2,'',NULL,0,1,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:09',1);
INSERT INTO `tb_user_info` VALUES (3,'',NULL,2,0,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:09',0);
INSERT INTO `tb_user_info` VALUES (4,'杭州',NULL,0,1,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:09',1);
INSERT INTO `tb_user_info` VALUES (5,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:06',0);
INSERT INTO `tb_user_info` VALUES (6,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:06',0);
INSERT INTO `tb_user_info` VALUES (7,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:06',0);
INSERT INTO `tb_user_info` VALUES (8,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:06',0);
INSERT INTO `tb_user_info` VALUES (9,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:06',0);
INSERT INTO `tb_user_info` VALUES (10,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:06',0);
INSERT INTO `tb_user_info` VALUES (11,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:06',0);
INSERT INTO `tb_user_info` VALUES (12,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:06',0);
INSERT INTO `tb_user_info` VALUES (13,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:06',0);
INSERT INTO `tb_user_info` VALUES (14,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:06','2027-01-04 15:14:06',0);
INSERT INTO `tb_user_info` VALUES (15,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:07','2027-01-04 15:14:07',0);
INSERT INTO `tb_user_info` VALUES (16,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:07','2027-01-04 15:14:07',0);
INSERT INTO `tb_user_info` VALUES (17,'',NULL,0,0,NULL,NULL,0,0,'2027-01-04 15:14:07','2027-01-04 15:14:07',0);
CREATE TABLE `tb_voucher` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `shop_id` bigint(20) unsigned DEFAULT NULL,
  `title` varchar(255) NOT NULL,
  `sub_title` varchar(255) DEFAULT NULL,
  `rules` varchar(1024) DEFAULT NULL,
  `pay_value` bigint(20) unsigned NOT NULL,
  `actual_value` bigint(20) NOT NULL,
  `type` tinyint(3) unsigned NOT NULL DEFAULT 0,
  `status` tinyint(3) unsigned NOT NULL DEFAULT 1,
  `create_time` timestamp NOT NULL DEFAULT current_timestamp(),
  `update_time` timestamp NOT NULL DEFAULT current_timestamp() ON UPDATE current_timestamp(),
  PRIMARY KEY (`id`),
  KEY `by_shop` (`shop_id`)
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_voucher` VALUES (1,1,'双人套餐','','',8000,10000,1,1,'2027-01-04 15:14:09','2027-01-04 15:14:09');
INSERT INTO `tb_voucher` VALUES (2,1,'下午茶','','',8000,10000,1,1,'2027-01-04 15:14:09','2027-01-04 15:14:09');
INSERT INTO `tb_voucher` VALUES (3,1,'代金券','','',4500,5000,0,1,'2027-01-04 15:14:09','2027-01-04 15:14:09');
CREATE TABLE `tb_voucher_order` (
  `id` bigint(20) NOT NULL,
  `user_id` bigint(20) unsigned NOT NULL,
  `voucher_id` bigint(20) unsigned NOT NULL,
  `pay_type` tinyint(3) unsigned NOT NULL DEFAULT 1,
  `status` tinyint(3) unsigned NOT NULL DEFAULT 1,
  `create_time` timestamp NOT NULL DEFAULT current_timestamp(),
  `pay_time` timestamp NULL DEFAULT NULL,
  `use_time` timestamp NULL DEFAULT NULL,
  `refund_time` timestamp NULL DEFAULT NULL,
  `update_time` timestamp NOT NULL DEFAULT current_timestamp() ON UPDATE current_timestamp(),
  `live` tinyint(4) DEFAULT 1,
  `reason` varchar(32) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `one_per_buyer` (`voucher_id`,`user_id`,`live`),
  KEY `by_user` (`user_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_voucher_order` VALUES (678950361744408576,5,1,1,1,'2027-01-04 15:14:09',NULL,NULL,NULL,'2027-01-04 15:14:09',1,NULL);
INSERT INTO `tb_voucher_order` VALUES (678950361744408577,6,1,1,2,'2027-01-04 15:14:09','2027-01-04 15:14:09',NULL,NULL,'2027-01-04 15:14:09',1,NULL);
INSERT INTO `tb_voucher_order` VALUES (678950361744408578,7,1,1,2,'2027-01-04 15:14:09','2027-01-04 15:14:14',NULL,NULL,'2027-01-04 15:14:14',1,NULL);
INSERT INTO `tb_voucher_order` VALUES (678950361744408579,8,1,1,3,'2027-01-04 15:14:09','2027-01-04 15:14:09','2027-01-04 15:14:09',NULL,'2027-01-04 15:14:09',1,NULL);
INSERT INTO `tb_voucher_order` VALUES (678950361744408580,9,1,1,4,'2027-01-04 15:14:09',NULL,NULL,NULL,'2027-01-04 15:14:09',NULL,'buyer');
INSERT INTO `tb_voucher_order` VALUES (678950361744408581,10,1,1,5,'2027-01-04 15:14:09','2027-01-04 15:14:09',NULL,NULL,'2027-01-04 15:14:09',1,NULL);
INSERT INTO `tb_voucher_order` VALUES (678950361744408582,11,1,1,6,'2027-01-04 15:14:09','2027-01-04 15:14:09',NULL,'2027-01-04 15:14:09','2027-01-04 15:14:09',NULL,NULL);
INSERT INTO `tb_voucher_order` VALUES (678950361744408583,14,2,1,1,'2027-01-04 15:14:09',NULL,NULL,NULL,'2027-01-04 15:14:09',1,NULL);
INSERT INTO `tb_voucher_order` VALUES (678950361744408584,15,2,1,4,'2027-01-04 15:14:09',NULL,NULL,NULL,'2027-01-04 15:14:12',NULL,'buyer');
INSERT INTO `tb_voucher_order` VALUES (678950361744408585,4,3,1,1,'2027-01-04 15:14:09',NULL,NULL,NULL,'2027-01-04 15:14:09',NULL,NULL);
INSERT INTO `tb_voucher_order` VALUES (678950361744478577,6,1,1,7,'2027-01-04 15:14:09',NULL,NULL,NULL,'2027-01-04 15:14:09',NULL,'already_bought');
CREATE TABLE `tb_waiting` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `voucher_id` bigint(20) unsigned NOT NULL,
  `user_id` bigint(20) unsigned NOT NULL,
  `join_time` datetime(3) NOT NULL DEFAULT current_timestamp(3),
  PRIMARY KEY (`id`),
  UNIQUE KEY `one_place` (`voucher_id`,`user_id`),
  KEY `by_user` (`user_id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `tb_waiting` VALUES (1,2,16,'2027-01-04 15:14:12.081');
INSERT INTO `tb_waiting` VALUES (2,2,17,'2027-01-04 15:14:12.093');
