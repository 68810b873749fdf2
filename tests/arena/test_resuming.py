"""An arena that is paid for by the call: nothing finished is lost, and nothing is asked for after a stop."""

import asyncio
import json
import os
import signal
import threading
import time

import pytest

import baraha
from baraha import BarahaError
from baraha.arena import progress
from baraha.bots.context import NoActionError
from baraha.bots.user_bot import TableSpec
from runs import run_command


class Service:
    """Answers by the prompt alone, and now and then with nonsense. From call `fails_at` on it is down."""

    def __init__(self, fails_at=None, error=TimeoutError, seconds=0.0):
        self.calls, self.fails_at, self.error, self.seconds = 0, fails_at, error, seconds
        self.lock = threading.Lock()

    def __call__(self, prompt):
        with self.lock:
            self.calls += 1
            if self.calls == self.fails_at:
                raise self.error("no answer")
        time.sleep(self.seconds)
        return "pardon?" if sum(prompt.encode()) % 5 == 0 else prompt.split()[-1]


class Model:
    """A stand-in for a text bot. It has two tries."""

    def __init__(self, ask):
        self.ask = ask

    def act(self, observation, history, transcript):
        for retry in (False, True):
            prompt = f"{'Again. ' * retry * len(history)}{history[-1]} Say {observation['action_mask'].argmax()}"
            answer = self.ask(prompt)
            transcript.add(prompt, answer, retry)
            if answer.isdigit():
                return int(answer)
        raise NoActionError("it talks nonsense")


def score(service, **keywords):
    keywords = {"hands": 40, "on_illegal": "forfeit", "num_players": 2} | keywords
    return baraha.evaluate("1234", [Model(service), keywords.pop("among", "greedy")], **keywords)


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*") if path.name != "hands.jsonl"}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    service, out = Service(), tmp_path_factory.mktemp("unbroken")
    return score(service, out=out), service.calls, out


def calls_by_hand(folder):
    return [list(map(json.loads, path.read_text().splitlines())) for path in sorted(folder.glob("*.calls.jsonl"))]


def test_calls_retries_and_forfeits_are_counted_and_kept_beside_the_replays(unbroken):
    result, calls, out = unbroken
    model, hands = result.bots[0], calls_by_hand(out / "replays")
    assert model.calls == calls == sum(map(len, hands))
    assert model.retries == sum(call["retry"] for hand in hands for call in hand) > model.forfeits > 0
    assert "Calls" in str(result) and result.rows()[0]["retries"] == model.retries
    assert result.to_dict() == score(Service()).to_dict()

    replay = baraha.load_replay(out / "replays" / "deal-00000-rotation-0.json")
    accepted = [call for call in hands[0] if call["answer"].isdigit()]
    assert accepted and all(replay.decisions[call["move"]].action == int(call["answer"]) for call in accepted)
    assert any("it talks nonsense" in path.read_text() for path in (out / "replays").glob("*.json"))


@pytest.mark.parametrize(("threads", "error"), [(1, TimeoutError), (8, TimeoutError), (8, KeyboardInterrupt)])
def test_a_stop_ends_the_calls_and_resume_gives_the_unbroken_result(threads, error, unbroken, tmp_path):
    whole, all_calls, whole_folder = unbroken
    failing = Service(fails_at=all_calls // 2, error=error, seconds=0.001)
    with pytest.raises(BarahaError if error is TimeoutError else error, match="no answer"):
        score(failing, out=tmp_path, threads=threads)
    assert failing.calls < failing.fails_at + threads
    kept = calls_by_hand(tmp_path / "replays")
    longest = max(map(len, calls_by_hand(whole_folder / "replays")))
    assert failing.calls - sum(map(len, kept)) <= threads * longest

    with pytest.raises(BarahaError, match="continue with resume"):
        score(Service(), out=tmp_path)
    with (tmp_path / "hands.jsonl").open("a") as journal:
        journal.write('\n{"table":0,"hand":39,"rew')  # as after a power cut
    mended = Service()
    assert score(mended, out=tmp_path, resume=True, threads=3).to_dict() == whole.to_dict()
    assert mended.calls == all_calls - sum(map(len, kept))
    assert files_in(tmp_path) == files_in(whole_folder)

    idle = Service()
    assert score(idle, out=tmp_path, resume=True, seed=None).to_dict() == whole.to_dict()
    assert idle.calls == 0


def test_ctrl_c_stops_the_other_threads(tmp_path):
    class Interrupting(Service):
        def __call__(self, prompt):
            answer = super().__call__(prompt)
            if self.calls >= 30 and self.once.acquire(blocking=False):
                os.kill(os.getpid(), signal.SIGINT)
            return answer

    service = Interrupting(seconds=0.02)
    service.once = threading.Lock()
    with pytest.raises(KeyboardInterrupt):
        score(service, out=tmp_path, threads=4, hands=400)
    assert service.calls < 60


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "begun with seed 0, and this one has 1"),
        ({"num_players": 4}, "players 2"),
        ({"hand_size": 4}, "options"),
        ({"among": "random"}, "the bot 'greedy', and this one has 'random'"),
        ({"on_illegal": "raise"}, "on_illegal"),
        ({"hands": 20}, "has come to hand 40"),
        ({"replays": "elsewhere"}, "replays"),
        ({"overwrite": True}, "one of the two"),
        ({"out": None}, "resume needs out"),
    ],
)
def test_another_arena_is_refused_before_any_call(change, cause, unbroken):
    service, before = Service(), files_in(unbroken[2])
    with pytest.raises(BarahaError, match=cause):
        score(service, **{"out": unbroken[2], "resume": True} | change)
    assert service.calls == 0 and files_in(unbroken[2]) == before


