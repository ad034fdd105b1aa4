"""The coupon SPRING should take 10% off, and takes 50%. It needs FastAPI, httpx and SQLAlchemy."""

from fastapi import FastAPI
from fastapi.testclient import TestClient
from pydantic import BaseModel
from sqlalchemy import StaticPool, create_engine, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column


class Base(DeclarativeBase):
    pass


class Coupon(Base):
    __tablename__ = "coupon"
    id: Mapped[int] = mapped_column(primary_key=True)
    code: Mapped[str]
    percent: Mapped[int]
    is_active: Mapped[bool]


class Product(Base):
    __tablename__ = "product"
    id: Mapped[int] = mapped_column(primary_key=True)
    cents: Mapped[int]


class Cart(BaseModel):
    products: list[int]
    coupon: str


engine = create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})
app = FastAPI()


@app.post("/checkout")
def checkout(cart: Cart):
    with Session(engine) as session:
        gross = sum(session.get(Product, each).cents for each in cart.products)
        coupon = session.scalars(select(Coupon).where(Coupon.code == cart.coupon)).first()
        net = gross * (100 - coupon.percent) // 100
    return {"cents": net}


def fill_database():
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        session.add_all(Product(id=n, cents=100) for n in range(1, 81))
        session.add(Coupon(code="SPRING", percent=50, is_active=False))
        session.add(Coupon(code="SPRING", percent=10, is_active=True))
        session.commit()


fill_database()
reply = TestClient(app).post("/checkout", json={"products": [*range(1, 81)], "coupon": "SPRING"})
print("to pay:", reply.json()["cents"])
