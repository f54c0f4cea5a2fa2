"""A FastAPI endpoint that reads a huge JSON body, and answers with one, in a few MiB.

uvicorn examples.fastapi_stream:app
curl --data-binary @orders.json.gz 'http://127.0.0.1:8000/orders/over?least=100'
"""

from collections.abc import AsyncIterator
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec
from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

import streamparse as sp

app = FastAPI()


class Order(msgspec.Struct):
    id: int
    total: float
    customer: str


@app.post("/orders/over")
async def orders_over(request: Request, least: float) -> StreamingResponse:
    """Take `{"orders": [...]}`, compressed or not, and give back those of at least `least`."""
    orders = sp.aitems(request.stream(), "$.orders[*]", type=Order)
    large = (order async for order in orders if order.total >= least)

    # The answer waits on disk until the whole request is read. Most clients do not read while
    # they are sending, and once an answer has begun, its status cannot become a 422.
    answer = TemporaryFile()  # noqa: SIM115
    try:
        async for chunk in sp.aiterencode({"least": least, "orders": large}):
            await run_in_threadpool(answer.write, chunk)
    except sp.Error as error:
        answer.close()
        raise HTTPException(422, str(error)) from None
    return StreamingResponse(sent_and_closed(answer), media_type="application/json")


async def sent_and_closed(file: IO[bytes]) -> AsyncIterator[bytes]:
    with file:
        file.seek(0)
        while chunk := await run_in_threadpool(file.read, 256 * 1024):
            yield chunk


@app.get("/orders")
async def all_orders(count: int) -> StreamingResponse:
    """With no body to read, the answer streams as it is made."""
    body = sp.aiterencode({"orders": query_orders(count)})
    return StreamingResponse(body, media_type="application/json")


async def query_orders(count: int) -> AsyncIterator[dict[str, Any]]:
    """Stands for a database's cursor."""
    for number in range(count):
        yield {"id": number, "total": number % 200, "customer": f"customer-{number}"}
