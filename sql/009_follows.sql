-- live is NULL on the rows of a course database that do not count:
-- a repeated follow, a follow of oneself, and one from or to an unknown user.
ALTER TABLE tb_follow
  ADD COLUMN live TINYINT NULL,
  ADD UNIQUE KEY one_follow (user_id, live, follow_user_id),
  ADD KEY by_followed (follow_user_id, live, user_id);

UPDATE tb_follow f
JOIN (SELECT MIN(id) AS id FROM tb_follow WHERE user_id <> follow_user_id GROUP BY user_id, follow_user_id) earliest ON earliest.id = f.id
JOIN tb_user follower ON follower.id = f.user_id
JOIN tb_user followed ON followed.id = f.follow_user_id
SET f.live = 1;

ALTER TABLE tb_follow ALTER COLUMN live SET DEFAULT 1;

-- follows_version: rises with each follow and unfollow by the user, which outdates their set and inbox in Redis.
ALTER TABLE tb_user_info ADD COLUMN follows_version BIGINT NOT NULL DEFAULT 0;

-- The course never kept the two counts.
INSERT INTO tb_user_info (user_id)
SELECT involved.id
FROM (SELECT user_id AS id FROM tb_follow WHERE live = 1 UNION SELECT follow_user_id FROM tb_follow WHERE live = 1) involved
LEFT JOIN tb_user_info i ON i.user_id = involved.id
WHERE i.user_id IS NULL;

UPDATE tb_user_info i SET
  fans = (SELECT COUNT(*) FROM tb_follow f WHERE f.follow_user_id = i.user_id AND f.live = 1),
  followee = (SELECT COUNT(*) FROM tb_follow f WHERE f.user_id = i.user_id AND f.live = 1),
  update_time = update_time;
