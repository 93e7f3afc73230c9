-- once: 1 on the rows Snapup writes. Earlier rows have NULL, so any doubles among them can stay.
ALTER TABLE tb_sign ADD COLUMN once TINYINT NULL, ADD UNIQUE KEY one_a_day (user_id, date, once);
