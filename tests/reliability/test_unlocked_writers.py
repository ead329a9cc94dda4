"""Files that are written without a lock. Another process comes first at each step in turn."""

import itertools

import pytest

from khipu.files import guarded, lines, side_files
from khipu.past import digests
from tests.support.faults import interrupting


def with_a_rival_at_each_step(folder, prepare, work, rival):
    """Yields a new folder for each file operation of `work`, before which `rival` has run."""
    for step in itertools.count():
        (place := folder / str(step)).mkdir()
        prepare(place)
        with pytest.MonkeyPatch.context() as patch:
            tried = interrupting(patch, step, lambda place=place: rival(place))
            work(place)
        if len(tried) <= step:
            assert step > 1
            return
        yield place


def test_two_processes_may_both_prepare_the_folder_of_digests(tmp_path):
    for root in with_a_rival_at_each_step(tmp_path, str, digests.prepare, digests.prepare):
        assert [(f.name, f.read_text()) for f in (root / ".past").iterdir()] == [
            (".gitignore", "*\n")
        ]


@pytest.mark.parametrize("theirs", [{"by": "them"}, None])
@pytest.mark.parametrize("ours", [{"by": "us"}, None])
def test_of_two_who_overwrite_or_delete_one_wins_and_neither_fails(tmp_path, ours, theirs):
    def writer(values):
        if values:
            return lambda place: side_files.write(place / "state", values)
        return lambda place: guarded.overwrite(place / "state", None)

    steps = with_a_rival_at_each_step(tmp_path, writer({"by": "old"}), writer(ours), writer(theirs))
    for place in steps:
        assert (side_files.read(place / "state") or None) in (ours, theirs)


@pytest.mark.parametrize("shortens", [True, False])
def test_a_log_is_rewritten_though_another_process_appends(tmp_path, shortens):
    def without_old(data):
        return lines.encode(record for record in lines.decode(data) if "old" not in record)

    def work(place):
        if shortens:
            lines.append_within(place / "log", [{"ours": 1}], 50, without_old)
        else:
            guarded.update(place / "log", without_old)

    def appender(*records):
        return lambda place: lines.append(place / "log", records)

    prepare = appender(*[{"old": 1}] * 10, {"kept": 1})
    for place in with_a_rival_at_each_step(tmp_path, prepare, work, appender({"theirs": 1})):
        left = lines.decode((place / "log").read_bytes())
        assert {"old": 1} not in left and {"kept": 1} in left and ({"ours": 1} in left) == shortens
