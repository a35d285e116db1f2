"""Block products, as docs/multiply.md defines them."""

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Doubles, Records, as_input, as_integer, as_output, as_records
from ._errors import InvalidArgument
from ._library import CONSTANTS, STRUCTS, dtype_of
from ._request import Request
from ._session import Resident, Session

MULTIPLY_TASK = dtype_of("multiply_task")
"""C += alpha A B^T, where A is m x k, B is n x k and C is m x n, all column by column."""

MAX_MULTIPLY_TASKS = CONSTANTS["MAX_MULTIPLY_TASKS"]


class Array(Resident):
    """Doubles on the device, from `Client.array` or `Client.pack`.

    It sees its calls in the order that they were made, so nobody has to wait between them.
    """

    def __init__(self, session: Session, length: int, values: Doubles | None = None) -> None:
        self._length = as_integer("length", length)
        self._values = values  # A restarted daemon is given them again.
        if values is None:
            handle = session.make("array_create", self._length)
        else:
            handle = session.make("pack_create", values, values.size)
        super().__init__(session, handle, "array_free")

    def __len__(self) -> int:
        return self._length

    def close(self) -> None:
        super().close()
        self._values = None

    def grow(self, length: int) -> None:
        """Appends zeros. An array that is long enough stays as it is."""
        length = as_integer("length", length)
        self._call("array_grow", length)
        self._length = max(self._length, length)

    def write(self, values: ArrayLike, offset: int = 0) -> None:
        doubles = as_input("values", values, np.float64, (None,))
        self._transfer("array_write", offset, doubles)

    def read(self, offset: int = 0, *, out: Doubles | None = None) -> Doubles:
        """Fills `out`, or returns all from `offset` on, in shared memory."""
        if out is None:
            out = self._session.empty([max(0, len(self) - as_integer("offset", offset))])
        self._transfer("array_read", offset, as_output("out", out, (None,)))
        return out

    def multiply(self, a: "Array", b: "Array", tasks: Records, *, alpha: float = 1.0) -> None:
        """Adds the products of a batch of MULTIPLY_TASK to this array."""
        self.multiply_async(a, b, tasks, alpha=alpha).wait()

    def multiply_async(
        self, a: "Array", b: "Array", tasks: Records, *, alpha: float = 1.0
    ) -> Request[None]:
        for name, operand in (("a", a), ("b", b)):
            if not isinstance(operand, Array):
                raise InvalidArgument(f"{name} must be on the device: use Client.pack")
        batch = as_records("tasks", tasks, MULTIPLY_TASK)
        desc = STRUCTS["multiply_desc"](
            alpha=float(as_input("alpha", alpha, np.float64, ())),
            a=a._handle,
            b=b._handle,
            c=self._handle,
            ntasks=len(batch),
            tasks=batch,
        )
        return Request(self._session, "multiply_async", desc, (batch, a, b, self), lambda: None)

    def _transfer(self, function: str, offset: int, values: Doubles) -> None:
        self._call(function, as_integer("offset", offset), values, values.size)
