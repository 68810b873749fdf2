"""From a torch policy to a bot file, which is checked against the policy before it is written."""

import copy
import logging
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
from baraha_training.networks.network import compute_plainly, memory_size_of
from baraha_training.networks.running import run_policy
from baraha_training.run.isolation import global_state

_OPSET = 18
_TOLERANCE = 1e-4
_WEIGHT_PREFIX = "policy."
_graphs: dict[str, bytes] = {}
Judge = Callable[[Tensor, Tensor], Tensor]  # from observations and masks to probabilities


class _WithProbabilities(nn.Module):
    """A policy with a bot file's inputs and outputs."""

    def __init__(self, policy: nn.Module) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, observation: Tensor, mask: Tensor, memory: Tensor | None = None) -> tuple[Tensor, ...]:
        logits, *others = run_policy(self.policy, observation, mask, *([] if memory is None else [memory]))
        return logits.softmax(1), *others


def describe_bot(setups: Sequence[Setup], made: dict[str, Any]) -> BotInfo:
    """For a bot trained at these tables. An option whose default follows the table size is recorded as null."""
    first, *others = (setup.stored_options for setup in setups)
    options = {name: value if all(other[name] == value for other in others) else None for name, value in first.items()}
    return BotInfo(setups[0].game.id, sorted({setup.players for setup in setups}), options, made)


def bot_file_bytes(policy: nn.Module, setups: Sequence[Setup], info: BotInfo, judge: Judge | None = None) -> bytes:
    """A policy's bot file. It must give the policy's own probabilities, or the `judge`'s, at all of these tables."""
    examples: tuple[np.ndarray, ...] = _real_decisions(setups)
    rows, memory_size = len(examples[0]), memory_size_of(policy)
    if memory_size:
        examples += (np.random.default_rng(0).uniform(-1, 1, (rows, memory_size)).astype(np.float32),)
    tensors = tuple(map(torch.from_numpy, examples))
    try:
        # Torch's exporter draws from the global generator, and keeps global state of its own.
        with global_state(0, torch.device("cpu")), torch.no_grad():
            module = _WithProbabilities(copy.deepcopy(policy)).cpu().float().eval()
            compute_plainly(module)
            probabilities, values, *next_memory = (output.numpy() for output in module(*tensors))
            if values.shape != (rows,):
                raise ValueError(f"it gave {values.size} values for {rows} rows")
            if judge is not None:
                probabilities = judge(*tensors).cpu().numpy()
            model = _graph(module, tuple(tensor[:3].clone() for tensor in tensors), info.game)
    except Exception as error:  # A policy is anybody's code.
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        shapes = f"observations [B, {examples[0].shape[1]}] to logits [B, {examples[1].shape[1]}]"
        raise BarahaError(f"the policy cannot be exported, as a map from {shapes}: {cause}") from error
    onnx.helper.set_model_props(model, info.to_metadata(version=2 if memory_size else 1))
    content = model.SerializeToString()
    _check_file(BotFile(content), examples, np.hstack([probabilities, *next_memory]))
    return content


def load_weights(policy: nn.Module, path: Path) -> None:
    """Give a policy the weights in a bot file that was written from the same kind of network."""
    open_bot_file(path)
    graph = onnx.load_model_from_string(path.read_bytes()).graph
    weights = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:  # Equal tensors may be stored once, and named again by Identity nodes.
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    stored = {name.removeprefix(_WEIGHT_PREFIX): weight for name, weight in weights.items()}
    own = policy.state_dict()
    # A file holds only what its outputs depend on. A counter of batches, or a head for another loss, stays as it is.
    found = {name: torch.tensor(stored[name]) for name in own if name in stored}
    is_whole = len(found) == len(own) or (found and not getattr(policy, "graph_is_fixed", False))
    if not is_whole or any(weight.shape != own[name].shape for name, weight in found.items()):
        raise BarahaError(f"cannot start from {path}: it holds another network, or one of another width")
    policy.load_state_dict(own | found)


def _check_file(file: BotFile, examples: Sequence[np.ndarray], expected: np.ndarray) -> None:
    """Refuse a file whose probabilities and next memory, side by side, are not those `expected`."""
    for rows in (slice(None), slice(1)):  # Tracing can fix the size of the batch.
        try:
            probabilities, _, *next_memory = file.run(*(example[rows] for example in examples))
        except Exception as error:
            raise BarahaError(f"the exported network fails, so no bot file was written: {error}") from error
        gap = abs(np.hstack([probabilities, *next_memory]) - expected[rows]).max()
        if not gap <= _TOLERANCE:
            raise BarahaError(f"the exported network differs from the policy by {gap:.2g}, so no bot file was written")


def _graph(module: _WithProbabilities, example: tuple[Tensor, ...], game: str) -> onnx.ModelProto:
    """The module in ONNX. Tracing takes seconds, so a built-in network's graph is kept, and given the new weights."""
    ours = all(type(part).__module__.startswith(("baraha_training.", "torch.nn.")) for part in module.modules())
    if not (ours and getattr(module.policy, "graph_is_fixed", False)):
        return _export(module, example)
    key = f"{game} {module}"
    if key not in _graphs:
        _graphs[key] = _export(module, example).SerializeToString()
    model = onnx.load_model_from_string(_graphs[key])
    weights = module.state_dict()
    for tensor in model.graph.initializer:
        if tensor.name in weights:
            tensor.CopyFrom(onnx.numpy_helper.from_array(weights[tensor.name].numpy(), tensor.name))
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
            for part in [value] if hasattr(value, "ListFields") else value:
                _forget_sources(part)


def _real_decisions(setups: Sequence[Setup]) -> tuple[np.ndarray, np.ndarray]:
    """About 1,000 observations and masks from random play, from the start of a hand to its end."""
    seen, tables = [], {setup.players: setup for setup in setups}
    for setup in tables.values():
        batch = Batch(setup, -(-24 // len(tables)), seed=0)
        seen += [batch.reset(), *(batch.step(batch.sample()) for _ in range(41))]
    observations = np.concatenate([step.observation[:, 0] for step in seen])
    return observations, np.concatenate([step.action_mask[:, 0] for step in seen])
