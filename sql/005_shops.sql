-- The course's coordinates are unsigned, which leaves out the south and the west.
-- changed_at lets every API follow the table, whoever writes to it.
ALTER TABLE tb_shop
  MODIFY x DOUBLE NOT NULL,
  MODIFY y DOUBLE NOT NULL,
  ADD COLUMN changed_at TIMESTAMP(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6),
  ADD KEY by_change (changed_at);
