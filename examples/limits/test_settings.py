import settings


def test_small_plan():
    assert settings.load({"cart": {"most_items": 2}})["cart"]["most_items"] == 2


def test_one_item():
    assert settings.accepts(1)


def test_large_cart():
    assert settings.accepts(50)
