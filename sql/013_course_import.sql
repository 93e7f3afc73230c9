-- The time of the latest like of each post that was brought over from the course's Redis,
-- so that a second import does not bring back a like that was taken back since the first.
CREATE TABLE IF NOT EXISTS tb_course_likes (
  blog_id      BIGINT UNSIGNED NOT NULL PRIMARY KEY,
  until_millis BIGINT NOT NULL
) ENGINE=InnoDB;

-- Has a row once an API has logged the rows that break a rule.
CREATE TABLE IF NOT EXISTS tb_course_report (
  report_time TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP PRIMARY KEY
) ENGINE=InnoDB;
