CREATE TABLE products (
  id    text PRIMARY KEY,
  title text NOT NULL,
  price numeric(8, 2) NOT NULL,
  stock integer NOT NULL
);

-- A deleted row reaches Kafka with its primary key only, so that must name the user and the item.
CREATE TABLE ratings (
  user_id    text,
  product_id text,
  rating     numeric(2, 1) NOT NULL,
  PRIMARY KEY (user_id, product_id)
);

INSERT INTO products VALUES
  ('tent', 'Two-person tent', 189.00, 4),
  ('stove', 'Gas stove', 39.50, 12),
  ('lantern', 'Lantern', 24.90, 7),
  ('mat', 'Sleeping mat', 64.00, 9),
  ('map', 'Trail map', 9.90, 30);

INSERT INTO ratings VALUES
  ('ann', 'tent', 5), ('ann', 'map', 4.5),
  ('bob', 'tent', 4.5), ('bob', 'stove', 5), ('bob', 'lantern', 4), ('bob', 'mat', 4.5),
  ('cy', 'tent', 5), ('cy', 'stove', 4), ('cy', 'map', 4);
