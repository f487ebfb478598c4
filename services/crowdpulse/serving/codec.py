"""Turns any of the stages' records into a message and back, by its type hints. Decoding runs no code."""

import dataclasses
import json
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import numpy as np
from google.protobuf.message import DecodeError, Message

from crowdpulse.errors import InputError
from crowdpulse.motion.records import Motion
from crowdpulse.v1.stage_pb2 import Record

T = TypeVar("T")

_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
_from_json = json.JSONDecoder().raw_decode


class _Coder(NamedTuple):
    pack: Callable[[Any, list[bytes]], Any]
    """Gives what JSON can hold, and appends the bulk to the blobs."""
    unpack: Callable[[Any, dict[int, bytes]], Any]
    """Takes each blob once, so that a small message cannot unpack into a large record."""


def to_record(value: object, into: Record | None = None) -> Record:
    """Filling `into`, an empty field of another message, saves a copy."""
    return _record(_coder(cast(Any, type(value))), value, Record() if into is None else into)


def from_record(kind: type[T], record: Record) -> T:
    """Fields that the type lacks are ignored, and those with defaults may be absent, as between releases."""
    coder = _coder(cast(Any, kind))
    try:
        return cast(T, _value(coder, record))
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError, DecodeError):
        raise InputError(
            f"A {kind.__name__} record is malformed. Run one release on every service."
        ) from None


def _record(coder: _Coder, value: object, record: Record) -> Record:
    blobs: list[bytes] = []
    record.fields_json = _to_json(coder.pack(value, blobs))
    record.blobs.extend(blobs)
    return record


def _value(coder: _Coder, record: Record) -> Any:
    return coder.unpack(_from_json(record.fields_json)[0], dict(enumerate(record.blobs[:])))


@cache
def _coder(hint: Any) -> _Coder:
    hint = getattr(hint, "__value__", hint)  # a type alias
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    origin = get_origin(getattr(origin, "__value__", None)) or origin
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        return _optional(_coder(arguments[arguments[0] is NoneType]))
    if origin in (dict, Mapping) and arguments[0] is str:
        return _mapping(_coder(arguments[1]))
    if origin is tuple and ... not in arguments:
        return _fixed_tuple([_coder(argument) for argument in arguments])
    if origin in (tuple, list, Sequence):
        return _sequence(list if origin is list else tuple, _coder(arguments[0]))
    return _class_coder(origin)


def _class_coder(kind: Any) -> _Coder:
    if kind is np.ndarray:
        return _Coder(_pack_array, _unpack_array)
    if kind in (bool, int, float, str):
        return _Coder(_pack_scalar, _unpack_scalar)
    if kind is Motion:
        return _packed_once(_dataclass(kind))
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return _dataclass(kind)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return _Coder(lambda value, _: value.value, lambda packed, _: kind(packed))
    if isinstance(kind, type) and issubclass(kind, Message):
        return _Coder(
            lambda value, blobs: _append(blobs, value.SerializeToString()),
            lambda packed, blobs: kind.FromString(blobs.pop(packed)),
        )
    raise NotImplementedError(f"A record cannot hold {kind}.")


def _dataclass(kind: type[Any]) -> _Coder:
    hints = get_type_hints(kind)
    fields = [(field.name, _coder(hints[field.name])) for field in dataclasses.fields(kind) if field.init]
    return _Coder(
        lambda value, blobs: {name: coder.pack(getattr(value, name), blobs) for name, coder in fields},
        lambda packed, blobs: kind(
            **{name: coder.unpack(packed[name], blobs) for name, coder in fields if name in packed}
        ),
    )


def _packed_once(coder: _Coder) -> _Coder:
    """For a frozen record that goes to many stages. It keeps its bytes, as it does a cached property."""

    def pack(value: Any, blobs: list[bytes]) -> int:
        if "_packed" not in (cached := vars(value)):
            cached["_packed"] = _record(coder, value, Record()).SerializeToString()
        return _append(blobs, cached["_packed"])

    return _Coder(pack, lambda packed, blobs: _value(coder, Record.FromString(blobs.pop(packed))))


def _optional(coder: _Coder) -> _Coder:
    return _Coder(
        lambda value, blobs: None if value is None else coder.pack(value, blobs),
        lambda packed, blobs: None if packed is None else coder.unpack(packed, blobs),
    )


def _mapping(coder: _Coder) -> _Coder:
    return _Coder(
        lambda value, blobs: {name: coder.pack(item, blobs) for name, item in value.items()},
        lambda packed, blobs: {name: coder.unpack(item, blobs) for name, item in packed.items()},
    )


def _sequence(kind: type[Any], coder: _Coder) -> _Coder:
    return _Coder(
        lambda value, blobs: [coder.pack(item, blobs) for item in value],
        lambda packed, blobs: kind(coder.unpack(item, blobs) for item in packed),
    )


def _fixed_tuple(coders: list[_Coder]) -> _Coder:
    return _Coder(
        lambda value, blobs: [coder.pack(item, blobs) for coder, item in zip(coders, value, strict=True)],
        lambda packed, blobs: tuple(c.unpack(item, blobs) for c, item in zip(coders, packed, strict=True)),
    )


def _append(blobs: list[bytes], data: bytes) -> int:
    blobs.append(data)
    return len(blobs) - 1


def _pack_array(array: Any, blobs: list[bytes]) -> tuple[str, tuple[int, ...], str, int]:
    order = "F" if array.flags.fnc else "C"  # the layout changes how sums round
    return array.dtype.str, array.shape, order, _append(blobs, array.tobytes(order))


def _unpack_array(packed: list[Any], blobs: dict[int, bytes]) -> Any:
    dtype, shape, order, blob = packed
    array = np.frombuffer(bytearray(blobs.pop(blob)), dtype)
    return array if shape == [array.size] else array.reshape(shape, order=order)


def _pack_scalar(value: Any, blobs: list[bytes]) -> Any:
    """NumPy's scalars keep their type, which sets the precision of what is computed from them."""
    return _pack_array(np.asarray(value), blobs) if isinstance(value, np.generic) else value


def _unpack_scalar(packed: Any, blobs: dict[int, bytes]) -> Any:
    return _unpack_array(packed, blobs)[()] if isinstance(packed, list) else packed
