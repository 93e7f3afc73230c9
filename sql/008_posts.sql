-- as_typed: the text is what its author typed. In the course's rows <br> stands for a line break.
-- likes_version: rises with each like and unlike, which outdates the likers kept in Redis.
ALTER TABLE tb_blog
  MODIFY create_time TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  ADD COLUMN as_typed BOOLEAN NOT NULL DEFAULT FALSE,
  ADD COLUMN likes_version BIGINT NOT NULL DEFAULT 0,
  ADD KEY by_author (user_id, create_time, id),
  ADD KEY by_shop (shop_id, id),
  ADD KEY by_likes (liked, id);

CREATE TABLE IF NOT EXISTS tb_blog_like (
  blog_id   BIGINT UNSIGNED NOT NULL,
  user_id   BIGINT UNSIGNED NOT NULL,
  like_time TIMESTAMP(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
  PRIMARY KEY (blog_id, user_id),
  KEY by_time (blog_id, like_time, user_id)
) ENGINE=InnoDB;

ALTER TABLE tb_blog_comments ADD KEY by_thread (blog_id, parent_id, id, status);

-- Posts still to be pushed to the followers whose ids lie above after_user_id.
-- At due_time a worker concludes that the stream has lost the post, and appends it again.
CREATE TABLE IF NOT EXISTS tb_feed_outbox (
  blog_id       BIGINT UNSIGNED NOT NULL PRIMARY KEY,
  after_user_id BIGINT UNSIGNED NOT NULL DEFAULT 0,
  due_time      DATETIME(3) NOT NULL,
  KEY by_time (due_time)
) ENGINE=InnoDB;
