import multiprocessing
import signal
import threading
import time

import pytest

import corehole

# Far more work than a test would wait for.
ENDLESS = ["CC(C)Cc1ccc(cc1)C(C)C(=O)OCCCCCCCC"] * 50_000


@pytest.fixture
def ctrl_c():
    """A process that a script starts in the background would ignore it."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_stops_a_call_and_leaves_no_file(ctrl_c, tmp_path):
    seen = []

    def interrupt_from_another_thread(done, total):
        seen.append((done, total))
        if len(seen) == 1:
            threading.Timer(0.02, signal.raise_signal, [signal.SIGINT]).start()

    with pytest.raises(KeyboardInterrupt):
        corehole.predict_to_file(
            ENDLESS, tmp_path / "a.npz", progress=interrupt_from_another_thread
        )
    assert seen[-1][0] < len(ENDLESS) / 2
    deadline = time.monotonic() + 60
    while any(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(tmp_path.iterdir())
    assert corehole.predict("CO").formula == "CH4O"


def test_other_threads_run_during_a_call():
    ticks, counts, finished = [], [], threading.Event()

    def tick():
        while not finished.wait(0.001):
            ticks.append(None)

    def observe(done, total):
        counts.append(len(ticks))
        if len(counts) == 10:
            raise InterruptedError

    threading.Thread(target=tick, daemon=True).start()
    with pytest.raises(InterruptedError):
        corehole.predict(ENDLESS, threads=1, progress=observe)
    finished.set()
    # With the lock held between reports, there would be a tick for each at most.
    assert counts[-1] - counts[0] > 20


def test_progress_is_shown_when_asked_for(capsys, monkeypatch):
    monkeypatch.setattr("corehole._job.QUIET_SECONDS", 0)
    corehole.predict(ENDLESS[:200], threads=1)
    assert capsys.readouterr().err == ""
    corehole.predict(ENDLESS[:200], threads=1, progress=True)
    assert " of 200" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_predict():
    corehole.predict(["CO"] * 100)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(corehole.predict, [["CCO"] * 100]).get(timeout=120)
    assert [one.formula for one in found] == ["C2H6O"] * 100