@pytest.mark.parametrize("how", ["resume", "overwrite"])
def test_a_second_arena_is_kept_out_of_a_folder_in_use(how, tmp_path, unbroken):
    class Intruded(Service):
        def __call__(self, prompt):
            if self.calls == 20:
                with pytest.raises(BarahaError, match="another arena is using"):
                    score(second, out=tmp_path, **{how: True})
            return super().__call__(prompt)

    second = Service()
    score(Intruded(), out=tmp_path)
    assert second.calls == 0 and files_in(tmp_path) == files_in(unbroken[2])
    assert {path.name for path in tmp_path.iterdir()} == {"arena.json", "arena.csv", "hands.jsonl", "replays"}


def test_an_arena_that_ended_while_this_one_loaded_its_bots_is_not_replaced(tmp_path):
    class SlowToLoad(TableSpec):
        name = "slow"

        def for_table(self, setup):
            baraha.evaluate("1234", ["greedy"], hands=4, out=tmp_path)
            return Model(Service())

    with pytest.raises(BarahaError, match="another arena is using"):
        baraha.evaluate("1234", [SlowToLoad(), "greedy"], hands=4, out=tmp_path)
    assert json.loads((tmp_path / "arena.json").read_text())["bots"][0]["name"] == "greedy"


def test_a_finished_arena_can_be_given_more_hands_and_play_outs_without_repeating_a_call(tmp_path, unbroken):
    service = Service()
    score(service, out=tmp_path, resume=True, hands=10)
    more = score(service, out=tmp_path, resume=True, playouts=4)
    assert service.calls == unbroken[1]
    assert more.to_dict() == score(Service(), playouts=4).to_dict()
    again = score(service, out=tmp_path, resume=True, playouts=4)
    assert (again.to_dict(), again.rows("moves")) == (more.to_dict(), more.rows("moves"))


@pytest.mark.parametrize("more", ["", "--cross-play"])
def test_the_command_resumes_and_overwrites(more, tmp_path, capsys):
    line = f"arena 1234 learners:Lowest greedy --hands 8 --json {more} --out {tmp_path}/o --replays {tmp_path}/r"
    assert [run_command(line, *flags) for flags in ([], [], ["--resume"], ["--resume", "--seed", 1])] == [0, 2, 0, 2]
    assert run_command(line, "--overwrite", "--hands", 4, "--seed", 1) == 0
    assert json.loads((tmp_path / "o" / "arena.json").read_text())["seed"] == 1
    assert len(list((tmp_path / "r").iterdir())) == (16 if more else 4)


def test_an_arena_of_quick_bots_is_resumed_only_as_itself(tmp_path):
    first = baraha.evaluate("1234", ["champion", "greedy"], hands=8, out=tmp_path)
    with pytest.raises(BarahaError, match="begun with the bot"):
        baraha.evaluate("1234", ["champion-1", "greedy"], hands=8, out=tmp_path, resume=True)
    assert baraha.evaluate("1234", ["champion", "greedy"], hands=8, out=tmp_path, resume=True).rows() == first.rows()
    with pytest.raises(BarahaError, match="already exists"):
        first.save(tmp_path)
    first.save(tmp_path, overwrite=True)


def test_an_async_bot_is_awaited_on_one_loop_even_from_inside_another(unbroken):
    loops, service = set(), Service()

    class Waiting:
        async def act(self, observation, history, transcript):
            loops.add(asyncio.get_running_loop())
            await asyncio.sleep(0)
            return Model(service).act(observation, history, transcript)

    async def in_a_notebook():
        return baraha.evaluate("1234", [Waiting(), "greedy"], 2, hands=40, on_illegal="forfeit", threads=4)

    waited, plain = asyncio.run(in_a_notebook()).bots[0], unbroken[0].bots[0]
    assert (waited.reward, waited.forfeits, waited.calls) == (plain.reward, plain.forfeits, plain.calls)
    assert len(loops) == 1


def test_a_spec_can_make_its_object_for_the_table():
    class ForTable(TableSpec):
        name = "model"

        def for_table(self, setup):
            sizes.append(setup.players)
            return Model(Service())

    sizes = []
    loaded = baraha.load_bot(ForTable(), "1234", 2)
    assert baraha.evaluate("1234", [loaded, "greedy"], 3, hands=3, on_illegal="forfeit").bots[0].name == "model"
    assert sizes == [2, 3]


def test_without_a_terminal_progress_is_written_as_lines(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    model = score(Service(), hands=10).bots[0]
    assert capsys.readouterr().err.splitlines()[-1].startswith(f"10 of 10 hands, calls: {model.calls}")
