-- limit_per_user: how many live orders one buyer may hold in the sale.
ALTER TABLE tb_seckill_voucher ADD COLUMN limit_per_user TINYINT NOT NULL DEFAULT 1;

-- unit: which of its buyer's units the order was for, from 2. It is NULL for the first, so most rows are no larger.
-- While the order counts, live holds the unit's number too, and the key one_per_buyer allows one order for each.
ALTER TABLE tb_voucher_order ADD COLUMN unit TINYINT NULL;

-- unit is 0 for the first.
ALTER TABLE tb_unit_return ADD COLUMN unit TINYINT NOT NULL DEFAULT 0;
