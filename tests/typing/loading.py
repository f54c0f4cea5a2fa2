"""What a type checker makes of `loads` and `load`."""

from decimal import Decimal
from typing import Any, assert_type

import pydantic

import streamparse as sp


class Order(pydantic.BaseModel):
    id: int


assert_type(sp.loads("1"), Any)
assert_type(sp.loads(b"1", parse_float=Decimal), Any)
assert_type(sp.loads(b"1", type=int), int)
assert_type(sp.loads(b"[]", list[Order]), list[Order])
assert_type(sp.loads(sp.Raw(b"{}"), type=Order, parse_float=Decimal), Order)
assert_type(sp.load("orders.json", parse_float=Decimal, copy=False), Any)
