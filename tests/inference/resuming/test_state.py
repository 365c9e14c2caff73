import sys
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from gamete.core.result import Draws
from gamete.inference.resuming.encoding import Decoder, Encoder, UnsavableError
from gamete.inference.resuming.records import pack, unpack
from gamete.inference.resuming.state import SHARED, Inventory, Later
from gamete.mixed.gibbs.keeping import Kept

calls = 0


def build(count, data):
    chains = [SimpleNamespace(data=data, x=np.zeros(3), sweeps=0, kept=[]) for _ in range(count)]
    for chain in chains:
        chain.record, chain.addresses = (chain.x, chain.x[1:]), np.array([chain.x.ctypes.data])
    return chains, Inventory(chains)


def carried(inventory, owner=0):
    return unpack(pack(inventory.capture(owner)))


@pytest.mark.parametrize("count", [1, 2])
def test_a_state_keeps_aliases_and_leaves_out_data_and_addresses(count):
    data = np.ones(10_000)
    ((chain, *_), old), ((fresh, *_), new) = build(count, data), build(count, data)
    chain.x += 2
    chain.added = memory = np.arange(4.0)
    chain.kept += [Kept(memory, [memory[1::2]], [chain.x]), data]
    assert len(pack(old.capture(0))) < 2000
    new.restore(carried(old))
    assert fresh.addresses[0] == fresh.x.ctypes.data and fresh.record[1].tolist() == [2, 2]
    (memory, (view,), (x,)), shared = fresh.kept
    assert memory is fresh.added and x is fresh.x and shared is data
    memory[3] = 9
    assert view.tolist() == [1, 9]


def test_what_returns_to_its_start_is_restored_over_an_earlier_state():
    ((chain,), old), ((copy,), new) = build(1, None), build(1, None)
    for value in (5, 0):
        chain.sweeps = chain.x[0] = value
        new.restore(carried(old))
        assert copy.sweeps == copy.x[0] == value


def test_a_part_built_later_is_built_again_with_its_own_addresses():
    def chain():
        table = np.zeros(1, np.int64)

        def make():
            table[0] = (own := np.zeros(2)).ctypes.data
            return own

        return table, Later(make, table)

    (_, later), (table, again) = chains = chain(), chain()
    old, new = (Inventory([own]) for own in chains)
    later.make()
    later.made += 3
    new.restore(carried(old))
    assert again.made.tolist() == [3, 3] and table[0] == again.made.ctypes.data


def test_a_users_global_is_state_even_when_shared():
    def count():
        global calls
        calls += 1

    inventory = Inventory([[count], [count]])
    count()
    state, expected = carried(inventory, SHARED), calls
    count()
    inventory.restore(state)
    assert calls == expected


@pytest.mark.parametrize("make", [lambda chain: iter([]), lambda chain: chain.x[:2]])
def test_what_cannot_be_restored_is_not_captured(make):
    (chain,), inventory = build(1, None)
    chain.kept.append(make(chain))
    with pytest.raises(UnsavableError):
        inventory.capture(0)


def test_values_come_back_with_their_types():
    table = pd.DataFrame({"chr": ["1", "=X"], "p": np.float32([0.1, np.nan]), "on": [True, False]})
    draws = Draws({"b": (("chain", "draw"), np.ones((2, 3), np.float16).T)}, {"k": [1]})
    given = {1: [np.float32(0.1), np.inf, b"\0", {"\0array"}, ("at", 0)], "\0array": 2**100}
    made, own, rows = Decoder()(unpack(pack(Encoder()([given, draws, table]))))
    assert repr(made) == repr(given) and repr(own) == repr(draws)
    pd.testing.assert_frame_equal(rows, table, check_exact=True)


def test_only_our_own_classes_are_written_or_built():
    class Foreign(NamedTuple):
        x: int

    with pytest.raises(UnsavableError):
        Encoder()(Foreign(1))
    for named in [("pathlib", "Path"), ("gamete.core.storage", "Path"), ("gamete.__main__", "x")]:
        with pytest.raises(ValueError, match="not ours"):
            Decoder()(["ours", 0, [], *named])


def test_a_module_that_a_record_names_is_not_imported(monkeypatch):
    monkeypatch.delitem(sys.modules, Kept.__module__)
    with pytest.raises(ValueError, match="not ours"):
        Decoder()(["ours", 0, [], Kept.__module__, "Kept"])
    assert Kept.__module__ not in sys.modules


def test_shared_data_and_tables_of_addresses_cannot_be_restored_over():
    data, table = np.ones(1, np.int64), np.ones(1, np.int64)
    inventory = Inventory([[data, table, Later(list, table)], [data]])
    for place in (0, 1):
        with pytest.raises(ValueError, match="constant"):
            inventory.restore([[[0, place], np.array([8])]])
    assert data == table == 1


def test_any_changed_or_missing_byte_is_noticed():
    packed = pack({"x": np.arange(3)})
    for place in range(len(packed)):
        for bad in (
            packed[:place],
            packed[:place] + bytes([packed[place] ^ 1]) + packed[place + 1 :],
        ):
            with pytest.raises(ValueError, match="checksum"):
                unpack(bad)
