"""From a torch policy to a bot file, which is checked against the policy before it is written."""

import copy
import inspect
import logging
import threading
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from baraha.adapters.batch import Batch
from baraha.bots.bot_file import INPUTS, OUTPUTS, BotFile, BotInfo, open_bot_file
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha_training.networks.network import compute_plainly, masked, memory_size_of

_OPSET = 18
_TOLERANCE = 1e-4
_WEIGHT_PREFIX = "policy."
# The exporter keeps global state, and takes seconds, so the graph of a network of our own is made once.
_EXPORTING = threading.Lock()
_graphs: dict[str, bytes] = {}
Judge = Callable[[Tensor, Tensor], Tensor]  # from observations and masks to probabilities


class _WithProbabilities(nn.Module):
    def __init__(self, policy: nn.Module) -> None:
        super().__init__()
        self.policy = policy
        parameters = inspect.signature(policy.forward).parameters.values()
        self._takes_mask = len(parameters) > 1 or any(each.kind == each.VAR_POSITIONAL for each in parameters)

    def forward(self, observation: Tensor, mask: Tensor, memory: Tensor | None = None) -> tuple[Tensor, ...]:
        inputs = (observation, mask) if self._takes_mask else (observation.float(),)
        outputs = self.policy(*inputs) if memory is None else self.policy(*inputs, memory)
        logits, value, *remembered = (
            (outputs, torch.zeros_like(outputs[:, 0])) if isinstance(outputs, Tensor) else outputs
        )
        return masked(logits.float(), mask).softmax(1), value.float().reshape(-1), *remembered


def describe_bot(setups: Sequence[Setup], made: dict[str, Any]) -> BotInfo:
    """For a bot trained at these tables. An option whose default follows the table size is recorded as null."""
    first, *others = (setup.stored_options for setup in setups)
    options = {name: value if all(each[name] == value for each in others) else None for name, value in first.items()}
    return BotInfo(setups[0].game.id, sorted({setup.players for setup in setups}), options, made)


def bot_file_bytes(policy: nn.Module, setups: Sequence[Setup], info: BotInfo, judge: Judge | None = None) -> bytes:
    """A policy's bot file. It must give the policy's own probabilities, or the `judge`'s, at all of these tables."""
    module = _WithProbabilities(copy.deepcopy(policy)).cpu().eval()
    compute_plainly(module)
    examples: tuple[np.ndarray, ...] = _real_decisions(setups)
    if size := memory_size_of(policy):
        examples += (np.random.default_rng(0).uniform(-1, 1, (len(examples[0]), size)).astype(np.float32),)
    tensors = tuple(map(torch.from_numpy, examples))
    try:
        with torch.no_grad():
            expected, values, *remembered = (each.numpy() for each in module(*tensors))
            expected = expected if judge is None else judge(*tensors).cpu().numpy()
        if values.shape != examples[1].shape[:1]:
            raise ValueError(f"it gave {values.size} values for {len(expected)} rows")
        model = _graph(module, tuple(each[:3].clone() for each in tensors), info.game)
    except Exception as error:  # A policy is anybody's code.
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        shapes = f"observations [B, {examples[0].shape[1]}] to logits [B, {examples[1].shape[1]}]"
        raise BarahaError(f"the policy cannot be exported, as a map from {shapes}: {cause}") from error
    onnx.helper.set_model_props(model, info.to_metadata(version=2 if size else 1))
    file = BotFile(content := model.SerializeToString())
    for rows in (slice(None), slice(1)):
        try:
            exported = np.hstack(file.run(*(each[rows] for each in examples))[::2])
        except Exception as error:
            raise BarahaError(f"the exported network fails, so no bot file was written: {error}") from error
        if not (gap := abs(exported - np.hstack([expected, *remembered])[rows]).max()) <= _TOLERANCE:
            raise BarahaError(f"the exported network differs from the policy by {gap:.2g}, so no bot file was written")
    return content


def load_weights(policy: nn.Module, path: Path) -> None:
    """Give a policy the weights in a bot file that was written from the same kind of network."""
    open_bot_file(path)
    graph = onnx.load_model_from_string(path.read_bytes()).graph
    weights = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    # Equal tensors may be stored once, and named again by Identity nodes.
    weights |= {
        n.output[0]: weights[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in weights
    }
    try:
        policy.load_state_dict({name: torch.tensor(weights[_WEIGHT_PREFIX + name]) for name in policy.state_dict()})
    except (KeyError, RuntimeError):
        raise BarahaError(f"cannot start from {path}: it holds another network, or one of another width") from None


def _graph(module: nn.Module, example: tuple[Tensor, ...], game: str) -> onnx.ModelProto:
    weights = module.state_dict()
    ours = all(type(part).__module__.startswith(("baraha_training.", "torch.nn.")) for part in module.modules())
    reusable = ours and getattr(module.policy, "graph_is_fixed", False)
    key = f"{game} {module}"
    with _EXPORTING:
        if not (reusable and key in _graphs):
            _graphs[key] = _export(module, example).SerializeToString()
        model = onnx.load_model_from_string(_graphs[key] if reusable else _graphs.pop(key))
    for each in model.graph.initializer if reusable else ():
        if each.name in weights:
            each.CopyFrom(onnx.numpy_helper.from_array(weights[each.name].numpy(), each.name))
    return model


def _export(module: nn.Module, example: tuple[Tensor, ...]) -> onnx.ModelProto:
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                module,
                example,
                input_names=INPUTS[: len(example)],
                output_names=OUTPUTS[: len(example)],
                dynamic_shapes=[{0: "B"} for _ in example],
                opset_version=_OPSET,
                dynamo=True,
                optimize=False,  # Weights keep their names and values, and ONNX Runtime optimises as it loads.
                verbose=False,
            )
    finally:
        logger.setLevel(level)
    assert program is not None
    model = program.model_proto
    _forget_sources(model)
    return model


def _forget_sources(message: Any) -> None:
    """The exporter notes stack traces, with local paths."""
    for field, value in message.ListFields():
        if field.name in ("metadata_props", "doc_string", "value_info"):
            message.ClearField(field.name)
        elif field.message_type:
            for each in [value] if hasattr(value, "ListFields") else value:
                _forget_sources(each)


def _real_decisions(setups: Sequence[Setup]) -> tuple[np.ndarray, np.ndarray]:
    """About 1,000 observations and masks from random play, from the start of a hand to its end."""
    seen, tables = [], {setup.players: setup for setup in setups}
    for setup in tables.values():
        batch = Batch(setup, -(-24 // len(tables)), seed=0)
        seen += [batch.reset(), *(batch.step(batch.sample()) for _ in range(41))]
    observations = np.concatenate([step.observation[:, 0] for step in seen])
    return observations, np.concatenate([step.action_mask[:, 0] for step in seen])
