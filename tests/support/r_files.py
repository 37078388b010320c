"""Writing R's serialisation, for files that R would not write or that are too large to keep.

A dict is a named list, an array a vector in R's order, and `bytes` an object written already.
"""

import gzip
import struct

import numpy as np

NULL = struct.pack(">i", 254)
_HAS_ATTRIBUTES, _HAS_TAG = 0x200, 0x400


def integers(*values):
    return struct.pack(f">{len(values)}i", *values)


def _string(text):
    return integers(0x8009, len(text.encode())) + text.encode()


def symbol(name):
    return integers(1) + _string(name)


def pairlist(fields):
    cells = (integers(2 | _HAS_TAG) + symbol(name) + item(each) for name, each in fields.items())
    return b"".join(cells) + NULL


def _attributes(given):
    return pairlist({name.rstrip("_"): value for name, value in given.items()})


def _with_attributes(type, body, attributes):
    if not attributes:
        return integers(type) + body
    return integers(type | _HAS_ATTRIBUTES) + body + _attributes(attributes)


def item(value, **attributes):
    """Write an object. `class_` stands for the attribute `class`."""
    if value is None or isinstance(value, bytes):
        return value or NULL
    if isinstance(value, dict):
        return item(list(value.values()), names=np.array(list(value), str), **attributes)
    if isinstance(value, list):
        return _with_attributes(19, integers(len(value)) + b"".join(map(item, value)), attributes)
    array = np.asarray(value)
    if array.ndim > 1:
        attributes = {"dim": np.array(array.shape, np.int32), **attributes}
    if array.dtype.kind == "U":
        type, body = 16, b"".join(map(_string, array.ravel("F")))
    else:
        type, stored = {"b": (10, ">i4"), "i": (13, ">i4"), "f": (14, ">f8")}[array.dtype.kind]
        body = array.astype(stored).tobytes("F")
    return _with_attributes(type, integers(array.size) + body, attributes)


def s4(class_, **slots):
    return _with_attributes(25, b"", {**slots, "class": class_})


def sequence(count, **attributes):
    """Write 1:count as R does, in a few bytes."""
    kind = integers(2) + symbol("compact_intseq") + integers(2) + symbol("base") + NULL
    return integers(238) + kind + item(np.array([count, 1.0, 1.0])) + _attributes(attributes)


def matrix(values, names, **attributes):
    """Write an array whose last axis has these names."""
    labels = [*[None] * (np.ndim(values) - 1), np.array(names)]
    return item(values, dimnames=labels, **attributes)


def data_frame(columns, class_="data.frame"):
    return item(dict(columns), class_=class_)


def stanfit(values, names, stats, warmup=0, ids=None):
    """Lay out (chain, iteration, variable) values as RStan does. `stats` are (chain, iteration)."""
    samples = [
        item(
            dict(zip(names, rows.T, strict=True)),
            sampler_params={name: stat[chain] for name, stat in stats.items()},
        )
        for chain, rows in enumerate(values)
    ]
    sim = {
        "samples": samples,
        "warmup": warmup,
        "warmup2": np.full(len(values), warmup),
        "fnames_oi": np.array(names),
    }
    arguments = [{"chain_id": each} for each in ids or range(1, len(values) + 1)]
    return s4("stanfit", sim=sim, stan_args=arguments)


def rds(value):
    return b"X\n" + integers(3, 0x40400, 0x30500, 5) + b"UTF-8" + item(value)


def write_rds(path, value, compress=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(rds(value), 6) if compress else rds(value))
    return path


def write_workspace(path, **objects):
    path.write_bytes(b"RDX3\n" + rds(pairlist(objects)))
    return path
