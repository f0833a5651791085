"""Code for one configuration is proved for that configuration alone."""

import re
import struct

import pytest
from translating import request, spelled_out

from c2pnk.integrate import proving
from c2pnk.pipeline import translate

CLIENTS = """
__attribute__((section(".settings"))) struct { unsigned long count, sizes[3]; } config;
static struct { unsigned size, next; } clients[3];
void show(long);
void init(void) { for (unsigned i = 0; i < config.count; i++) clients[i].size = config.sizes[i]; }
void notified(unsigned channel) {
    for (unsigned i = 0; i < config.count; i++)
        show((clients[i].next += channel) % clients[i].size);
}
"""


def settings(*sizes):
    return {".settings": struct.pack("<4Q", 2, *sizes, 0)}


@pytest.fixture
def given(tmp_path):
    wanted = request(tmp_path, CLIENTS, flags=("-O2",), level=2, configuration=tuple(settings(8, 65).items()))
    return proving.subject(wanted, translate(wanted))


def test_it_is_proved_and_the_configuration_is_listed(given):
    proof = proving.attempt(given, seconds=30)
    assert proof.ok and "config (holds the given contents of .settings)" in proof.assumptions


def test_a_wrong_folded_capacity_is_refuted(given):
    spoilt, count = re.subn(r"& 7\b", "& 15", spelled_out(given.pancake))
    proof = proving.attempt(given._replace(pancake=spoilt), seconds=30)
    assert count and {row.function: row.verdict for row in proof.rows}["notified"] == "refuted"


def test_it_is_not_proved_for_another_configuration(given):
    assert not proving.attempt(given._replace(configuration=settings(16, 65)), seconds=8).ok
