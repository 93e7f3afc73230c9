-- The categories that the course's pages have icons for. A database with types of its own keeps them.
INSERT INTO tb_shop_type (id, name, icon, sort)
SELECT id, name, icon, sort FROM (
  SELECT 1 AS id, '美食' AS name, '/types/ms.png' AS icon, 1 AS sort
  UNION ALL SELECT 2, 'KTV', '/types/KTV.png', 2
  UNION ALL SELECT 3, '丽人·美发', '/types/lrmf.png', 3
  UNION ALL SELECT 4, '健身运动', '/types/jsyd.png', 10
  UNION ALL SELECT 5, '按摩·足疗', '/types/amzl.png', 5
  UNION ALL SELECT 6, '美容SPA', '/types/spa.png', 6
  UNION ALL SELECT 7, '亲子游乐', '/types/qzyl.png', 7
  UNION ALL SELECT 8, '酒吧', '/types/jiuba.png', 8
  UNION ALL SELECT 9, '轰趴馆', '/types/hpg.png', 9
  UNION ALL SELECT 10, '美睫·美甲', '/types/mjmj.png', 4
) AS defaults
WHERE NOT EXISTS (SELECT 1 FROM tb_shop_type);
