"""Splitting a script cuts a trigger in two when its body has two CASE expressions."""

import sys

import sqlparse

level = "NEW.level" if sys.argv[1:] == ["works"] else "CASE WHEN NEW.qty > 9 THEN 2 ELSE 1 END"
trigger = f"""CREATE TRIGGER restock AFTER INSERT ON orders
BEGIN
    UPDATE stock SET low = CASE WHEN qty < 5 THEN 1 ELSE 0 END;
    UPDATE stock SET level = {level};
    DELETE FROM carts;
END;"""
query = "SELECT * FROM stock;"

result = sqlparse.split(f"{trigger}\n{query}")
assert result == [trigger, query]
